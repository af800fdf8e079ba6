/* The default method: builds layouts in the ways that suit the plan's shape, and anneals the best.
 */
#include <errno.h>
#include <string.h>

#include "placement/best/anneal.h"
#include "placement/method.h"

enum {
    WORK_PER_RANK_SQUARED = 1200,
    LEAST_WORK = 100 * 1000,
    MOST_WORK = 1000 * 1000 * 1000,
    ROOMY = 3,             /* slots for each rank */
    CID_SLOT_LIMIT = 1500, /* up to which it takes a negligible part of a search */
};

static double choose_budget(const struct dg_problem *problem)
{
    const double ranks = (double)problem->graph.ranks;

    if (problem->options.iterations > 0)
        return (double)problem->options.iterations * DG_WORK_PER_ITERATION;
    return DG_CLAMP(WORK_PER_RANK_SQUARED * ranks * ranks, LEAST_WORK, MOST_WORK);
}

/* A quick annealing from scratch shows whether a slow one can hope to beat the built layouts. */
static int improve(struct dg_annealer *annealer, bool is_tour, double until)
{
    struct dg_search *search = annealer->swaps.search;
    const struct dg_effort *effort = search->effort;
    const double built = search->best_cost;
    const double annealed = dg_anneal_survey(annealer, dg_effort_share(effort, 0.04, until));

    if (annealed < built * 1.05 || dg_anneal_population(annealer, until) > 1) {
        if (dg_anneal_afresh(annealer, dg_effort_share(effort, 0.95, until)) < 0)
            return -ENOMEM;
    } else if (!is_tour && dg_search_divide(search, dg_effort_share(effort, 0.3, until)) < 0) {
        return -ENOMEM;
    }
    dg_anneal_best(annealer, until);
    return 0;
}

static int explore(struct dg_search *search, double until, struct dg_arena *arena)
{
    const struct dg_effort *effort = search->effort;
    const struct dg_model *model = search->model;
    const bool is_forest = model->first_arc[model->ranks] < 2 * model->ranks; /* or as sparse */
    struct dg_annealer annealer;

    dg_effort_spend(search->effort, 0); /* the caller's time has run on */

    int rc = dg_search_tour(search, dg_effort_share(effort, 0.9, until));
    const bool is_tour = rc == 0;

    if (rc == DG_UNSUITED)
        rc = dg_search_hubs(search, dg_effort_share(effort, is_forest ? 0.85 : 0.4, until));
    if (rc >= 0 && !is_tour)
        rc = dg_search_divide(search, dg_effort_share(effort, 0.02, until));
    if (rc < 0 || effort->used >= until || search->best_cost == 0)
        return rc;
    rc = dg_annealer_init(&annealer, search, arena);
    return rc < 0 ? rc : improve(&annealer, is_tour, until);
}

static int search_among(const struct dg_problem *problem, const struct dg_shortlist *list,
                        struct dg_effort *effort, double until, size_t *host_of)
{
    struct dg_arena arena = {0};
    struct dg_model model;
    struct dg_search search;
    int rc = dg_model_build(&model, problem, list, &arena);

    if (rc == 0)
        rc = dg_search_init(&search, &model, effort, &arena);
    if (rc == 0 && dg_search_exhaust(&search) == DG_UNSUITED)
        rc = explore(&search, until, &arena);
    for (uint32_t rank = 0; rc == 0 && rank < model.ranks; rank++)
        host_of[rank] = model.host_of_slot[search.best_slot_of[rank]];
    dg_arena_free(&arena);
    return rc;
}

static double cost_with_slowness(const struct dg_problem *problem, const struct dg_shortlist *list,
                                 const size_t *host_of)
{
    double slowness = 0;

    for (size_t rank = 0; rank < problem->graph.ranks; rank++)
        slowness += list->slowness[host_of[rank]];
    return dg_problem_cost(problem, host_of) + slowness * dg_slowness_cost(problem);
}

/* In a roomy pool, annealing settles wherever it first finds room, which need not be the best
 * neighbourhood; but the closest group of hosts need not suit the plan. So try both. */
static int search_pool(const struct dg_problem *problem, const struct dg_shortlist *all,
                       size_t *host_of, struct dg_arena *arena)
{
    const size_t ranks = problem->graph.ranks;
    const bool stays_close = problem->options.iterations == 0;
    struct dg_effort effort = {&problem->options, .budget = choose_budget(problem)};
    struct dg_shortlist close;
    size_t *other = dg_arena_array(arena, ranks, sizeof *other);

    if (!other)
        return -ENOMEM;
    if (!stays_close && problem->slot_count < ROOMY * ranks)
        return search_among(problem, all, &effort, 1, host_of);
    if (dg_shortlist_narrow(&close, all, problem, arena) < 0)
        return -ENOMEM;

    const bool is_enough = stays_close || close.count == all->count;
    int rc = search_among(problem, &close, &effort, is_enough ? 1 : 0.25, host_of);
    if (rc < 0 || is_enough || effort.used >= 1)
        return rc;
    rc = search_among(problem, all, &effort, 1, other);
    if (rc == 0 &&
        cost_with_slowness(problem, all, other) < cost_with_slowness(problem, all, host_of))
        memcpy(host_of, other, ranks * sizeof *host_of);
    return rc;
}

/* A search with a budget of its caller's is never worse than CID, however small the budget. */
static int search_beside_cid(const struct dg_problem *problem, size_t *host_of,
                             struct dg_arena *arena)
{
    size_t *by_cid = dg_arena_array(arena, problem->graph.ranks, sizeof *by_cid);
    struct dg_shortlist all;

    if (!by_cid || dg_shortlist_all(&all, problem, arena) < 0)
        return -ENOMEM;

    const bool has_cid = problem->options.iterations > 0 && problem->slot_count <= CID_SLOT_LIMIT &&
                         dg_place_cid(problem, by_cid) == 0;
    const int rc = search_pool(problem, &all, host_of, arena);
    if (rc == 0 && has_cid &&
        cost_with_slowness(problem, &all, by_cid) < cost_with_slowness(problem, &all, host_of))
        memcpy(host_of, by_cid, problem->graph.ranks * sizeof *host_of);
    return rc;
}

int dg_place_best(const struct dg_problem *problem, size_t *host_of)
{
    struct dg_arena arena = {0};
    const int rc = search_beside_cid(problem, host_of, &arena);

    dg_arena_free(&arena);
    return rc;
}
