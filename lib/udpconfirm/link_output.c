/* Choosing and writing a link's next packet: an ACK, credits, and at most one frame of data. */
#include <errno.h>

#include "udpconfirm/link_state.h"
#include "udpconfirm/recovery.h"

enum {
    ACKS_PER_WINDOW = 8,
    ACK_EVERY_BYTES = 256 * 1024, /* at the latest */
};

struct packet {
    uint8_t *start, *at, *end;
    uint8_t *data_type; /* the type of its data frame, if it has one */
    struct dg_sent record;
};

static bool has_data(const struct dg_link *link)
{
    return link->ready_lanes || link->copies.count > 0;
}

static bool may_send_data(struct dg_link *link)
{
    link->is_paced = false;
    if (link->copies.count > 0 && link->copies.are_probes)
        return true;
    if (!has_data(link) || link->ledger.in_flight >= link->congestion->window)
        return false;
    link->is_paced =
        !dg_pacer_allows(&link->pacer, link->now_ns, !link->is_backlogged, link->congestion);
    return !link->is_paced;
}

static void write_credits(struct dg_link *link, struct packet *packet)
{
    for (unsigned lane = 0; link->credit_lanes >> lane; lane++) {
        if (link->credit_lanes >> lane & 1) {
            *packet->at++ = DG_FRAME_CREDIT;
            packet->at = dg_put_varint(packet->at, lane);
            packet->at = dg_put_varint(packet->at, link->lanes[lane]->credit.limit);
        }
    }
    packet->record.credit_lanes = (uint8_t)link->credit_lanes;
    link->credit_lanes = 0;
}

static void start_data(struct packet *packet, unsigned lane)
{
    packet->data_type = packet->at;
    *packet->at++ = (uint8_t)(DG_FRAME_DATA | lane);
}

/* Writes as much of the range as fits. */
static void write_stream(struct dg_link *link, struct packet *packet, unsigned lane,
                         struct dg_range range)
{
    start_data(packet, lane);
    packet->at = dg_put_varint(packet->at, range.start);

    const size_t size = DG_MIN(range.end - range.start, (size_t)(packet->end - packet->at));
    dg_outlane_take(&link->lanes[lane]->out, range.start, size, packet->at);
    packet->at += size;
    packet->record.span = (struct dg_span){range.start, (uint16_t)size, (uint8_t)lane};
    dg_link_review_lane(link, lane);
}

/* Drops the copies whose data has arrived in the meantime. */
static void prune_copies(struct dg_link *link)
{
    for (; link->copies.count > 0; link->copies.count--) {
        struct dg_span *span = &link->copies.spans[link->copies.count - 1];
        const struct dg_range missing = dg_outlane_missing(&link->lanes[span->lane]->out, span);

        span->offset = missing.start;
        span->size = (uint16_t)(missing.end - missing.start);
        if (span->size > 0)
            return;
    }
}

static void write_copy(struct dg_link *link, struct packet *packet)
{
    struct dg_span *span = &link->copies.spans[link->copies.count - 1];

    /* The silence may mean that the path has stopped taking large packets. */
    if (link->copies.are_probes && link->probes > 1)
        packet->end = packet->start + DG_BASE_MTU - DG_SEAL_SIZE;
    write_stream(link, packet, span->lane,
                 (struct dg_range){span->offset, span->offset + span->size});
    span->offset += packet->record.span.size;
    span->size -= packet->record.span.size;
    if (span->size == 0)
        link->copies.count--;
    packet->record.is_duplicated = true;
    if (link->copies.are_probes)
        link->stats.resent_packets++;
    else
        link->stats.repeated_packets++;
}

/* Lanes take turns, packet by packet. */
static void write_next_lane(struct dg_link *link, struct packet *packet)
{
    const unsigned later = link->ready_lanes & ~((2U << link->last_lane) - 1);
    const unsigned lane = (unsigned)__builtin_ctz(later ? later : link->ready_lanes);

    link->last_lane = lane;
    if (lane >= DG_FIRST_LOSSY_LANE) {
        start_data(packet, lane);
        packet->at = dg_lossy_write(dg_link_lossy_lane(link, lane), packet->at, packet->end);
        dg_link_review_lane(link, lane);
        return;
    }

    const struct dg_outlane *out = &link->lanes[lane]->out;
    link->stats.resent_packets += out->lost.count > 0;
    write_stream(link, packet, lane, dg_outlane_next(out));
    if (!link->ready_lanes)
        dg_recovery_plan_repeat(link);
}

/* The sender knows best when an ACK is worth a packet of its own: often enough to keep the window
 * moving, and when a caller is waiting for its buffer. Otherwise it can ride on the reply. */
static bool wants_ack_now(const struct dg_link *link, const struct dg_sent *record)
{
    const size_t window = link->congestion->window;
    const size_t interval = DG_CLAMP(window / ACKS_PER_WINDOW, 4 * link->mtu.size, ACK_EVERY_BYTES);

    if (link->ledger.in_flight + record->size >= window)
        return true;
    if (link->ready_lanes)
        return link->bytes_since_urge >= interval;
    return record->span.size > 0 && (link->lanes[record->span.lane]->out.lent_count > 0 ||
                                     link->bytes_since_urge >= window / 2);
}

static void write_data(struct dg_link *link, struct packet *packet)
{
    if (link->copies.count > 0)
        write_copy(link, packet);
    else
        write_next_lane(link, packet);

    packet->record.size = (uint16_t)(packet->at - packet->start + DG_SEAL_SIZE);
    link->is_backlogged = link->ready_lanes != 0;
    dg_pacer_spend(&link->pacer, packet->record.size);
    link->bytes_since_urge += packet->record.size;
    if (link->probes > 0 || wants_ack_now(link, &packet->record)) {
        *packet->data_type ^= DG_FRAME_DATA ^ DG_FRAME_URGENT_DATA;
        link->bytes_since_urge = 0;
    }
}

static void enter_in_ledger(struct dg_link *link, struct packet *packet)
{
    packet->record.number = link->next_number;
    packet->record.sent_ns = link->now_ns;
    packet->record.size = (uint16_t)(packet->at - packet->start + DG_SEAL_SIZE);
    packet->record.is_app_limited = !link->ready_lanes;
    /* Fresh messages to a silent peer must not put the next probe off for ever. */
    if (link->probes == 0 &&
        (!dg_ledger_is_waiting(&link->ledger) ||
         link->last_sent_ns < link->ledger.delivered_ns + link->rtt.smoothed_ns))
        link->last_sent_ns = link->now_ns;
    dg_ledger_add(&link->ledger, &packet->record);
}

/* Only a link with more than a packet to send has a use for larger ones. */
static bool write_mtu_probe(struct dg_link *link, struct packet *packet)
{
    if (!link->filled_a_packet || link->probes > 0)
        return false;

    const size_t size = dg_mtu_take_probe(&link->mtu, link->now_ns);
    link->filled_a_packet = false;
    if (size == 0)
        return false;
    memset(packet->start, DG_FRAME_PADDING, size - DG_SEAL_SIZE);
    *packet->start = DG_FRAME_PING;
    packet->at = packet->start + size - DG_SEAL_SIZE;
    packet->record.is_mtu_probe = true;
    enter_in_ledger(link, packet);
    return true;
}

static bool write_packet(struct dg_link *link, struct packet *packet)
{
    prune_copies(link);

    const bool with_data = may_send_data(link);
    const bool needs_ack = with_data || link->credit_lanes || link->ping_owed;
    if (!needs_ack && link->now_ns < dg_receipts_deadline_ns(&link->receipts))
        return false;

    if (link->receipts.ack_owed)
        packet->at = dg_receipts_write_ack(&link->receipts, link->now_ns, packet->at);
    write_credits(link, packet);
    if (link->ping_owed)
        *packet->at++ = DG_FRAME_PING;
    link->ping_owed = false;
    if (with_data)
        write_data(link, packet);
    if (needs_ack)
        enter_in_ledger(link, packet);
    link->filled_a_packet = packet->at == packet->end;
    return true;
}

size_t dg_link_output(struct dg_link *link, uint64_t now_ns, uint8_t *out, uint64_t *number)
{
    if (link->status < 0 || !link->congestion)
        return 0;
    link->now_ns = now_ns;
    if (link->heard_ns == 0)
        link->heard_ns = now_ns;
    dg_recovery_run_timers(link);
    if (dg_ledger_reserve(&link->ledger) < 0) {
        dg_link_end(link, -ENOMEM);
        return 0;
    }

    struct packet packet = {.start = out, .at = out, .end = out + link->mtu.size - DG_SEAL_SIZE};
    if (!write_mtu_probe(link, &packet) && !write_packet(link, &packet))
        return 0;
    link->stats.sent_packets++;
    *number = link->next_number++;
    return (size_t)(packet.at - out);
}

uint64_t dg_link_deadline_ns(const struct dg_link *link)
{
    if (link->status < 0 || !link->congestion)
        return DG_NEVER;

    const uint64_t recovery_ns = dg_recovery_deadline_ns(link);
    const uint64_t ack_ns = dg_receipts_deadline_ns(&link->receipts);
    const uint64_t pacing_ns = link->is_paced ? link->pacer.resume_ns : DG_NEVER;
    return DG_MIN(recovery_ns, DG_MIN(ack_ns, pacing_ns));
}
