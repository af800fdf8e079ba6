#include "agent/damper.h"

#include <math.h>
#include <string.h>

#include "agent/split.h"

/* Below 2, so that the limit shrinks on the whole while a boundary swings. */
#define GROWTH 1.3
/* Of a rank's even share. A smaller step back only corrects noise. */
#define LEAST_SWING 0.15

void dg_damper_release(struct dg_damper *damper)
{
    damper->is_engaged = false;
    memset(damper->boundaries, 0, (damper->partition->ranks + 1) * sizeof *damper->boundaries);
}

static bool turns_back(const struct dg_boundary *boundary, double step)
{
    return step * boundary->step < 0 && fabs(step) > fabs(boundary->step) / 2;
}

static bool swings(const struct dg_damper *damper, const int64_t *split, const int64_t *next)
{
    const double least = LEAST_SWING * (double)damper->partition->items / damper->partition->ranks;

    for (unsigned i = 1; i < damper->partition->ranks; i++) {
        const double step = (double)(next[i] - split[i]);

        if (turns_back(&damper->boundaries[i], step) && fabs(step) >= least)
            return true;
    }
    return false;
}

static double time_of(const int64_t *split, const struct dg_moments *costs, unsigned rank)
{
    return costs[rank].mean * (double)dg_split_count(split, rank);
}

/* So that all ranks would take equally long, if each item cost what it does now. */
static void cut_by_time(const int64_t *split, const struct dg_moments *costs, unsigned ranks,
                        int64_t *next)
{
    double total = 0, before = 0;
    unsigned owner = 0;

    for (unsigned rank = 0; rank < ranks; rank++)
        total += time_of(split, costs, rank);
    for (unsigned i = 1; i < ranks; i++) {
        const double wanted = total * i / ranks;

        while (owner + 1 < ranks && before + time_of(split, costs, owner) < wanted)
            before += time_of(split, costs, owner++);
        next[i] = split[owner] + llround((wanted - before) / costs[owner].mean);
    }
}

static double limit_step(struct dg_boundary *boundary, double wanted)
{
    if (wanted == 0)
        return 0;
    if (turns_back(boundary, wanted))
        boundary->limit = fabs(boundary->step) / 2;
    else
        boundary->limit *= GROWTH;
    boundary->step =
        boundary->limit > 0 ? DG_CLAMP(wanted, -boundary->limit, boundary->limit) : wanted;
    return boundary->step;
}

void dg_damper_apply(struct dg_damper *damper, const int64_t *split, const struct dg_moments *costs,
                     double *scratch, int64_t *next)
{
    const unsigned ranks = damper->partition->ranks;
    double first = 0;

    damper->is_engaged = damper->is_engaged || swings(damper, split, next);
    if (!damper->is_engaged) {
        for (unsigned i = 1; i < ranks; i++)
            damper->boundaries[i].step = (double)(next[i] - split[i]);
        return;
    }
    cut_by_time(split, costs, ranks, next);
    for (unsigned i = 1; i <= ranks; i++) {
        const double step = limit_step(&damper->boundaries[i], (double)(next[i] - split[i]));

        scratch[i - 1] = DG_MAX((double)split[i] + step - first, 0);
        first += scratch[i - 1];
    }
    dg_split_by_weights(damper->partition, scratch, next);
}
