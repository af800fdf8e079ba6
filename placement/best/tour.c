/* Rings and chains, which are the travelling salesman's problem. Swapping two ranks does little for
 * them, so this anneals with moves that reverse or exchange whole runs of the tour. All links count
 * as the mean link, and a chain is a ring whose extra stop is at no distance from any other. */
#include <errno.h>

#include "placement/best/search.h"
#include "placement/heat.h"

enum {
    FEWEST_RANKS = 8, /* for fewer, swaps are enough */
    BATCH = 64,
    QUENCH_MOVES = 16, /* for each stop */
    WORK_PER_MOVE = 45,
    MOVES_PER_STOP = 30000, /* beyond this, several runs do better than one */
};

struct tour {
    struct dg_search *search;
    const struct dg_model *model;
    uint32_t *ranks; /* along the ring or chain */
    uint32_t stops;
    uint32_t *slot_at;  /* for each stop; model->slots stands for a chain's extra one */
    uint32_t *stop_of;  /* for each slot, or DG_NONE */
    uint32_t *place_at; /* for each stop, or DG_NONE */
    float weight[DG_MAX_TERMS];
    bool is_even;
    float allowance;
    double work;
};

/* Lists the ranks in order, if they form one ring or chain whose links weigh about the same. */
static bool trace(struct tour *t)
{
    const struct dg_model *model = t->model;
    uint32_t rank = 0, previous = DG_NONE, count = 0;
    float lightest = INFINITY, heaviest = 0;

    for (uint32_t r = 0; r < model->ranks; r++) {
        if (dg_model_degree(model, r) < 1 || dg_model_degree(model, r) > 2)
            return false;
        if (dg_model_degree(model, r) == 1)
            rank = r;
    }
    t->stops = model->ranks + (dg_model_degree(model, rank) == 1);
    do {
        const uint32_t first = model->first_arc[rank];
        const uint32_t arc = first + (model->partner[first] == previous);

        t->ranks[count++] = previous = rank;
        if (arc == model->first_arc[rank + 1])
            break;
        for (unsigned term = 0; term < model->term_count; term++)
            t->weight[term] += model->terms[term].weight[arc] / (float)model->ranks;
        lightest = DG_MIN(lightest, model->guide.weight[arc]);
        heaviest = DG_MAX(heaviest, model->guide.weight[arc]);
        rank = model->partner[arc];
    } while (rank != t->ranks[0]);
    t->is_even = heaviest == lightest;
    return count == model->ranks && count >= FEWEST_RANKS && heaviest <= 2 * lightest;
}

static inline float leg(const struct tour *t, uint32_t from, uint32_t to)
{
    const struct dg_model *model = t->model;
    float cost = 0;

    if (from != DG_NONE && to != DG_NONE)
        for (unsigned term = 0; term < model->term_count; term++)
            cost += t->weight[term] * dg_term_row(model, &model->terms[term], from)[to];
    return cost;
}

/* `steps` is at most the number of stops. */
static inline uint32_t after(const struct tour *t, uint32_t stop, uint32_t steps)
{
    return stop + steps - (stop + steps < t->stops ? 0 : t->stops);
}

static inline uint32_t steps_between(const struct tour *t, uint32_t from, uint32_t to)
{
    return after(t, to, t->stops - from);
}

static inline float between(const struct tour *t, uint32_t from, uint32_t to)
{
    return leg(t, t->place_at[from], t->place_at[to]);
}

static inline void set_stop(const struct tour *t, uint32_t stop, uint32_t slot)
{
    t->slot_at[stop] = slot;
    t->stop_of[slot] = stop;
    t->place_at[stop] = slot < t->model->slots ? t->model->place_of_slot[slot] : DG_NONE;
}

static void reverse(struct tour *t, uint32_t first, uint32_t length)
{
    for (uint32_t i = 0; i < length / 2; i++) {
        const uint32_t left = after(t, first, i), right = after(t, first, length - 1 - i);
        const uint32_t slot = t->slot_at[left];

        set_stop(t, left, t->slot_at[right]);
        set_stop(t, right, slot);
    }
    t->work += 2 * length;
}

/* Makes two neighbouring runs change places. */
static void exchange(struct tour *t, uint32_t first, uint32_t length_1, uint32_t length_2)
{
    reverse(t, first, length_1 + length_2);
    reverse(t, first, length_2);
    reverse(t, after(t, first, length_2), length_1);
}

static uint32_t choose_slot_near(const struct tour *t, uint32_t stop)
{
    const struct dg_model *model = t->model;
    const uint64_t bits = dg_prng_next(&t->search->random);

    if (t->place_at[stop] == DG_NONE || bits >> 60 == 0)
        return dg_scale_bits(bits, model->slots);

    const uint32_t place = dg_model_near(model, t->place_at[stop], bits >> 32);
    return model->first_slot[place] + dg_scale_bits(bits, dg_model_capacity(model, place));
}

/* Reverses the run from `b` to `c`, whose neighbours outside are `a` and `d`. */
static void try_reversal(struct tour *t, uint32_t b, uint32_t c)
{
    const uint32_t a = after(t, b, t->stops - 1), d = after(t, c, 1);
    const uint32_t length = steps_between(t, b, c) + 1;
    float change = between(t, a, c) + between(t, b, d) - between(t, a, b) - between(t, c, d);

    if (change > t->allowance || length + 1 >= t->stops)
        return;
    if (t->model->term_count == 1 && 2 * length > t->stops) {
        reverse(t, d, t->stops - length);
        return;
    }
    for (uint32_t stop = b; t->model->term_count > 1 && stop != c; stop = after(t, stop, 1)) {
        change += between(t, after(t, stop, 1), stop) - between(t, stop, after(t, stop, 1));
        t->work += 6;
    }
    if (change <= t->allowance)
        reverse(t, b, length);
}

/* Goes from `a` to `d`, and later back for the run that this skips. No run is reversed. */
static void try_exchange(struct tour *t, uint32_t a, uint32_t d)
{
    const uint32_t b = after(t, a, 1), c = after(t, d, t->stops - 1);
    const uint32_t f = t->stop_of[choose_slot_near(t, c)];

    if (f == DG_NONE || steps_between(t, b, f) <= steps_between(t, b, d))
        return;

    const uint32_t e = after(t, f, t->stops - 1);
    const float change = between(t, a, d) + between(t, e, b) + between(t, c, f) - between(t, a, b) -
                         between(t, c, d) - between(t, e, f);
    if (change > t->allowance)
        return;

    /* On a ring of three runs, any two may change places, so leave the longest alone. */
    const uint32_t one = steps_between(t, b, d), two = steps_between(t, d, f);
    const uint32_t three = t->stops - one - two;
    if (three >= one && three >= two)
        exchange(t, b, one, two);
    else if (one >= two)
        exchange(t, d, two, three);
    else
        exchange(t, f, three, one);
}

/* Visits a spare slot after `a`, and leaves out the next stop or any other. */
static void try_spare(struct tour *t, uint32_t a, uint32_t slot, bool anywhere)
{
    const uint32_t skipped = anywhere ? dg_search_below(t->search, t->stops - 1) : 0;
    const uint32_t b = after(t, a, 1), out = after(t, b, skipped);
    const uint32_t before = after(t, out, t->stops - 1), beyond = after(t, out, 1);
    const uint32_t place = t->model->place_of_slot[slot], next = skipped ? b : beyond;

    if (t->place_at[out] == DG_NONE)
        return;

    const float saved = between(t, before, out) + between(t, out, beyond) -
                        between(t, before, beyond) + t->model->handicap[t->place_at[out]];
    const float added = leg(t, t->place_at[a], place) + leg(t, place, t->place_at[next]) -
                        between(t, a, next) + t->model->handicap[place];
    if (added - saved > t->allowance)
        return;
    t->stop_of[t->slot_at[out]] = DG_NONE;
    set_stop(t, out, slot);
    exchange(t, b, skipped, 1);
}

static void try_move(struct tour *t, float temperature)
{
    const uint64_t bits = dg_prng_next(&t->search->random);
    const uint32_t a = dg_scale_bits(bits, t->stops), kind = (uint32_t)(bits >> 62);
    const uint32_t slot = choose_slot_near(t, a), near = t->stop_of[slot];

    t->allowance = dg_heat_allowance(temperature, bits >> 32);
    t->work += WORK_PER_MOVE;
    if (near == DG_NONE)
        try_spare(t, a, slot, kind > 0);
    else if (steps_between(t, a, near) < 2)
        return;
    else if (kind == 0)
        try_reversal(t, after(t, a, 1), near);
    else if (kind == 1)
        try_reversal(t, a, after(t, near, t->stops - 1));
    else
        try_exchange(t, a, near);
}

static void offer(const struct tour *t)
{
    const uint32_t extra = t->stop_of[t->model->slots];
    const uint32_t first = extra == DG_NONE ? 0 : after(t, extra, 1);

    dg_search_clear(t->search);
    for (uint32_t i = 0; i < t->model->ranks; i++)
        dg_search_put(t->search, t->ranks[i], t->place_at[after(t, first, i)]);
    dg_search_offer(t->search);
}

/* Always to the nearest free slot, which on tiers with no spare slots cannot be beaten. */
static void walk_greedily(const struct tour *t, uint32_t place)
{
    const struct dg_model *model = t->model;
    uint32_t *taken = t->search->taken;

    dg_search_clear(t->search);
    memset(t->stop_of, 0xff, (model->slots + 1) * sizeof *t->stop_of);
    for (uint32_t stop = 0; stop < model->ranks; stop++) {
        const float *row = dg_term_row(model, &model->guide, place);
        float least = INFINITY;

        set_stop(t, stop, model->first_slot[place] + taken[place]++);
        for (uint32_t other = 0; other < model->places; other++) {
            const float cost = t->weight[0] * row[other] + model->handicap[other];

            if (cost < least && taken[other] < dg_model_capacity(model, other)) {
                least = cost;
                place = other;
            }
        }
    }
    if (t->stops > model->ranks)
        set_stop(t, model->ranks, model->slots);
    dg_effort_spend(t->search->effort, 1.5 * model->ranks * model->places);
    offer(t);
}

static void resume_from_best(const struct tour *t)
{
    memset(t->stop_of, 0xff, (t->model->slots + 1) * sizeof *t->stop_of);
    for (uint32_t i = 0; i < t->stops; i++)
        set_stop(t, i,
                 i < t->model->ranks ? t->search->best_slot_of[t->ranks[i]] : t->model->slots);
}

/* Ends after so much work, or at `until`. */
static void cool(struct tour *t, double work, double until)
{
    struct dg_effort *effort = t->search->effort;
    const float mean_leg = (float)(t->search->best_cost / t->stops);
    const double start = effort->used, spent = effort->spent;

    for (double share = 0; share < 1;) {
        const float temperature = dg_heat_between(mean_leg * 0.8F, mean_leg * 0.03F, share);

        t->work = 0;
        for (int i = 0; i < BATCH; i++)
            try_move(t, temperature);
        dg_effort_spend(effort, t->work);
        share = DG_MAX((effort->used - start) / (until - start), (effort->spent - spent) / work);
    }
    for (uint32_t i = 0; i < QUENCH_MOVES * t->stops; i++)
        try_move(t, 0);
    offer(t);
}

static int search_tours(struct tour *t, double until)
{
    const struct dg_effort *effort = t->search->effort;
    const double walks_end = dg_effort_share(effort, 0.03, until);

    /* Only swaps can put the lighter links on the longer legs, so leave time for them. */
    until = dg_effort_share(effort, t->is_even ? 1 : 0.5, until);
    do
        walk_greedily(t, dg_search_below(t->search, t->model->places));
    while (effort->used < walks_end);
    if (t->model->slots > t->model->ranks && dg_search_divide(t->search, 0) < 0)
        return -ENOMEM;
    while (effort->used < until) {
        resume_from_best(t);
        cool(t, (double)t->stops * MOVES_PER_STOP * WORK_PER_MOVE, until);
    }
    return 0;
}

int dg_search_tour(struct dg_search *search, double until)
{
    const struct dg_model *model = search->model;
    struct dg_arena arena = {0};
    struct tour t = {
        .search = search,
        .model = model,
        .ranks = dg_arena_array(&arena, model->ranks, sizeof *t.ranks),
        .slot_at = dg_arena_array(&arena, model->ranks + 1, sizeof *t.slot_at),
        .stop_of = dg_arena_array(&arena, model->slots + 1, sizeof *t.stop_of),
        .place_at = dg_arena_array(&arena, model->ranks + 1, sizeof *t.place_at),
    };
    int rc = -ENOMEM;

    if (!arena.failed)
        rc = trace(&t) ? search_tours(&t, until) : DG_UNSUITED;
    dg_arena_free(&arena);
    return rc;
}
