#include "placement/best/model.h"

#include <errno.h>
#include <float.h>

enum {
    FEWEST_NEAR = 24,
    MOST_NEAR = 64,
    TILE = 16, /* keeps a transposition in the cache */
};

/* The two kinds of cost. Amounts and delays are scaled to at most 1, to fit floats. */
enum kind {
    MESSAGES,
    BYTES,
    KINDS,
};

struct builder {
    struct dg_model *model;
    const struct dg_problem *problem;
    struct dg_arena *arena;
    uint32_t arcs;
    float *sum[KINDS],
        *surplus[KINDS]; /* for each arc: sent plus received, and sent minus received */
    double worst[KINDS], total[KINDS];
    long double unit_us; /* what a cost of 1 stands for */
};

static double amount(const struct dg_plan_link *link, enum kind kind)
{
    return kind == MESSAGES ? link->weight : link->bytes;
}

/* Nothing says how long the ranks compute, so take it to be as long as they would talk on a LAN. */
double dg_slowness_cost(const struct dg_problem *problem)
{
    const struct dg_graph *graph = &problem->graph;
    double cost = 0;

    for (size_t i = 0; i < graph->first[graph->ranks]; i++)
        cost +=
            graph->links[i].weight * DG_SLOWNESS_US + graph->links[i].bytes * DG_GIGABIT_BYTE_US;
    return cost > 0 ? DG_MIN(cost, DBL_MAX) / (double)graph->ranks : DG_SLOWNESS_US;
}

static void choose_unit(struct builder *b)
{
    const struct dg_graph *graph = &b->problem->graph;

    b->worst[MESSAGES] = DG_MAX(b->problem->delays.worst_latency_us, DBL_MIN);
    b->worst[BYTES] = b->problem->delays.worst_byte_us;
    b->unit_us = dg_slowness_cost(b->problem);
    for (size_t i = 0; i < graph->first[graph->ranks]; i++)
        for (enum kind kind = 0; kind < KINDS; kind++)
            b->unit_us =
                DG_MAX(b->unit_us, (long double)amount(&graph->links[i], kind) * b->worst[kind]);
}

static const struct dg_plan_link *find_link(const struct dg_graph *graph, uint32_t from,
                                            uint32_t to)
{
    for (size_t low = graph->first[from], high = graph->first[from + 1]; low < high;) {
        const size_t middle = (low + high) / 2;

        if (graph->links[middle].to == to)
            return &graph->links[middle];
        if (graph->links[middle].to < to)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Of a link and its reverse, the one that stands for both. */
static bool leads_pair(const struct dg_graph *graph, const struct dg_plan_link *link)
{
    return link->from < link->to || !find_link(graph, link->to, link->from);
}

/* Takes the last free arc at each end, so that first_arc ends up at the first. */
static void add_pair(struct builder *b, const struct dg_plan_link *link)
{
    const struct dg_plan_link *back = find_link(&b->problem->graph, link->to, link->from);
    const uint32_t out = --b->model->first_arc[link->from], in = --b->model->first_arc[link->to];

    b->model->partner[out] = link->to;
    b->model->partner[in] = link->from;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        const long double scale = b->worst[kind] / b->unit_us;
        const float sent = (float)(amount(link, kind) * scale);
        const float received = back ? (float)(amount(back, kind) * scale) : 0;

        b->sum[kind][out] = b->sum[kind][in] = sent + received;
        b->surplus[kind][out] = sent - received;
        b->surplus[kind][in] = received - sent;
        b->total[kind] += sent + received;
    }
}

static int build_arcs(struct builder *b)
{
    const struct dg_graph *graph = &b->problem->graph;
    const struct dg_plan_link *end = graph->links + graph->first[graph->ranks];
    struct dg_model *model = b->model;

    model->first_arc = dg_arena_array(b->arena, model->ranks + 1, sizeof *model->first_arc);
    if (!model->first_arc || graph->first[graph->ranks] >= DG_NONE / 2)
        return -ENOMEM;
    for (const struct dg_plan_link *link = graph->links; link < end; link++) {
        if (leads_pair(graph, link)) {
            model->first_arc[link->from]++;
            model->first_arc[link->to]++;
        }
    }
    for (uint32_t rank = 0; rank < model->ranks; rank++)
        model->first_arc[rank + 1] += model->first_arc[rank];
    b->arcs = model->first_arc[model->ranks];

    model->partner = dg_arena_array(b->arena, b->arcs, sizeof *model->partner);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        b->sum[kind] = dg_arena_array(b->arena, b->arcs, sizeof(float));
        b->surplus[kind] = dg_arena_array(b->arena, b->arcs, sizeof(float));
    }
    if (b->arena->failed)
        return -ENOMEM;
    for (const struct dg_plan_link *link = graph->links; link < end; link++)
        if (leads_pair(graph, link))
            add_pair(b, link);
    return 0;
}

static float *new_table(const struct builder *b)
{
    return dg_arena_array(b->arena, (size_t)b->model->places * b->model->places, sizeof(float));
}

/* From a place's first slot to a place's last, so that the diagonal is the delay between twins. */
static void read_delays(const struct builder *b, enum kind kind, float *table)
{
    const struct dg_model *model = b->model;
    const struct dg_delays delays = b->problem->delays;
    const double scale = 1 / b->worst[kind];

    for (uint32_t p = 0; p < model->places; p++) {
        const uint32_t from = model->host_of_slot[model->first_slot[p]];

        for (uint32_t q = 0; q < model->places; q++) {
            const uint32_t to = model->host_of_slot[model->first_slot[q + 1] - 1];

            *table++ = (float)(scale * (kind == MESSAGES ? dg_delay_latency_us(&delays, from, to)
                                                         : dg_delay_byte_us(&delays, from, to)));
        }
    }
}

/* Leaves the mean of the two directions in `table`, and half their difference in `skew` if that is
 * given. Returns whether there was any. */
static bool split_directions(float *table, float *skew, size_t size)
{
    bool differ = false;

    for (size_t left = 0; left < size; left += TILE) {
        for (size_t p = left; p < size; p++) {
            for (size_t q = left; q < DG_MIN(left + TILE, p); q++) {
                const float half = (table[p * size + q] - table[q * size + p]) / 2;

                if (half == 0)
                    continue;
                differ = true;
                table[p * size + q] = table[q * size + p] += half;
                if (skew)
                    skew[q * size + p] = -(skew[p * size + q] = half);
            }
        }
    }
    return differ;
}

static int add_terms(const struct builder *b, enum kind kind)
{
    struct dg_model *model = b->model;
    bool lopsided = false;

    for (uint32_t arc = 0; arc < b->arcs; arc++)
        lopsided |= b->surplus[kind][arc] != 0;

    float *table = new_table(b), *skew = lopsided ? new_table(b) : NULL;
    if (b->arena->failed)
        return -ENOMEM;
    read_delays(b, kind, table);
    model->terms[model->term_count++] = (struct dg_term){b->sum[kind], table};
    if (split_directions(table, skew, model->places) && skew)
        model->terms[model->term_count++] = (struct dg_term){b->surplus[kind], skew};
    return 0;
}

/* Exact if every link has the same mix of messages and bytes. */
static int blend_guide(const struct builder *b, const struct dg_term *bytes)
{
    struct dg_model *model = b->model;
    const struct dg_term *messages = &model->terms[0];
    const float share = (float)(b->total[BYTES] / (b->total[MESSAGES] + b->total[BYTES]));

    model->guide = (struct dg_term){dg_arena_array(b->arena, b->arcs, sizeof(float)), new_table(b)};
    if (b->arena->failed)
        return -ENOMEM;
    for (uint32_t arc = 0; arc < b->arcs; arc++)
        model->guide.weight[arc] = messages->weight[arc] + bytes->weight[arc];
    for (size_t i = 0; i < (size_t)model->places * model->places; i++)
        model->guide.distance[i] = (1 - share) * messages->distance[i] + share * bytes->distance[i];
    return 0;
}

static int build_terms(const struct builder *b)
{
    struct dg_model *model = b->model;

    if (add_terms(b, MESSAGES) < 0)
        return -ENOMEM;
    model->guide = model->terms[0];
    if (b->total[BYTES] == 0)
        return 0;

    const struct dg_term *bytes = &model->terms[model->term_count];
    return add_terms(b, BYTES) < 0 ? -ENOMEM : blend_guide(b, bytes);
}

/* Starts at the place itself, so that ties do not send every place to the same few. */
static void list_nearest(const struct dg_model *model, uint32_t place, const float *discount,
                         float *row)
{
    const float *distance = dg_term_row(model, &model->guide, place);
    uint32_t *list = model->nearest + (size_t)place * model->near_count;
    uint32_t count = 0;
    float limit = INFINITY;

    for (uint32_t other = 0; other < model->places; other++)
        row[other] = distance[other] - discount[other];
    for (uint32_t i = 0; i < model->places; i++) {
        const uint32_t other = place + i - (place + i < model->places ? 0 : model->places);

        if (row[other] >= limit)
            continue;

        uint32_t at = count < model->near_count ? count++ : count - 1;
        for (; at > 0 && row[list[at - 1]] > row[other]; at--)
            list[at] = list[at - 1];
        list[at] = other;
        if (count == model->near_count)
            limit = row[list[count - 1]];
    }
}

/* A host that is far from all others must still be given a rank if there are few to spare, so the
 * fuller the pool, the more of a place's mean distance is forgiven. */
static int find_nearest(struct dg_model *model, struct dg_arena *arena)
{
    float *discount = dg_arena_array(arena, model->places, sizeof *discount);
    float *row = dg_arena_array(arena, model->places, sizeof *row);
    const float fullness = (float)model->ranks / (float)model->slots;

    model->near_count = DG_MIN(model->places, DG_CLAMP(model->places / 8, FEWEST_NEAR, MOST_NEAR));
    model->nearest = dg_arena_array(arena, model->places, model->near_count * sizeof(uint32_t));
    if (arena->failed)
        return -ENOMEM;
    for (uint32_t p = 0; p < model->places; p++) {
        const float *distance = dg_term_row(model, &model->guide, p);

        for (uint32_t q = 0; q < model->places; q++)
            discount[q] += distance[q] * (fullness / (float)model->places);
    }
    for (uint32_t place = 0; place < model->places; place++)
        list_nearest(model, place, discount, row);
    return 0;
}

int dg_model_build(struct dg_model *model, const struct dg_problem *problem,
                   const struct dg_shortlist *list, struct dg_arena *arena)
{
    struct builder b = {.model = model, .problem = problem, .arena = arena};

    *model = (struct dg_model){.ranks = (uint32_t)problem->graph.ranks};
    choose_unit(&b);
    if (dg_model_find_places(model, problem, list, arena) < 0 || build_arcs(&b) < 0 ||
        build_terms(&b) < 0)
        return -ENOMEM;

    model->handicap = dg_arena_array(arena, model->places, sizeof *model->handicap);
    if (arena->failed)
        return -ENOMEM;

    const double slowness_cost = (double)(dg_slowness_cost(problem) / b.unit_us);
    for (uint32_t place = 0; place < model->places; place++) {
        const uint32_t host = model->host_of_slot[model->first_slot[place]];

        model->handicap[place] = (float)(list->slowness[host] * slowness_cost);
    }
    return find_nearest(model, arena);
}
