/* The frames of a packet, and the limits that both ends must agree on. docs/protocol.md has the
 * details. */
#ifndef DESKGRID_UDPCONFIRM_FORMAT_H
#define DESKGRID_UDPCONFIRM_FORMAT_H

#include "base/clock.h"

enum {
    DG_FRAME_PADDING = 0x00, /* to the end of the packet */
    DG_FRAME_PING = 0x01,    /* asks for an ACK at once */
    DG_FRAME_ACK = 0x02,     /* delay in us, largest, count, then lengths and gaps downwards */
    DG_FRAME_CREDIT = 0x03,  /* lane, the offset up to which it may send */
    DG_FRAME_CLOSE = 0x04,   /* reason */
    DG_FRAME_SIGNAL = 0x05,  /* the upper layer's bytes, to the end; never confirmed */
    /* The low bits are the lane. A reliable lane has an offset in its stream; a loss-tolerant one
     * has the message's number, head size, total size and an offset. Then bytes, to the end. */
    DG_FRAME_DATA = 0x10,
    DG_FRAME_URGENT_DATA = 0x20, /* the same, and asks for an ACK at once */
    DG_FRAME_LANE_MASK = 0x0f,
};

enum {
    DG_CLOSE_GOODBYE,
    DG_CLOSE_PROTOCOL,
    DG_CLOSE_TOO_LARGE,
    DG_CLOSE_GAVE_UP,
};

enum {
    /* Every path must carry this much. With a relay's wrapping it still fits IPv6's minimum. */
    DG_BASE_MTU = 1180,
    DG_FIRST_CREDIT = 128 * 1024,
    DG_ACK_RANGE_LIMIT = 48,
};

#define DG_ACK_DELAY_NS DG_MS

/* Packet numbers and offsets stay below this, so that sums of them cannot overflow. */
#define DG_NUMBER_LIMIT (UINT64_C(1) << 56)

#endif
