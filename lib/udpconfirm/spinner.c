#include "udpconfirm/spinner.h"

#include "base/clock.h"
#include "base/macros.h"

/* Several times the cost of sleeping and being woken, and more than a LAN's round trip. */
#define SPIN_NS (300 * DG_US)
#define YIELD_INTERVAL_NS (12 * DG_US)
/* A yield that takes longer than this let another thread run. */
#define SOLITARY_YIELD_NS 1500
/* This one gave a time slice to a thread that computes, which a sleeper would have preempted. */
#define LONG_YIELD_NS DG_MS
#define FIRST_BAR_NS (8 * DG_MS)
#define BAR_LIMIT_NS (256 * DG_MS)

enum {
    /* The scheduler sometimes comes straight back although others wait, so it takes several
     * solitary yields in a row to believe that they have gone. */
    CROWD_MEMORY = 8,
    LONG_YIELD_WEIGHT = 4,
    LONG_YIELDS_TO_BAR = 2 * LONG_YIELD_WEIGHT + 1,
};

bool dg_spinner_is_time_to_yield(const struct dg_spinner *spinner, uint64_t now_ns,
                                 uint64_t idle_since_ns)
{
    return spinner->crowding > 0 ||
           now_ns >= DG_MAX(idle_since_ns, spinner->yielded_ns) + YIELD_INTERVAL_NS;
}

enum dg_spin dg_spinner_choose(const struct dg_spinner *spinner, uint64_t now_ns,
                               uint64_t idle_since_ns)
{
    if (now_ns - idle_since_ns >= SPIN_NS || now_ns < spinner->barred_until_ns)
        return DG_SLEEP;
    return dg_spinner_is_time_to_yield(spinner, now_ns, idle_since_ns) ? DG_YIELD : DG_SPIN;
}

void dg_spinner_yielded(struct dg_spinner *spinner, uint64_t start_ns, uint64_t end_ns)
{
    spinner->yielded_ns = end_ns;
    if (end_ns - start_ns > SOLITARY_YIELD_NS)
        spinner->crowding = CROWD_MEMORY;
    else if (spinner->crowding > 0)
        spinner->crowding--;

    if (end_ns - start_ns < LONG_YIELD_NS) {
        if (spinner->long_yields > 0 && --spinner->long_yields == 0)
            spinner->bar_ns = 0;
        return;
    }
    spinner->long_yields = DG_MIN(spinner->long_yields + LONG_YIELD_WEIGHT, LONG_YIELDS_TO_BAR);
    if (spinner->long_yields == LONG_YIELDS_TO_BAR) {
        spinner->bar_ns = DG_CLAMP(2 * spinner->bar_ns, FIRST_BAR_NS, BAR_LIMIT_NS);
        spinner->barred_until_ns = end_ns + spinner->bar_ns;
    }
}
