/* Groups. */
#include "minimpi/api/objects.h"

int mm_publish_group(struct mm_call *call, struct mm_group *group, MPI_Group *handle)
{
    MPI_Group made = group && group->size > 0 ? mm_handle_new(MM_GROUP_HANDLE, group) : NULL;

    *handle = made ? made : MPI_GROUP_EMPTY;
    if (!group || group->size > 0)
        mm_check_memory(call, made);
    if (!made)
        mm_group_release(group);
    return call->error;
}

static bool check_member(struct mm_call *call, const struct mm_group *group, int rank,
                         const char *array, int index)
{
    return MM_REQUIRE(call, rank >= 0 && rank < group->size, MPI_ERR_RANK,
                      "%s[%d] is %d, but the group has %d ranks", array, index, rank, group->size);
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

    if (!mm_check_group(call, handle, "group", &group) ||
        !mm_check_array(call, n, "n", ranks, "ranks") ||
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
        mm_publish_group(call, mm_group_hold(chosen), newgroup);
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

/* Lists the ranks that the ranges name. More than the group has must hold one twice, so the list
 * stops at one more. */
static bool expand_ranges(struct mm_call *call, const struct mm_group *group, int n,
                          int ranges[][3], int *ranks, int *count)
{
    for (int i = 0; i < n; i++) {
        const int first = ranges[i][0], last = ranges[i][1], stride = ranges[i][2];

        if (!MM_REQUIRE(call, stride != 0 && (first == last || (first < last) == (stride > 0)),
                        MPI_ERR_ARG, "ranges[%d] cannot get from %d to %d in steps of %d", i, first,
                        last, stride))
            return false;
        for (int64_t rank = first;
             (stride > 0 ? rank <= last : rank >= last) && *count <= group->size; rank += stride) {
            if (!MM_REQUIRE(call, rank >= 0 && rank < group->size, MPI_ERR_RANK,
                            "ranges[%d] has %d, but the group has %d ranks", i, (int)rank,
                            group->size))
                return false;
            ranks[(*count)++] = (int)rank;
        }
    }
    return true;
}

static int select_ranges(struct mm_call *call, MPI_Group handle, int n, int ranges[][3],
                         bool include, MPI_Group *newgroup)
{
    struct mm_group *group;
    int count = 0;

    if (!mm_check_group(call, handle, "group", &group) ||
        !mm_check_array(call, n, "n", ranges, "ranges"))
        return call->error;

    int *ranks = calloc(group->size + 1, sizeof *ranks);
    if (mm_check_memory(call, ranks) && expand_ranges(call, group, n, ranges, ranks, &count))
        select_ranks(call, handle, count, ranks, include, newgroup);
    free(ranks);
    return call->error;
}

int PMPI_Group_range_incl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return select_ranges(&MM_CALL, group, n, ranges, true, newgroup);
}
MM_ALIAS(Group_range_incl);

int PMPI_Group_range_excl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return select_ranges(&MM_CALL, group, n, ranges, false, newgroup);
}
MM_ALIAS(Group_range_excl);

enum combination {
    UNION,
    INTERSECTION,
    DIFFERENCE,
};

static int combine(struct mm_call *call, MPI_Group group1, MPI_Group group2, enum combination how,
                   MPI_Group *newgroup)
{
    struct mm_group *first, *second;

    if (!mm_check_group(call, group1, "group1", &first) ||
        !mm_check_group(call, group2, "group2", &second) ||
        !mm_check_pointer(call, newgroup, "newgroup"))
        return call->error;

    /* Each is a sifting of one group by the other; a union puts the first group before it. */
    const struct mm_group *sifted = how == UNION ? second : first;
    int *ranks = mm_group_invert(how == UNION ? first : second, mm_engine()->size);
    struct mm_group *result = ranks ? mm_group_new(first->size + second->size) : NULL;
    for (int i = 0; result && how == UNION && i < first->size; i++)
        mm_group_add(result, first->world_ranks[i], mm_engine()->rank);
    for (int i = 0; result && i < sifted->size; i++)
        if ((ranks[sifted->world_ranks[i]] != MPI_UNDEFINED) == (how == INTERSECTION))
            mm_group_add(result, sifted->world_ranks[i], mm_engine()->rank);
    free(ranks);
    return mm_publish_group(call, result, newgroup);
}

int PMPI_Group_union(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return combine(&MM_CALL, group1, group2, UNION, newgroup);
}
MM_ALIAS(Group_union);

int PMPI_Group_intersection(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return combine(&MM_CALL, group1, group2, INTERSECTION, newgroup);
}
MM_ALIAS(Group_intersection);

int PMPI_Group_difference(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return combine(&MM_CALL, group1, group2, DIFFERENCE, newgroup);
}
MM_ALIAS(Group_difference);

int PMPI_Group_compare(MPI_Group group1, MPI_Group group2, int *result)
{
    struct mm_call call = MM_CALL;
    struct mm_group *first, *second;

    if (!mm_check_group(&call, group1, "group1", &first) ||
        !mm_check_group(&call, group2, "group2", &second))
        return call.error;

    const int likeness = mm_group_compare(first, second, mm_engine()->size);
    if (MM_REQUIRE(&call, likeness, MPI_ERR_NO_MEM, "out of memory"))
        mm_answer(&call, result, "result", likeness);
    return call.error;
}
MM_ALIAS(Group_compare);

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
        !mm_check_group(&call, group2, "group2", &to) ||
        !mm_check_array(&call, n, "n", ranks1, "ranks1") ||
        !mm_check_array(&call, n, "n", ranks2, "ranks2"))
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
