/* The sending end of a reliable lane: a stream of bytes, in which each message is its head's size
 * (one byte), its body's size (a varint), the head and the body. */
#ifndef DESKGRID_UDPCONFIRM_OUTLANE_H
#define DESKGRID_UDPCONFIRM_OUTLANE_H

#include "udpconfirm/ledger.h"
#include "udpconfirm/message.h"

struct dg_outlane {
    struct dg_chunk *first, *last; /* from `confirmed` to `end` */
    struct dg_chunk *recent;       /* where the last read stopped */
    /* Offsets in the stream: all arrived, first never sent, the peer's limit, all queued. */
    uint64_t confirmed, unsent, credit, end;
    struct dg_ranges acked, lost; /* above `confirmed` */
    size_t lent_count;            /* messages whose sender waits for their ACK */
};

void dg_outlane_init(struct dg_outlane *lane);

/* Completes the lent messages with `status`. */
void dg_outlane_free(struct dg_outlane *lane, int status);

/* Returns 0, or -ENOMEM with nothing queued. */
int dg_outlane_push(struct dg_outlane *lane, const struct dg_parcel *parcel);

static inline bool dg_outlane_is_ready(const struct dg_outlane *lane)
{
    return lane->lost.count > 0 || (lane->unsent < lane->end && lane->unsent < lane->credit);
}

/* What to send next, if it is ready: lost bytes before new ones. */
struct dg_range dg_outlane_next(const struct dg_outlane *lane);

/* The first part of a span that has not arrived yet; it may be empty. */
struct dg_range dg_outlane_missing(const struct dg_outlane *lane, const struct dg_span *span);

/* Copies bytes from one of those ranges for sending. */
void dg_outlane_take(struct dg_outlane *lane, uint64_t offset, size_t size, uint8_t *out);

/* These return 0 or -ENOMEM. The first calls completions. */
int dg_outlane_acked(struct dg_outlane *lane, const struct dg_span *span);
int dg_outlane_lost(struct dg_outlane *lane, const struct dg_span *span);

#endif
