/* The collectives' arguments, end to end. Their algorithms have a test of their own. */
#include "cases.h"

static const int counts[] = {0, 1, 1000, 40001};

enum {
    COUNTS = sizeof counts / sizeof *counts,
    GAP = -7,
};

static int value_of(int owner, int i)
{
    return owner * 1000003 + i;
}

static int *values_of(int owner, int count)
{
    int *values = allocate(count, sizeof *values);

    for (int i = 0; i < count; i++)
        values[i] = value_of(owner, i);
    return values;
}

static bool are_values(const int *values, int owner, int first, int count)
{
    for (int i = 0; i < count; i++)
        if (values[i] != value_of(owner, first + i))
            return false;
    return true;
}

/* Of the first `owners` ranks, from element `first` on. */
static bool are_sums(const int *sums, int owners, int first, int count)
{
    for (int i = 0; i < count; i++)
        if (sums[i] != value_of(owners * (owners - 1) / 2, owners * (first + i)))
            return false;
    return true;
}

static void nobody_leaves_a_barrier_before_the_last_has_come(void)
{
    for (int late = 0; late < ranks; late += 1 + ranks / 4) {
        double entered = MPI_Wtime();

        while (rank == late && MPI_Wtime() < entered + 0.002)
            continue;
        entered = MPI_Wtime(); /* the ranks share a machine, and so a clock */
        MPI_Barrier(MPI_COMM_WORLD);

        const double left = MPI_Wtime();
        MPI_Bcast(&entered, 1, MPI_DOUBLE, late, MPI_COMM_WORLD);
        CHECK(left >= entered);
    }
}

static void broadcast_needs_only_the_type_signatures_to_agree(void)
{
    for (int i = 0; i < COUNTS; i++) {
        const int root = i % ranks;
        int *data = values_of(rank, 2 * counts[i]);

        MPI_Bcast(data, counts[i] * (1 + rank % 2), rank % 2 ? MPI_INT : MPI_2INT, root,
                  MPI_COMM_WORLD);
        CHECK(are_values(data, root, 0, 2 * counts[i]));
    }
}

/* Arguments that matter only at the root, or not at all in place, are nonsense here. */
static void gather_and_scatter(int count, int root, bool in_place)
{
    const bool is_root = rank == root;
    int *own = values_of(rank, count),
        *all = is_root ? allocate((size_t)ranks * count, sizeof *all) : NULL;
    const int all_count = is_root ? count : -1, own_count = is_root && in_place ? -1 : count;
    MPI_Datatype all_type = is_root ? MPI_INT : MPI_DATATYPE_NULL,
                 own_type = own_count < 0 ? MPI_DATATYPE_NULL : MPI_INT;

    if (is_root && in_place)
        memcpy(all + (size_t)root * count, own, count * sizeof *own);
    MPI_Gather(own_count < 0 ? MPI_IN_PLACE : own, own_count, own_type, all, all_count, all_type,
               root, MPI_COMM_WORLD);
    for (int owner = 0; is_root && owner < ranks; owner++)
        CHECK(are_values(all + (size_t)owner * count, owner, 0, count));

    own = allocate(count, sizeof *own);
    MPI_Scatter(all, all_count, all_type, own_count < 0 ? MPI_IN_PLACE : own, own_count, own_type,
                root, MPI_COMM_WORLD);
    CHECK(own_count < 0 || are_values(own, rank, 0, count));
}

static void scatter_undoes_gather(void)
{
    for (int i = 0; i < 2 * COUNTS; i++)
        gather_and_scatter(counts[i / 2], i % ranks, i % 2);
}

static void allgather_and_alltoall_work_in_place_too(void)
{
    for (int i = 0; i < 2 * COUNTS; i++) {
        const int count = counts[i / 2] / (1 + ranks / 8);
        const bool in_place = i % 2;
        int *in = values_of(rank, ranks * count),
            *out = in_place ? in : values_of(-1, ranks * count);

        MPI_Alltoall(in_place ? MPI_IN_PLACE : in, count, MPI_INT, out, count, MPI_INT,
                     MPI_COMM_WORLD);
        for (int owner = 0; owner < ranks; owner++)
            CHECK(are_values(out + (size_t)owner * count, owner, rank * count, count));
        MPI_Allgather(in_place ? MPI_IN_PLACE : in + (size_t)rank * count, count, MPI_INT, out,
                      count, MPI_INT, MPI_COMM_WORLD);
        for (int owner = 0; owner < ranks; owner++)
            CHECK(are_values(out + (size_t)owner * count, owner, owner * count, count));
    }
}

/* Blocks of 0 to 2 elements, in reverse order and with gaps. */
struct ragged {
    int *data, *counts, *displacements;
};

static struct ragged make_ragged(int shift)
{
    struct ragged ragged = {allocate(ranks, 3 * sizeof(int)), allocate(ranks, sizeof(int)),
                            allocate(ranks, sizeof(int))};

    for (int owner = 0; owner < ranks; owner++) {
        ragged.counts[owner] = (owner + shift) % 3;
        ragged.displacements[owner] = 3 * (last - owner);
    }
    for (int i = 0; i < 3 * ranks; i++)
        ragged.data[i] = GAP;
    return ragged;
}

static void check_ragged(const struct ragged *ragged, int first)
{
    for (int owner = 0; owner < ranks; owner++) {
        const int *block = ragged->data + ragged->displacements[owner];

        CHECK(are_values(block, owner, first, ragged->counts[owner]) &&
              block[ragged->counts[owner]] == GAP);
    }
}

static void varying_blocks_may_be_empty_reversed_and_apart(void)
{
    struct ragged all = make_ragged(1);
    const int count = all.counts[rank];
    int back[2];

    MPI_Allgatherv(values_of(rank, count), count, MPI_INT, all.data, all.counts, all.displacements,
                   MPI_INT, MPI_COMM_WORLD);
    check_ragged(&all, 0);

    all = rank == last ? make_ragged(1) : (struct ragged){0};
    MPI_Gatherv(values_of(rank, count), count, MPI_INT, all.data, all.counts, all.displacements,
                MPI_INT, last, MPI_COMM_WORLD);
    if (all.data)
        check_ragged(&all, 0);
    MPI_Scatterv(all.data, all.counts, all.displacements, MPI_INT, back, count, MPI_INT, last,
                 MPI_COMM_WORLD);
    CHECK(are_values(back, rank, 0, count));

    all = make_ragged(rank);
    MPI_Alltoallv(values_of(rank, 3 * ranks), all.counts, all.displacements, MPI_INT, all.data,
                  all.counts, all.displacements, MPI_INT, MPI_COMM_WORLD);
    check_ragged(&all, 3 * (last - rank));
}

static void check_reductions(int count, int root, bool in_place)
{
    const int block = count / ranks;
    const int *own = values_of(rank, count);
    const void *in = in_place ? MPI_IN_PLACE : own;
    int *out[5];

    for (int i = 0; i < 5; i++)
        out[i] = values_of(in_place ? rank : -1, count);
    MPI_Reduce(rank == root ? in : own, rank == root ? out[0] : NULL, count, MPI_INT, MPI_SUM, root,
               MPI_COMM_WORLD);
    CHECK(rank != root || are_sums(out[0], ranks, 0, count));
    MPI_Allreduce(in, out[1], count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(are_sums(out[1], ranks, 0, count));
    MPI_Scan(in, out[2], count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(are_sums(out[2], rank + 1, 0, count));
    MPI_Exscan(in, rank > 0 || in_place ? out[3] : NULL, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(rank == 0 || are_sums(out[3], rank, 0, count));
    MPI_Reduce_scatter_block(in, out[4], block, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(are_sums(out[4], ranks, rank * block, block));
}

static void reductions_work_in_place_too(void)
{
    for (int i = 0; i < 2 * COUNTS; i++)
        check_reductions(counts[i / 2], i % ranks, i % 2);
}

static void reduce_scatter_takes_varying_counts(void)
{
    const struct ragged ragged = make_ragged(0);
    int first = 0;

    for (int owner = 0; owner < rank; owner++)
        first += ragged.counts[owner];
    MPI_Reduce_scatter(values_of(rank, 2 * ranks), ragged.data, ragged.counts, MPI_INT, MPI_SUM,
                       MPI_COMM_WORLD);
    CHECK(are_sums(ragged.data, ranks, first, ragged.counts[rank]) &&
          ragged.data[ragged.counts[rank]] == GAP);
}

static void sums_of_doubles_have_the_same_bits_for_every_rank_and_root(void)
{
    for (int i = 1; i < COUNTS; i++) {
        const int count = counts[i];
        double *own = allocate(count, sizeof *own), *sums = allocate(count, sizeof *own),
               *again = allocate(count, sizeof *own);

        for (int at = 0; at < count; at++)
            own[at] = (rank % 2 ? -1e9 : 1e9) / (1 + (rank * 7 + at) % 13) + 1.0 / (3 + rank);
        MPI_Allreduce(own, sums, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Reduce(own, again, count, MPI_DOUBLE, MPI_SUM, i % ranks, MPI_COMM_WORLD);
        MPI_Bcast(again, count, MPI_DOUBLE, i % ranks, MPI_COMM_WORLD);
        CHECK(memcmp((char *)sums, (char *)again, count * sizeof *sums) == 0);
    }
}

static void maxloc_finds_the_first_of_the_best(void)
{
    struct {
        double value;
        int index;
    } own[2] = {{rank >= ranks / 2, rank}, {-rank, rank}}, best[2];

    MPI_Allreduce(own, best, 2, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    CHECK(best[0].value == 1 && best[0].index == ranks / 2 && best[1].value == 0 &&
          best[1].index == 0);

    /* Fortran's pairs, whose index has the type of the value. */
    double doubles[] = {rank >= ranks / 2, rank};
    float floats[] = {(float)-rank, (float)rank};
    MPI_Allreduce(MPI_IN_PLACE, doubles, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, floats, 1, MPI_2REAL, MPI_MINLOC, MPI_COMM_WORLD);
    CHECK(doubles[0] == 1 && (int)doubles[1] == ranks / 2);
    CHECK((int)floats[0] == -last && (int)floats[1] == last);
}

static void empty_collectives_take_null_buffers(void)
{
    int *zeros = allocate(ranks, sizeof *zeros), rc = 0;

    rc |= MPI_Bcast(NULL, 0, MPI_INT, last, MPI_COMM_WORLD);
    rc |= MPI_Gather(NULL, 0, MPI_INT, NULL, 0, MPI_INT, 0, MPI_COMM_WORLD);
    rc |= MPI_Scatter(NULL, 0, MPI_INT, NULL, 0, MPI_INT, 0, MPI_COMM_WORLD);
    rc |= MPI_Allgather(NULL, 0, MPI_INT, NULL, 0, MPI_INT, MPI_COMM_WORLD);
    rc |= MPI_Alltoallv(NULL, zeros, zeros, MPI_INT, NULL, zeros, zeros, MPI_INT, MPI_COMM_WORLD);
    rc |= MPI_Reduce(NULL, NULL, 0, MPI_DOUBLE_INT, MPI_MINLOC, last, MPI_COMM_WORLD);
    rc |= MPI_Allreduce(NULL, NULL, 0, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    rc |= MPI_Scan(NULL, NULL, 0, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(rc == MPI_SUCCESS);
}

/* Schedules are remembered. These calls differ in only one argument, or in the data. */
static void a_repeated_collective_heeds_every_argument(void)
{
    int in[2], out[2];

    for (int round = 1; round <= 6; round++) {
        const int sum = round * ranks * (ranks + 1) / 2, root = round % ranks;
        MPI_Comm half;

        in[0] = round * (rank + 1);
        in[1] = -in[0];
        MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK(out[0] == sum);
        MPI_Allreduce(in, out, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK(out[0] == sum && out[1] == -sum);
        MPI_Allreduce(in, out, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        CHECK(out[0] == round * ranks && out[1] == -round);

        MPI_Comm_split(MPI_COMM_WORLD, rank < root, 0, &half);
        MPI_Allreduce(in, out, 2, MPI_INT, MPI_MAX, half);
        CHECK(out[0] == round * (rank < root ? root : ranks));
        MPI_Comm_free(&half);

        out[0] = rank;
        MPI_Bcast(out, 1, MPI_INT, root, MPI_COMM_WORLD);
        CHECK(out[0] == root);
    }
}

const struct test_case cases[] = {
    {CASE(nobody_leaves_a_barrier_before_the_last_has_come)},
    {CASE(broadcast_needs_only_the_type_signatures_to_agree)},
    {CASE(scatter_undoes_gather)},
    {CASE(allgather_and_alltoall_work_in_place_too)},
    {CASE(varying_blocks_may_be_empty_reversed_and_apart)},
    {CASE(reductions_work_in_place_too)},
    {CASE(reduce_scatter_takes_varying_counts)},
    {CASE(sums_of_doubles_have_the_same_bits_for_every_rank_and_root)},
    {CASE(maxloc_finds_the_first_of_the_best)},
    {CASE(empty_collectives_take_null_buffers)},
    {CASE(a_repeated_collective_heeds_every_argument)},
    {0},
};
