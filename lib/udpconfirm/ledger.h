/* The packets that were sent and need an ACK: which are in flight, which have arrived, which are
 * lost, and how fast they are being delivered. Start from {0}. */
#ifndef DESKGRID_UDPCONFIRM_LEDGER_H
#define DESKGRID_UDPCONFIRM_LEDGER_H

#include "udpconfirm/receipts.h"
#include "udpconfirm/rtt.h"

/* Bytes of a reliable lane's stream. */
struct dg_span {
    uint64_t offset;
    uint16_t size; /* 0: none */
    uint8_t lane;
};

enum dg_fate {
    DG_IN_FLIGHT,
    DG_ACKED,
    DG_LOST,
    DG_ABANDONED, /* sent on a path that is no longer used */
};

struct dg_sent {
    uint64_t number, sent_ns;
    struct dg_span span;
    /* The ledger's counters at the time, for the delivery rate. */
    uint64_t delivered, delivered_ns, flight_start_ns;
    uint32_t in_flight;   /* bytes, with this packet */
    uint32_t next_rtt_ns; /* if it is overdue: of the first packet that overtook it */
    uint16_t size;        /* of the datagram */
    uint8_t credit_lanes; /* a bit for each lane whose credit it carried */
    uint8_t fate;
    bool is_mtu_probe;   /* is not counted as in flight */
    bool is_duplicated;  /* it has a copy, or is one */
    bool is_app_limited; /* nothing more was waiting to be sent */
};

struct dg_ledger {
    struct dg_sent *ring;
    uint64_t capacity;
    /* Positions in the ring. Lost packets stay a while, in case they were only late. */
    uint64_t oldest, oldest_in_flight, end;
    size_t in_flight;          /* bytes */
    uint64_t next_after_acked; /* the largest acknowledged number, plus one */
    uint64_t delivered, delivered_ns, flight_start_ns;
    uint64_t reordering_ns; /* how late a packet was seen to come; 0 on an orderly path */
    uint64_t loss_check_ns; /* when dg_ledger_detect_losses will find more; 0 if never */
};

/* Told of each change of fate. A packet that was given up and then acknowledged has `was_lost`. */
struct dg_ledger_observer {
    void (*acked)(void *context, const struct dg_sent *packet, bool was_lost);
    void (*lost)(void *context, const struct dg_sent *packet);
    void *context;
};

/* What one ACK brought. */
struct dg_delivery {
    size_t packets, bytes;
    bool has_sample;       /* it confirmed a packet newer than all before, which gave an RTT */
    struct dg_sent newest; /* if so */
    uint64_t rate;         /* bytes a second, over that packet's flight; 0 if unknown */
};

/* Makes room for one more packet. Returns 0 or -ENOMEM. */
int dg_ledger_reserve(struct dg_ledger *ledger);

/* Takes a packet with its number, time, size and content, and fills in the rest. */
void dg_ledger_add(struct dg_ledger *ledger, const struct dg_sent *packet);

void dg_ledger_acknowledge(struct dg_ledger *ledger, uint64_t now_ns, const struct dg_ack *ack,
                           struct dg_rtt *rtt, const struct dg_ledger_observer *observer,
                           struct dg_delivery *delivery);

void dg_ledger_detect_losses(struct dg_ledger *ledger, uint64_t now_ns, const struct dg_rtt *rtt,
                             const struct dg_ledger_observer *observer);

/* Reports all that is in flight as lost, with the fate DG_ABANDONED, and forgets it. */
void dg_ledger_abandon(struct dg_ledger *ledger, const struct dg_ledger_observer *observer);

static inline struct dg_sent *dg_ledger_at(const struct dg_ledger *ledger, uint64_t position)
{
    return &ledger->ring[position & (ledger->capacity - 1)];
}

static inline bool dg_ledger_is_waiting(const struct dg_ledger *ledger)
{
    return ledger->oldest_in_flight < ledger->end;
}

void dg_ledger_free(struct dg_ledger *ledger);

#endif
