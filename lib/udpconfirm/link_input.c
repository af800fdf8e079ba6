/* Reading a link's packets, frame by frame. Every frame may safely be read twice. */
#include <errno.h>

#include "udpconfirm/link_state.h"
#include "udpconfirm/recovery.h"

static int read_ack(struct dg_link *link, struct dg_reader *reader)
{
    struct dg_ack ack;

    if (!dg_ack_read(&ack, reader) || ack.ranges[0].end > link->next_number)
        return -EPROTO;
    dg_recovery_acknowledge(link, &ack);
    return 0;
}

static int read_credit(struct dg_link *link, struct dg_reader *reader)
{
    const uint64_t number = dg_get_varint(reader), limit = dg_get_varint(reader);

    if (reader->failed || number >= DG_FIRST_LOSSY_LANE || !link->lanes[number])
        return -EPROTO;

    struct dg_outlane *lane = &link->lanes[number]->out;
    lane->credit = DG_MAX(lane->credit, limit);
    dg_link_review_lane(link, (unsigned)number);
    return 0;
}

static int read_reliable_data(struct dg_link *link, unsigned number, struct dg_reader *reader)
{
    struct dg_lane *lane = dg_link_lane(link, number);
    const uint64_t offset = dg_get_varint(reader);
    const size_t size = dg_reader_left(reader);

    if (!lane)
        return -ENOBUFS;
    if (reader->failed || offset >= DG_NUMBER_LIMIT || offset + size > lane->credit.limit)
        return -EPROTO;

    const int rc = dg_inlane_input(&lane->in, number, offset, dg_get_bytes(reader, size), size,
                                   &link->options.receiver);
    dg_link_review_credit(link, number);
    return rc;
}

static int read_data(struct dg_link *link, unsigned number, struct dg_reader *reader)
{
    if (number >= link->open_lanes)
        return number < DG_LANES ? -ENOBUFS : -EPROTO;
    if (number < DG_FIRST_LOSSY_LANE)
        return read_reliable_data(link, number, reader);

    struct dg_lossy *lane = dg_link_lossy_lane(link, number);
    return lane ? dg_lossy_input(lane, number, reader, &link->options.receiver) : -ENOBUFS;
}

static int read_frame(struct dg_link *link, struct dg_reader *reader, enum dg_urgency *urgency)
{
    const unsigned type = *reader->at++;
    const size_t rest = dg_reader_left(reader);

    switch (type < DG_FRAME_DATA ? type : type & ~(unsigned)DG_FRAME_LANE_MASK) {
    case DG_FRAME_DATA:
        *urgency = DG_MAX(*urgency, DG_NEEDS_ACK);
        return read_data(link, type & DG_FRAME_LANE_MASK, reader);
    case DG_FRAME_URGENT_DATA:
        *urgency = DG_NEEDS_ACK_NOW;
        return read_data(link, type & DG_FRAME_LANE_MASK, reader);
    case DG_FRAME_ACK:
        return read_ack(link, reader);
    case DG_FRAME_CREDIT:
        *urgency = DG_MAX(*urgency, DG_NEEDS_ACK);
        return read_credit(link, reader);
    case DG_FRAME_PING:
        *urgency = DG_NEEDS_ACK_NOW;
        return 0;
    case DG_FRAME_SIGNAL:
        if (link->options.signal)
            link->options.signal(link->options.receiver.context, reader->at, rest);
        reader->at = reader->end;
        return 0;
    case DG_FRAME_PADDING:
        reader->at = reader->end;
        return 0;
    case DG_FRAME_CLOSE:
        return dg_link_close_code(dg_get_varint(reader));
    default:
        return -EPROTO;
    }
}

int dg_link_input(struct dg_link *link, uint64_t now_ns, uint64_t number, const uint8_t *packet,
                  size_t size)
{
    struct dg_reader reader = dg_reader_of(packet, size);
    enum dg_urgency urgency = DG_NEEDS_NO_ACK;
    int rc = number < DG_NUMBER_LIMIT ? link->status : -EPROTO;

    if (rc == 0 && dg_receipts_seen(&link->receipts, number))
        return -EALREADY;
    link->now_ns = link->heard_ns = now_ns;
    while (rc == 0 && dg_reader_left(&reader) > 0)
        rc = read_frame(link, &reader, &urgency);
    if (rc == -ENOBUFS)
        return rc;
    if (rc == 0 && number > link->receipts.next)
        dg_recovery_suspect_loss(link);
    if (rc == 0)
        rc = dg_receipts_add(&link->receipts, now_ns, number, urgency);
    link->stats.received_packets++;
    dg_link_end(link, rc);
    return link->status;
}
