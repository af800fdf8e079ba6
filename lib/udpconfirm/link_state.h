/* The inside of a link, shared by link.c, link_input.c, link_output.c and recovery.c. */
#ifndef DESKGRID_UDPCONFIRM_LINK_STATE_H
#define DESKGRID_UDPCONFIRM_LINK_STATE_H

#include "udpconfirm/inlane.h"
#include "udpconfirm/link.h"
#include "udpconfirm/lossy.h"
#include "udpconfirm/mtu.h"
#include "udpconfirm/outlane.h"
#include "udpconfirm/pacer.h"

enum {
    DG_COPY_LIMIT = 8,
};

struct dg_lane {
    struct dg_outlane out;
    struct dg_inlane in;
    struct dg_credit credit;
};

/* Data that is to be sent a second time without being known as lost. */
struct dg_copies {
    struct dg_span spans[DG_COPY_LIMIT]; /* taken from the end */
    size_t count;
    bool are_probes; /* after a timeout; otherwise they repeat the tail */
};

struct dg_link {
    struct dg_link_options options;
    struct dg_credit_pool own_pool;
    int status;
    uint64_t now_ns; /* as of the current call */
    struct dg_link_stats stats;

    /* Lanes are made on first use. The masks have a bit for each. */
    struct dg_lane *lanes[DG_FIRST_LOSSY_LANE];
    struct dg_lossy *lossy_lanes[DG_LANES - DG_FIRST_LOSSY_LANE];
    unsigned ready_lanes, credit_lanes;
    unsigned last_lane, open_lanes;

    struct dg_receipts receipts;
    uint64_t heard_ns;

    struct dg_ledger ledger;
    uint64_t next_number;
    uint64_t last_sent_ns;   /* of a packet that needs an ACK */
    size_t bytes_since_urge; /* sent since an ACK was last asked for */
    bool ping_owed;
    bool is_paced;      /* only the pacer keeps it from sending */
    bool is_backlogged; /* the last packet left more waiting */
    bool filled_a_packet;

    unsigned probes; /* timeouts since the last ACK */
    uint64_t silence_ns;
    uint64_t outage_end_ns; /* losses of packets sent before this say nothing of the path */
    struct dg_copies copies;
    uint64_t repeat_ns;          /* when to repeat the tail; 0 if not planned */
    uint64_t repeat_end;         /* where in the ledger a repeat goes on, backwards; or 0 */
    uint64_t lossy_until_number; /* the path counts as lossy until this packet is sent */

    /* The path. */
    struct dg_congestion *congestion; /* NULL until there is one */
    bool is_stream;
    struct dg_rtt rtt;
    struct dg_mtu mtu;
    struct dg_pacer pacer;
};

/* These make the lane if need be, and return NULL if out of memory. */
struct dg_lane *dg_link_lane(struct dg_link *link, unsigned lane);
struct dg_lossy *dg_link_lossy_lane(struct dg_link *link, unsigned lane);

/* Brings the lane's bit in ready_lanes, or in credit_lanes, up to date. */
void dg_link_review_lane(struct dg_link *link, unsigned lane);
void dg_link_review_credit(struct dg_link *link, unsigned lane);

/* The errno value for a CLOSE frame's reason. */
int dg_link_close_code(uint64_t reason);

#endif
