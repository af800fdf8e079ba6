#include "placement/best/swaps.h"

#include <errno.h>

#include "placement/heat.h"

enum {
    DENSE_DEGREE = 8,
    MAX_TABLE_CELLS = 1 << 18,
    MAX_BATCH = 512,
    MAX_WATCHED_RANKS = 200,
    HANDFUL = 16,
    SAMPLES = 64,
};

static double mean_degree(const struct dg_model *model)
{
    return (double)model->first_arc[model->ranks] / model->ranks;
}

/* The work of trying one move from the arcs, and of trying and taking one with the table. */

static double direct_work(const struct dg_model *model)
{
    return 25 + 3 * mean_degree(model) * model->term_count;
}

static double tabulated_work(const struct dg_model *model, double taken)
{
    const double changed_rows = DG_MIN(2 * mean_degree(model), model->ranks);

    return 5 + taken * (2.0 * model->ranks + changed_rows * (4 + 0.13 * model->places));
}

int dg_swaps_init(struct dg_swaps *swaps, struct dg_search *search, struct dg_arena *arena)
{
    const struct dg_model *model = search->model;
    const size_t ranks = model->ranks;

    *swaps =
        (struct dg_swaps){search, DG_MIN(HANDFUL * (model->ranks / 4 + 1), MAX_BATCH), .taken = 1};
    if (model->term_count > 1 || mean_degree(model) < DENSE_DEGREE ||
        ranks * DG_MAX(ranks, model->places) > MAX_TABLE_CELLS || model->slots > 2 * ranks)
        return 0;

    swaps->cost_at = dg_arena_array(arena, ranks * model->places, sizeof(float));
    swaps->pair_weight = dg_arena_array(arena, ranks * ranks, sizeof(float));
    swaps->shift = dg_arena_array(arena, model->places, sizeof(float));
    if (arena->failed)
        return -ENOMEM;
    for (size_t rank = 0; rank < ranks; rank++)
        for (uint32_t arc = model->first_arc[rank]; arc < model->first_arc[rank + 1]; arc++)
            swaps->pair_weight[rank * ranks + model->partner[arc]] = model->terms->weight[arc];
    return 0;
}

void dg_swaps_restart(struct dg_swaps *swaps)
{
    swaps->tabulated = false;
    swaps->cost = dg_search_cost(swaps->search);
}

static inline float change_of_term(const struct dg_search *search, const struct dg_term *term,
                                   uint32_t rank, uint32_t from, uint32_t to)
{
    const struct dg_model *model = search->model;
    const float *before = dg_term_row(model, term, from), *after = dg_term_row(model, term, to);
    float change = 0;

    for (size_t arc = model->first_arc[rank], end = model->first_arc[rank + 1]; arc < end; arc++) {
        const uint32_t there = search->place_of[model->partner[arc]];

        change += term->weight[arc] * (after[there] - before[there]);
    }
    return change;
}

/* The change in cost if this rank alone moved, but for the places' handicaps. */
static inline float change_of_move(const struct dg_search *search, uint32_t rank, uint32_t from,
                                   uint32_t to)
{
    const struct dg_model *model = search->model;
    float change = change_of_term(search, &model->terms[0], rank, from, to);

    for (unsigned term = 1; term < model->term_count; term++)
        change += change_of_term(search, &model->terms[term], rank, from, to);
    return change;
}

static inline float change_of_swap(struct dg_search *search, uint32_t rank, uint32_t slot)
{
    const uint32_t from = search->place_of[rank], to = search->model->place_of_slot[slot];
    float change = change_of_move(search, rank, from, to);

    if (search->rank_in[slot] == DG_NONE)
        return change + search->model->handicap[to] - search->model->handicap[from];
    search->place_of[rank] = to;
    change += change_of_move(search, search->rank_in[slot], to, from);
    search->place_of[rank] = from;
    return change;
}

static inline void swap(struct dg_search *search, uint32_t rank, uint32_t slot)
{
    const uint32_t other = search->rank_in[slot];

    if (other != DG_NONE) {
        search->slot_of[other] = search->slot_of[rank];
        search->place_of[other] = search->place_of[rank];
    }
    search->rank_in[search->slot_of[rank]] = other;
    search->rank_in[slot] = rank;
    search->slot_of[rank] = slot;
    search->place_of[rank] = search->model->place_of_slot[slot];
}

/* A small job's best layout may come and go at any heat. A large one's would be copied too often.
 */
static inline void note_change(struct dg_swaps *swaps, float change)
{
    struct dg_search *search = swaps->search;

    swaps->cost += change;
    if (swaps->cost < search->best_cost * (1 - 1e-6) && search->model->ranks <= MAX_WATCHED_RANKS)
        swaps->cost = dg_search_offer(search);
}

/* Mostly at or near a partner, and sometimes anywhere. Written to need no branch. */
static inline uint32_t choose_slot(const struct dg_search *search, uint32_t rank, uint64_t bits)
{
    const struct dg_model *model = search->model;

    if (dg_model_degree(model, rank) == 0)
        return dg_scale_bits(bits, model->slots);

    const uint32_t arc = model->first_arc[rank] + dg_scale_bits(bits, dg_model_degree(model, rank));
    const uint32_t kind = bits >> 32 & 15, beside = search->place_of[model->partner[arc]];
    const uint32_t places[3] = {dg_model_near(model, beside, bits >> 36), beside,
                                dg_scale_bits(bits << 12, model->places)};
    const uint32_t place =
        places[2 * (kind == 0) + ((kind >= 10) & (dg_model_capacity(model, beside) > 1))];
    return model->first_slot[place] + dg_scale_bits(bits >> 32, dg_model_capacity(model, place));
}

/* Choosing several moves before trying any lets the processor overlap their many look-ups. */
static uint32_t try_directly(struct dg_swaps *swaps, float temperature)
{
    struct dg_search *search = swaps->search;
    const struct dg_model *model = search->model;
    uint64_t random = dg_prng_next(&search->random);
    uint32_t rank = swaps->next_rank, taken = 0;

    for (uint32_t tried = 0; tried < swaps->batch; tried += HANDFUL) {
        uint32_t ranks[HANDFUL], slots[HANDFUL], count = 0;

        for (int i = 0; i < HANDFUL; i++) {
            ranks[i] = rank = rank + 1 < model->ranks ? rank + 1 : 0;
            slots[i] = choose_slot(search, rank, dg_prng_next(&random));
        }
        for (int i = 0; i < HANDFUL; i++) { /* drops the moves within one place */
            const uint32_t mover = ranks[count] = ranks[i], slot = slots[count] = slots[i];

            count += search->place_of[mover] != model->place_of_slot[slot];
        }
        for (uint32_t i = 0; i < count; i++) {
            const float change = change_of_swap(search, ranks[i], slots[i]);

            if (change <= dg_heat_allowance(temperature, dg_prng_next(&random))) {
                swap(search, ranks[i], slots[i]);
                note_change(swaps, change);
                taken++;
            }
        }
    }
    swaps->next_rank = rank;
    return taken;
}

static inline void add_row(float *restrict sum, float weight, const float *restrict row,
                           size_t size)
{
#pragma omp simd
    for (size_t i = 0; i < size; i++)
        sum[i] += weight * row[i];
}

static void tabulate(struct dg_swaps *swaps)
{
    const struct dg_search *search = swaps->search;
    const struct dg_model *model = search->model;

    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        float *row = swaps->cost_at + (size_t)rank * model->places;

        memcpy(row, model->handicap, model->places * sizeof *row);
        for (uint32_t arc = model->first_arc[rank]; arc < model->first_arc[rank + 1]; arc++)
            add_row(row, model->terms->weight[arc],
                    dg_term_row(model, model->terms, search->place_of[model->partner[arc]]),
                    model->places);
    }
    dg_effort_spend(search->effort, 0.15 * model->first_arc[model->ranks] * model->places);
}

static void swap_in_table(struct dg_swaps *swaps, uint32_t rank, uint32_t slot)
{
    struct dg_search *search = swaps->search;
    const struct dg_model *model = search->model;
    const uint32_t other = search->rank_in[slot];
    const float *before = dg_term_row(model, model->terms, search->place_of[rank]);
    const float *after = dg_term_row(model, model->terms, model->place_of_slot[slot]);

    for (uint32_t place = 0; place < model->places; place++)
        swaps->shift[place] = after[place] - before[place];
    for (size_t third = 0; third < model->ranks; third++) {
        const float weight =
            swaps->pair_weight[(size_t)rank * model->ranks + third] -
            (other == DG_NONE ? 0 : swaps->pair_weight[other * model->ranks + third]);

        if (weight != 0)
            add_row(swaps->cost_at + third * model->places, weight, swaps->shift, model->places);
    }
    swap(search, rank, slot);
}

static inline float change_in_table(const struct dg_swaps *swaps, uint32_t rank, uint32_t slot)
{
    const struct dg_search *search = swaps->search;
    const struct dg_model *model = search->model;
    const uint32_t from = search->place_of[rank], to = model->place_of_slot[slot];
    const uint32_t other = search->rank_in[slot], places = model->places;
    const float *cost_at = swaps->cost_at, *distance = model->terms->distance;
    const float change = cost_at[rank * places + to] - cost_at[rank * places + from];

    if (other == DG_NONE)
        return change;
    /* The table takes each of the two to join the other, whereas their distance stays. */
    return change + cost_at[other * places + from] - cost_at[other * places + to] +
           swaps->pair_weight[rank * model->ranks + other] *
               (2 * distance[from * places + to] - distance[from * places + from] -
                distance[to * places + to]);
}

/* Each rank tries every slot in turn. Most rises are too steep to be worth a random number. */
static uint32_t try_from_table(struct dg_swaps *swaps, float temperature, uint32_t *tried)
{
    struct dg_search *search = swaps->search;
    const struct dg_model *model = search->model;
    uint32_t taken = 0;

    for (*tried = 0; *tried < 4 * swaps->batch; *tried += model->slots) {
        const uint32_t rank = swaps->next_rank = (swaps->next_rank + 1) % model->ranks;

        for (uint32_t slot = 0; slot < model->slots; slot++) {
            const float change = change_in_table(swaps, rank, slot);

            if (change > 12 * temperature || model->place_of_slot[slot] == search->place_of[rank] ||
                change > dg_heat_allowance(temperature, dg_prng_next(&search->random)))
                continue;
            swap_in_table(swaps, rank, slot);
            taken++;
            note_change(swaps, change);
        }
    }
    return taken;
}

void dg_swaps_try(struct dg_swaps *swaps, float temperature)
{
    const struct dg_model *model = swaps->search->model;
    /* Some reluctance to change, since filling the table is slow. */
    const bool tabulated = swaps->cost_at && tabulated_work(model, swaps->taken) <
                                                 direct_work(model) * (swaps->tabulated ? 2 : 1);
    uint32_t tried = swaps->batch;

    if (tabulated && !swaps->tabulated)
        tabulate(swaps);
    swaps->tabulated = tabulated;

    const double taken =
        tabulated ? try_from_table(swaps, temperature, &tried) : try_directly(swaps, temperature);
    swaps->taken += (taken / tried - swaps->taken) / 8;
    dg_effort_spend(swaps->search->effort, tried * (tabulated ? tabulated_work(model, taken / tried)
                                                              : direct_work(model)));
}

float dg_swaps_typical_change(struct dg_swaps *swaps)
{
    struct dg_search *search = swaps->search;
    float sum = 0;

    for (int i = 0; i < SAMPLES; i++) {
        const uint32_t rank = dg_search_below(search, search->model->ranks);
        const uint32_t slot = dg_search_below(search, search->model->slots);

        if (slot != search->slot_of[rank])
            sum += fabsf(change_of_swap(search, rank, slot));
    }
    dg_effort_spend(search->effort, SAMPLES * direct_work(search->model));
    return sum / SAMPLES;
}
