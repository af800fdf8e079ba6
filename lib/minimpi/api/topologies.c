#include "minimpi/api/topologies.h"

bool mm_check_topology(struct mm_call *call, MPI_Comm comm, int kind,
                       const struct mm_topology **topology)
{
    static const char *const names[] = {"Cartesian", "graph", "distributed graph"};

    if (!mm_check_comm(call, comm))
        return false;
    *topology = call->comm->topology;
    return MM_REQUIRE(call, *topology && (*topology)->kind == kind, MPI_ERR_TOPOLOGY,
                      "comm has no %s topology", names[kind - MPI_CART]);
}

struct mm_whereabouts mm_whereabouts_of(const struct mm_group *group)
{
    return (struct mm_whereabouts){mm_process.job.network, mm_process.job.table, group};
}

struct mm_group *mm_members_by_plan(const struct mm_group *parent, const struct dg_plan *plan)
{
    const struct mm_whereabouts where = mm_whereabouts_of(parent);
    const int size = (int)dg_plan_ranks(plan);
    int *member_of = calloc((size_t)size + 1, sizeof *member_of);
    struct mm_group *members =
        member_of && mm_reorder(&where, plan, member_of) ? mm_group_new(size) : NULL;

    for (int place = 0; members && place < size; place++)
        mm_group_add(members, parent->world_ranks[member_of[place]], mm_engine()->rank);
    free(member_of);
    return members;
}

/* Chooses which members of the parent become the ranks of a grid or graph, and in what order. All
 * ranks choose alike. NULL if out of memory. */
static struct mm_group *choose_members(const struct mm_group *parent,
                                       const struct mm_topology *topology, bool reorder)
{
    const struct mm_whereabouts where = mm_whereabouts_of(parent);
    const int size = mm_topology_size(topology);
    struct mm_group *members;

    if (reorder && size > 1 && mm_may_gain_by_reorder(&where)) {
        struct dg_plan *plan = mm_topology_plan(topology);

        members = plan ? mm_members_by_plan(parent, plan) : NULL;
        dg_plan_free(plan);
        return members;
    }
    members = mm_group_new(size);
    for (int rank = 0; members && rank < size; rank++)
        mm_group_add(members, parent->world_ranks[rank], mm_engine()->rank);
    return members;
}

int mm_create_with_topology(struct mm_call *call, struct mm_topology *topology, bool reorder,
                            MPI_Comm *newcomm)
{
    struct mm_group *members =
        topology ? choose_members(call->comm->group, topology, reorder) : NULL;
    struct mm_comm *comm = NULL;

    if (mm_check_memory(call, members))
        comm = mm_create_comm(call, members, members, MM_COLLECTIVE_CHANNEL,
                              mm_comm_next_tag(call->comm), newcomm);
    if (comm) {
        mm_topology_settle(topology, members->rank);
        comm->topology = mm_topology_hold(topology);
    }
    mm_group_release(members);
    mm_topology_release(topology);
    return call->error;
}

int mm_map_topology(struct mm_call *call, struct mm_topology *topology, int *newrank)
{
    struct mm_group *members = topology ? choose_members(call->comm->group, topology, true) : NULL;

    if (mm_check_memory(call, members))
        mm_answer(call, newrank, "newrank", members->rank);
    mm_group_release(members);
    mm_topology_release(topology);
    return call->error;
}

bool mm_answer_list(struct mm_call *call, int *out, const char *name, int capacity,
                    const char *capacity_name, const int *numbers, int count)
{
    count = DG_MIN(count, capacity);
    if (!mm_check_array(call, count, capacity_name, out, name))
        return false;
    for (int i = 0; i < count; i++)
        out[i] = numbers[i];
    return true;
}

int PMPI_Topo_test(MPI_Comm comm, int *status)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm))
        mm_answer(&call, status, "status",
                  call.comm->topology ? call.comm->topology->kind : MPI_UNDEFINED);
    return call.error;
}
MM_ALIAS(Topo_test);
