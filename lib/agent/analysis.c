#include "agent/analysis.h"

#include <math.h>

/* Times the median. */
#define STRETCHED 1.5

void dg_moments_add(struct dg_moments *moments, double sample)
{
    const double surprise = sample - moments->mean;

    if (!isfinite(sample) || sample < 0)
        return;
    moments->mean += surprise / ++moments->count;
    moments->squares += surprise * (sample - moments->mean);
}

double dg_moments_deviation(const struct dg_moments *moments)
{
    return moments->count > 1 ? sqrt(moments->squares / (moments->count - 1)) : 0;
}

struct dg_moments dg_typical(double *samples, size_t count)
{
    struct dg_moments kept = {0};

    for (size_t i = 1; i < count; i++) {
        const double sample = samples[i];
        size_t at = i;

        for (; at > 0 && samples[at - 1] > sample; at--)
            samples[at] = samples[at - 1];
        samples[at] = sample;
    }
    for (size_t i = 0; i < count && samples[i] <= STRETCHED * samples[(count - 1) / 2]; i++)
        dg_moments_add(&kept, samples[i]);
    return kept;
}

bool dg_trial_observe(struct dg_trial *trial, double cost, struct dg_finding *finding)
{
    const double present = (trial->before + cost) / 2;

    switch (trial->phase) {
    case DG_TRIAL_NONE:
        trial->before = cost;
        return false;
    case DG_TRIAL_DURING:
        trial->during = cost;
        trial->phase = DG_TRIAL_AFTER;
        return false;
    case DG_TRIAL_AFTER:
        break;
    }
    *finding = (struct dg_finding){0};
    if (trial->before > 0 && cost > 0)
        *finding =
            (struct dg_finding){trial->during / present, fabs(trial->before - cost) / present};
    *trial = (struct dg_trial){.before = cost};
    return true;
}
