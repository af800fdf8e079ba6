#include "agent/split.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Of an idle host's: even a full one gets something done. */
#define LEAST_PAPER_SHARE 0.02

int64_t dg_split_least(const struct dg_tunable_view *partition)
{
    return (int64_t)DG_MIN(partition->least, partition->items / partition->ranks);
}

void dg_split_evenly(const struct dg_tunable_view *partition, int64_t *split)
{
    const int64_t items = (int64_t)partition->items, ranks = partition->ranks;

    for (int64_t rank = 0; rank <= ranks; rank++)
        split[rank] = rank * (items / ranks) + DG_MIN(rank, items % ranks);
}

static double sound(double weight)
{
    return isfinite(weight) && weight > 0 ? weight : 0;
}

/* The items for each unit of weight, once those who would get too few have the least. */
static double scale_of(const struct dg_tunable_view *partition, const double *weights)
{
    const double least = (double)dg_split_least(partition);
    double scale = INFINITY;

    for (;;) {
        double items = (double)partition->items, total = 0;

        for (unsigned rank = 0; rank < partition->ranks; rank++) {
            if (sound(weights[rank]) > 0 && weights[rank] * scale >= least)
                total += weights[rank];
            else
                items -= least;
        }
        if (total == 0 || items / total >= scale)
            return scale;
        scale = items / total;
    }
}

void dg_split_by_weights(const struct dg_tunable_view *partition, const double *weights,
                         int64_t *split)
{
    const int64_t items = (int64_t)partition->items, least = dg_split_least(partition);
    const double scale = scale_of(partition, weights);
    double reach = 0;

    /* With fewer items than ranks, programs count on the empty ranks being the last. */
    dg_split_evenly(partition, split);
    if (!isfinite(scale) || (least == 0 && partition->least > 0))
        return;
    for (unsigned rank = 1; rank < partition->ranks; rank++) {
        reach += DG_MAX(sound(weights[rank - 1]) * scale, (double)least);
        split[rank] = DG_CLAMP(llround(reach), split[rank - 1] + least,
                               items - (partition->ranks - rank) * least);
    }
}

int64_t dg_split_distance(const int64_t *from, const int64_t *to, unsigned ranks)
{
    int64_t most = 0;

    for (unsigned rank = 0; rank < ranks; rank++) {
        const int64_t kept = DG_MIN(from[rank + 1], to[rank + 1]) - DG_MAX(from[rank], to[rank]);

        most = DG_MAX(most,
                      dg_split_count(from, rank) + dg_split_count(to, rank) - 2 * DG_MAX(kept, 0));
    }
    return most;
}

void dg_split_text(const int64_t *split, unsigned ranks, char text[DG_TUNING_TEXT_SIZE])
{
    size_t size = 0;

    for (unsigned rank = 0; rank < ranks && size < DG_TUNING_TEXT_SIZE; rank++)
        size += (size_t)snprintf(text + size, DG_TUNING_TEXT_SIZE - size, "%s%" PRId64,
                                 rank > 0 ? "," : "", dg_split_count(split, rank));
    if (size >= DG_TUNING_TEXT_SIZE) {
        text[DG_TUNING_TEXT_SIZE - sizeof "..."] = '\0';
        memcpy(strrchr(text, ',') + 1, "...", sizeof "...");
    }
}

double dg_paper_share(double weight, double load, double memory)
{
    return DG_MAX(1 - (weight * load + memory) / (100 * weight + 100), LEAST_PAPER_SHARE);
}
