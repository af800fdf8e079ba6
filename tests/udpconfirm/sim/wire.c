#include "sim/wire.h"

#include "base/macros.h"
#include "base/prng.h"

#define FRAMING_BYTES 66
#define POLICER_BUCKET_NS (10 * DG_MS)

bool sim_chance(uint64_t *random, double probability)
{
    return probability > 0 && dg_prng_fraction(random) < probability;
}

/* Books the packet's time at that rate, unless more than `limit_ns` is booked already. */
static bool book(uint64_t *until_ns, uint64_t now_ns, size_t size, double mbit, uint64_t limit_ns)
{
    if (mbit > 0 && *until_ns > now_ns + limit_ns)
        return false;
    if (mbit > 0)
        *until_ns =
            DG_MAX(*until_ns, now_ns) + (uint64_t)((double)(size + FRAMING_BYTES) * 8e3 / mbit);
    return true;
}

/* Bursts follow the Gilbert-Elliott model, with a bad state that loses everything. */
static bool loses(struct sim_wire *wire, uint64_t *random)
{
    if (wire->burst <= 1)
        return sim_chance(random, wire->loss);

    const double recovery = 1 / wire->burst, onset = recovery * wire->loss / (1 - wire->loss);
    wire->in_burst = sim_chance(random, wire->in_burst ? 1 - recovery : onset);
    return wire->in_burst;
}

uint64_t sim_wire_carry(struct sim_wire *wire, uint64_t *random, uint64_t now_ns, size_t size)
{
    if (wire->drop_next > 0) {
        wire->drop_next--;
        return DG_NEVER;
    }
    if (wire->is_down || (wire->mtu && size > wire->mtu))
        return DG_NEVER;
    if (!book(&wire->policed_until_ns, now_ns, size, wire->policer_mbit, POLICER_BUCKET_NS) ||
        !book(&wire->busy_until_ns, now_ns, size, wire->mbit, wire->queue_ns)) {
        wire->overflows++;
        return DG_NEVER;
    }
    if (loses(wire, random))
        return DG_NEVER;

    uint64_t arrival_ns = DG_MAX(now_ns, wire->busy_until_ns) + wire->delay_ns;
    if (wire->jitter_ns) {
        arrival_ns += dg_prng_below(random, wire->jitter_ns);
        arrival_ns = wire->last_arrival_ns = DG_MAX(arrival_ns, wire->last_arrival_ns);
    }
    if (sim_chance(random, wire->reordering))
        arrival_ns += dg_prng_below(random, wire->reordering_ns + 1);
    return arrival_ns;
}
