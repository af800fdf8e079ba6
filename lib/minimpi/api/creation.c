/* Making communicators of parts of others, or of groups. */
#include "minimpi/api/creation.h"

#include "base/hash.h"

uint64_t mm_propose_id(void)
{
    return MM_FIRST_NEW_ID + mm_process.ids_proposed++ * mm_engine()->size + mm_engine()->rank;
}

bool mm_begin_creation(struct mm_call *call, MPI_Comm comm, MPI_Comm *newcomm)
{
    if (!mm_check_comm(call, comm) || !mm_check_pointer(call, newcomm, "newcomm"))
        return false;
    *newcomm = MPI_COMM_NULL;
    return true;
}

struct mm_group *mm_join_groups(struct mm_call *call, struct mm_group *one, struct mm_group *other)
{
    if (one == other)
        return mm_group_hold(one);

    const bool in_order = one->world_ranks[0] < other->world_ranks[0];
    struct mm_group *both =
        mm_group_join(in_order ? one : other, in_order ? other : one, mm_engine()->rank);
    return mm_check_memory(call, both) ? both : NULL;
}

struct mm_comm *mm_publish_comm(struct mm_call *call, struct mm_group *group,
                                struct mm_group *peers, uint64_t id, MPI_Comm *newcomm)
{
    struct mm_errhandler *errhandler = mm_comm_hold_errhandler(call->comm);
    struct mm_comm *comm = mm_comm_new(group, peers, id, errhandler);
    MPI_Comm handle = comm ? mm_handle_new(MM_COMM_HANDLE, comm) : NULL;

    mm_errhandler_release(errhandler);
    if (comm && !handle)
        mm_comm_release(comm);
    if (!mm_check_memory(call, handle))
        return NULL;
    *newcomm = comm->handle = handle;
    return comm;
}

struct mm_comm *mm_create_comm(struct mm_call *call, struct mm_group *group, struct mm_group *peers,
                               enum mm_channel channel, int tag, MPI_Comm *newcomm)
{
    struct mm_group *all = group->rank == MPI_UNDEFINED ? NULL : mm_join_groups(call, group, peers);
    struct mm_comm *comm = NULL;

    if (!all)
        return NULL;

    const uint64_t own = mm_propose_id();
    uint64_t *ids = calloc(all->size, sizeof *ids);
    if (mm_check_memory(call, ids) && mm_share(call, all, channel, tag, &own, ids, sizeof own))
        comm = mm_publish_comm(call, group, peers, ids[0], newcomm);
    free(ids);
    mm_group_release(all);
    return comm;
}

/* What each rank tells the others in a split. */
struct choice {
    int64_t color, key;
    int32_t rank, world_rank;
    int64_t side; /* the world rank of its group's first member */
    uint64_t id;
};

static int by_key_then_rank(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;

    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static struct mm_group *group_from(const struct mm_group *side, const struct choice *choices,
                                   int count)
{
    struct mm_group *group = mm_group_new(count);

    for (int i = 0; group && i < count; i++)
        if (choices[i].side == side->world_ranks[0])
            mm_group_add(group, choices[i].world_rank, mm_engine()->rank);
    return group;
}

static struct mm_comm *join_color(struct mm_call *call, struct choice *choices, int count,
                                  int64_t color, MPI_Comm *newcomm)
{
    struct mm_comm *comm = NULL;
    int size = 0;

    for (int i = 0; i < count; i++)
        if (choices[i].color == color)
            choices[size++] = choices[i];

    const uint64_t id = choices[0].id;
    qsort(choices, size, sizeof *choices, by_key_then_rank);

    const bool is_inter = mm_comm_is_inter(call->comm);
    struct mm_group *group = group_from(call->comm->group, choices, size);
    struct mm_group *peers = is_inter ? group_from(call->comm->peers, choices, size) : group;
    if (mm_check_memory(call, group) && mm_check_memory(call, peers) && peers->size > 0)
        comm = mm_publish_comm(call, group, peers, id, newcomm);
    if (is_inter)
        mm_group_release(peers);
    mm_group_release(group);
    return comm;
}

struct mm_comm *mm_split_comm(struct mm_call *call, int64_t color, int key, MPI_Comm *newcomm)
{
    struct mm_group *group = call->comm->group,
                    *all = mm_join_groups(call, group, call->comm->peers);
    const struct choice own = {
        color, key, group->rank, mm_engine()->rank, group->world_ranks[0], mm_propose_id()};
    struct mm_comm *comm = NULL;

    if (!all)
        return NULL;

    struct choice *choices = calloc(all->size, sizeof *choices);
    if (mm_check_memory(call, choices) &&
        mm_share(call, all, MM_COLLECTIVE_CHANNEL, mm_comm_next_tag(call->comm), &own, choices,
                 sizeof own) &&
        color != MPI_UNDEFINED)
        comm = join_color(call, choices, all->size, color, newcomm);
    free(choices);
    mm_group_release(all);
    return comm;
}

int PMPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    struct mm_call call = MM_CALL;

    if (mm_begin_creation(&call, comm, newcomm) &&
        MM_REQUIRE(&call, color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG,
                   "color is %d, which is negative and not MPI_UNDEFINED", color))
        mm_split_comm(&call, color, key, newcomm);
    return call.error;
}
MM_ALIAS(Comm_split);

/* A natural number. */
static int64_t hash_of(const char *text)
{
    return (int64_t)(dg_hash_text(DG_HASH_START, text) & INT64_MAX);
}

/* The only resource that we know ranks to share is their slave, or without one their host. */
int PMPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    struct mm_call call = MM_CALL;

    if (!mm_begin_creation(&call, comm, newcomm) || !mm_check_hints(&call, info) ||
        !MM_REQUIRE(&call,
                    split_type == MPI_UNDEFINED || (split_type >= MPI_COMM_TYPE_SHARED &&
                                                    split_type <= MPI_COMM_TYPE_RESOURCE_GUIDED),
                    MPI_ERR_ARG, "split_type is %d, which is no way to split", split_type))
        return call.error;

    char resource[32];
    const bool is_guided = split_type >= MPI_COMM_TYPE_HW_GUIDED;
    const bool by_host =
        split_type == MPI_COMM_TYPE_SHARED ||
        (is_guided && mm_info_read(info, "mpi_hw_resource_type", resource, sizeof resource) &&
         strcmp(resource, "mpi_shared_memory") == 0);
    mm_split_comm(&call, by_host ? hash_of(mm_process.job.setup->slave_name) : MPI_UNDEFINED, key,
                  newcomm);
    return call.error;
}
MM_ALIAS(Comm_split_type);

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

int PMPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)
{
    struct mm_call call = MM_CALL;
    struct mm_group *members;

    if (!mm_begin_creation(&call, comm, newcomm) || !check_subgroup(&call, group, &members))
        return call.error;
    if (mm_comm_is_inter(call.comm))
        mm_split_comm(&call, members->rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0, members->rank,
                      newcomm);
    else
        mm_create_comm(&call, members, members, MM_COLLECTIVE_CHANNEL, mm_comm_next_tag(call.comm),
                       newcomm);
    return call.error;
}
MM_ALIAS(Comm_create);

int PMPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm)
{
    struct mm_call call = MM_CALL;
    struct mm_group *members;

    if (mm_begin_creation(&call, comm, newcomm) && mm_check_intra(&call) &&
        check_subgroup(&call, group, &members) && mm_check_tag(&call, tag, "tag"))
        mm_create_comm(&call, members, members, MM_CREATION_CHANNEL, tag, newcomm);
    return call.error;
}
MM_ALIAS(Comm_create_group);

/* All groups are parts of the world, so its context serves. */
static int create_from_groups(struct mm_call *call, struct mm_group *group, struct mm_group *peers,
                              const char *stringtag, MPI_Errhandler errhandler, MPI_Comm *newcomm)
{
    struct mm_errhandler *handler;

    if (!mm_check_pointer(call, stringtag, "stringtag") ||
        !mm_begin_creation(call, MPI_COMM_WORLD, newcomm) ||
        !mm_check_errhandler(call, errhandler, &handler))
        return call->error;

    struct mm_comm *comm = mm_create_comm(call, group, peers, MM_CREATION_CHANNEL,
                                          (int)(hash_of(stringtag) % INT_MAX), newcomm);
    if (comm) {
        mm_errhandler_release(comm->errhandler);
        comm->errhandler = mm_errhandler_hold(handler);
    }
    mm_errhandler_release(handler);
    return call->error;
}

int PMPI_Comm_create_from_group(MPI_Group group, const char *stringtag, MPI_Info info,
                                MPI_Errhandler errhandler, MPI_Comm *newcomm)
{
    struct mm_call call = MM_CALL;
    struct mm_group *members;

    if (!mm_check_group(&call, group, "group", &members) || !mm_check_hints(&call, info))
        return call.error;
    return create_from_groups(&call, members, members, stringtag, errhandler, newcomm);
}
MM_ALIAS(Comm_create_from_group);

int PMPI_Intercomm_create_from_groups(MPI_Group local_group, int local_leader,
                                      MPI_Group remote_group, int remote_leader,
                                      const char *stringtag, MPI_Info info,
                                      MPI_Errhandler errhandler, MPI_Comm *newintercomm)
{
    struct mm_call call = MM_CALL;
    struct mm_group *local, *remote;

    (void)local_leader, (void)remote_leader; /* all members take part alike */
    if (!mm_check_group(&call, local_group, "local_group", &local) ||
        !mm_check_group(&call, remote_group, "remote_group", &remote) ||
        !mm_check_hints(&call, info) ||
        !MM_REQUIRE(&call, remote->rank == MPI_UNDEFINED, MPI_ERR_GROUP,
                    "this rank is in remote_group"))
        return call.error;
    return create_from_groups(&call, remote->size > 0 ? local : remote, remote, stringtag,
                              errhandler, newintercomm);
}
MM_ALIAS(Intercomm_create_from_groups);
