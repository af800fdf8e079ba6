/* Making the communicator of a distributed graph. To reorder one, every rank learns the whole. */
#include "base/arena.h"
#include "minimpi/api/topologies.h"

enum {
    END_LIMIT = 1 << 21, /* a graph with more ends of edges keeps its order */
};

struct degrees {
    int in, out;
};

/* The part of each rank is its sources, their weights, its destinations and theirs. */
struct whole_graph {
    struct degrees *degrees;
    int *counts, *starts, *parts;
    struct dg_arena arena;
};

static int *put(int *out, const int *numbers, int count)
{
    for (int i = 0; i < count; i++)
        *out++ = numbers[i];
    return out;
}

/* Returns false if there is an error, or the graph is too large. */
static bool gather(struct mm_call *call, const struct mm_topology *own, struct whole_graph *whole)
{
    const struct mm_group *group = call->comm->group;
    const struct degrees degrees = {own->indegree, own->outdegree};
    size_t ends = 0;

    whole->degrees = dg_arena_array(&whole->arena, group->size, sizeof *whole->degrees);
    whole->counts = dg_arena_array(&whole->arena, 2 * (size_t)group->size, sizeof *whole->counts);
    if (!mm_check_memory(call, whole->degrees) || !mm_check_memory(call, whole->counts) ||
        (call->error =
             PMPI_Allgather(&degrees, 2, MPI_INT, whole->degrees, 2, MPI_INT, call->comm->handle)))
        return false;
    whole->starts = whole->counts + group->size;
    for (int rank = 0; rank < group->size; rank++) {
        whole->starts[rank] = 2 * (int)ends;
        ends += (size_t)whole->degrees[rank].in + (size_t)whole->degrees[rank].out;
        if (ends > END_LIMIT)
            return false;
        whole->counts[rank] = 2 * (int)ends - whole->starts[rank];
    }
    whole->parts = dg_arena_array(&whole->arena, 2 * ends + 1, sizeof *whole->parts);
    if (!mm_check_memory(call, whole->parts))
        return false;

    int *out = put(whole->parts + whole->starts[group->rank], own->sources, degrees.in);
    out = put(out, own->distributed.source_weights, degrees.in);
    out = put(out, own->destinations, degrees.out);
    put(out, own->distributed.destination_weights, degrees.out);
    call->error = PMPI_Allgatherv(MPI_IN_PLACE, 0, MPI_INT, whole->parts, whole->counts,
                                  whole->starts, MPI_INT, call->comm->handle);
    return !call->error;
}

/* NULL if out of memory, as for the next. */
static struct mm_group *choose_members(const struct whole_graph *whole,
                                       const struct mm_group *parent)
{
    struct dg_plan *plan = NULL;
    int rc = dg_plan_create(&plan, (size_t)parent->size, NULL);

    for (int rank = 0; rc == 0 && rank < parent->size; rank++) {
        const struct degrees degrees = whole->degrees[rank];
        const int *destinations = whole->parts + whole->starts[rank] + 2 * (size_t)degrees.in;

        for (int i = 0; rc == 0 && i < degrees.out; i++)
            rc = dg_plan_add_link(plan, (size_t)rank, (size_t)destinations[i],
                                  destinations[degrees.out + i], NULL);
    }

    struct mm_group *members = rc == 0 ? mm_members_by_plan(parent, plan) : NULL;
    dg_plan_free(plan);
    return members;
}

static struct mm_topology *part_of(const struct whole_graph *whole, int rank, bool is_weighted)
{
    const struct degrees degrees = whole->degrees[rank];
    const int *in = whole->parts + whole->starts[rank], *out = in + 2 * (size_t)degrees.in;
    struct mm_topology *part = mm_distributed_graph_new(degrees.in, degrees.out, is_weighted);

    if (part) {
        put(part->sources, in, degrees.in);
        put(part->distributed.source_weights, in + degrees.in, degrees.in);
        put(part->destinations, out, degrees.out);
        put(part->distributed.destination_weights, out + degrees.out, degrees.out);
    }
    return part;
}

static void create(struct mm_call *call, struct mm_group *members, struct mm_topology *part,
                   MPI_Comm *newcomm)
{
    struct mm_comm *comm = mm_create_comm(call, members, members, MM_COLLECTIVE_CHANNEL,
                                          mm_comm_next_tag(call->comm), newcomm);

    if (comm)
        comm->topology = mm_topology_hold(part);
}

void mm_create_distributed(struct mm_call *call, struct mm_topology *graph, bool reorder,
                           MPI_Comm *newcomm)
{
    const struct mm_whereabouts where = mm_whereabouts_of(call->comm->group);
    struct whole_graph whole = {0};

    if (reorder && mm_may_gain_by_reorder(&where) && gather(call, graph, &whole)) {
        struct mm_group *members = choose_members(&whole, call->comm->group);
        struct mm_topology *part =
            members ? part_of(&whole, members->rank, graph->distributed.is_weighted) : NULL;

        if (mm_check_memory(call, part))
            create(call, members, part, newcomm);
        mm_topology_release(part);
        mm_group_release(members);
    } else if (!call->error) {
        create(call, call->comm->group, graph, newcomm);
    }
    mm_topology_release(graph);
    dg_arena_free(&whole.arena);
}
