/* An MPI program whose own consultant deals its items out at random. It checks every move. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/agent.h>

enum {
    ITEMS = 41,
    MOVES = 12,
    RANK_LIMIT = 16,
};

static const struct {
    size_t item_size;
    int halo;
} shapes[] = {{1, 0}, {3, 1}, {5000, 4}};

#define SHAPES (sizeof shapes / sizeof *shapes)

static int rank, ranks;

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "rank %d: wrong %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void deal(struct dg_consultation *consultation, void *context)
{
    double shares[RANK_LIMIT];

    require(dg_consultation_read(consultation, "rank", ranks - 1) == ranks - 1, "metric");
    for (int i = 0; i < ranks; i++)
        shares[i] = 1 << rand_r(context) % 8;
    dg_advise_shares(consultation, shares, "at <random>");
}

static void follow_metric(struct dg_consultation *consultation, void *context)
{
    (void)context;
    dg_advise_value(consultation, (int)dg_consultation_read(consultation, "rank", -1) - 100, NULL);
}

static void fill_or_check(const struct dg_tunable *items, size_t shape, char *array, bool fills)
{
    const int64_t halo = shapes[shape].halo, first = dg_partition_first(items, rank) - halo;

    for (int64_t i = 0; array && i < dg_partition_count(items, rank) + 2 * halo; i++) {
        char *item = array + (size_t)i * shapes[shape].item_size;

        if (fills)
            memset(item, (char)(first + i), shapes[shape].item_size);
        require(item[0] == (char)(first + i) && item[shapes[shape].item_size - 1] == item[0],
                "item");
    }
}

int main(int argc, char **argv)
{
    char *arrays[SHAPES];
    unsigned seed = 1;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    struct dg_agent *agent = dg_agent_open(MPI_COMM_WORLD, DG_ALL_AGENTS, 0);
    struct dg_tunable *items = dg_agent_partition(agent, argc > 1 ? argv[1] : "items", ITEMS, 1, 0);
    struct dg_tunable *number = dg_agent_number(agent, "number", DG_LPA, -100, 100, 0);
    if (argc > 2) /* a mistake */
        dg_agent_number(agent, "own", DG_MA, 0, rank, 0);
    dg_tunable_consult(items, deal, &seed);
    dg_tunable_consult(number, follow_metric, NULL);
    dg_partition_restore(items, rank > 0 ? 2 * (rank - 1) : ITEMS - (ranks - 1) * (ranks - 2));
    for (size_t i = 0; i < SHAPES; i++) {
        const size_t count = dg_partition_count(items, rank) + 2L * shapes[i].halo;

        arrays[i] = count > 0 ? calloc(count, shapes[i].item_size) : NULL;
        fill_or_check(items, i, arrays[i], true);
    }
    for (int moves = 0; moves < MOVES;) {
        usleep(500);
        dg_agent_metric(agent, "rank", rank);
        if (!dg_agent_iterate(agent))
            continue;
        moves++;
        for (size_t i = 0; i < SHAPES; i++) {
            arrays[i] = dg_partition_move(items, arrays[i], shapes[i].item_size, shapes[i].halo);
            fill_or_check(items, i, arrays[i], false);
        }
    }
    require(dg_tunable_value(number) == rank - 100, "number");
    for (size_t i = 0; i < SHAPES; i++)
        free(arrays[i]);
    dg_agent_close(agent);
    MPI_Finalize();
    return 0;
}
