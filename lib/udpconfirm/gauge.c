#include "udpconfirm/gauge.h"

#include <math.h>

#include "base/macros.h"

/* What hosts and the bursts of senders add on the steadiest of paths. */
#define HOST_NOISE_NS 0.25e6
/* Even the shortest queues hold more than this. */
#define CALM_NS 0.3e6
#define CALM_MARGIN_NS 0.7e6
#define PROVEN_FADE 0.998 /* in each round */
#define STREAK_SAMPLES 3

void dg_gauge_init(struct dg_gauge *gauge)
{
    *gauge = (struct dg_gauge){.least_ns = INFINITY, .empty_ns = INFINITY, .trough_ns = INFINITY};
}

void dg_gauge_sample(struct dg_gauge *gauge, const struct dg_rtt *rtt, bool is_short)
{
    const double sample_ns = (double)rtt->latest_ns;

    if (isinf(gauge->least_ns))
        gauge->least_ns = gauge->usual_ns = gauge->previous_ns = sample_ns;
    if (!is_short)
        gauge->least_ns = DG_MIN(gauge->least_ns, sample_ns);

    /* Clipped, because one stall of a host is not jitter. */
    const double step_ns =
        DG_MIN(fabs(sample_ns - gauge->previous_ns), 2 * (gauge->jitter_ns + HOST_NOISE_NS));
    gauge->jitter_ns += (step_ns - gauge->jitter_ns) / 16;
    gauge->previous_ns = sample_ns;

    gauge->level_ns =
        DG_MIN((double)rtt->smoothed_ns, sample_ns + dg_gauge_noise_ns(gauge) + HOST_NOISE_NS);
    gauge->trough_ns = DG_MIN(gauge->trough_ns, gauge->level_ns);
    gauge->empty_ns = DG_MAX(DG_MIN(gauge->empty_ns, gauge->level_ns), gauge->least_ns);
}

void dg_gauge_end_round(struct dg_gauge *gauge, const struct dg_rtt *rtt)
{
    /* That minimum expires, so a route that has grown longer is noticed. */
    gauge->least_ns = DG_MAX(gauge->least_ns, (double)rtt->min_ns);
    gauge->proven_ns *= PROVEN_FADE;
    gauge->usual_ns += ((double)rtt->smoothed_ns - gauge->usual_ns) / 8;
}

double dg_gauge_noise_ns(const struct dg_gauge *gauge)
{
    return 8 * DG_MAX(gauge->jitter_ns - HOST_NOISE_NS, 0);
}

/* It was empty, or clearly shorter than it has been. */
bool dg_gauge_is_calm(const struct dg_gauge *gauge, double rtt_ns)
{
    const double queue_ns = rtt_ns - gauge->least_ns, usual_ns = gauge->usual_ns - gauge->least_ns;
    const double margin_ns = usual_ns / 5 + CALM_MARGIN_NS - dg_gauge_noise_ns(gauge) / 4;

    return queue_ns < DG_MAX(CALM_NS, gauge->proven_ns / 2 - CALM_MARGIN_NS) ||
           queue_ns < usual_ns - DG_MAX(margin_ns, 0);
}

double dg_gauge_extend_streak(struct dg_gauge *gauge, uint64_t now_ns,
                              const struct dg_delivery *delivery, double span_ns)
{
    struct dg_streak *streak = &gauge->streak;
    const uint64_t sent_ns = delivery->newest.sent_ns;

    if (streak->samples == 0)
        *streak = (struct dg_streak){.first_sent_ns = sent_ns, .first_acked_ns = now_ns};
    else
        streak->bytes += (double)delivery->bytes;
    if (++streak->samples < STREAK_SAMPLES || (double)(sent_ns - streak->first_sent_ns) < span_ns ||
        now_ns == streak->first_acked_ns)
        return 0;
    gauge->proven_ns = DG_MAX(gauge->proven_ns, gauge->level_ns - gauge->least_ns);
    return DG_MAX(streak->bytes / (double)(now_ns - streak->first_acked_ns),
                  (double)delivery->rate / DG_SECOND);
}
