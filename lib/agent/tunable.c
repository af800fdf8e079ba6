#include "agent/tunable.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"

/* Ranks may report their metrics in different orders. */
uint32_t dg_metric_key(const char *name)
{
    return (uint32_t)dg_hash_text(DG_HASH_START, name) << 1 | 1;
}

bool dg_consultation_hold(struct dg_consultation *consultation)
{
    const struct dg_tunable *tunable = consultation->tunable;

    tunable->consultant(consultation, tunable->context);
    if (!consultation->is_answered)
        return false;
    if (tunable->split)
        return dg_split_distance(tunable->split, consultation->split, tunable->view.ranks) > 0;
    return consultation->value != tunable->view.value;
}

static double figure_in(const struct dg_look *look, const char *name)
{
    const uint32_t key = dg_metric_key(name);

    for (size_t i = 0; i < DG_METRIC_LIMIT; i++)
        if (look->metric_keys[i] == key)
            return look->metrics[i];
    if (strcmp(name, "iteration") == 0)
        return look->iteration_ns * 1e-9;
    if (strcmp(name, "compute") == 0)
        return look->compute_ns * 1e-9;
    if (strcmp(name, "load") == 0)
        return look->load;
    return strcmp(name, "memory") == 0 ? look->memory : NAN;
}

double dg_consultation_figure(const struct dg_consultation *consultation, const char *name,
                              int rank)
{
    double total = 0, count = 0;

    if (consultation->tunable->view.level != DG_TIER_JOB)
        return figure_in(consultation->looks, name);
    if (rank >= 0)
        return (unsigned)rank < consultation->look_count
                   ? figure_in(&consultation->looks[rank], name)
                   : NAN;
    for (unsigned i = 0; i < consultation->look_count; i++) {
        const double figure = figure_in(&consultation->looks[i], name);

        total += isnan(figure) ? 0 : figure;
        count += !isnan(figure);
    }
    return count > 0 ? total / count : NAN;
}

static void answer(struct dg_consultation *consultation, const char *reason)
{
    consultation->is_answered = true;
    snprintf(consultation->reason, sizeof consultation->reason, "%s",
             reason && *reason ? reason : "the program's consultant advised it");
}

void dg_consultation_take_value(struct dg_consultation *consultation, int value, const char *reason)
{
    const struct dg_tunable_view *view = &consultation->tunable->view;

    consultation->value = DG_CLAMP(value, view->low, view->high);
    answer(consultation, reason);
}

void dg_consultation_take_shares(struct dg_consultation *consultation, const double *shares,
                                 const char *reason)
{
    dg_split_by_weights(&consultation->tunable->view, shares, consultation->split);
    answer(consultation, reason);
}
