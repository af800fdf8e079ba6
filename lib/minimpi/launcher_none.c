/* A program that was started bare is a job of one rank. */
#include <errno.h>
#include <stdlib.h>

#include "minimpi/launcher.h"

/* Under these, each of N copies would take itself for the whole job. */
static const char *foreign_launcher(void)
{
    const int open_mpi_size = mm_environment_number("OMPI_COMM_WORLD_SIZE");

    if (open_mpi_size > 0)
        return open_mpi_size > 1 ? "Open MPI's mpiexec" : NULL;
    if (mm_environment_number("SLURM_STEP_NUM_TASKS") > 1)
        return "srun without --mpi=pmi2";
    if (getenv("PMIX_RANK"))
        return "a PMIx launcher";
    if (getenv("PMI_PORT") || mm_environment_number("PMI_SIZE") > 1)
        return "a PMI launcher that passed no PMI_FD";
    return NULL;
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
