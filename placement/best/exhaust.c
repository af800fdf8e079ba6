/* Tries every layout of a very small job, which is both quicker and surer than annealing it. */
#include "placement/best/search.h"

enum {
    MAX_LAYOUTS = 4096,
};

static void try_rest(struct dg_search *search, uint32_t rank)
{
    const struct dg_model *model = search->model;

    if (rank == model->ranks) {
        dg_search_offer(search);
        return;
    }
    for (uint32_t place = 0; place < model->places; place++) {
        if (search->taken[place] == dg_model_capacity(model, place))
            continue;
        dg_search_put(search, rank, place);
        try_rest(search, rank + 1);
        search->taken[place]--;
    }
}

int dg_search_exhaust(struct dg_search *search)
{
    const struct dg_model *model = search->model;
    uint64_t layouts = 1;

    dg_search_clear(search);
    if (model->places == 1) {
        for (uint32_t rank = 0; rank < model->ranks; rank++)
            dg_search_put(search, rank, 0);
        dg_search_offer(search);
        return 0;
    }
    for (uint32_t rank = 0; rank < model->ranks; rank++)
        if ((layouts *= DG_MIN(model->places, model->slots - rank)) > MAX_LAYOUTS)
            return DG_UNSUITED;
    try_rest(search, 0);
    return 0;
}
