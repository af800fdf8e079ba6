/* MPI programs whose iterations change their pace, or differ between ranks. The argument names one.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/agent.h>

enum {
    FAST_ITERATIONS = 20000, /* enough for looks of 4,096 */
    SLOW_LIMIT = 1000,
    SLOW_US = 2000,
};

static int rank;

static void follow_flag(struct dg_consultation *consultation, void *is_slow)
{
    dg_advise_value(consultation, *(bool *)is_slow, NULL);
}

static int count_slow_iterations_until_heard(unsigned level)
{
    struct dg_agent *agent = dg_agent_open(MPI_COMM_WORLD, DG_ALL_AGENTS, 0);
    struct dg_tunable *number = dg_agent_number(agent, "number", level, 0, 1, 0);
    bool is_slow = false;
    int count = 0;

    dg_tunable_consult(number, follow_flag, &is_slow);
    for (int i = 0; i < FAST_ITERATIONS; i++)
        dg_agent_iterate(agent);
    for (is_slow = true; count < SLOW_LIMIT && dg_tunable_value(number) == 0; count++) {
        usleep(SLOW_US);
        if (level == DG_MA)
            MPI_Barrier(MPI_COMM_WORLD);
        dg_agent_iterate(agent);
    }
    dg_agent_close(agent);
    return count;
}

static void iterate(bool has_shared_tunable, int iterations)
{
    struct dg_agent *agent = dg_agent_open(MPI_COMM_WORLD, DG_ALL_AGENTS, 0);

    dg_agent_number(agent, "number", has_shared_tunable ? DG_MA : DG_LPA, 0, 1, 0);
    for (int i = 0; i < iterations; i++)
        dg_agent_iterate(agent);
    dg_agent_close(agent);
}

/* Without a shared tunable, no call of the agent's may wait for another rank. */
static void close_in_turn(void)
{
    struct dg_agent *agent = dg_agent_open(MPI_COMM_WORLD, DG_ALL_AGENTS, 0);

    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 100 * rank; i++)
        dg_agent_iterate(agent);
    dg_agent_close(agent);
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    bool is_right = true;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(name, "slowing") == 0) {
        const int alone = count_slow_iterations_until_heard(DG_LPA);
        const int together = count_slow_iterations_until_heard(DG_MA);

        printf("heard after %d and %d slow iterations\n", alone, together);
        is_right = alone < SLOW_LIMIT && together < SLOW_LIMIT;
    } else if (strcmp(name, "apart") == 0) {
        close_in_turn();
    } else if (strcmp(name, "first-lacks") == 0) {
        iterate(rank != 0, FAST_ITERATIONS);
    } else if (strcmp(name, "second-lacks") == 0) {
        iterate(rank != 1, FAST_ITERATIONS);
    } else {
        iterate(true, rank == 1 ? 10 : FAST_ITERATIONS);
    }
    MPI_Finalize();
    return is_right ? 0 : 1;
}
