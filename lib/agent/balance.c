#include "agent/balance.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/costs.h"
#include "agent/damper.h"
#include "agent/split.h"

/* Shares of an iteration. */
#define LEAST_GAIN 0.03
#define HARM 0.05
#define CHANGE 0.25 /* in one rank's time, under one split */
/* Everyone waits for a rank that is late, and nobody gains from one that is early. So a rank is
 * planned as if it were slower by this many of its standard deviations. */
#define JITTER_MARGIN 0.75
/* A move must repay its cost this many times. */
#define RETURN 1.5
/* The even split is only a guess, so the first look alone can overturn it, if it is this long. */
#define LEAST_OPENING_NS 10e6

/* In looks, unless they say otherwise. */
enum {
    SHORTEST_WINDOW = 3,
    PATIENT_WINDOW = 4, /* a shorter one must already have lost what the move costs */
    CHECK_AFTER = 6,    /* a move */
    CALM = 24,          /* without a move, after which it is less wary */
    FIRST_RAISE = 16,   /* of the least gain */
    RAISE_LIMIT = 1024,
    WARINESS_LIMIT = 4,  /* doublings of the shortest window */
    LEAST_HORIZON = 250, /* the iterations that conditions are expected to last */
    STARVED = 4,         /* times the items that it has, which a rank could take on */
};

struct dg_balancer {
    struct dg_tunable_view partition;
    struct dg_arena arena;
    int64_t *split;
    struct dg_costs costs;
    double *rates; /* by rank */
    struct dg_damper damper;
    double move_ns;         /* for each item */
    double iterations_seen; /* under this split */

    unsigned wariness;
    double least_gain;              /* which is raised after a move that gained nothing, */
    size_t raised_for, raised_left; /* for so many looks */
    struct {
        bool is_unchecked;
        int64_t *from;
        int64_t distance;
        double gain, before_ns;
        double repaid_after; /* looks */
    } last;                  /* move */
    char reason[DG_TUNING_TEXT_SIZE];
};

struct dg_balancer *dg_balancer_new(const struct dg_tunable_view *partition, double move_ns)
{
    struct dg_balancer *balancer = calloc(1, sizeof *balancer);
    const size_t ranks = partition->ranks;

    if (!balancer)
        return NULL;

    struct dg_arena *arena = &balancer->arena;
    balancer->partition = *partition;
    balancer->move_ns = move_ns;
    balancer->least_gain = LEAST_GAIN;
    balancer->split = dg_arena_array(arena, ranks + 1, sizeof *balancer->split);
    balancer->last.from = dg_arena_array(arena, ranks + 1, sizeof *balancer->last.from);
    dg_costs_init(&balancer->costs, partition->ranks, arena);
    balancer->rates = dg_arena_array(arena, ranks, sizeof *balancer->rates);
    balancer->damper = (struct dg_damper){
        &balancer->partition,
        .boundaries = dg_arena_array(arena, ranks + 1, sizeof(struct dg_boundary))};
    if (!arena->failed)
        return balancer;
    dg_balancer_free(balancer);
    return NULL;
}

void dg_balancer_free(struct dg_balancer *balancer)
{
    if (balancer)
        dg_arena_free(&balancer->arena);
    free(balancer);
}

static size_t split_size(const struct dg_balancer *balancer)
{
    return (balancer->partition.ranks + 1) * sizeof *balancer->split;
}

static void record(struct dg_balancer *balancer, const struct dg_round *round)
{
    dg_costs_add(&balancer->costs, balancer->split, round->busy_ns, round->iteration_ns);
    balancer->iterations_seen += round->iterations;
    if (round->move_ns > 0 && balancer->last.distance > 0) {
        /* The cost of a small move is mostly that of meeting, and says little about a large one. */
        const double distance = (double)balancer->last.distance;
        const double trust = DG_MIN(
            2 * distance * balancer->partition.ranks / (double)balancer->partition.items, 0.75);

        balancer->move_ns += trust * (round->move_ns / distance - balancer->move_ns);
    }
    if (balancer->costs.looks % (CALM << balancer->wariness) == 0)
        balancer->wariness -= balancer->wariness > 0;
    if (balancer->raised_left > 0 && --balancer->raised_left == 0)
        balancer->least_gain = LEAST_GAIN;
}

static void grow_wary(struct dg_balancer *balancer)
{
    balancer->wariness = DG_MIN(balancer->wariness + 1, WARINESS_LIMIT);
}

/* After a move that gained nothing. Each time it lasts `growth` times as long. */
static void raise_least_gain(struct dg_balancer *balancer, size_t growth)
{
    balancer->least_gain = DG_CLAMP(1.2 * balancer->last.gain, balancer->least_gain, 0.3);
    balancer->raised_for = DG_MIN(growth * DG_MAX(balancer->raised_for, FIRST_RAISE), RAISE_LIMIT);
    balancer->raised_left = balancer->raised_for;
}

struct plan {
    unsigned slowest, fastest;
    double gain_ns, sure_gain_ns; /* in each iteration */
    bool feeds_starved;
};

static double planned_cost(const struct dg_moments *window)
{
    return window->mean + JITTER_MARGIN * dg_moments_deviation(window);
}

static struct plan make_plan(struct dg_balancer *balancer, const bool *is_barred, int64_t *next)
{
    const struct dg_moments *windows = balancer->costs.item_ns;
    double now_ns = 0, surely_ns = 0, then_ns = 0;
    struct plan plan = {0};

    for (unsigned rank = 0; rank < balancer->partition.ranks; rank++)
        balancer->rates[rank] = is_barred && is_barred[rank] ? 0 : 1 / planned_cost(&windows[rank]);
    dg_split_by_weights(&balancer->partition, balancer->rates, next);

    for (unsigned rank = 0; rank < balancer->partition.ranks; rank++) {
        const double count = (double)dg_split_count(balancer->split, rank);
        const double next_count = (double)dg_split_count(next, rank);
        const double cost = planned_cost(&windows[rank]);

        if (balancer->rates[rank] == 0)
            continue;
        if (windows[rank].mean * count > now_ns)
            plan.slowest = rank;
        if (windows[rank].mean < windows[plan.fastest].mean)
            plan.fastest = rank;
        now_ns = DG_MAX(now_ns, windows[rank].mean * count);
        surely_ns = DG_MAX(surely_ns, dg_costs_least_ns(&balancer->costs, rank) * count);
        then_ns = DG_MAX(then_ns, cost * next_count);
        plan.feeds_starved |= next_count >= STARVED * DG_MAX(count, 1) &&
                              dg_costs_error_ns(&balancer->costs, rank) < cost / 2;
    }
    plan.gain_ns = now_ns - then_ns;
    plan.sure_gain_ns = surely_ns - then_ns;
    return plan;
}

static const char *move_to(struct dg_balancer *balancer, const int64_t *next)
{
    balancer->last.distance = dg_split_distance(balancer->split, next, balancer->partition.ranks);
    memcpy(balancer->last.from, balancer->split, split_size(balancer));
    memcpy(balancer->split, next, split_size(balancer));
    balancer->costs.looks = 0;
    balancer->iterations_seen = 0;
    return balancer->reason;
}

static void explain(struct dg_balancer *balancer, const struct plan *plan,
                    const struct dg_round *round, double payback)
{
    const double ratio =
        balancer->costs.item_ns[plan->slowest].mean / balancer->costs.item_ns[plan->fastest].mean;
    char cause[80];

    if (balancer->damper.is_engaged) {
        snprintf(balancer->reason, sizeof balancer->reason,
                 "rank %u had too much, and items seem to differ in cost; up to %.0f %% to gain",
                 plan->slowest, 100 * balancer->last.gain);
        return;
    }
    if (plan->slowest == plan->fastest)
        snprintf(cause, sizeof cause, "rank %u had too much", plan->slowest);
    else
        snprintf(cause, sizeof cause, "%srank %u was %.2f times as slow as rank %u",
                 round->is_by_rule ? "by the paper's rule, " : "", plan->slowest, ratio,
                 plan->fastest);
    snprintf(balancer->reason, sizeof balancer->reason,
             "%s; %.0f %% to gain, which repays the move in %.0f iterations", cause,
             100 * balancer->last.gain, ceil(payback));
}

/* Whether it undoes the last move, when that has hardly made up for its cost and its delay. */
static bool is_hasty_return(const struct dg_balancer *balancer, const int64_t *next)
{
    const unsigned ranks = balancer->partition.ranks;

    return balancer->last.repaid_after > 0 &&
           dg_split_distance(balancer->last.from, next, ranks) <
               dg_split_distance(balancer->split, next, ranks) &&
           (double)balancer->costs.looks <
               RETURN * balancer->last.repaid_after + 3 * (SHORTEST_WINDOW << balancer->wariness);
}

/* May change `next`. Returns whether anything is left of the move. */
static bool restrain(struct dg_balancer *balancer, const struct dg_round *round, int64_t *next)
{
    /* If no time has changed since the last move, that move is what left the imbalance. */
    if (round->is_barred || round->is_by_rule ||
        dg_costs_have_changed(&balancer->costs, balancer->split, CHANGE * round->iteration_ns))
        dg_damper_release(&balancer->damper);
    if (!balancer->damper.is_engaged && is_hasty_return(balancer, next))
        grow_wary(balancer);
    dg_damper_apply(&balancer->damper, balancer->split, balancer->costs.item_ns, balancer->rates,
                    next);
    return memcmp(next, balancer->split, split_size(balancer)) != 0;
}

/* By the looks that are in the window. */
static const char *consider(struct dg_balancer *balancer, const struct dg_round *round,
                            int64_t *next)
{
    const struct dg_moments *iteration = &balancer->costs.iteration_ns;
    const struct plan plan = make_plan(balancer, round->is_barred, next);
    const int64_t distance = dg_split_distance(balancer->split, next, balancer->partition.ranks);
    /* A rank with next to nothing seems slower than it is, so its first gain looks small. */
    const bool is_worthwhile = plan.sure_gain_ns >= balancer->least_gain * iteration->mean ||
                               (plan.feeds_starved && balancer->least_gain == LEAST_GAIN);

    if (distance == 0 || plan.gain_ns <= 0 || !is_worthwhile)
        return NULL;

    const double payback = balancer->move_ns * (double)distance / plan.gain_ns;
    const double horizon = DG_MAX(balancer->iterations_seen, LEAST_HORIZON);
    if (RETURN * payback > DG_MIN(horizon, round->remaining - round->iterations) ||
        (iteration->count < PATIENT_WINDOW && payback > iteration->count * round->iterations))
        return NULL;

    if (!restrain(balancer, round, next))
        return NULL;
    balancer->last.is_unchecked =
        !round->is_by_rule && !plan.feeds_starved && !balancer->damper.is_engaged;
    balancer->last.gain = DG_MIN(plan.gain_ns / iteration->mean, 1);
    balancer->last.before_ns = iteration->mean;
    balancer->last.repaid_after = payback / round->iterations;
    explain(balancer, &plan, round, payback);
    return move_to(balancer, next);
}

/* Rates do not tell all: ranks may share a core or a memory bus, or wait for the network. */
static const char *check_last_move(struct dg_balancer *balancer, const struct dg_round *round,
                                   int64_t *next)
{
    const struct dg_moments *iteration = &balancer->costs.iteration_ns;
    const double before_ns = balancer->last.before_ns;
    const double harm_ns =
        iteration->mean - 2 * dg_moments_deviation(iteration) / sqrt(iteration->count) - before_ns;

    balancer->last.is_unchecked = false;
    if (iteration->mean < before_ns * (1 - balancer->last.gain / 4))
        return NULL;
    raise_least_gain(balancer, 2);
    if (harm_ns < HARM * before_ns ||
        harm_ns * round->remaining < RETURN * balancer->move_ns * (double)balancer->last.distance)
        return NULL;
    raise_least_gain(balancer, 8);
    grow_wary(balancer);
    snprintf(balancer->reason, sizeof balancer->reason,
             "the last move made iterations %.0f %% longer",
             100 * (iteration->mean / before_ns - 1));
    memcpy(next, balancer->last.from, split_size(balancer));
    return move_to(balancer, next);
}

/* Short windows see a large change soon, and long ones a small one at all. */
static const char *consider_windows(struct dg_balancer *balancer, const struct dg_round *round,
                                    size_t window, int64_t *next)
{
    dg_costs_empty_window(&balancer->costs);
    for (size_t age = 0; age < DG_MIN(balancer->costs.looks, DG_COSTS_KEPT); age++) {
        dg_costs_widen_window(&balancer->costs, age);
        if (age + 1 < window)
            continue;
        window += window < CHECK_AFTER ? 1 : window / 2;

        const char *reason = consider(balancer, round, next);
        if (reason)
            return reason;
    }
    if (balancer->last.is_unchecked && balancer->costs.looks >= CHECK_AFTER)
        return check_last_move(balancer, round, next);
    return NULL;
}

const char *dg_balancer_consult(struct dg_balancer *balancer, const int64_t *split,
                                const struct dg_round *round, int64_t *next)
{
    const bool may_open = balancer->last.distance == 0 && balancer->costs.looks == 0 &&
                          !round->is_by_rule &&
                          round->iterations * round->iteration_ns >= LEAST_OPENING_NS;

    if (memcmp(split, balancer->split, split_size(balancer)) != 0) {
        move_to(balancer, split);
        dg_damper_release(&balancer->damper);
        balancer->last.is_unchecked = false;
    }
    record(balancer, round);
    return consider_windows(balancer, round,
                            may_open ? 1 : (size_t)SHORTEST_WINDOW << balancer->wariness, next);
}
