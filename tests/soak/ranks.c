/* An MPI program that mostly sleeps. Arguments: STEPS STEP_US SAVE_EVERY. It needs the input
 * `common`. Rank 0 is slow, so that the agents move cells away from it. Every message goes into the
 * total that is printed after each step, and that is the same however the cells are shared out. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/agent.h>
#include <deskgrid/checkpoint.h>

#include "work.h"

enum {
    ARGUMENTS = 3,
    CELLS = 120,
    RANK_LIMIT = 16,
    BROADCAST_EVERY = 16,
};

struct state {
    uint32_t step, total, count;
    uint32_t cells[CELLS];
};

struct solver {
    int rank, ranks;
    struct dg_agent *agent;
    struct dg_tunable *partition;
    struct state state;
    uint8_t common[INPUT_LIMIT];
    size_t common_size;
};

static uint32_t first_cell(const struct solver *solver)
{
    return (uint32_t)dg_partition_first(solver->partition, solver->rank);
}

static uint32_t from_all(const struct solver *solver)
{
    uint32_t sent[RANK_LIMIT], received[RANK_LIMIT], value = 0;

    for (int rank = 0; rank < solver->ranks; rank++)
        sent[rank] = mix(solver->state.total + (uint32_t)solver->rank, (uint32_t)rank);
    MPI_Alltoall(sent, 1, MPI_UINT32_T, received, 1, MPI_UINT32_T, MPI_COMM_WORLD);
    for (int rank = 0; rank < solver->ranks; rank++)
        value = mix(value, received[rank]);
    return value;
}

static uint32_t from_neighbour(const struct solver *solver, uint32_t value)
{
    MPI_Sendrecv_replace(&value, 1, MPI_UINT32_T, (solver->rank + 1) % solver->ranks, 0,
                         (solver->rank + solver->ranks - 1) % solver->ranks, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    return value;
}

static uint32_t from_broadcast(struct solver *solver)
{
    const int root = (int)(solver->state.step / BROADCAST_EVERY) % solver->ranks;

    if (solver->rank != root)
        memset(solver->common, 0, solver->common_size);
    MPI_Bcast(solver->common, (int)solver->common_size, MPI_BYTE, root, MPI_COMM_WORLD);
    return sum_of(solver->common, solver->common_size);
}

static void move_cells(struct solver *solver)
{
    struct state *state = &solver->state;
    uint32_t *cells = malloc(sizeof state->cells);

    if (!cells)
        give_up("malloc");
    memcpy(cells, state->cells, sizeof state->cells);
    cells = dg_partition_move(solver->partition, cells, sizeof *cells, 0);
    state->count = (uint32_t)dg_partition_count(solver->partition, solver->rank);
    memcpy(state->cells, cells, state->count * sizeof *cells);
    free(cells);
}

/* Returns whether any rank has been warned of an eviction. */
static bool step(struct solver *solver, unsigned step_us)
{
    struct state *state = &solver->state;
    uint32_t sums[] = {0, dg_eviction_is_near()};

    nap(step_us * state->count / CELLS * (unsigned)solver->ranks / (solver->rank == 0 ? 1 : 3));
    for (uint32_t i = 0; i < state->count; i++) {
        state->cells[i] = mix(state->cells[i], state->total + first_cell(solver) + i);
        sums[0] += state->cells[i];
    }
    sums[0] += from_neighbour(solver, from_all(solver)) * (uint32_t)(solver->rank + 1);
    if (state->step % BROADCAST_EVERY == 0)
        sums[0] += from_broadcast(solver);
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
    state->total = sums[0];
    if (solver->rank == 0)
        printf("step %u: %u\n", state->step, state->total);
    state->step++;
    if (dg_agent_iterate(solver->agent))
        move_cells(solver);
    return sums[1] > 0;
}

static void begin(struct solver *solver, unsigned steps, unsigned attempt)
{
    struct state *state = &solver->state;

    MPI_Comm_rank(MPI_COMM_WORLD, &solver->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &solver->ranks);
    solver->agent = dg_agent_open(MPI_COMM_WORLD, DG_ALL_AGENTS, steps);
    solver->partition = dg_agent_partition(solver->agent, "cells", CELLS, 1, sizeof *state->cells);
    restore(state, sizeof *state);
    if (state->step > 0)
        dg_partition_restore(solver->partition, state->count);
    state->count = (uint32_t)dg_partition_count(solver->partition, solver->rank);
    if (solver->rank == 0)
        printf("attempt %u from %u, input %u\n", attempt, state->step,
               sum_of(solver->common, read_stream(stdin, solver->common, INPUT_LIMIT)));
    solver->common_size = read_file("common", solver->common, INPUT_LIMIT);
}

int main(int argc, char **argv)
{
    static struct solver solver;
    const unsigned attempt = number_in(getenv("DESKGRID_ATTEMPT"));
    char path[32], line[128];

    if (argc != 1 + ARGUMENTS)
        return EXIT_FAILURE;
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    begin(&solver, number_in(argv[1]), attempt);
    while (solver.state.step < number_in(argv[1]))
        if (step(&solver, number_in(argv[2])) || solver.state.step % number_in(argv[3]) == 0)
            save(&solver.state, sizeof solver.state);

    snprintf(path, sizeof path, "out-%d", solver.rank);
    snprintf(line, sizeof line, "task %d attempt %u: %u\n", solver.rank, attempt,
             solver.state.total);
    write_output(path, line, solver.common, solver.common_size);
    fputs(line, stderr);
    dg_agent_close(solver.agent);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
