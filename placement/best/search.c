#include "placement/best/search.h"

#include <errno.h>
#include <string.h>

int dg_search_init(struct dg_search *search, const struct dg_model *model, struct dg_effort *effort,
                   struct dg_arena *arena)
{
    *search = (struct dg_search){
        .model = model,
        .effort = effort,
        .random = effort->options->seed,
        .slot_of = dg_arena_array(arena, model->ranks, sizeof(uint32_t)),
        .place_of = dg_arena_array(arena, model->ranks, sizeof(uint32_t)),
        .rank_in = dg_arena_array(arena, model->slots, sizeof(uint32_t)),
        .taken = dg_arena_array(arena, model->places, sizeof(uint32_t)),
        .best_slot_of = dg_arena_array(arena, model->ranks, sizeof(uint32_t)),
        .best_cost = INFINITY,
    };
    return arena->failed ? -ENOMEM : 0;
}

void dg_search_clear(struct dg_search *search)
{
    memset(search->rank_in, 0xff, search->model->slots * sizeof *search->rank_in);
    memset(search->taken, 0, search->model->places * sizeof *search->taken);
}

static void seat(struct dg_search *search, uint32_t rank, uint32_t slot)
{
    search->slot_of[rank] = slot;
    search->place_of[rank] = search->model->place_of_slot[slot];
    search->rank_in[slot] = rank;
}

void dg_search_put(struct dg_search *search, uint32_t rank, uint32_t place)
{
    seat(search, rank, search->model->first_slot[place] + search->taken[place]++);
}

double dg_search_cost(const struct dg_search *search)
{
    const struct dg_model *model = search->model;
    double twice = 0;

    for (uint32_t rank = 0; rank < model->ranks; rank++) {
        twice += 2 * model->handicap[search->place_of[rank]];
        for (const struct dg_term *term = model->terms; term < model->terms + model->term_count;
             term++) {
            const float *row = dg_term_row(model, term, search->place_of[rank]);

            for (uint32_t arc = model->first_arc[rank]; arc < model->first_arc[rank + 1]; arc++)
                twice += (double)term->weight[arc] * row[search->place_of[model->partner[arc]]];
        }
    }
    dg_effort_spend(search->effort,
                    2.0 * model->term_count * model->first_arc[model->ranks] + 4.0 * model->ranks);
    return twice / 2;
}

double dg_search_offer(struct dg_search *search)
{
    const double cost = dg_search_cost(search);

    if (cost < search->best_cost) {
        search->best_cost = cost;
        memcpy(search->best_slot_of, search->slot_of, search->model->ranks * sizeof(uint32_t));
    }
    return cost;
}

void dg_search_load(struct dg_search *search, const uint32_t *slot_of)
{
    dg_search_clear(search);
    for (uint32_t rank = 0; rank < search->model->ranks; rank++)
        seat(search, rank, slot_of[rank]);
}
