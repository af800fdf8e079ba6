#include "minimpi/communicators/reorder.h"

#include "base/arena.h"
#include "minimpi/communicators/topology.h"

#define WORTHWHILE 0.95 /* of the cost in the old order; a smaller gain may be noise */
#define UNMEASURED_US 1000

enum {
    HOST_LIMIT = 1024,
};

/* The hosts of one group. */
struct seating {
    struct dg_hosts *hosts;
    size_t *own_host;         /* by rank in the group */
    unsigned *origin, *slots; /* by host: its number in the job, and its members */
    size_t count;
};

static unsigned host_of(const struct mm_whereabouts *where, int rank)
{
    return where->network->host_of[where->group->world_ranks[rank]];
}

bool mm_may_gain_by_reorder(const struct mm_whereabouts *where)
{
    for (int rank = 1; where->network->hosts <= HOST_LIMIT && rank < where->group->size; rank++)
        if (host_of(where, rank) != host_of(where, 0))
            return true;
    return false;
}

static bool link_ranks(struct dg_plan *plan, int from, int to)
{
    return to == MPI_PROC_NULL || dg_plan_add_link(plan, (size_t)from, (size_t)to, 1, NULL) == 0;
}

static bool link_neighbours(struct dg_plan *plan, const struct mm_topology *topology, int rank)
{
    bool is_whole = true;
    int count;

    if (topology->kind == MPI_CART) {
        for (int dimension = 0; is_whole && dimension < topology->cart.ndims; dimension++)
            is_whole = link_ranks(plan, rank, mm_grid_shift(topology, rank, dimension, -1)) &&
                       link_ranks(plan, rank, mm_grid_shift(topology, rank, dimension, 1));
        return is_whole;
    }
    for (const int *edges = mm_graph_edges(topology, rank, &count); is_whole && count > 0; count--)
        is_whole = link_ranks(plan, rank, *edges++);
    return is_whole;
}

struct dg_plan *mm_topology_plan(const struct mm_topology *topology)
{
    const int size = mm_topology_size(topology);
    struct dg_plan *plan = NULL;
    bool is_whole = dg_plan_create(&plan, (size_t)size, NULL) == 0;

    for (int rank = 0; is_whole && rank < size; rank++)
        is_whole = link_neighbours(plan, topology, rank);
    if (is_whole)
        return plan;
    dg_plan_free(plan);
    return NULL;
}

/* If nothing is measured, all that counts is who shares a host. */
static void fill_latencies(const struct seating *seating, const struct dg_rank_network *table)
{
    bool has_figures = false;

    for (size_t from = 0; table && table->rtt_us && from < seating->count; from++) {
        for (size_t to = 0; to < seating->count; to++) {
            const float rtt_us =
                table->rtt_us[seating->origin[from] * table->hosts + seating->origin[to]];

            if (rtt_us > 0 && from != to) {
                dg_hosts_set_latency(seating->hosts, from, to, rtt_us);
                has_figures = true;
            }
        }
    }
    if (!has_figures && seating->count > 1)
        dg_hosts_set_latency(seating->hosts, 0, 1, UNMEASURED_US);
}

static bool seat_group(struct seating *seating, const struct mm_whereabouts *where,
                       struct dg_arena *arena)
{
    const size_t size = (size_t)where->group->size;

    seating->own_host = dg_arena_array(arena, size, sizeof *seating->own_host);
    seating->origin = dg_arena_array(arena, size, sizeof *seating->origin);
    seating->slots = dg_arena_array(arena, size, sizeof *seating->slots);
    if (arena->failed)
        return false;
    for (int rank = 0; rank < where->group->size; rank++) {
        size_t host = 0;

        while (host < seating->count && seating->origin[host] != host_of(where, rank))
            host++;
        seating->count = DG_MAX(seating->count, host + 1);
        seating->origin[host] = host_of(where, rank);
        seating->slots[host]++;
        seating->own_host[rank] = host;
    }
    if (dg_hosts_create(&seating->hosts, seating->count, NULL) < 0)
        return false;
    for (size_t host = 0; host < seating->count; host++)
        dg_hosts_set_slots(seating->hosts, host, seating->slots[host]);
    fill_latencies(seating, where->table);
    return true;
}

/* A host's places go to its members in order. `next` is zeroed, with room for each host. */
static void deal_places(const struct seating *seating, const size_t *chosen, size_t places,
                        int *next, int *member_of)
{
    for (size_t place = 0; place < places; place++) {
        const size_t host = chosen[place];

        while (seating->own_host[next[host]] != host)
            next[host]++;
        member_of[place] = next[host]++;
    }
}

bool mm_reorder(const struct mm_whereabouts *where, const struct dg_plan *plan, int *member_of)
{
    const size_t places = dg_plan_ranks(plan);
    struct seating seating = {0};
    struct dg_arena arena = {0};
    size_t *chosen = dg_arena_array(&arena, places, sizeof *chosen);
    int *next = dg_arena_array(&arena, (size_t)where->group->size, sizeof *next);
    const bool is_placed = seat_group(&seating, where, &arena) &&
                           dg_place(seating.hosts, plan, NULL, chosen, NULL) == 0;

    for (size_t place = 0; place < places; place++)
        member_of[place] = (int)place;
    if (is_placed && dg_place_cost(seating.hosts, plan, chosen) <
                         WORTHWHILE * dg_place_cost(seating.hosts, plan, seating.own_host))
        deal_places(&seating, chosen, places, next, member_of);
    dg_hosts_free(seating.hosts);
    dg_arena_free(&arena);
    return is_placed;
}
