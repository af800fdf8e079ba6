/* Builds layouts by halving: split the places at a wide gap, cut the ranks to fit the two sides,
 * and go on within each. This finds the regular blocks that suit a network of tiers. */
#include <errno.h>
#include <string.h>

#include "placement/best/bisect.h"

enum {
    MAX_TRIALS = 6, /* for each cut; beyond that, another round does more */
};

/* Some ranks, and the run of the chain that has exactly as much room. */
struct part {
    uint32_t first_link, end_link;
    uint32_t first_rank, end_rank;
};

/* A place in the order in which Prim's algorithm reaches them: there, every cluster is a run. */
struct link {
    uint32_t place, room;
    float gap; /* to the nearest place before it */
};

struct divider {
    struct dg_search *search;
    const struct dg_model *model;
    struct link *chain;
    uint32_t length;
    uint32_t *ranks, *index_of, *reordered;
    uint8_t *side;
    struct dg_cut_graph graph;
    unsigned trials;
};

/* Gives up the spare slots, always those that would cost a rank the most among the others. */
static void peel(struct divider *d, float *remoteness, uint32_t *room)
{
    const struct dg_model *model = d->model;
    uint32_t slots = model->slots;
    float pull = 0;

    for (uint32_t arc = 0; arc < model->first_arc[model->ranks]; arc++)
        pull += model->guide.weight[arc] / (float)model->ranks;
    for (uint32_t p = 0; p < model->places; p++) {
        const float *row = dg_term_row(model, &model->guide, p);

        room[p] = dg_model_capacity(model, p);
        for (uint32_t q = 0; slots > model->ranks && q < model->places; q++)
            remoteness[q] += (float)room[p] * row[q];
    }
    while (slots > model->ranks) {
        uint32_t worst = 0;
        float highest = -INFINITY;

        for (uint32_t p = 0; p < model->places; p++) {
            const float cost = pull * remoteness[p] + model->handicap[p] * (float)slots;

            if (cost > highest && room[p] > 0) {
                highest = cost;
                worst = p;
            }
        }

        const float *row = dg_term_row(model, &model->guide, worst);
        const uint32_t dropped = DG_MIN(room[worst], slots - model->ranks);
        room[worst] -= dropped;
        slots -= dropped;
        for (uint32_t p = 0; p < model->places; p++)
            remoteness[p] -= (float)dropped * row[p];
    }
    for (uint32_t p = 0; p < model->places; p++)
        if (room[p] > 0)
            d->chain[d->length++] = (struct link){p, room[p], 0};
}

/* Shuffles first, so that each round groups equally distant clusters in another way. */
static void order_chain(const struct divider *d)
{
    struct link *chain = d->chain;

    for (uint32_t i = 0; i < d->length; i++) {
        const uint32_t other = dg_search_below(d->search, i + 1);
        const struct link link = {chain[i].place, chain[i].room, INFINITY};

        chain[i] = chain[other];
        chain[other] = link;
    }
    for (uint32_t i = 1; i < d->length; i++) {
        const float *row = dg_term_row(d->model, &d->model->guide, chain[i - 1].place);
        uint32_t nearest = i;
        float least = INFINITY;

        for (uint32_t j = i; j < d->length; j++) {
            chain[j].gap = DG_MIN(chain[j].gap, row[chain[j].place]);
            if (chain[j].gap < least) {
                least = chain[j].gap;
                nearest = j;
            }
        }

        const struct link next = chain[nearest];
        chain[nearest] = chain[i];
        chain[i] = next;
    }
    dg_effort_spend(d->search->effort, (double)d->length * d->length);
}

/* Returns the first side. The gap matters most, and then the balance. */
static struct part split_places(const struct divider *d, struct part part)
{
    struct part first = part;
    uint32_t rank = part.first_rank;
    double highest = -1;

    for (uint32_t i = part.first_link + 1; i < part.end_link; i++) {
        const double gap = d->chain[i].gap + 1e-9;

        rank += d->chain[i - 1].room;
        const double score = gap * gap * gap * DG_MIN(rank - part.first_rank, part.end_rank - rank);
        if (score > highest) {
            highest = score;
            first.end_link = i;
            first.end_rank = rank;
        }
    }
    return first;
}

static uint32_t middle_place(const struct divider *d, struct part part)
{
    return d->chain[(part.first_link + part.end_link) / 2].place;
}

/* The part's ranks as a graph. Their partners outside it draw them to the nearer side. */
static void extract_graph(struct divider *d, struct part part, uint32_t place_0, uint32_t place_1)
{
    const struct dg_model *model = d->model;
    const float *from_0 = dg_term_row(model, &model->guide, place_0);
    const float *from_1 = dg_term_row(model, &model->guide, place_1);
    struct dg_cut_graph *graph = &d->graph;
    uint32_t arcs = 0;

    graph->count = part.end_rank - part.first_rank;
    for (uint32_t v = 0; v < graph->count; v++) {
        const uint32_t rank = d->ranks[part.first_rank + v];

        graph->size[v] = 1;
        graph->lean[v] = 0;
        for (uint32_t arc = model->first_arc[rank]; arc < model->first_arc[rank + 1]; arc++) {
            const uint32_t other = d->index_of[model->partner[arc]] - part.first_rank;
            const uint32_t there = d->search->place_of[model->partner[arc]];

            if (other < graph->count) {
                graph->partner[arcs] = other;
                graph->weight[arcs++] = model->guide.weight[arc] * (from_0[place_1] + 1e-9F);
            } else {
                graph->lean[v] += model->guide.weight[arc] * (from_1[there] - from_0[there]);
            }
        }
        graph->first_arc[v + 1] = arcs;
    }
}

static int split_ranks(struct divider *d, struct part part, const struct part sides[2])
{
    const uint32_t places[2] = {middle_place(d, sides[0]), middle_place(d, sides[1])};
    uint32_t next[2] = {sides[0].first_rank, sides[1].first_rank};

    extract_graph(d, part, places[0], places[1]);
    /* Small cuts are easy, and annealing mends them. */
    if (dg_bisect(d->search, &d->graph, sides[0].end_rank - part.first_rank,
                  DG_MIN(d->trials, 1 + d->graph.count / 8), d->side) < 0)
        return -ENOMEM;
    for (uint32_t v = 0; v < d->graph.count; v++) {
        const uint32_t rank = d->ranks[part.first_rank + v];

        d->search->place_of[rank] = places[d->side[v]];
        d->reordered[d->index_of[rank] = next[d->side[v]]++] = rank;
    }
    memcpy(d->ranks + part.first_rank, d->reordered + part.first_rank,
           d->graph.count * sizeof *d->ranks);
    return 0;
}

/* The recursion is into the smaller side, so it stays shallow. */
static int divide(struct divider *d, struct part part)
{
    while (part.end_link - part.first_link > 1) {
        const struct part first = split_places(d, part);
        const struct part sides[2] = {
            first, {first.end_link, part.end_link, first.end_rank, part.end_rank}};
        const bool larger = 2 * first.end_link < part.first_link + part.end_link;

        if (split_ranks(d, part, sides) < 0 || divide(d, sides[!larger]) < 0)
            return -ENOMEM;
        part = sides[larger];
    }
    for (uint32_t i = part.first_rank; i < part.end_rank; i++)
        dg_search_put(d->search, d->ranks[i], d->chain[part.first_link].place);
    return 0;
}

/* After a quick first round, takes as many trials for each cut as leave time for a few more. */
static int divide_repeatedly(struct divider *d, double until)
{
    const struct dg_effort *effort = d->search->effort;

    for (uint32_t rank = 0; rank < d->model->ranks; rank++)
        d->ranks[rank] = d->index_of[rank] = rank;
    for (d->trials = 1;;) {
        const double start = effort->used;

        order_chain(d);
        dg_search_clear(d->search);
        if (divide(d, (struct part){0, d->length, 0, d->model->ranks}) < 0)
            return -ENOMEM;
        dg_search_offer(d->search);

        const double rounds_left = (until - effort->used) / (effort->used - start + 1e-9);
        if (rounds_left < 1)
            return 0;
        if (d->trials == 1)
            d->trials = (unsigned)DG_CLAMP(rounds_left, 2, MAX_TRIALS);
    }
}

int dg_search_divide(struct dg_search *search, double until)
{
    const struct dg_model *model = search->model;
    struct dg_arena arena = {0};
    struct divider d = {
        .search = search,
        .model = model,
        .chain = dg_arena_array(&arena, model->places, sizeof *d.chain),
        .ranks = dg_arena_array(&arena, model->ranks, sizeof *d.ranks),
        .index_of = dg_arena_array(&arena, model->ranks, sizeof *d.index_of),
        .reordered = dg_arena_array(&arena, model->ranks, sizeof *d.reordered),
        .side = dg_arena_array(&arena, model->ranks, sizeof *d.side),
    };
    float *remoteness = dg_arena_array(&arena, model->places, sizeof *remoteness);
    uint32_t *room = dg_arena_array(&arena, model->places, sizeof *room);
    int rc = dg_cut_graph_init(&d.graph, model->ranks, model->first_arc[model->ranks], &arena);

    if (rc == 0) {
        peel(&d, remoteness, room);
        rc = divide_repeatedly(&d, until);
    }
    dg_arena_free(&arena);
    return rc;
}
