/* A program that was started bare is a job of one rank. */
#include <errno.h>
#include <stdlib.h>

#include "minimpi/launchers/launcher.h"

#define NO_PMI_FD "a PMI launcher that passed no PMI_FD"

/* Under these, each of N copies would take itself for the whole job. A job of one rank is fine, and
 * so is a batch script, where Slurm's count of tasks is only what srun may start. */
static const char *foreign_launcher(void)
{
    static const struct {
        const char *variable;
        int least;
        const char *launcher;
    } signs[] = {
        {"OMPI_COMM_WORLD_SIZE", 2, "Open MPI's mpiexec"},
        {"OMPI_COMM_WORLD_RANK", 1, "Open MPI's mpiexec"},
        {"SLURM_STEP_NUM_TASKS", 2, "srun without --mpi=pmi2"},
        {"SLURM_PROCID", 1, "srun without --mpi=pmi2"},
        {"PMIX_RANK", 0, "a PMIx launcher"},
        {"PMI_SIZE", 2, NO_PMI_FD},
        {"PMI_RANK", 1, NO_PMI_FD},
    };

    if (mm_environment_number("OMPI_COMM_WORLD_SIZE") == 1)
        return NULL;
    for (size_t i = 0; i < DG_LENGTH(signs); i++)
        if (mm_environment_number(signs[i].variable) >= signs[i].least)
            return signs[i].launcher;
    return getenv("PMI_PORT") ? NO_PMI_FD : NULL;
}

static int none_open(const struct dg_rank_setup **setup, struct dg_error *error)
{
    static struct dg_rank_setup alone = {.size = 1};
    const char *foreign = foreign_launcher();

    if (foreign)
        return dg_error_set(error, -ENOTSUP,
                            "this program uses minimpi, which cannot be started by %s; use "
                            "minimpiexec, deskgrid run or MPICH's mpiexec",
                            foreign);
    alone.slave_name = mm_host_name();
    *setup = &alone;
    return 0;
}

static int none_finalize(const struct dg_rank_traffic *traffic, struct dg_error *error)
{
    (void)traffic, (void)error;
    return 0;
}

static void none_abort(int code, const char *reason)
{
    mm_print_abort(0, code, reason);
}

const struct mm_launcher mm_no_launcher = {
    .open = none_open,
    .finalize = none_finalize,
    .abort = none_abort,
};
