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

/* Chooses which members of the parent become the ranks of a grid or graph, and in what order. All
 * ranks must choose alike. The order is the parent's, even where `reorder` would allow another.
 * NULL if out of memory. */
static struct mm_group *choose_members(const struct mm_group *parent,
                                       const struct mm_topology *topology, bool reorder)
{
    const int size = mm_topology_size(topology);
    struct mm_group *members = mm_group_new(size);

    (void)reorder;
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
