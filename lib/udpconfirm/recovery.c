#include "udpconfirm/recovery.h"

#include <errno.h>

enum {
    /* A path counts as lossy until this many packets in a row have got through. */
    LOSS_MEMORY_PACKETS = 4096,
    STREAM_PACKETS = 16, /* in flight */
    LIKELY_LOSS_ONE_IN = 10,
    OUTAGE_PROBES = 3,
};

/* Below this RTT, a timeout costs little more than a repeat would. */
#define REPEAT_LEAST_RTT_NS DG_MS
#define REPEAT_DELAY_LIMIT_NS (2 * DG_MS)
#define STREAM_TIMEOUT_NS (500 * DG_MS)
#define OUTAGE_NS (200 * DG_MS)

static void on_acked(void *context, const struct dg_sent *packet, bool was_lost)
{
    struct dg_link *link = context;

    dg_mtu_acked(&link->mtu, link->now_ns, packet);
    if (was_lost && !packet->is_mtu_probe) {
        link->stats.lost_packets--;
        if (link->congestion->type->found && packet->sent_ns >= link->outage_end_ns)
            link->congestion->type->found(link->congestion, packet);
    }
    if (packet->span.size == 0)
        return;
    if (dg_outlane_acked(&link->lanes[packet->span.lane]->out, &packet->span) < 0)
        dg_link_end(link, -ENOMEM);
    dg_link_review_lane(link, packet->span.lane);
}

static void count_loss(struct dg_link *link, const struct dg_sent *packet)
{
    dg_mtu_lost(&link->mtu, link->now_ns, packet);
    if (packet->is_mtu_probe)
        return;
    link->stats.lost_packets++;
    if (packet->sent_ns < link->outage_end_ns)
        return;
    dg_recovery_suspect_loss(link);
    if (link->congestion->type->lost)
        link->congestion->type->lost(link->congestion, link->now_ns, packet);
}

static void on_lost(void *context, const struct dg_sent *packet)
{
    struct dg_link *link = context;

    if (packet->fate == DG_LOST)
        count_loss(link, packet);
    link->credit_lanes |= packet->credit_lanes;
    if (packet->span.size == 0)
        return;
    if (dg_outlane_lost(&link->lanes[packet->span.lane]->out, &packet->span) < 0)
        dg_link_end(link, -ENOMEM);
    dg_link_review_lane(link, packet->span.lane);
}

static struct dg_ledger_observer observer_of(struct dg_link *link)
{
    return (struct dg_ledger_observer){.acked = on_acked, .lost = on_lost, .context = link};
}

static void end_silence(struct dg_link *link)
{
    if (link->probes >= OUTAGE_PROBES && link->silence_ns >= OUTAGE_NS)
        link->outage_end_ns = link->now_ns;
    link->probes = 0;
    link->silence_ns = 0;
}

/* A flight that was short for want of data shows only that the path is at least so fast. */
static void track_rate(struct dg_link *link, const struct dg_delivery *delivery)
{
    uint64_t *rate = &link->stats.rate_bytes_per_s;

    if (!delivery->has_sample || (delivery->newest.is_app_limited && *rate == 0))
        return;
    if (delivery->rate > *rate)
        *rate = delivery->rate;
    else if (!delivery->newest.is_app_limited)
        *rate -= (*rate - delivery->rate) / 64;
}

void dg_recovery_acknowledge(struct dg_link *link, const struct dg_ack *ack)
{
    const struct dg_ledger_observer observer = observer_of(link);
    struct dg_delivery delivery;

    dg_ledger_acknowledge(&link->ledger, link->now_ns, ack, &link->rtt, &observer, &delivery);
    if (delivery.packets == 0)
        return;
    end_silence(link);
    dg_ledger_detect_losses(&link->ledger, link->now_ns, &link->rtt, &observer);
    link->bytes_since_urge = DG_MIN(link->bytes_since_urge, link->ledger.in_flight);
    link->congestion->mtu = link->mtu.size;
    track_rate(link, &delivery);
    if (link->congestion->type->acked)
        link->congestion->type->acked(link->congestion, link->now_ns, &delivery);
}

void dg_recovery_suspect_loss(struct dg_link *link)
{
    link->lossy_until_number = link->next_number + LOSS_MEMORY_PACKETS;
}

/* No later packet will reveal the loss of the last ones, and a timeout costs more than a round
 * trip. So they are sent twice, a little apart, because losses come in bursts. */
void dg_recovery_plan_repeat(struct dg_link *link)
{
    const uint64_t rtt_ns = link->rtt.min_ns;

    if (link->next_number >= link->lossy_until_number || link->is_stream ||
        rtt_ns < REPEAT_LEAST_RTT_NS)
        return;
    /* After much data, this may be only a pause in a stream that the program passes on. */
    if (link->ledger.in_flight > STREAM_PACKETS * link->mtu.size)
        link->repeat_ns = link->now_ns + DG_MIN(rtt_ns / 2, REPEAT_DELAY_LIMIT_NS);
    else if (link->repeat_ns == 0)
        link->repeat_ns = link->now_ns + DG_MIN(rtt_ns / 8, REPEAT_DELAY_LIMIT_NS);
}

static void add_copy(struct dg_link *link, struct dg_sent *packet)
{
    if (packet->fate != DG_IN_FLIGHT)
        return;
    link->credit_lanes |= packet->credit_lanes;
    if (packet->span.size > 0)
        link->copies.spans[link->copies.count++] = packet->span;
    packet->is_duplicated = true;
}

static bool waits_for_credit(const struct dg_link *link)
{
    for (unsigned lane = 0; lane < DG_FIRST_LOSSY_LANE; lane++)
        if (link->lanes[lane] && link->lanes[lane]->out.unsent < link->lanes[lane]->out.end)
            return true;
    return false;
}

/* Beyond the last few, a copy pays if a loss among the unconfirmed packets is likely, and if it
 * would arrive well before a repair. */
static bool is_worth_repeating(const struct dg_link *link, const struct dg_sent *packet)
{
    const uint64_t unconfirmed = link->ledger.end - link->ledger.oldest_in_flight;
    const uint64_t queue_ns =
        link->rtt.smoothed_ns - DG_MIN(link->rtt.min_ns, link->rtt.smoothed_ns);

    return link->stats.lost_packets * unconfirmed * LIKELY_LOSS_ONE_IN > link->stats.sent_packets &&
           link->now_ns - packet->sent_ns + queue_ns < link->rtt.min_ns * 3 / 4 &&
           !waits_for_credit(link);
}

/* Takes the next few packets, going backwards. */
static void take_copies(struct dg_link *link, bool are_last)
{
    const struct dg_ledger *ledger = &link->ledger;

    link->copies = (struct dg_copies){0};
    for (int taken = 0; link->repeat_end > ledger->oldest_in_flight; link->repeat_end--) {
        struct dg_sent *packet = dg_ledger_at(ledger, link->repeat_end - 1);

        if (link->copies.count == DG_COPY_LIMIT)
            return;
        if (!(are_last && taken++ < DG_COPY_LIMIT) && !is_worth_repeating(link, packet))
            break;
        if (!packet->is_duplicated)
            add_copy(link, packet);
    }
    link->repeat_end = 0;
}

static void repeat_tail(struct dg_link *link)
{
    const bool is_due = link->repeat_ns && link->now_ns >= link->repeat_ns;

    if (is_due) {
        link->repeat_ns = 0;
        link->repeat_end = link->ledger.end;
    }
    if (link->ready_lanes || link->probes > 0)
        link->repeat_end = 0;
    else if (is_due || (link->repeat_end && link->copies.count == 0))
        take_copies(link, is_due);
}

static uint64_t timeout_ns(const struct dg_link *link)
{
    const uint64_t ns = dg_rtt_timeout_ns(&link->rtt, link->probes);

    return link->is_stream ? DG_MAX(ns, STREAM_TIMEOUT_NS) : ns;
}

/* A probe carries the oldest data, which holds up the rest, and at first also the newest. */
static void probe(struct dg_link *link)
{
    const struct dg_ledger *ledger = &link->ledger;

    link->silence_ns += timeout_ns(link);
    link->last_sent_ns = link->now_ns;
    link->ping_owed = true;
    link->copies = (struct dg_copies){.are_probes = true};
    if (link->probes++ == 0 && ledger->end - ledger->oldest_in_flight > 1)
        add_copy(link, dg_ledger_at(ledger, ledger->end - 1));
    add_copy(link, dg_ledger_at(ledger, ledger->oldest_in_flight));
}

static uint64_t probe_deadline_ns(const struct dg_link *link)
{
    if (dg_ledger_is_waiting(&link->ledger))
        return link->last_sent_ns + timeout_ns(link);
    if (link->options.keepalive_ns && !link->ping_owed)
        return link->heard_ns + link->options.keepalive_ns;
    return DG_NEVER;
}

uint64_t dg_recovery_deadline_ns(const struct dg_link *link)
{
    uint64_t deadline_ns = probe_deadline_ns(link);

    if (link->ledger.loss_check_ns)
        deadline_ns = DG_MIN(deadline_ns, link->ledger.loss_check_ns);
    if (link->repeat_ns)
        deadline_ns = DG_MIN(deadline_ns, link->repeat_ns);
    return deadline_ns;
}

void dg_recovery_run_timers(struct dg_link *link)
{
    if (link->ledger.loss_check_ns && link->now_ns >= link->ledger.loss_check_ns) {
        const struct dg_ledger_observer observer = observer_of(link);

        dg_ledger_detect_losses(&link->ledger, link->now_ns, &link->rtt, &observer);
    }
    if (link->repeat_ns || link->repeat_end)
        repeat_tail(link);
    if (link->now_ns < probe_deadline_ns(link))
        return;
    if (dg_ledger_is_waiting(&link->ledger))
        probe(link);
    else
        link->ping_owed = true;
}

void dg_recovery_leave_path(struct dg_link *link)
{
    const struct dg_ledger_observer observer = observer_of(link);

    link->ping_owed |= dg_ledger_is_waiting(&link->ledger);
    dg_ledger_abandon(&link->ledger, &observer);
    link->copies.count = 0;
    link->probes = 0;
    link->repeat_ns = link->repeat_end = link->lossy_until_number = 0;
}
