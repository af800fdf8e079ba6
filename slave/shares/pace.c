#include "shares/pace.h"

#include "base/clock.h"
#include "base/macros.h"

/* A seat has about this much work, so that it need not wait for the slave after each short unit. */
#define STOCK_NS (12 * DG_MS)
/* What a unit costs on top of its own run. */
#define OVERHEAD_NS (15 * DG_US)
/* Longer units are all alike here, and one of them should not be remembered for long. */
#define LONG_US 100000

enum {
    MEMORY = 8, /* about how many units the mean is of */
    STOCK_LIMIT = 512,
};

void dg_pace_note(struct dg_pace *pace, uint64_t run_us)
{
    const uint64_t sample_ns = DG_MIN(run_us, LONG_US) * DG_US + OVERHEAD_NS;

    pace->mean_ns = pace->mean_ns ? (pace->mean_ns * (MEMORY - 1) + sample_ns) / MEMORY : sample_ns;
}

size_t dg_pace_deal(const struct dg_pace *pace, size_t dealt, size_t waiting, unsigned seats)
{
    const size_t stock = pace->mean_ns ? DG_CLAMP(STOCK_NS / pace->mean_ns, 1, STOCK_LIMIT) : 1;
    const size_t fair = DG_MAX(waiting / DG_MAX(seats, 1), (size_t)(dealt == 0));

    return DG_MIN(DG_MIN(stock - DG_MIN(dealt, stock), fair), waiting);
}

bool dg_pace_is_running_dry(size_t results, size_t unfinished, unsigned seats)
{
    return results > 0 && results + seats >= unfinished;
}
