/* The receiving end of a reliable lane: puts the stream in order, and cuts it into messages.
 * Bytes that come in order are handed on from the packet, without a copy. Start from {0}. */
#ifndef DESKGRID_UDPCONFIRM_INLANE_H
#define DESKGRID_UDPCONFIRM_INLANE_H

#include "base/wire.h"
#include "udpconfirm/message.h"
#include "udpconfirm/ranges.h"

struct dg_inlane {
    uint64_t delivered;
    /* Bytes beyond a hole wait in a ring, at their offset modulo its size. */
    struct dg_ranges early;
    uint8_t *ring;
    size_t ring_size;
    /* The message under way. */
    bool in_body;
    struct dg_piece piece;
    size_t prefix_size;
    uint8_t prefix[1 + DG_VARINT_MAX_SIZE + DG_HEAD_LIMIT];
};

/* The caller has checked the bytes against the lane's credit, which bounds the ring. Returns 0,
 * -EPROTO, or -ENOBUFS if they could not be kept. */
int dg_inlane_input(struct dg_inlane *lane, unsigned number, uint64_t offset, const uint8_t *data,
                    size_t size, const struct dg_receiver *receiver);

static inline uint64_t dg_inlane_received(const struct dg_inlane *lane)
{
    return lane->early.count > 0 ? lane->early.items[lane->early.count - 1].end : lane->delivered;
}

void dg_inlane_free(struct dg_inlane *lane);

#endif
