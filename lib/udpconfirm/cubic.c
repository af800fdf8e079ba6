#include "udpconfirm/cubic.h"

#include <math.h>
#include <stdbool.h>

#include "base/macros.h"

#define CUBIC_C 0.4
/* Less than the RFC's 0.53, because a full queue drops paced packets less often than TCP's. */
#define RENO_GROWTH 0.35

void dg_cubic_start(struct dg_cubic *cubic, double window)
{
    *cubic = (struct dg_cubic){.window = window, .reno_window = window, .peak = window};
}

void dg_cubic_grow(struct dg_cubic *cubic, double round_s)
{
    const double t = cubic->time_s += round_s;
    const double target = DG_MIN(cubic->peak + CUBIC_C * t * t * t, 1.5 * cubic->window);

    cubic->reno_window += RENO_GROWTH;
    cubic->window = DG_MAX(target, cubic->reno_window);
}

void dg_cubic_cut(struct dg_cubic *cubic)
{
    const bool is_shrinking = cubic->window < cubic->peak;

    cubic->peak = is_shrinking ? cubic->window * (1 + DG_CUBIC_BETA) / 2 : cubic->window;
    cubic->window = cubic->reno_window = DG_MAX(DG_CUBIC_BETA * cubic->window, 2);
    cubic->time_s = -cbrt(DG_MAX(cubic->peak - cubic->window, 0) / CUBIC_C);
}
