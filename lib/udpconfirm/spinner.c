#include "udpconfirm/spinner.h"

#include "base/clock.h"
#include "base/macros.h"

/* Several times the cost of sleeping and being woken, and more than a LAN's round trip. */
#define SPIN_NS (300 * DG_US)
#define YIELD_INTERVAL_NS (12 * DG_US)
/* A yield that takes longer than this let another thread run. */
#define SOLITARY_YIELD_NS (1500)
/* And this one gave a whole time slice to a thread that computes. A sleeper would be woken first.
 */
#define LONG_YIELD_NS DG_MS
#define BAR_NS (100 * DG_MS)

enum {
    LONG_YIELD_WEIGHT = 4,
    LONG_YIELDS_TO_BAR = 2 * LONG_YIELD_WEIGHT + 1,
};

bool dg_spinner_is_time_to_yield(const struct dg_spinner *spinner, uint64_t now_ns,
                                 uint64_t idle_since_ns)
{
    return spinner->is_crowded ||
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
    spinner->is_crowded = end_ns - start_ns > SOLITARY_YIELD_NS;
    if (end_ns - start_ns < LONG_YIELD_NS) {
        spinner->long_yields -= spinner->long_yields > 0;
        return;
    }
    spinner->long_yields = DG_MIN(spinner->long_yields + LONG_YIELD_WEIGHT, LONG_YIELDS_TO_BAR);
    if (spinner->long_yields == LONG_YIELDS_TO_BAR)
        spinner->barred_until_ns = end_ns + BAR_NS;
}
