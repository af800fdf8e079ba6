/* The head of each message between two ranks. docs/mpi-internals.md has the protocol; any
 * change to it, or to the messages of a collective, needs a new MM_WIRE_NAME. */
#ifndef DESKGRID_MINIMPI_MESSAGES_ENVELOPE_H
#define DESKGRID_MINIMPI_MESSAGES_ENVELOPE_H

#include <limits.h>

#include "base/wire.h"
#include "minimpi/messages/index.h"

#define MM_WIRE_NAME "minimpi/2"

/* The first five begin a message. Its ticket is the number of those that went before it between the
 * same two ranks, which both count. */
enum mm_kind {
    MM_EAGER,       /* a message with its data */
    MM_EAGER_SYNC,  /* the same, and the sender waits for MM_MATCHED */
    MM_NOTICE,      /* a message whose data follows as MM_PART */
    MM_NOTICE_SYNC, /* the same, and the sender waits for MM_MATCHED */
    MM_OFFER,       /* a message whose data waits for MM_MATCHED, and then follows as MM_DATA */
    MM_PART,        /* the next bytes of the oldest incomplete notice */
    MM_RECALL,      /* asks to drop the message with this ticket, unless a receive has it */
    MM_DATA,        /* the next bytes of the oldest incomplete offer that was matched */
    MM_MATCHED,     /* a receive has taken the message with this ticket */
    MM_RECALLED,    /* the oldest unanswered recall has worked */
    MM_KEPT,        /* it came too late */
    MM_CREDIT,      /* nothing but credit */
};

enum {
    MM_MESSAGE_LANE,
    MM_DATA_LANE,
    MM_ANSWER_LANE,
    MM_LANES_WITH_DATA = MM_ANSWER_LANE,
};

enum {
    /* The kind, three 32-bit numbers and two 64-bit ones. */
    MM_ENVELOPE_LIMIT = 1 + 3 * 5 + 2 * DG_VARINT_MAX_SIZE,
};

struct mm_envelope {
    enum mm_kind kind;
    uint32_t credit; /* returned to the recipient */
    struct mm_label label;
    uint64_t ticket;
    uint64_t size; /* of the message's data; only notices and offers carry it */
};

static inline unsigned mm_kind_lane(enum mm_kind kind)
{
    if (kind <= MM_RECALL)
        return MM_MESSAGE_LANE;
    return kind == MM_DATA ? MM_DATA_LANE : MM_ANSWER_LANE;
}

static inline bool mm_kind_has_label(enum mm_kind kind)
{
    return kind <= MM_OFFER;
}

static inline bool mm_kind_has_size(enum mm_kind kind)
{
    return kind >= MM_NOTICE && kind <= MM_OFFER;
}

static inline bool mm_kind_has_ticket(enum mm_kind kind)
{
    return kind == MM_RECALL || kind == MM_MATCHED;
}

/* Returns the size. */
static inline size_t mm_envelope_write(const struct mm_envelope *envelope,
                                       uint8_t out[MM_ENVELOPE_LIMIT])
{
    uint8_t *at = dg_put_fixed(out, envelope->kind, 1);

    at = dg_put_varint(at, envelope->credit);
    if (mm_kind_has_label(envelope->kind)) {
        at = dg_put_varint(at, envelope->label.context);
        at = dg_put_varint(at, (uint32_t)envelope->label.source);
        at = dg_put_varint(at, (uint32_t)envelope->label.tag);
    }
    if (mm_kind_has_ticket(envelope->kind))
        at = dg_put_varint(at, envelope->ticket);
    if (mm_kind_has_size(envelope->kind))
        at = dg_put_varint(at, envelope->size);
    return (size_t)(at - out);
}

static inline uint64_t mm_get_number(struct dg_reader *reader)
{
    /* Nearly all are one byte, and this is on the path of every message. */
    if (__builtin_expect(reader->at < reader->end && *reader->at < 0x80, true))
        return *reader->at++;
    return dg_get_varint(reader);
}

static inline int mm_get_natural(struct dg_reader *reader)
{
    const uint64_t value = mm_get_number(reader);

    reader->failed |= value > INT_MAX;
    return (int)(value & INT_MAX);
}

/* Returns whether the head is well formed. */
static inline bool mm_envelope_read(struct mm_envelope *envelope, const uint8_t *head, size_t size)
{
    if (size == 0 || head[0] > MM_CREDIT)
        return false;

    struct dg_reader reader = dg_reader_of(head + 1, size - 1);
    *envelope = (struct mm_envelope){.kind = (enum mm_kind)head[0]};
    envelope->credit = (uint32_t)mm_get_natural(&reader);
    if (mm_kind_has_label(envelope->kind)) {
        envelope->label.context = mm_get_number(&reader);
        envelope->label.source = mm_get_natural(&reader);
        envelope->label.tag = mm_get_natural(&reader);
    }
    if (mm_kind_has_ticket(envelope->kind))
        envelope->ticket = mm_get_number(&reader);
    if (mm_kind_has_size(envelope->kind))
        envelope->size = mm_get_number(&reader);
    return !reader.failed && dg_reader_left(&reader) == 0;
}

#endif
