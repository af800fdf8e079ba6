/* Groups. */
#include "minimpi/api/call.h"

/* Hands one reference to the program. */
static void publish(struct mm_call *call, struct mm_group *group, MPI_Group *newgroup)
{
    MPI_Group handle = group->size > 0 ? mm_handle_new(MM_GROUP_HANDLE, group) : NULL;

    if (group->size > 0)
        mm_check_memory(call, handle);

    *newgroup = handle ? handle : MPI_GROUP_EMPTY;
    if (!handle)
        mm_group_release(group);
}

static bool check_member(struct mm_call *call, const struct mm_group *group, int rank,
                         const char *array, int index)
{
    return MM_REQUIRE(call, rank >= 0 && rank < group->size, MPI_ERR_RANK,
                      "%s[%d] is %d, but the group has %d ranks", array, index, rank, group->size);
}

static bool check_array(struct mm_call *call, int n, const int *array, const char *name)
{
    return MM_REQUIRE(call, n >= 0, MPI_ERR_ARG, "n is %d, which is negative", n) &&
           (n == 0 || mm_check_pointer(call, array, name));
}

/* Marks the listed ranks, which must be distinct members of the group. */
static bool check_selection(struct mm_call *call, const struct mm_group *group, int n,
                            const int *ranks, bool *listed)
{
    for (int i = 0; i < n; i++) {
        if (!check_member(call, group, ranks[i], "ranks", i) ||
            !MM_REQUIRE(call, !listed[ranks[i]], MPI_ERR_RANK, "ranks has %d twice", ranks[i]))
            return false;
        listed[ranks[i]] = true;
    }
    return true;
}

static int select_ranks(struct mm_call *call, MPI_Group handle, int n, const int *ranks,
                        bool include, MPI_Group *newgroup)
{
    struct mm_group *group;

    if (!mm_check_group(call, handle, "group", &group) || !check_array(call, n, ranks, "ranks") ||
        !mm_check_pointer(call, newgroup, "newgroup"))
        return call->error;

    bool *listed = calloc(group->size + 1, sizeof *listed);
    struct mm_group *chosen = mm_group_new(include ? DG_MIN(n, group->size) : group->size);
    if (mm_check_memory(call, listed) && mm_check_memory(call, chosen) &&
        check_selection(call, group, n, ranks, listed)) {
        for (int i = 0; include && i < n; i++)
            mm_group_add(chosen, group->world_ranks[ranks[i]], mm_engine()->rank);
        for (int rank = 0; !include && rank < group->size; rank++)
            if (!listed[rank])
                mm_group_add(chosen, group->world_ranks[rank], mm_engine()->rank);
        publish(call, mm_group_hold(chosen), newgroup);
    }
    mm_group_release(chosen);
    free(listed);
    return call->error;
}

int PMPI_Group_incl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return select_ranks(&MM_CALL, group, n, ranks, true, newgroup);
}
MM_ALIAS(Group_incl);

int PMPI_Group_excl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return select_ranks(&MM_CALL, group, n, ranks, false, newgroup);
}
MM_ALIAS(Group_excl);

int PMPI_Comm_group(MPI_Comm comm, MPI_Group *group)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_pointer(&call, group, "group"))
        publish(&call, mm_group_hold(call.comm->group), group);
    return call.error;
}
MM_ALIAS(Comm_group);

int PMPI_Group_rank(MPI_Group group, int *rank)
{
    struct mm_call call = MM_CALL;
    struct mm_group *members;

    if (mm_check_group(&call, group, "group", &members) && mm_check_pointer(&call, rank, "rank"))
        *rank = members->rank;
    return call.error;
}
MM_ALIAS(Group_rank);

int PMPI_Group_size(MPI_Group group, int *size)
{
    struct mm_call call = MM_CALL;
    struct mm_group *members;

    if (mm_check_group(&call, group, "group", &members) && mm_check_pointer(&call, size, "size"))
        *size = members->size;
    return call.error;
}
MM_ALIAS(Group_size);

int PMPI_Group_translate_ranks(MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
                               int ranks2[])
{
    struct mm_call call = MM_CALL;
    struct mm_group *from, *to;

    if (!mm_check_group(&call, group1, "group1", &from) ||
        !mm_check_group(&call, group2, "group2", &to) || !check_array(&call, n, ranks1, "ranks1") ||
        !check_array(&call, n, ranks2, "ranks2"))
        return call.error;

    int *ranks = mm_group_invert(to, mm_engine()->size);
    if (!mm_check_memory(&call, ranks))
        return call.error;
    for (int i = 0; i < n && !call.error; i++) {
        if (ranks1[i] == MPI_PROC_NULL)
            ranks2[i] = MPI_PROC_NULL;
        else if (check_member(&call, from, ranks1[i], "ranks1", i))
            ranks2[i] = ranks[from->world_ranks[ranks1[i]]];
    }
    free(ranks);
    return call.error;
}
MM_ALIAS(Group_translate_ranks);

int PMPI_Group_free(MPI_Group *group)
{
    struct mm_call call = MM_CALL;
    struct mm_group *members;

    if (!mm_check_pointer(&call, group, "group") ||
        !mm_check_group(&call, *group, "group", &members))
        return call.error;
    /* MPI_GROUP_EMPTY may be freed, since any selection can yield it. */
    if (*group != MPI_GROUP_EMPTY) {
        mm_handle_free(*group);
        mm_group_release(members);
    }
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}
MM_ALIAS(Group_free);
