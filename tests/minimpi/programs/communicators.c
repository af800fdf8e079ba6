/* Communicators and groups. */
#include "cases.h"

/* The world ranks of a communicator's members, as they say themselves. */
static int *members_of(MPI_Comm comm, int *size)
{
    int *members = allocate(ranks, sizeof *members), own;

    MPI_Comm_size(comm, size);
    MPI_Comm_rank(comm, &own);
    MPI_Allgather(&rank, 1, MPI_INT, members, 1, MPI_INT, comm);
    CHECK(members[own] == rank);
    return members;
}

static MPI_Group group_of(int size, const int *world_ranks)
{
    MPI_Group world, group;

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, size, world_ranks, &group);
    MPI_Group_free(&world);
    CHECK(world == MPI_GROUP_NULL);
    return group;
}

static void split_orders_by_key_and_then_by_old_rank(void)
{
    MPI_Comm comm;
    int size;

    MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? MPI_UNDEFINED : rank % 2, -(rank / 4), &comm);
    if (rank == 1) {
        CHECK(comm == MPI_COMM_NULL);
        return;
    }

    const int *members = members_of(comm, &size);
    CHECK(size == (rank % 2 ? ranks / 2 - 1 : (ranks + 1) / 2));
    for (int i = 1; i < size; i++) {
        const int before = members[i - 1], after = members[i];

        CHECK(after % 2 == rank % 2 && (before / 4 == after / 4 ? before < after : before > after));
    }
    MPI_Comm_free(&comm);
}

static void wildcards_see_only_their_own_communicators_messages(void)
{
    MPI_Comm reversed, copy;
    MPI_Request stray;
    MPI_Status status;
    int number = -1, flag;

    MPI_Irecv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &stray);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_dup(reversed, &copy);
    MPI_Send(&(int){1}, 1, MPI_INT, last - next, 0, reversed);
    MPI_Send(&(int){2}, 1, MPI_INT, last - next, 0, copy);
    MPI_Send(&(int){3}, 1, MPI_INT, 0, 0, MPI_COMM_SELF);

    const MPI_Comm comms[] = {reversed, copy, MPI_COMM_SELF};
    for (int i = 2, got; i >= 0; i--) {
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], &status);
        CHECK(got == i + 1 && status.MPI_SOURCE == (i == 2 ? 0 : last - previous));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Test(&stray, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Cancel(&stray);
    MPI_Wait(&stray, MPI_STATUS_IGNORE);
    MPI_Comm_free(&reversed);
    MPI_Comm_free(&copy);
}

/* Each pair of neighbours makes one with the same tag, while the others do nothing about it. */
static void create_group_involves_only_the_members(void)
{
    for (int first = 0; first < last; first++) {
        if (rank != first && rank != first + 1)
            continue;

        MPI_Group pair =
            group_of(2, first % 2 ? (int[]){first + 1, first} : (int[]){first, first + 1});
        MPI_Comm comm;
        int size;

        MPI_Comm_create_group(MPI_COMM_WORLD, pair, 5, &comm);
        MPI_Group_free(&pair);
        CHECK(members_of(comm, &size)[first % 2] == first && size == 2);
        MPI_Comm_free(&comm);
    }
}

static void outsiders_get_no_communicator(void)
{
    MPI_Group group = group_of(1, &last);
    MPI_Comm comms[2];

    MPI_Comm_create(MPI_COMM_WORLD, group, &comms[0]);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &comms[1]);
    for (int i = 0, size; i < 2; i++) {
        CHECK((comms[i] == MPI_COMM_NULL) == (rank != last));
        if (rank == last)
            CHECK(members_of(comms[i], &size)[0] == last && size == 1);
    }
    MPI_Group_free(&group); /* the communicators are left to MPI_Finalize */
}

static void groups_select_and_translate_ranks(void)
{
    MPI_Group world, rest, none = group_of(0, NULL);
    int size, own, translated[3];

    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, (int[]){0}, &rest);
    MPI_Group_size(rest, &size);
    MPI_Group_rank(rest, &own);
    CHECK(size == last && own == (rank ? rank - 1 : MPI_UNDEFINED) && none == MPI_GROUP_EMPTY);

    MPI_Group_translate_ranks(world, 3, (int[]){0, MPI_PROC_NULL, rank}, rest, translated);
    CHECK(translated[0] == MPI_UNDEFINED && translated[1] == MPI_PROC_NULL && translated[2] == own);
    MPI_Group_free(&world);
    MPI_Group_free(&rest);
    MPI_Group_free(&none);
}

static void communicators_never_run_out(void)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    int size;

    for (int i = 0; i < 3000; i++) {
        MPI_Comm parent = comm;

        MPI_Comm_dup(parent, &comm);
        if (i > 0)
            MPI_Comm_free(&parent);
    }
    CHECK(members_of(comm, &size)[last] == last && size == ranks);
    MPI_Comm_free(&comm);
}

const struct test_case cases[] = {
    {CASE(split_orders_by_key_and_then_by_old_rank)},
    {CASE(wildcards_see_only_their_own_communicators_messages)},
    {CASE(create_group_involves_only_the_members)},
    {CASE(outsiders_get_no_communicator)},
    {CASE(groups_select_and_translate_ranks)},
    {CASE(communicators_never_run_out)},
    {0},
};
