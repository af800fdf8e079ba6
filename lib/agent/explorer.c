#include "agent/explorer.h"

#include <math.h>
#include <stdio.h>

#define LEAST_GAIN 0.02
/* In standard errors. A wrong change costs more than a missed one, which the next sweep makes. */
#define SURE_TO_TAKE 3.0
#define SURE_TO_DROP 1.0
#define FIRST_STEP 0.25
#define LAST_STEP (1.0 / 128)
/* The share of the time that sweeps may cost: as a rule, and when conditions have changed. */
#define CALM_BUDGET 0.003
#define CHANGE_BUDGET 0.05
#define UNUSUAL 0.25

enum {
    LEAST_TRIALS = 2,
    NOISE_MEMORY = 16,
    FIRST_REST = 32,
    REST_LIMIT = 512,
    THRIFT_LIMIT = 8, /* times the rest: an early sweep may have been misled */
    UNUSUAL_LOOKS = 4,
    WIDE_RANGE = 16,
};

/* Sizes and counts matter by their ratios, so a wide positive range is searched on that scale. */
static int number_at_step(const struct dg_explorer *explorer)
{
    const double low = explorer->low, high = explorer->high,
                 step = explorer->direction * explorer->step;
    const double wanted = low > 0 && high >= WIDE_RANGE * low
                              ? explorer->value * pow(high / low, step)
                              : explorer->value + (high - low) * step;

    return (int)DG_CLAMP(round(wanted), low, high);
}

static bool find_number(struct dg_explorer *explorer)
{
    while (explorer->step >= LAST_STEP) {
        if (explorer->untried-- == 0) {
            explorer->step /= 2;
            explorer->untried = 2;
            continue;
        }
        explorer->direction = -explorer->direction;
        explorer->candidate = number_at_step(explorer);
        if (explorer->candidate != explorer->value)
            return true;
    }
    return false;
}

static bool find_variant(struct dg_explorer *explorer)
{
    explorer->candidate =
        explorer->candidate == explorer->high ? explorer->low : explorer->candidate + 1;
    return explorer->untried-- > 0;
}

static void go_on(struct dg_explorer *explorer)
{
    explorer->trials = explorer->sound_trials = 0;
    explorer->is_sweeping = explorer->is_choice ? find_variant(explorer) : find_number(explorer);
    if (explorer->is_sweeping)
        return;
    explorer->rest = DG_CLAMP(2 * explorer->rest, FIRST_REST, REST_LIMIT);
    explorer->rested = 0;
    explorer->usual = (struct dg_moments){0};
    explorer->unusual = 0;
}

static void begin_sweep(struct dg_explorer *explorer)
{
    explorer->candidate = explorer->value;
    explorer->untried = explorer->is_choice ? explorer->high - explorer->low : 2;
    explorer->step = explorer->high - explorer->low > 2 ? FIRST_STEP : 2 * FIRST_STEP;
    explorer->loss = 0;
    go_on(explorer);
}

void dg_explorer_init(struct dg_explorer *explorer, const struct dg_tunable_view *tunable)
{
    *explorer = (struct dg_explorer){.value = tunable->value,
                                     .low = tunable->low,
                                     .high = tunable->high,
                                     .is_choice = tunable->kind == DG_TUNABLE_CHOICE,
                                     .direction = -1};
    begin_sweep(explorer);
}

void dg_explorer_watch(struct dg_explorer *explorer, double cost, double looks)
{
    const struct dg_moments *usual = &explorer->usual;

    if (explorer->is_sweeping)
        return;
    explorer->rested += looks;
    if (usual->count < UNUSUAL_LOOKS ||
        fabs(cost - usual->mean) < UNUSUAL * usual->mean + dg_moments_deviation(usual)) {
        dg_moments_add(&explorer->usual, cost);
        explorer->unusual = 0;
    } else {
        explorer->unusual++;
    }

    if (explorer->unusual >= UNUSUAL_LOOKS && explorer->rested >= explorer->loss / CHANGE_BUDGET) {
        explorer->rest = 0;
        begin_sweep(explorer);
    } else if (explorer->rested >= DG_CLAMP(explorer->loss / CALM_BUDGET, explorer->rest,
                                            THRIFT_LIMIT * explorer->rest)) {
        begin_sweep(explorer);
    }
}

bool dg_explorer_wants(const struct dg_explorer *explorer, int *candidate)
{
    *candidate = explorer->candidate;
    return explorer->is_sweeping;
}

static void take_candidate(struct dg_explorer *explorer, const struct dg_moments *ratios,
                           double error)
{
    snprintf(explorer->reason, sizeof explorer->reason,
             "it took %.0f %% less time (+-%.0f) in %u trials", 100 * (1 - ratios->mean),
             100 * error, ratios->count);
    explorer->value = explorer->candidate;
    explorer->rest = 0;
    if (!explorer->is_choice) { /* further the same way */
        explorer->direction = -explorer->direction;
        explorer->untried = 1;
    }
    go_on(explorer);
}

/* A trial tells nothing if the looks before and after it differ far more than they usually do. */
static void record(struct dg_explorer *explorer, struct dg_finding finding)
{
    const double noise_limit = UNUSUAL + 3 * explorer->noise.mean;

    explorer->trials++;
    explorer->loss += DG_MAX(finding.ratio - 1, 0);
    explorer->noise.count = DG_MIN(explorer->noise.count, NOISE_MEMORY);
    if (finding.noise <= noise_limit || explorer->trials > explorer->sound_trials + 1)
        dg_moments_add(&explorer->noise, DG_MIN(finding.noise, noise_limit));
    if (finding.noise <= noise_limit)
        explorer->ratios[explorer->sound_trials++] = finding.ratio;
}

bool dg_explorer_judge(struct dg_explorer *explorer, struct dg_finding finding)
{
    if (!explorer->is_sweeping || !(finding.ratio > 0))
        return false;
    record(explorer, finding);

    const struct dg_moments ratios = dg_typical(explorer->ratios, explorer->sound_trials);
    const double error = DG_MAX(explorer->noise.mean * ratios.mean, dg_moments_deviation(&ratios)) /
                         sqrt(DG_MAX(ratios.count, 1));
    if (ratios.count >= LEAST_TRIALS && ratios.mean + SURE_TO_TAKE * error < 1 - LEAST_GAIN) {
        take_candidate(explorer, &ratios, error);
        return true;
    }
    if (explorer->trials == DG_TRIAL_LIMIT || ratios.mean - SURE_TO_DROP * error > 1 - LEAST_GAIN)
        go_on(explorer);
    return false;
}
