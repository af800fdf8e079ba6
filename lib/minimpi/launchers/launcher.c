#include "minimpi/launchers/launcher.h"

#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct mm_launcher *current;

int mm_launcher_open(const struct mm_launcher **launcher, const struct dg_rank_setup **setup,
                     struct dg_error *error)
{
    static const struct mm_launcher *const kinds[] = {&mm_slave_launcher, &mm_pmi_launcher,
                                                      &mm_no_launcher};
    int rc = -ENOENT;

    for (size_t i = 0; i < DG_LENGTH(kinds) && rc == -ENOENT; i++) {
        rc = kinds[i]->open(setup, error);
        if (rc == 0)
            *launcher = current = kinds[i];
    }
    return rc;
}

void mm_launcher_close(void)
{
    if (current->close)
        current->close();
    current = NULL;
}

bool mm_launcher_is_present(void)
{
    return getenv("DESKGRID_LINK_FD") || getenv("PMI_FD");
}

void mm_abort_job(int code, const char *reason)
{
    fflush(stdout);
    fflush(stderr);
    if (current)
        current->abort(code, reason);
    else
        mm_print_abort(-1, code, reason);
    /* Not exit: the program's exit handlers might call MPI. A failure must not wrap to 0. */
    _exit(code != 0 && code % 256 == 0 ? EXIT_FAILURE : code);
}

void mm_fail_job(const char *format, ...)
{
    char reason[MPI_MAX_ERROR_STRING];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    mm_abort_job(EXIT_FAILURE, reason);
}

int mm_environment_number(const char *name)
{
    const char *text = getenv(name);
    char *end;

    if (!text)
        return -1;

    const long value = strtol(text, &end, 10);
    return end == text || *end || value < 0 || value > INT_MAX ? -1 : (int)value;
}

void mm_print_abort(int rank, int code, const char *reason)
{
    char who[32] = "";

    if (rank >= 0)
        snprintf(who, sizeof who, "rank %d: ", rank);
    if (reason)
        fprintf(stderr, "minimpi: %s%s\n", who, reason);
    else
        fprintf(stderr, "minimpi: %sMPI_Abort was called with code %d\n", who, code);
    fflush(stderr);
}

const char *mm_host_name(void)
{
    static char name[MPI_MAX_PROCESSOR_NAME];

    return gethostname(name, sizeof name - 1) == 0 ? name : "localhost";
}
