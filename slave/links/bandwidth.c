#include "links/bandwidth.h"

#include "base/clock.h"
#include "base/macros.h"

#define FIRST_SIZE (32 * DG_KIB)
#define LAST_SIZE (2 * DG_MIB)
#define ENOUGH_NS (50 * DG_MS)
#define LONGEST_NS DG_SECOND

enum {
    ENOUGH_ROUND_TRIPS = 4,
};

unsigned dg_bandwidth_next_size(struct dg_bandwidth_run *run)
{
    run->size = run->size > 0 ? 2 * run->size : FIRST_SIZE;
    return run->size;
}

/* A busy processor can hold up any one letter, so the better of the last two counts. */
bool dg_bandwidth_hear(struct dg_bandwidth_run *run, uint64_t arrival_ns, uint64_t rtt_ns)
{
    const uint64_t away_ns = arrival_ns - DG_MIN(run->sent_ns, arrival_ns);
    /* The round trip varies, so not nearly all of the time may be put down to it. */
    const uint64_t busy_ns = away_ns - DG_MIN(rtt_ns, away_ns * 3 / 4) + 1;
    const uint64_t kb_per_s = DG_MAX(run->size * DG_MS / busy_ns, 1);
    const bool is_long = busy_ns >= DG_MAX(ENOUGH_NS, ENOUGH_ROUND_TRIPS * rtt_ns);

    if (run->size < LAST_SIZE && busy_ns < LONGEST_NS && !(is_long && run->was_long)) {
        run->was_long = is_long;
        run->last_kb_per_s = kb_per_s;
        return true;
    }
    run->kb_per_s = DG_MAX(kb_per_s, run->last_kb_per_s);
    run->size = 0;
    return false;
}
