#include "placement/best/anneal.h"

#include <errno.h>

#include "placement/best/sketch.h"
#include "placement/entries.h"
#include "placement/heat.h"

enum {
    SURVEY_RANGE = 4096, /* from the hottest to the coldest */
    GENERATIONS = 24,
    MIN_SKETCH_PLACES = 128,
    MAX_SKETCH_DEGREE = 6,
    WORK_PER_RANK_SQUARED = 24000, /* beyond this, another layout does more than slower cooling */
    MAX_POPULATION_RANKS = 1 << 16,
};

struct schedule {
    float first; /* a brief heat that makes the layouts of a population differ */
    float hot, cold;
};

int dg_annealer_init(struct dg_annealer *annealer, struct dg_search *search, struct dg_arena *arena)
{
    const uint32_t ranks = search->model->ranks;

    annealer->max_population = DG_CLAMP(MAX_POPULATION_RANKS / ranks, 1, DG_MAX_POPULATION);
    annealer->population =
        dg_arena_array(arena, annealer->max_population, ranks * sizeof(uint32_t));
    return annealer->population ? dg_swaps_init(&annealer->swaps, search, arena) : -ENOMEM;
}

static void load(struct dg_annealer *annealer, const uint32_t *slot_of)
{
    dg_search_load(annealer->swaps.search, slot_of);
    dg_swaps_restart(&annealer->swaps);
}

/* Returns the mean cost in the second half, which says more than the cost at any moment. */
static double cool(struct dg_annealer *annealer, float hot, float cold, double until)
{
    const struct dg_effort *effort = annealer->swaps.search->effort;
    double sum = 0, count = 0;

    for (const double start = effort->used; effort->used < until;) {
        const double share = (effort->used - start) / (until - start);

        dg_swaps_try(&annealer->swaps, dg_heat_between(hot, cold, share));
        if (share >= 0.5) {
            sum += annealer->swaps.cost;
            count++;
        }
    }
    if (annealer->swaps.cost < annealer->swaps.search->best_cost)
        annealer->swaps.cost = dg_search_offer(annealer->swaps.search);
    return count > 0 ? sum / count : annealer->swaps.cost;
}

double dg_anneal_survey(struct dg_annealer *annealer, double until)
{
    struct dg_search *search = annealer->swaps.search;
    const struct dg_effort start = *search->effort;

    load(annealer, search->best_slot_of);

    const float typical = dg_swaps_typical_change(&annealer->swaps);
    const float hottest = typical > 0 ? typical : (float)(search->best_cost / search->model->ranks);
    for (int stage = 0; stage < DG_SURVEY_STAGES; stage++) {
        const float temperature = dg_heat_between(hottest, hottest / SURVEY_RANGE,
                                                  (double)stage / (DG_SURVEY_STAGES - 1));

        annealer->temperature[stage] = temperature;
        annealer->excess[stage] =
            cool(annealer, temperature, temperature,
                 dg_effort_share(search->effort, 1.0 / (DG_SURVEY_STAGES - stage), until));
    }

    const double cost = annealer->excess[DG_SURVEY_STAGES - 1];
    for (int stage = 0; stage < DG_SURVEY_STAGES; stage++)
        annealer->excess[stage] -= cost;
    annealer->whole_work =
        (search->effort->spent - start.spent) / (search->effort->used - start.used + 1e-9);
    return cost;
}

/* Where the excess was so much of that at the hottest or, if that is less, of the best cost. */
static float find_temperature(const struct dg_annealer *annealer, double of_hottest, double of_best)
{
    const double *at = annealer->excess;
    const double excess =
        DG_MIN(of_hottest * DG_MAX(at[0], at[1]), of_best * annealer->swaps.search->best_cost);
    int stage = DG_SURVEY_STAGES - 1;

    while (stage > 0 && at[stage - 1] <= excess)
        stage--;
    if (stage == 0 || at[stage] >= excess)
        return annealer->temperature[stage];
    return dg_heat_between(annealer->temperature[stage], annealer->temperature[stage - 1],
                           (excess - at[stage]) / (at[stage - 1] - at[stage]));
}

static float freezing_point(const struct dg_annealer *annealer)
{
    return find_temperature(annealer, 0.03, 0.07);
}

static uint32_t *member(const struct dg_annealer *annealer, uint32_t number)
{
    return annealer->population + (size_t)number * annealer->swaps.search->model->ranks;
}

static void store(const struct dg_annealer *annealer, uint32_t number, const uint32_t *slot_of)
{
    memcpy(member(annealer, number), slot_of,
           annealer->swaps.search->model->ranks * sizeof *slot_of);
}

/* Cools several layouts side by side, and after each step replaces the worst by copies of the best.
 */
static void cool_population(struct dg_annealer *annealer, uint32_t size, struct schedule schedule,
                            double until)
{
    struct dg_search *search = annealer->swaps.search;
    struct dg_entry costs[DG_MAX_POPULATION];

    for (uint32_t i = 0; i < size; i++)
        store(annealer, i, search->best_slot_of);
    for (uint32_t step = 0; step < GENERATIONS && search->effort->used < until; step++) {
        const float from =
            step == 0 ? schedule.first
                      : dg_heat_between(schedule.hot, schedule.cold, (double)step / GENERATIONS);
        const float to = dg_heat_between(schedule.hot, schedule.cold, (step + 1.0) / GENERATIONS);

        for (uint32_t i = 0; i < size; i++) {
            const double share = 1.0 / ((GENERATIONS - step) * size - i);

            load(annealer, member(annealer, i));
            costs[i] = (struct dg_entry){
                cool(annealer, from, to, dg_effort_share(search->effort, share, until)), i, 0};
            store(annealer, i, search->slot_of);
        }
        dg_entries_sort(costs, size);
        for (uint32_t i = 0; i < (size + step % 8) / 8; i++)
            store(annealer, costs[size - 1 - i].number, member(annealer, costs[i].number));
        load(annealer, member(annealer, costs[0].number));
    }
}

uint32_t dg_anneal_population(const struct dg_annealer *annealer, double until)
{
    const struct dg_search *search = annealer->swaps.search;
    const double ranks = search->model->ranks;
    const double affordable = annealer->whole_work * (until - search->effort->used) /
                              (WORK_PER_RANK_SQUARED * ranks * ranks);

    return (uint32_t)DG_CLAMP(affordable, 1, annealer->max_population);
}

/* Cools from the best layout to the freezing point, and then quickly far below. */
static void anneal(struct dg_annealer *annealer, float first, float hot, double until)
{
    struct dg_search *search = annealer->swaps.search;
    const double end = dg_effort_share(search->effort, 0.95, until);
    const uint32_t size = dg_anneal_population(annealer, end);
    const float cold = DG_MIN(freezing_point(annealer), hot / 2);

    load(annealer, search->best_slot_of);
    if (size > 1)
        cool_population(annealer, size, (struct schedule){first, hot, cold}, end);
    else
        cool(annealer, hot, cold, end);
    cool(annealer, cold, cold / 16, until);
}

/* A mesh has borders to move; and only in a full pool do a region's means describe its ranks. */
static bool suits_sketch(const struct dg_model *model)
{
    const uint32_t degree = model->first_arc[model->ranks] / model->ranks;

    return model->places >= MIN_SKETCH_PLACES && degree > 2 && degree < MAX_SKETCH_DEGREE &&
           model->slots < model->ranks + model->ranks / 2;
}

static int anneal_sketch(struct dg_annealer *annealer, float hot, double until)
{
    struct dg_search *search = annealer->swaps.search;
    const float warm = hot * 0.4F, cold = DG_MIN(freezing_point(annealer), warm / 2);

    if (dg_search_sketch(search, hot * 1.6F, hot / 4, dg_effort_share(search->effort, 0.4, until)) <
        0)
        return -ENOMEM;
    dg_swaps_restart(&annealer->swaps);
    cool(annealer, warm, cold, dg_effort_share(search->effort, 0.93, until));
    cool(annealer, cold, cold / 16, until);
    return 0;
}

/* A lone layout takes its outline from a sketch, or from slow cooling at high heat; a population,
 * from selection. */
int dg_anneal_afresh(struct dg_annealer *annealer, double until)
{
    const bool is_lone = dg_anneal_population(annealer, until) <= 2;
    const float hot = find_temperature(annealer, 0.45, is_lone ? 1.3 : 0.25);

    if (is_lone && suits_sketch(annealer->swaps.search->model))
        return anneal_sketch(annealer, hot, until);
    anneal(annealer, annealer->temperature[0], hot, until);
    return 0;
}

/* A network of tiers freezes once for each, and any of them may be the one with room to gain. */
void dg_anneal_best(struct dg_annealer *annealer, double until)
{
    static const struct {
        double excess, share;
    } rounds[] = {{0.3, 0.5}, {0.08, 0.6}, {0.02, 1}};
    const struct dg_effort *effort = annealer->swaps.search->effort;

    for (size_t i = 0; i < DG_LENGTH(rounds); i++) {
        const float hot = find_temperature(annealer, rounds[i].excess, rounds[i].excess);

        anneal(annealer, hot, hot, dg_effort_share(effort, rounds[i].share, until));
    }
}
