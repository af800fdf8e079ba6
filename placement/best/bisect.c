/* Multilevel bisection: merge vertices along heavy edges until few are left, cut that graph, and
 * improve the cut with Fiduccia-Mattheyses passes as the merges are undone. */
#include "placement/best/bisect.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    COARSEST = 24,
    FIRST_CUTS = 3,
    MAX_PASSES = 4,
    WORK_PER_ARC = 9,
};

/* The vertices of one side that may still move, by gain. */
struct heap {
    uint32_t *vertices;
    uint32_t count;
};

struct cutter {
    struct dg_search *search;
    uint32_t wanted;
    const struct dg_cut_graph *graph; /* the level in hand */
    uint8_t *side;
    int64_t surplus; /* of side 0 */
    int64_t tolerance;
    double cost;
    float *gain;
    uint32_t *position; /* in a heap, or one of the two values below */
    uint32_t *moved, *arc_to;
    struct heap heaps[2];
    double arcs_read;
};

#define UNLISTED DG_NONE
#define LOCKED (DG_NONE - 1)

int dg_cut_graph_init(struct dg_cut_graph *graph, uint32_t vertices, uint32_t arcs,
                      struct dg_arena *arena)
{
    *graph = (struct dg_cut_graph){
        .first_arc = dg_arena_array(arena, vertices + 1, sizeof(uint32_t)),
        .partner = dg_arena_array(arena, arcs, sizeof(uint32_t)),
        .weight = dg_arena_array(arena, arcs, sizeof(float)),
        .size = dg_arena_array(arena, vertices, sizeof(uint32_t)),
        .lean = dg_arena_array(arena, vertices, sizeof(float)),
    };
    return arena->failed ? -ENOMEM : 0;
}

/* Puts the vertex where its gain belongs, starting from a hole. Among equals the newest comes
 * first, so that a run of moves stays in one region. */
static void sift(const struct cutter *c, const struct heap *heap, uint32_t vertex, uint32_t at)
{
    uint32_t *items = heap->vertices;

    for (; at > 0 && c->gain[items[(at - 1) / 2]] <= c->gain[vertex]; at = (at - 1) / 2)
        c->position[items[at] = items[(at - 1) / 2]] = at;
    for (uint32_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && c->gain[items[child + 1]] > c->gain[items[child]];
        if (c->gain[items[child]] <= c->gain[vertex])
            break;
        c->position[items[at] = items[child]] = at;
    }
    c->position[items[at] = vertex] = at;
}

static void list(struct cutter *c, uint32_t vertex)
{
    struct heap *heap = &c->heaps[c->side[vertex]];

    if (c->position[vertex] == UNLISTED)
        c->position[vertex] = heap->count++;
    if (c->position[vertex] != LOCKED)
        sift(c, heap, vertex, c->position[vertex]);
}

/* Works out the cost and the gains, and lists the vertices at the cut. */
static void begin_pass(struct cutter *c)
{
    const struct dg_cut_graph *graph = c->graph;

    c->heaps[0].count = c->heaps[1].count = 0;
    c->surplus = -(int64_t)c->wanted;
    c->cost = 0;
    for (uint32_t v = 0; v < graph->count; v++) {
        float weight_to[2] = {0, 0};
        const uint8_t side = c->side[v];

        for (uint32_t arc = graph->first_arc[v]; arc < graph->first_arc[v + 1]; arc++)
            weight_to[c->side[graph->partner[arc]]] += graph->weight[arc];
        c->gain[v] = weight_to[!side] - weight_to[side] + (side ? graph->lean[v] : -graph->lean[v]);
        c->cost += side ? weight_to[0] + graph->lean[v] : 0;
        c->surplus += side ? 0 : graph->size[v];
        c->position[v] = UNLISTED;
        if (weight_to[!side] > 0 || c->gain[v] >= 0)
            list(c, v);
    }
    c->arcs_read += graph->first_arc[graph->count] / 3.0 + graph->count;
}

/* From the side that is too large or, if neither is, the better vertex of the two. */
static uint32_t take_vertex(struct cutter *c)
{
    const bool balanced = llabs(c->surplus) <= c->tolerance;
    uint8_t side = c->surplus < 0;

    if (balanced && c->heaps[!side].count > 0 &&
        (c->heaps[side].count == 0 ||
         c->gain[c->heaps[!side].vertices[0]] > c->gain[c->heaps[side].vertices[0]]))
        side = !side;

    struct heap *heap = &c->heaps[side];
    if (heap->count == 0 && !balanced)
        for (uint32_t v = 0; v < c->graph->count; v++)
            if (c->side[v] == side)
                list(c, v);
    if (heap->count == 0)
        return DG_NONE;

    const uint32_t vertex = heap->vertices[0];
    if (--heap->count > 0)
        sift(c, heap, heap->vertices[heap->count], 0);
    c->position[vertex] = LOCKED;
    return vertex;
}

static void move(struct cutter *c, uint32_t vertex)
{
    const struct dg_cut_graph *graph = c->graph;

    c->cost -= c->gain[vertex];
    c->side[vertex] ^= 1;
    c->surplus += c->side[vertex] ? -(int64_t)graph->size[vertex] : graph->size[vertex];
    for (uint32_t arc = graph->first_arc[vertex]; arc < graph->first_arc[vertex + 1]; arc++) {
        const uint32_t other = graph->partner[arc];

        c->gain[other] += graph->weight[arc] * (c->side[other] == c->side[vertex] ? -2.0F : 2.0F);
        list(c, other);
    }
    c->arcs_read += 4 + graph->first_arc[vertex + 1] - graph->first_arc[vertex];
}

static int64_t imbalance(const struct cutter *c)
{
    return DG_MAX(llabs(c->surplus) - c->tolerance, 0);
}

/* Moves vertices even at a loss, and then goes back to the best cut seen. True if that is new. */
static bool pass(struct cutter *c)
{
    const uint32_t patience = DG_MIN(6 + c->graph->count / 8, 200);
    uint32_t count = 0, kept = 0;

    begin_pass(c);
    int64_t least_imbalance = imbalance(c);
    double least_cost = c->cost;
    for (uint32_t vertex; count < kept + patience && (vertex = take_vertex(c)) != DG_NONE;) {
        move(c, c->moved[count++] = vertex);
        if (imbalance(c) < least_imbalance ||
            (imbalance(c) == least_imbalance && c->cost < least_cost - 1e-6 * fabs(least_cost))) {
            least_imbalance = imbalance(c);
            least_cost = c->cost;
            kept = count;
        }
    }
    while (count > kept)
        c->side[c->moved[--count]] ^= 1;
    c->cost = least_cost;
    return kept > 0;
}

static void refine(struct cutter *c, const struct dg_cut_graph *graph, uint8_t *side)
{
    c->graph = graph;
    c->side = side;
    c->tolerance = 0;
    for (uint32_t v = 0; v < graph->count; v++)
        c->tolerance = DG_MAX(c->tolerance, graph->size[v] - 1);
    for (int passes = 0; passes < MAX_PASSES && pass(c);)
        passes++;
}

/* A pass that starts from one vertex grows a region round it, since balance comes first. */
static int cut_coarsest(struct cutter *c, const struct dg_cut_graph *graph, uint8_t *side,
                        struct dg_arena *arena)
{
    uint8_t *trial = dg_arena_array(arena, graph->count, 1);
    double least_cost = INFINITY;

    if (!trial)
        return -ENOMEM;
    for (int i = 0; i < FIRST_CUTS && i <= (int)graph->count / 8; i++) {
        memset(trial, 1, graph->count);
        trial[dg_search_below(c->search, graph->count)] = 0;
        refine(c, graph, trial);
        if (c->cost < least_cost) {
            least_cost = c->cost;
            memcpy(side, trial, graph->count);
        }
    }
    c->cost = least_cost;
    return 0;
}

/* The free neighbour with the heaviest edge for its size, or else the vertex itself. */
static uint32_t choose_mate(struct cutter *c, const struct dg_cut_graph *graph, uint32_t vertex,
                            const uint32_t *merged)
{
    const uint32_t first = graph->first_arc[vertex], degree = graph->first_arc[vertex + 1] - first;
    uint32_t mate = vertex;
    float heaviest = 0;

    for (uint32_t i = 0, at = dg_search_below(c->search, degree); i < degree; i++, at++) {
        const uint32_t arc = first + (at < degree ? at : at - degree), other = graph->partner[arc];

        if (merged[other] == DG_NONE && graph->weight[arc] > heaviest * (float)graph->size[other]) {
            heaviest = graph->weight[arc] / (float)graph->size[other];
            mate = other;
        }
    }
    return mate;
}

/* Adds a vertex of the fine graph to the newest vertex of the coarse one. */
static void absorb(const struct cutter *c, struct dg_cut_graph *coarse,
                   const struct dg_cut_graph *fine, uint32_t vertex, const uint32_t *merged)
{
    const uint32_t into = merged[vertex];
    uint32_t *end = &coarse->first_arc[into + 1];

    coarse->size[into] += fine->size[vertex];
    coarse->lean[into] += fine->lean[vertex];
    for (uint32_t arc = fine->first_arc[vertex]; arc < fine->first_arc[vertex + 1]; arc++) {
        const uint32_t other = merged[fine->partner[arc]];

        if (other == into)
            continue;
        if (c->arc_to[other] == DG_NONE || c->arc_to[other] < coarse->first_arc[into])
            coarse->partner[c->arc_to[other] = (*end)++] = other;
        coarse->weight[c->arc_to[other]] += fine->weight[arc];
    }
}

static void coarsen(struct cutter *c, struct dg_cut_graph *coarse, const struct dg_cut_graph *fine,
                    uint32_t *merged)
{
    uint32_t *const leader = c->moved, *const mate = c->position;

    memset(merged, 0xff, fine->count * sizeof *merged);
    for (uint32_t i = 0, at = dg_search_below(c->search, fine->count); i < fine->count; i++, at++) {
        const uint32_t vertex = at < fine->count ? at : at - fine->count;

        if (merged[vertex] != DG_NONE)
            continue;
        leader[coarse->count] = vertex;
        mate[coarse->count] = choose_mate(c, fine, vertex, merged);
        merged[vertex] = merged[mate[coarse->count]] = coarse->count;
        c->arc_to[coarse->count++] = DG_NONE;
    }
    for (uint32_t v = 0; v < coarse->count; v++) {
        coarse->first_arc[v + 1] = coarse->first_arc[v];
        absorb(c, coarse, fine, leader[v], merged);
        if (mate[v] != leader[v])
            absorb(c, coarse, fine, mate[v], merged);
    }
    c->arcs_read += fine->first_arc[fine->count] + 2.0 * fine->count;
}

static int cut(struct cutter *c, const struct dg_cut_graph *graph, uint8_t *side,
               struct dg_arena *arena)
{
    struct dg_cut_graph coarse;

    if (graph->count <= COARSEST)
        return cut_coarsest(c, graph, side, arena);

    uint32_t *merged = dg_arena_array(arena, graph->count, sizeof *merged);
    uint8_t *coarse_side = dg_arena_array(arena, graph->count, 1);
    if (dg_cut_graph_init(&coarse, graph->count, graph->first_arc[graph->count], arena) < 0)
        return -ENOMEM;
    coarsen(c, &coarse, graph, merged);
    if (coarse.count > graph->count - graph->count / 8) /* a star, or few edges */
        return cut_coarsest(c, graph, side, arena);
    if (cut(c, &coarse, coarse_side, arena) < 0)
        return -ENOMEM;
    for (uint32_t v = 0; v < graph->count; v++)
        side[v] = coarse_side[merged[v]];
    refine(c, graph, side);
    return 0;
}

int dg_bisect(struct dg_search *search, const struct dg_cut_graph *graph, uint32_t wanted,
              unsigned trials, uint8_t *side)
{
    struct dg_arena arena = {0}, levels = {0};
    struct cutter c = {.search = search, .wanted = wanted};
    uint32_t **const lists[] = {&c.position, &c.moved, &c.arc_to, &c.heaps[0].vertices,
                                &c.heaps[1].vertices};
    uint8_t *trial = dg_arena_array(&arena, graph->count, 1);
    double least_cost = INFINITY;

    c.gain = dg_arena_array(&arena, graph->count, sizeof *c.gain);
    for (size_t i = 0; i < DG_LENGTH(lists); i++)
        *lists[i] = dg_arena_array(&arena, graph->count, sizeof(uint32_t));

    int rc = arena.failed ? -ENOMEM : 0;
    for (unsigned i = 0; rc == 0 && i < trials && (i == 0 || search->effort->used < 1); i++) {
        rc = cut(&c, graph, trial, &levels);
        if (rc == 0 && c.cost < least_cost) {
            least_cost = c.cost;
            memcpy(side, trial, graph->count);
        }
        dg_arena_free(&levels);
        dg_effort_spend(search->effort, WORK_PER_ARC * c.arcs_read + 300);
        c.arcs_read = 0;
    }
    dg_arena_free(&arena);
    return rc;
}
