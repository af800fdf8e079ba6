/* The packets that have arrived: refuses replays, and says what to acknowledge and when. Start
 * from {0}. */
#ifndef DESKGRID_UDPCONFIRM_RECEIPTS_H
#define DESKGRID_UDPCONFIRM_RECEIPTS_H

#include "base/wire.h"
#include "udpconfirm/format.h"
#include "udpconfirm/ranges.h"

enum dg_urgency {
    DG_NEEDS_NO_ACK,
    DG_NEEDS_ACK,
    DG_NEEDS_ACK_NOW,
};

enum {
    DG_ACK_REPEATS = 8, /* each packet is named in this many ACKs, since those get lost too */
};

struct dg_receipts {
    struct dg_ranges received;
    uint64_t floor; /* all below it counts as seen */
    uint64_t next;  /* the largest number, plus one */
    /* The same for packets that need an ACK, and when that one came. */
    uint64_t next_to_confirm, newest_ns;
    bool ack_owed;
    uint64_t ack_due_ns;
    unsigned acks_sent;
    uint64_t lowest_news[DG_ACK_REPEATS]; /* of each recent ACK */
};

/* A parsed ACK frame. */
struct dg_ack {
    uint64_t delay_ns;
    size_t count;
    struct dg_range ranges[DG_ACK_RANGE_LIMIT]; /* the highest first */
};

bool dg_receipts_seen(const struct dg_receipts *receipts, uint64_t number);

/* Returns 0 or -ENOMEM. */
int dg_receipts_add(struct dg_receipts *receipts, uint64_t now_ns, uint64_t number,
                    enum dg_urgency urgency);

/* DG_NEVER if no ACK is owed. */
static inline uint64_t dg_receipts_deadline_ns(const struct dg_receipts *receipts)
{
    return receipts->ack_owed ? receipts->ack_due_ns : DG_NEVER;
}

/* Writes the ACK frame that is owed, in at most 800 bytes, and returns its end. */
uint8_t *dg_receipts_write_ack(struct dg_receipts *receipts, uint64_t now_ns, uint8_t *out);

/* Reads what follows the frame's type. False if it is malformed. */
bool dg_ack_read(struct dg_ack *ack, struct dg_reader *reader);

void dg_receipts_free(struct dg_receipts *receipts);

#endif
