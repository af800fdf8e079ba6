#include "udpconfirm/ledger.h"

#include <errno.h>
#include <stdlib.h>

#include "base/macros.h"

enum {
    FIRST_CAPACITY = 8,
    /* On a path that has never reordered, a packet is lost once this many later ones arrived. */
    PACKET_THRESHOLD = 3,
    /* Round trips for which a lost packet is remembered. */
    MEMORY_RTTS = 4,
};

#define LEAST_GRACE_NS (200 * DG_US)

int dg_ledger_reserve(struct dg_ledger *ledger)
{
    if (ledger->end - ledger->oldest < ledger->capacity)
        return 0;

    const uint64_t capacity = DG_MAX(FIRST_CAPACITY, 2 * ledger->capacity);
    struct dg_sent *ring = malloc(capacity * sizeof *ring);
    if (!ring)
        return -ENOMEM;
    for (uint64_t i = ledger->oldest; i < ledger->end; i++)
        ring[i & (capacity - 1)] = *dg_ledger_at(ledger, i);
    free(ledger->ring);
    ledger->ring = ring;
    ledger->capacity = capacity;
    return 0;
}

void dg_ledger_add(struct dg_ledger *ledger, const struct dg_sent *packet)
{
    struct dg_sent *entry = dg_ledger_at(ledger, ledger->end++);

    if (ledger->in_flight == 0)
        ledger->flight_start_ns = ledger->delivered_ns = packet->sent_ns;
    if (!packet->is_mtu_probe)
        ledger->in_flight += packet->size;
    *entry = *packet;
    entry->fate = DG_IN_FLIGHT;
    entry->in_flight = (uint32_t)ledger->in_flight;
    entry->delivered = ledger->delivered;
    entry->delivered_ns = ledger->delivered_ns;
    entry->flight_start_ns = ledger->flight_start_ns;
}

static void settle(struct dg_ledger *ledger, struct dg_sent *packet, enum dg_fate fate)
{
    if (packet->fate == DG_IN_FLIGHT && !packet->is_mtu_probe)
        ledger->in_flight -= packet->size;
    packet->fate = (uint8_t)fate;
}

/* The position of the first packet whose number is at least `number`. */
static uint64_t search(const struct dg_ledger *ledger, uint64_t number)
{
    uint64_t low = ledger->oldest, high = ledger->end;

    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;

        if (dg_ledger_at(ledger, middle)->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* After a false alarm, waits a little longer than would have been needed. */
static void learn_reordering(struct dg_ledger *ledger, uint64_t age_ns, const struct dg_rtt *rtt)
{
    const uint64_t late_ns = age_ns > rtt->smoothed_ns ? age_ns - rtt->smoothed_ns : 0;
    const uint64_t wanted_ns = DG_MIN(late_ns + late_ns / 4 + 1, rtt->smoothed_ns + 4 * DG_MS);

    ledger->reordering_ns = DG_MAX(ledger->reordering_ns, wanted_ns);
}

/* As in draft-cheng-iccrg-delivery-rate-estimation: bunched ACKs must not look like speed. */
static uint64_t sample_rate(struct dg_ledger *ledger, uint64_t now_ns, const struct dg_sent *newest)
{
    const uint64_t interval_ns =
        DG_MAX(newest->sent_ns - newest->flight_start_ns, now_ns - newest->delivered_ns);

    ledger->flight_start_ns = newest->sent_ns;
    return interval_ns ? (ledger->delivered - newest->delivered) * DG_SECOND / interval_ns : 0;
}

/* The RTT of a missing packet's successor tells how full the queue was when it went missing. */
static void note_overtaken(struct dg_ledger *ledger, uint64_t from_number, uint64_t to_number,
                           uint64_t rtt_ns)
{
    for (uint64_t at = search(ledger, from_number); dg_ledger_at(ledger, at)->number < to_number;
         at++)
        dg_ledger_at(ledger, at)->next_rtt_ns = (uint32_t)DG_MIN(rtt_ns, UINT32_MAX);
}

void dg_ledger_acknowledge(struct dg_ledger *ledger, uint64_t now_ns, const struct dg_ack *ack,
                           struct dg_rtt *rtt, const struct dg_ledger_observer *observer,
                           struct dg_delivery *delivery)
{
    const struct dg_sent *newest = NULL;

    *delivery = (struct dg_delivery){0};
    for (size_t i = ack->count; i-- > 0;) {
        for (uint64_t at = search(ledger, ack->ranges[i].start); at < ledger->end; at++) {
            struct dg_sent *packet = dg_ledger_at(ledger, at);
            const bool was_lost = packet->fate == DG_LOST;

            if (packet->number >= ack->ranges[i].end)
                break;
            if (packet->fate == DG_ACKED)
                continue;
            if (was_lost)
                learn_reordering(ledger, now_ns - packet->sent_ns, rtt);
            settle(ledger, packet, DG_ACKED);
            delivery->packets++;
            delivery->bytes += packet->size;
            newest = packet;
            observer->acked(observer->context, packet, was_lost);
        }
    }
    if (!newest)
        return;
    ledger->delivered += delivery->bytes;
    ledger->delivered_ns = now_ns;
    if (newest->number >= ledger->next_after_acked) {
        delivery->has_sample = dg_rtt_add(rtt, now_ns, now_ns - newest->sent_ns, ack->delay_ns);
        if (ack->ranges[0].start > ledger->next_after_acked)
            note_overtaken(ledger, ledger->next_after_acked,
                           DG_MIN(ack->ranges[0].start, newest->number), rtt->latest_ns);
        ledger->next_after_acked = newest->number + 1;
        delivery->newest = *newest;
        delivery->rate = sample_rate(ledger, now_ns, newest);
    }
}

static void forget_settled(struct dg_ledger *ledger, uint64_t now_ns, uint64_t memory_ns)
{
    while (dg_ledger_is_waiting(ledger) &&
           dg_ledger_at(ledger, ledger->oldest_in_flight)->fate != DG_IN_FLIGHT)
        ledger->oldest_in_flight++;
    for (; ledger->oldest < ledger->oldest_in_flight; ledger->oldest++) {
        const struct dg_sent *packet = dg_ledger_at(ledger, ledger->oldest);

        if (packet->fate == DG_LOST && now_ns < packet->sent_ns + memory_ns)
            break;
    }
}

void dg_ledger_detect_losses(struct dg_ledger *ledger, uint64_t now_ns, const struct dg_rtt *rtt,
                             const struct dg_ledger_observer *observer)
{
    const uint64_t rtt_ns = DG_MAX(rtt->smoothed_ns, rtt->latest_ns);
    const uint64_t grace_ns = DG_MAX(DG_MAX(rtt_ns / 8, LEAST_GRACE_NS), ledger->reordering_ns);

    ledger->loss_check_ns = 0;
    for (uint64_t at = ledger->oldest_in_flight; at < ledger->end; at++) {
        struct dg_sent *packet = dg_ledger_at(ledger, at);
        const uint64_t overdue_ns = packet->sent_ns + rtt_ns + grace_ns;

        if (packet->number >= ledger->next_after_acked)
            break;
        if (packet->fate != DG_IN_FLIGHT)
            continue;
        if (now_ns < overdue_ns &&
            (ledger->reordering_ns > 0 ||
             packet->number + PACKET_THRESHOLD >= ledger->next_after_acked)) {
            ledger->loss_check_ns = overdue_ns;
            break;
        }
        settle(ledger, packet, DG_LOST);
        observer->lost(observer->context, packet);
    }
    forget_settled(ledger, now_ns, MEMORY_RTTS * (rtt_ns + grace_ns));
}

void dg_ledger_abandon(struct dg_ledger *ledger, const struct dg_ledger_observer *observer)
{
    for (uint64_t at = ledger->oldest_in_flight; at < ledger->end; at++) {
        struct dg_sent *packet = dg_ledger_at(ledger, at);

        if (packet->fate == DG_IN_FLIGHT) {
            settle(ledger, packet, DG_ABANDONED);
            observer->lost(observer->context, packet);
        }
    }
    ledger->oldest = ledger->oldest_in_flight = ledger->end;
    ledger->reordering_ns = ledger->loss_check_ns = 0;
}

void dg_ledger_free(struct dg_ledger *ledger)
{
    free(ledger->ring);
    *ledger = (struct dg_ledger){0};
}
