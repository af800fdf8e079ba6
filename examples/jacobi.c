/* Jacobi's method for the heat in a square plate with a cold rim, in plain MPI.
 *
 *     minimpicc -O2 jacobi.c -o jacobi
 *     minimpiexec -n 4 ./jacobi --size 1024 --iterations 200
 *
 * In each iteration every cell becomes the mean of its four neighbours. Each rank has a block of
 * rows, and trades the outermost ones with the ranks above and below while it works on the rest.
 * The checksum has the same bits for any number of ranks.
 *
 * On a deskgrid pool it takes checkpoints, and a job that is restarted goes on from the last. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<deskgrid/checkpoint.h>)
#include <deskgrid/checkpoint.h>
#else /* another MPI's compiler */
#define dg_checkpoint_folder() ((const char *)NULL)
#define dg_checkpoint_commit(error) 0
#define dg_eviction_is_near() 0
#endif

#ifndef DG_VERSION
#define DG_VERSION "example"
#endif

enum {
    NUMBER_LIMIT = 1000000000,
    EXIT_USAGE = 2,
    CARRY_ON = -1,
    LEAST_STRIDE = 10,
};

/* How often the ranks meet to decide on a checkpoint. */
#define MEETING_SECONDS 0.25

static const char usage[] =
    "Usage: jacobi [--size N] [--iterations K] [--checkpoint SECONDS]\n"
    "Relaxes N x N cells (default 512) K times (default 200). On a deskgrid pool it\n"
    "saves its state every SECONDS (default 5), and when it is warned of an eviction.\n";

struct options {
    int size, iterations, checkpoint_s;
};

/* One rank's rows, numbered from 1, with a halo row above and below and a rim on both sides. */
struct block {
    int size; /* cells in a row, and rows in the plate */
    int first_row, rows;
    int above, below; /* ranks, or MPI_PROC_NULL at the rim */
    double *cells, *next_cells;
};

static void give_up(const char *reason)
{
    fprintf(stderr, "jacobi: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static double *allocate(size_t count)
{
    double *numbers = calloc(count, sizeof *numbers);

    if (!numbers)
        give_up("out of memory; use a smaller --size or more machines");
    return numbers;
}

/* Points to the first cell of the row, so that the rim is at -1 and at block->size. */
static double *row_of(const struct block *block, double *cells, int row)
{
    return cells + (size_t)row * (block->size + 2) + 1;
}

static size_t cell_count(const struct block *block)
{
    return (size_t)(block->rows + 2) * (block->size + 2);
}

/* The first ranks get one row more than the others, who may get none. */
static int first_row_of(int rank, int ranks, int size)
{
    return rank * (size / ranks) + (rank < size % ranks ? rank : size % ranks);
}

static struct block make_block(int rank, int ranks, int size)
{
    struct block block = {.size = size, .first_row = first_row_of(rank, ranks, size)};

    block.rows = first_row_of(rank + 1, ranks, size) - block.first_row;
    block.above = block.rows > 0 && rank > 0 ? rank - 1 : MPI_PROC_NULL;
    block.below = block.first_row + block.rows < size ? rank + 1 : MPI_PROC_NULL;
    block.cells = allocate(cell_count(&block));
    block.next_cells = allocate(cell_count(&block));

    /* Uneven heat everywhere, so that a wrong halo at any border changes the checksum. */
    for (int row = 1; row <= block.rows; row++) {
        const long long y = block.first_row + row;

        for (int x = 0; x < size; x++)
            row_of(&block, block.cells, row)[x] = (double)((y * y + 7 * y * x + x) % 101);
    }
    return block;
}

static void relax_row(const struct block *block, int row)
{
    const double *above = row_of(block, block->cells, row - 1);
    const double *here = row_of(block, block->cells, row);
    const double *below = row_of(block, block->cells, row + 1);
    double *next = row_of(block, block->next_cells, row);

    for (int x = 0; x < block->size; x++)
        next[x] = (above[x] + below[x] + here[x - 1] + here[x + 1]) / 4;
}

static void iterate(struct block *block)
{
    double *cells = block->cells;
    const int size = block->size, last = block->rows;
    MPI_Request halos[4];
    MPI_Status statuses[4];

    MPI_Irecv(row_of(block, cells, 0), size, MPI_DOUBLE, block->above, 0, MPI_COMM_WORLD,
              &halos[0]);
    MPI_Irecv(row_of(block, cells, last + 1), size, MPI_DOUBLE, block->below, 0, MPI_COMM_WORLD,
              &halos[1]);
    MPI_Isend(row_of(block, cells, 1), size, MPI_DOUBLE, block->above, 0, MPI_COMM_WORLD,
              &halos[2]);
    MPI_Isend(row_of(block, cells, last), size, MPI_DOUBLE, block->below, 0, MPI_COMM_WORLD,
              &halos[3]);

    for (int row = 2; row < last; row++)
        relax_row(block, row);
    MPI_Waitall(4, halos, statuses);
    relax_row(block, 1);
    relax_row(block, last);

    block->cells = block->next_cells;
    block->next_cells = cells;
}

/* The result is on rank 0. Floating-point sums depend on their order, so each row is summed by its
 * owner, and then the rows from top to bottom. The reduction adds only zeros, which is exact. */
static double checksum(const struct block *block)
{
    double *own = allocate(block->size), *all = allocate(block->size), total = 0;

    for (int row = 1; row <= block->rows; row++)
        for (int x = 0; x < block->size; x++)
            own[block->first_row + row - 1] += row_of(block, block->cells, row)[x] * (x % 7 + 1);
    MPI_Reduce(own, all, block->size, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    for (int row = 0; row < block->size; row++)
        total += all[row] * (row % 5 + 1);
    free(own);
    free(all);
    return total;
}

static FILE *open_checkpoint(const char *mode)
{
    char path[4096];

    snprintf(path, sizeof path, "%s/block", dg_checkpoint_folder());
    return fopen(path, mode);
}

/* Every rank saves the same iteration, so no message is under way that a restart would miss. */
static void save(const struct block *block, int done)
{
    FILE *file = open_checkpoint("wb");

    if (!file || fwrite(&done, sizeof done, 1, file) != 1 ||
        fwrite(block->cells, sizeof(double), cell_count(block), file) != cell_count(block) ||
        fclose(file) != 0)
        give_up("cannot write a checkpoint");
    if (dg_checkpoint_commit(NULL) < 0)
        fputs("jacobi: a checkpoint was not kept, so the one before still holds\n", stderr);
}

/* Returns how many iterations have been done. */
static int restore(const struct block *block)
{
    FILE *file = open_checkpoint("rb");
    int done = 0;

    if (!file)
        return 0;
    if (fread(&done, sizeof done, 1, file) != 1 ||
        fread(block->cells, sizeof(double), cell_count(block), file) != cell_count(block))
        give_up("cannot read the checkpoint");
    fclose(file);
    return done;
}

static void iterate_times(struct block *block, int count)
{
    for (int i = 0; i < count && block->rows > 0; i++)
        iterate(block);
}

/* Clocks and warnings differ from rank to rank, so the ranks decide on figures that they share. */
static void iterate_with_checkpoints(struct block *block, int rank, const struct options *options)
{
    int done = restore(block), stride = LEAST_STRIDE;
    double saved_at = MPI_Wtime();

    if (rank == 0 && done > 0)
        fprintf(stderr, "jacobi: going on from iteration %d\n", done);
    while (options->iterations - done > stride) {
        const double started_at = MPI_Wtime();

        iterate_times(block, stride);
        done += stride;

        const double now = MPI_Wtime();
        const double own[] = {now - started_at,
                              now - saved_at >= options->checkpoint_s || dg_eviction_is_near()};
        double most[2];
        MPI_Allreduce(own, most, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        if (most[0] < MEETING_SECONDS / 2)
            stride *= 2;
        else if (most[0] > MEETING_SECONDS && stride > LEAST_STRIDE)
            stride /= 2;
        if (most[1] > 0) {
            save(block, done);
            saved_at = MPI_Wtime();
        }
    }
    iterate_times(block, options->iterations - done);
}

static void solve(int rank, int ranks, const struct options *options)
{
    struct block block = make_block(rank, ranks, options->size);

    MPI_Barrier(MPI_COMM_WORLD);

    const double start = MPI_Wtime();
    if (dg_checkpoint_folder())
        iterate_with_checkpoints(&block, rank, options);
    else
        iterate_times(&block, options->iterations);

    const double sum = checksum(&block);
    if (rank == 0)
        printf("seconds %.6f\nchecksum %.17g\n", MPI_Wtime() - start, sum);
    free(block.cells);
    free(block.next_cells);
}

/* Returns -1 unless the text is a whole number up to NUMBER_LIMIT. */
static int number_in(const char *text)
{
    char *end;
    const long value = strtol(text, &end, 10);

    return end == text || *end || value < 0 || value > NUMBER_LIMIT ? -1 : (int)value;
}

/* Every rank reads the arguments, and one speaks. Returns an exit status or CARRY_ON. */
static int read_arguments(char **arguments, int speak, struct options *options)
{
    for (; *arguments; arguments += 2) {
        const char *option = arguments[0];
        const int value = arguments[1] ? number_in(arguments[1]) : -1;

        if (strcmp(option, "--size") == 0 && value > 0) {
            options->size = value;
        } else if (strcmp(option, "--iterations") == 0 && value >= 0) {
            options->iterations = value;
        } else if (strcmp(option, "--checkpoint") == 0 && value >= 0) {
            options->checkpoint_s = value;
        } else if (strcmp(option, "--help") == 0 || strcmp(option, "--version") == 0) {
            if (speak)
                fputs(option[2] == 'h' ? usage : "jacobi (deskgrid) " DG_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        } else {
            if (speak)
                fprintf(stderr, "jacobi: %s is unknown, or lacks a valid number\n%s", option,
                        usage);
            return EXIT_USAGE;
        }
    }
    return CARRY_ON;
}

int main(int argc, char **argv)
{
    struct options options = {.size = 512, .iterations = 200, .checkpoint_s = 5};
    int rank, ranks;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const int status = read_arguments(argv + 1, rank == 0, &options);
    if (status == CARRY_ON)
        solve(rank, ranks, &options);
    MPI_Finalize();
    return status == CARRY_ON ? EXIT_SUCCESS : status;
}
