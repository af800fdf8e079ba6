/* Joining two groups in an intercommunicator, and merging them. */
#include "minimpi/api/creation.h"
#include "minimpi/api/request.h"

/* What the leaders tell each other, and then their groups. */
struct introduction {
    uint64_t id;
    int64_t size; /* 0 if the leader has failed */
    int world_ranks[];
};

static size_t introduction_size(int64_t ranks)
{
    return sizeof(struct introduction) + ranks * sizeof(int);
}

static void swap_introductions(const struct mm_call *call, int leader, int tag,
                               const struct introduction *own, struct introduction *other)
{
    const uint64_t context = mm_comm_context(call->comm, MM_CREATION_CHANNEL);
    struct MPI_ABI_Request send = {.transfer.label = {context, mm_engine()->rank, tag}};
    struct MPI_ABI_Request receive = {.transfer.label = {context, leader, tag}};

    send.transfer.data = mm_span_of_bytes(own, introduction_size(own->size));
    receive.transfer.data = mm_span_of_bytes(other, introduction_size(mm_engine()->size));
    mm_engine_lock(mm_engine());
    mm_receive(mm_engine(), &receive.transfer);
    mm_send(mm_engine(), &send.transfer, leader, MM_STANDARD);
    mm_request_await(call, &receive);
    mm_request_await(call, &send);
    mm_engine_unlock(mm_engine());
    other->id = DG_MIN(other->id, own->id);
}

/* Returns an error class. */
static int meet_leader(const struct mm_call *local, MPI_Comm peer_comm, int remote_leader, int tag,
                       struct introduction *other)
{
    const struct mm_group *group = local->comm->group;
    struct mm_call call = {.name = local->name};

    if (!mm_check_comm(&call, peer_comm) ||
        !mm_check_rank(&call, remote_leader, "remote_leader", MPI_ERR_RANK))
        return call.error;

    struct introduction *own = malloc(introduction_size(group->size));
    if (!mm_check_memory(&call, own))
        return call.error;
    *own = (struct introduction){mm_propose_id(), group->size};
    memcpy(own->world_ranks, group->world_ranks, group->size * sizeof(int));
    swap_introductions(&call, call.comm->peers->world_ranks[remote_leader], tag, own, other);
    free(own);
    return MPI_SUCCESS;
}

static void join_remote(struct mm_call *call, const struct introduction *other, MPI_Comm *newcomm)
{
    struct mm_group *remote = mm_group_new((int)other->size);
    int *local_ranks = mm_group_invert(call->comm->group, mm_engine()->size);
    bool valid = mm_check_memory(call, remote) && mm_check_memory(call, local_ranks);

    for (int i = 0; valid && i < other->size; i++) {
        valid = MM_REQUIRE(call, local_ranks[other->world_ranks[i]] == MPI_UNDEFINED, MPI_ERR_COMM,
                           "local_comm and the remote leader's have members in common");
        mm_group_add(remote, other->world_ranks[i], mm_engine()->rank);
    }
    if (valid)
        mm_publish_comm(call, call->comm->group, remote, other->id, newcomm);
    free(local_ranks);
    mm_group_release(remote);
}

int PMPI_Intercomm_create(MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
                          int remote_leader, int tag, MPI_Comm *newintercomm)
{
    struct mm_call call = MM_CALL;

    if (!mm_begin_creation(&call, local_comm, newintercomm) || !mm_check_intra(&call) ||
        !mm_check_rank(&call, local_leader, "local_leader", MPI_ERR_RANK) ||
        !mm_check_tag(&call, tag, "tag"))
        return call.error;

    const size_t size = introduction_size(mm_engine()->size);
    struct introduction *other = calloc(1, size);
    if (!mm_check_memory(&call, other))
        return call.error;
    if (call.comm->group->rank == local_leader)
        call.error = meet_leader(&call, peer_comm, remote_leader, tag, other);

    const int error = PMPI_Bcast(other, (int)size, MPI_BYTE, local_leader, local_comm);
    call.error = call.error ? call.error : error;
    if (!call.error &&
        MM_REQUIRE(&call, other->size > 0, MPI_ERR_OTHER, "the call failed on local_leader"))
        join_remote(&call, other, newintercomm);
    free(other);
    return call.error;
}
MM_ALIAS(Intercomm_create);

struct merger {
    int64_t is_high;
    uint64_t id;
};

/* `all` has both groups, and its order stands unless its first group alone is the high one. */
static void merge(struct mm_call *call, struct mm_group *all, const struct merger *mergers,
                  MPI_Comm *newcomm)
{
    const struct mm_comm *inter = call->comm;
    const bool local_is_first = all->world_ranks[0] == inter->group->world_ranks[0];
    const bool local_is_low =
        local_is_first != (mergers[0].is_high > mergers[all->size - 1].is_high);
    struct mm_group *group =
        mm_group_join(local_is_low ? inter->group : inter->peers,
                      local_is_low ? inter->peers : inter->group, mm_engine()->rank);

    if (mm_check_memory(call, group))
        mm_publish_comm(call, group, group, mergers[0].id, newcomm);
    mm_group_release(group);
}

int PMPI_Intercomm_merge(MPI_Comm intercomm, int high, MPI_Comm *newintracomm)
{
    struct mm_call call = MM_CALL;

    if (!mm_begin_creation(&call, intercomm, newintracomm) || !mm_check_inter(&call))
        return call.error;

    const struct merger own = {high != 0, mm_propose_id()};
    struct mm_group *all = mm_join_groups(&call, call.comm->group, call.comm->peers);
    struct merger *mergers = all ? calloc(all->size, sizeof *mergers) : NULL;
    if (all && mm_check_memory(&call, mergers) &&
        mm_share(&call, all, MM_COLLECTIVE_CHANNEL, mm_comm_next_tag(call.comm), &own, mergers,
                 sizeof own))
        merge(&call, all, mergers, newintracomm);
    free(mergers);
    mm_group_release(all);
    return call.error;
}
MM_ALIAS(Intercomm_merge);
