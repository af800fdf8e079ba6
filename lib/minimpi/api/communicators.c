/* Making and freeing communicators. A new one takes the id that its rank 0 proposes. */
#include "minimpi/api/collective.h"

/* No other rank ever proposes the same, so ids need no negotiation and never run out. */
static uint64_t propose_id(void)
{
    return MM_FIRST_NEW_ID + mm_process.ids_proposed++ * mm_engine()->size + mm_engine()->rank;
}

static bool begin_creation(struct mm_collective *collective, MPI_Comm comm, MPI_Comm *newcomm)
{
    if (!mm_collective_begin(collective, comm) ||
        !mm_check_pointer(&collective->call, newcomm, "newcomm"))
        return false;
    *newcomm = MPI_COMM_NULL;
    return true;
}

static void publish(struct mm_call *call, struct mm_group *group, uint64_t id, MPI_Comm *newcomm)
{
    struct mm_comm *comm = mm_comm_new(group, group, id, call->comm->errhandler);

    if (!mm_check_memory(call, comm))
        return;

    MPI_Comm handle = mm_handle_new(MM_COMM_HANDLE, comm);
    if (mm_check_memory(call, handle))
        *newcomm = handle;
    else
        mm_comm_release(comm);
}

/* Only the group's members take part. */
static void create(struct mm_collective *collective, struct mm_group *group,
                   enum mm_channel channel, int tag, MPI_Comm *newcomm)
{
    if (group->rank == MPI_UNDEFINED)
        return;

    const uint64_t id = propose_id();
    uint64_t *ids = calloc(group->size, sizeof *ids);
    if (mm_check_memory(&collective->call, ids) &&
        mm_share(&collective->call, group, channel, tag, &id, ids, sizeof id))
        publish(&collective->call, group, ids[0], newcomm);
    free(ids);
}

static bool check_subgroup(struct mm_call *call, MPI_Group handle, struct mm_group **group)
{
    if (!mm_check_group(call, handle, "group", group))
        return false;

    int *ranks = mm_group_invert(call->comm->group, mm_engine()->size);
    bool valid = mm_check_memory(call, ranks);
    for (int i = 0; valid && i < (*group)->size; i++)
        valid = MM_REQUIRE(call, ranks[(*group)->world_ranks[i]] != MPI_UNDEFINED, MPI_ERR_GROUP,
                           "rank %d of group is not in comm", i);
    free(ranks);
    return valid;
}

int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    struct mm_collective collective = {.call = MM_CALL};
    struct mm_call *call = &collective.call;

    if (begin_creation(&collective, comm, newcomm))
        create(&collective, call->comm->group, MM_COLLECTIVE_CHANNEL, mm_comm_next_tag(call->comm),
               newcomm);
    return call->error;
}
MM_ALIAS(Comm_dup);

int PMPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)
{
    struct mm_collective collective = {.call = MM_CALL};
    struct mm_call *call = &collective.call;
    struct mm_group *members;

    if (begin_creation(&collective, comm, newcomm) && check_subgroup(call, group, &members))
        create(&collective, members, MM_COLLECTIVE_CHANNEL, mm_comm_next_tag(call->comm), newcomm);
    return call->error;
}
MM_ALIAS(Comm_create);

int PMPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm)
{
    struct mm_collective collective = {.call = MM_CALL};
    struct mm_call *call = &collective.call;
    struct mm_group *members;

    if (begin_creation(&collective, comm, newcomm) && check_subgroup(call, group, &members) &&
        mm_check_tag(call, tag, "tag"))
        create(&collective, members, MM_CREATION_CHANNEL, tag, newcomm);
    return call->error;
}
MM_ALIAS(Comm_create_group);

/* What each rank tells the others in a split. */
struct wish {
    int64_t color, key, rank;
    uint64_t id;
};

static int by_key_then_rank(const void *left, const void *right)
{
    const struct wish *a = left, *b = right;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (int)(a->rank - b->rank);
}

static bool gather_wishes(struct mm_collective *collective, const struct wish *own,
                          struct wish *wishes)
{
    struct mm_comm *comm = collective->call.comm;

    return mm_share(&collective->call, comm->group, MM_COLLECTIVE_CHANNEL, mm_comm_next_tag(comm),
                    own, wishes, sizeof *own);
}

static void join_color(struct mm_call *call, struct wish *wishes, int color, MPI_Comm *newcomm)
{
    const struct mm_group *parent = call->comm->group;
    int size = 0;

    for (int rank = 0; rank < parent->size; rank++)
        if (wishes[rank].color == color)
            wishes[size++] = wishes[rank];
    qsort(wishes, size, sizeof *wishes, by_key_then_rank);

    struct mm_group *group = mm_group_new(size);
    if (!mm_check_memory(call, group))
        return;
    for (int rank = 0; rank < size; rank++)
        mm_group_add(group, parent->world_ranks[wishes[rank].rank], mm_engine()->rank);
    publish(call, group, wishes[0].id, newcomm);
    mm_group_release(group);
}

int PMPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    struct mm_collective collective = {.call = MM_CALL};
    struct mm_call *call = &collective.call;

    if (!begin_creation(&collective, comm, newcomm) ||
        !MM_REQUIRE(call, color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG,
                    "color is %d, which is negative and not MPI_UNDEFINED", color))
        return call->error;

    const struct wish own = {color, key, collective.schedule.rank, propose_id()};
    struct wish *wishes = calloc(collective.schedule.size, sizeof *wishes);
    if (mm_check_memory(call, wishes) && gather_wishes(&collective, &own, wishes) &&
        color != MPI_UNDEFINED)
        join_color(call, wishes, color, newcomm);
    free(wishes);
    return call->error;
}
MM_ALIAS(Comm_split);

int PMPI_Comm_free(MPI_Comm *comm)
{
    struct mm_call call = MM_CALL;

    if (!mm_check_pointer(&call, comm, "comm") || !mm_check_comm(&call, *comm) ||
        !MM_REQUIRE(&call, call.comm->id >= MM_FIRST_NEW_ID, MPI_ERR_COMM,
                    "comm is predefined, and cannot be freed"))
        return call.error;
    mm_handle_free(*comm);
    mm_comm_release(call.comm);
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}
MM_ALIAS(Comm_free);

int PMPI_Comm_rank(MPI_Comm comm, int *rank)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_pointer(&call, rank, "rank"))
        *rank = call.comm->group->rank;
    return call.error;
}
MM_ALIAS(Comm_rank);

int PMPI_Comm_size(MPI_Comm comm, int *size)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_pointer(&call, size, "size"))
        *size = call.comm->group->size;
    return call.error;
}
MM_ALIAS(Comm_size);
