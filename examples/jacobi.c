/* Jacobi's method for the heat in a square plate with a cold rim.
 *
 *     minimpicc -O3 jacobi.c -o jacobi
 *     minimpiexec -n 4 ./jacobi --size 1024 --iterations 200
 *
 * In each iteration every cell becomes the mean of its four neighbours. Each rank has a block of
 * rows, and trades the outermost ones with the ranks above and below while it works on the rest.
 * Performance agents choose the kernel, the use of memory and each rank's rows. The checksum has
 * the same bits whatever they choose, and for any number of ranks.
 *
 * On a deskgrid pool it takes checkpoints, and a job that is restarted goes on from the last. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/agent.h>
#include <deskgrid/checkpoint.h>

#ifndef DG_VERSION
#define DG_VERSION "example"
#endif

enum {
    NUMBER_LIMIT = 1000000000,
    EXIT_USAGE = 2,
    CARRY_ON = -1,
    LEAST_STRIDE = 10,
    PIN_LIMIT = 8,
};

/* How often the ranks meet to decide on a checkpoint. */
#define MEETING_SECONDS 0.25

static const char usage[] =
    "Usage: jacobi [--size N] [--iterations K] [OPTION]...\n"
    "Relaxes N x N cells (default 512) K times (default 200).\n"
    "  --agents all|none|LIST  who tunes it: any of lpa, pa and ma, with commas (default all)\n"
    "  --tune NAME=VALUE       pin kernel (vector, plain), memory (dynamic, static) or rows\n"
    "  --collect               rank 0 sends out and collects every block in each iteration\n"
    "  --progress K            print a line after every K iterations\n"
    "  --checkpoint SECONDS    on a pool, save the state so often (default 5), and when warned\n";

struct options {
    int size, iterations, checkpoint_s;
    int agents, collects, progress;
    const char *pins[PIN_LIMIT];
    int pin_count;
};

/* One rank's rows, numbered from 1, with a halo row above and below and a rim on both sides. */
struct block {
    int size; /* cells in a row, and rows in the plate */
    int rank, ranks;
    int first_row, rows;
    int done;         /* iterations */
    int above, below; /* ranks, or MPI_PROC_NULL at the rim */
    double *cells, *spare_cells;

    struct dg_agent *agent;
    struct dg_tunable *kernel, *memory, *partition;

    /* For --collect: */
    double *plate; /* on rank 0 */
    int *firsts, *counts;
    MPI_Datatype row_type;
};

static void give_up(const char *reason)
{
    fprintf(stderr, "jacobi: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void *checked(void *memory)
{
    if (!memory)
        give_up("out of memory; use a smaller --size or more machines");
    return memory;
}

static size_t row_bytes(const struct block *block)
{
    return (block->size + 2) * sizeof(double);
}

/* Points to the first cell of the row, so that the rim is at -1 and at block->size. */
static double *row_of(const struct block *block, double *cells, int row)
{
    return cells + (size_t)row * (block->size + 2) + 1;
}

/* The kernels. Both add in the same order, and so give the same bits. */

typedef void kernel(const double *above, const double *here, const double *below,
                    double *restrict next, int size);

static void relax_plain(const double *above, const double *here, const double *below,
                        double *restrict next, int size)
{
    for (int x = 0; x < size; x++)
        next[x] = (above[x] + below[x] + here[x - 1] + here[x + 1]) / 4;
}

/* Four cells at a time, which needs no optimiser that can vectorise. */
static void relax_vector(const double *above, const double *here, const double *below,
                         double *restrict next, int size)
{
    typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(8), may_alias));
    int x = 0;

    for (; x + 4 <= size; x += 4) {
        const pair *up = (const pair *)&above[x], *down = (const pair *)&below[x];
        const pair *sides = (const pair *)&here[x - 1];
        pair *out = (pair *)&next[x];

        out[0] = (up[0] + down[0] + sides[0] + sides[1]) / 4;
        out[1] = (up[1] + down[1] + sides[1] + sides[2]) / 4;
    }
    relax_plain(above + x, here + x, below + x, next + x, size - x);
}

static const char *const kernel_names[] = {"vector", "plain", NULL};
static kernel *const kernels[] = {relax_vector, relax_plain};

static void relax_row(const struct block *block, int row, double *next)
{
    kernels[dg_tunable_value(block->kernel)](
        row_of(block, block->cells, row - 1), row_of(block, block->cells, row),
        row_of(block, block->cells, row + 1), next, block->size);
}

static void start_halos(const struct block *block, MPI_Request halos[4])
{
    double *cells = block->cells;
    const int size = block->size, last = block->rows;

    MPI_Irecv(row_of(block, cells, 0), size, MPI_DOUBLE, block->above, 0, MPI_COMM_WORLD,
              &halos[0]);
    MPI_Irecv(row_of(block, cells, last + 1), size, MPI_DOUBLE, block->below, 0, MPI_COMM_WORLD,
              &halos[1]);
    MPI_Isend(row_of(block, cells, 1), size, MPI_DOUBLE, block->above, 0, MPI_COMM_WORLD,
              &halos[2]);
    MPI_Isend(row_of(block, cells, last), size, MPI_DOUBLE, block->below, 0, MPI_COMM_WORLD,
              &halos[3]);
}

/* Static memory: two grids that stay, and take turns. It copies nothing. */
static void sweep_static(struct block *block)
{
    double *next = block->spare_cells;
    const int last = block->rows;
    MPI_Request halos[4];

    start_halos(block, halos);
    for (int row = 2; row < last; row++)
        relax_row(block, row, row_of(block, next, row));
    MPI_Waitall(4, halos, MPI_STATUSES_IGNORE);
    relax_row(block, 1, row_of(block, next, 1));
    relax_row(block, last, row_of(block, next, last));

    for (int row = 1; row <= last; row++)
        row_of(block, next, row)[-1] = row_of(block, next, row)[block->size] = 0;
    memset(row_of(block, next, 0) - 1, 0, row_bytes(block));
    memset(row_of(block, next, last + 1) - 1, 0, row_bytes(block));
    block->spare_cells = block->cells;
    block->cells = next;
}

static void store_row(const struct block *block, int row, const double *values)
{
    memcpy(row_of(block, block->cells, row), values, block->size * sizeof *values);
}

/* Dynamic memory: one grid, and a few rows for each sweep, in which a new row waits until no other
 * needs the old. It copies each row, but goes through half the memory. */
static void sweep_dynamic(struct block *block)
{
    double *scratch = checked(malloc(5 * row_bytes(block)));
    double *top = row_of(block, scratch, 2), *second = row_of(block, scratch, 3);
    double *bottom = row_of(block, scratch, 4);
    const int last = block->rows;
    MPI_Request halos[4];

    start_halos(block, halos);
    for (int row = 2; row < last; row++) {
        relax_row(block, row, row == 2 ? second : row_of(block, scratch, row % 2));
        if (row > 3)
            store_row(block, row - 1, row_of(block, scratch, (row - 1) % 2));
    }
    MPI_Waitall(4, halos, MPI_STATUSES_IGNORE);
    relax_row(block, 1, top);
    relax_row(block, last, bottom);

    store_row(block, 1, top);
    if (last > 2)
        store_row(block, 2, second);
    if (last > 3)
        store_row(block, last - 1, row_of(block, scratch, (last - 1) % 2));
    store_row(block, last, bottom);
    free(scratch);
}

static const char *const memory_names[] = {"dynamic", "static", NULL};
static void (*const sweeps[])(struct block *) = {sweep_dynamic, sweep_static};

/* With more ranks than rows, the last ranks have none. */
static void follow_partition(struct block *block)
{
    for (int rank = 0; rank < block->ranks; rank++) {
        block->firsts[rank] = (int)dg_partition_first(block->partition, rank);
        block->counts[rank] = (int)dg_partition_count(block->partition, rank);
    }
    block->first_row = block->firsts[block->rank];
    block->rows = block->counts[block->rank];
    block->above = block->first_row > 0 ? block->rank - 1 : MPI_PROC_NULL;
    block->below = block->first_row + block->rows < block->size ? block->rank + 1 : MPI_PROC_NULL;
    block->spare_cells = checked(realloc(block->spare_cells, (block->rows + 2) * row_bytes(block)));
}

static void collect(const struct block *block)
{
    MPI_Gatherv(row_of(block, block->cells, 1) - 1, block->rows, block->row_type, block->plate,
                block->counts, block->firsts, block->row_type, 0, MPI_COMM_WORLD);
}

static void iterate(struct block *block, const struct options *options)
{
    if (options->collects)
        MPI_Scatterv(block->plate, block->counts, block->firsts, block->row_type,
                     row_of(block, block->cells, 1) - 1, block->rows, block->row_type, 0,
                     MPI_COMM_WORLD);
    if (block->rows > 0)
        sweeps[dg_tunable_value(block->memory)](block);
    if (options->collects)
        collect(block);
    if (dg_agent_iterate(block->agent)) {
        block->cells = dg_partition_move(block->partition, block->cells, row_bytes(block), 1);
        follow_partition(block);
    }
    block->done++;
    if (block->rank == 0 && options->progress > 0 && block->done % options->progress == 0)
        printf("iteration %d\n", block->done);
}

static void iterate_times(struct block *block, const struct options *options, int count)
{
    for (int i = 0; i < count; i++)
        iterate(block, options);
}

/* The result is on rank 0. Floating-point sums depend on their order, so each row is summed by its
 * owner, and then the rows from top to bottom. The reduction adds only zeros, which is exact. */
static double checksum(const struct block *block)
{
    double *own = checked(calloc(block->size, sizeof *own)), total = 0;
    double *all = checked(calloc(block->size, sizeof *all));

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

/* A checkpoint starts with this, and goes on with the rows and their halos. */
struct progress {
    int done, rows;
};

/* Every rank saves the same iteration, so no message is under way that a restart would miss. */
static void save(const struct block *block)
{
    const struct progress progress = {block->done, block->rows};
    FILE *file = open_checkpoint("wb");

    if (!file || fwrite(&progress, sizeof progress, 1, file) != 1 ||
        fwrite(block->cells, (block->rows + 2) * row_bytes(block), 1, file) != 1 ||
        fclose(file) != 0)
        give_up("cannot write a checkpoint");
    if (dg_checkpoint_commit(NULL) < 0)
        fputs("jacobi: a checkpoint was not kept, so the one before still holds\n", stderr);
}

/* Gives the block its cells, from a checkpoint if there is one. */
static void fill(struct block *block)
{
    FILE *file = dg_checkpoint_folder() ? open_checkpoint("rb") : NULL;
    struct progress progress = {0, 0};

    if (file && fread(&progress, sizeof progress, 1, file) != 1)
        give_up("cannot read the checkpoint");
    if (file)
        dg_partition_restore(block->partition, progress.rows);
    follow_partition(block);
    block->cells = checked(calloc(block->rows + 2, row_bytes(block)));
    memset(block->spare_cells, 0, (block->rows + 2) * row_bytes(block));
    if (file) {
        if (fread(block->cells, (block->rows + 2) * row_bytes(block), 1, file) != 1)
            give_up("cannot read the checkpoint");
        fclose(file);
        block->done = progress.done;
        return;
    }

    /* Uneven heat everywhere, so that a wrong halo at any border changes the checksum. */
    for (int row = 1; row <= block->rows; row++) {
        const long long y = block->first_row + row;

        for (int x = 0; x < block->size; x++)
            row_of(block, block->cells, row)[x] = (double)((y * y + 7 * y * x + x) % 101);
    }
}

/* Clocks and warnings differ from rank to rank, so the ranks decide on figures that they share. */
static void iterate_with_checkpoints(struct block *block, const struct options *options)
{
    int stride = LEAST_STRIDE;
    double saved_at = MPI_Wtime();

    if (block->rank == 0 && block->done > 0)
        fprintf(stderr, "jacobi: going on from iteration %d\n", block->done);
    while (options->iterations - block->done > stride) {
        const double started_at = MPI_Wtime();

        iterate_times(block, options, stride);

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
            save(block);
            saved_at = MPI_Wtime();
        }
    }
    iterate_times(block, options, options->iterations - block->done);
}

/* Returns an exit status or CARRY_ON. */
static int declare_tunables(struct block *block, const struct options *options)
{
    struct dg_agent *agent = dg_agent_open(MPI_COMM_WORLD, options->agents, options->iterations);
    struct dg_error error;

    block->agent = agent;
    block->kernel = dg_agent_choice(agent, "kernel", DG_LPA, kernel_names);
    block->memory = dg_agent_choice(agent, "memory", DG_PA, memory_names);
    block->partition = dg_agent_partition(agent, "rows", block->size, 1, row_bytes(block));
    for (int i = 0; i < options->pin_count; i++) {
        if (dg_agent_pin(agent, options->pins[i], &error) < 0) {
            if (block->rank == 0)
                fprintf(stderr, "jacobi: %s\n", error.text);
            return EXIT_USAGE;
        }
    }
    return CARRY_ON;
}

static void solve(struct block *block, const struct options *options)
{
    block->firsts = checked(calloc(block->ranks, sizeof *block->firsts));
    block->counts = checked(calloc(block->ranks, sizeof *block->counts));
    MPI_Type_contiguous(block->size + 2, MPI_DOUBLE, &block->row_type);
    MPI_Type_commit(&block->row_type);

    fill(block);
    if (options->collects && block->rank == 0)
        block->plate = checked(calloc(block->size, row_bytes(block)));
    if (options->collects)
        collect(block);
    MPI_Barrier(MPI_COMM_WORLD);

    const double start = MPI_Wtime();
    if (dg_checkpoint_folder())
        iterate_with_checkpoints(block, options);
    else
        iterate_times(block, options, options->iterations);

    const double sum = checksum(block);
    if (block->rank == 0)
        printf("seconds %.6f\nchecksum %.17g\n", MPI_Wtime() - start, sum);
    MPI_Type_free(&block->row_type);
    free(block->cells);
    free(block->spare_cells);
    free(block->plate);
    free(block->firsts);
    free(block->counts);
}

/* Returns -1 unless the text is a whole number up to NUMBER_LIMIT. */
static int number_in(const char *text)
{
    char *end;
    const long value = strtol(text, &end, 10);

    return end == text || *end || value < 0 || value > NUMBER_LIMIT ? -1 : (int)value;
}

/* Returns -1 unless the text is all, none, or a list of levels. */
static int levels_in(const char *text)
{
    static const struct {
        const char *name;
        int levels;
    } words[] = {
        {"lpa", DG_LPA}, {"pa", DG_PA}, {"ma", DG_MA}, {"all", DG_ALL_AGENTS}, {"none", 0}};
    const size_t size = strcspn(text, ",+");
    const int rest = text[size] ? levels_in(text + size + 1) : 0;

    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strlen(words[i].name) == size && strncmp(words[i].name, text, size) == 0)
            return rest < 0 ? -1 : words[i].levels | rest;
    return -1;
}

/* Returns whether it is an option that takes such a value. */
static int read_option(const char *option, const char *value, struct options *options)
{
    if (strcmp(option, "--size") == 0)
        return (options->size = number_in(value)) > 0;
    if (strcmp(option, "--iterations") == 0)
        return (options->iterations = number_in(value)) >= 0;
    if (strcmp(option, "--checkpoint") == 0)
        return (options->checkpoint_s = number_in(value)) >= 0;
    if (strcmp(option, "--progress") == 0)
        return (options->progress = number_in(value)) > 0;
    if (strcmp(option, "--agents") == 0)
        return (options->agents = levels_in(value)) >= 0;
    if (strcmp(option, "--tune") != 0 || options->pin_count == PIN_LIMIT)
        return 0;
    options->pins[options->pin_count++] = value;
    return 1;
}

/* From `--option=value`, or from `--option value`, for which it moves on by one. */
static int read_setting(char ***arguments, struct options *options)
{
    char *option = **arguments, *equals = strchr(option, '=');
    const char *value = equals ? equals + 1 : *++*arguments;

    if (equals)
        *equals = '\0';
    return value && read_option(option, value, options);
}

/* Every rank reads the arguments, and one speaks. Returns an exit status or CARRY_ON. */
static int read_arguments(char **arguments, int speak, struct options *options)
{
    for (; *arguments; arguments++) {
        const char *option = *arguments;

        if (strcmp(option, "--collect") == 0) {
            options->collects = 1;
        } else if (strcmp(option, "--help") == 0 || strcmp(option, "--version") == 0) {
            if (speak)
                fputs(option[2] == 'h' ? usage : "jacobi (deskgrid) " DG_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        } else if (!read_setting(&arguments, options)) {
            if (speak)
                fprintf(stderr, "jacobi: %s is unknown, or lacks a valid value\n%s", option, usage);
            return EXIT_USAGE;
        }
    }
    return CARRY_ON;
}

int main(int argc, char **argv)
{
    struct options options = {
        .size = 512, .iterations = 200, .checkpoint_s = 5, .agents = DG_ALL_AGENTS};
    struct block block = {0};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &block.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &block.ranks);

    int status = read_arguments(argv + 1, block.rank == 0, &options);
    block.size = options.size;
    if (status == CARRY_ON)
        status = declare_tunables(&block, &options);
    if (status == CARRY_ON)
        solve(&block, &options);
    dg_agent_close(block.agent);
    MPI_Finalize();
    return status == CARRY_ON ? EXIT_SUCCESS : status;
}
