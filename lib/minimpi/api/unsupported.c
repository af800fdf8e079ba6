/* The functions that we lack, made from the table at the end of mpi.h. */
#include <stdio.h>

struct MPI_ABI_Comm;
static int refuse(const char *name, struct MPI_ABI_Comm *comm);

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define MINIMPI_LACKS(name, comm, parameters) \
    int PMPI_##name parameters;               \
    int PMPI_##name parameters                \
    {                                         \
        return refuse("MPI_" #name, comm);    \
    }                                         \
    int MPI_##name parameters __attribute__((weak, alias("PMPI_" #name)));

#include "minimpi/api/objects.h"

#define REASON "minimpi does not support this function"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int refuse(const char *name, MPI_Comm comm)
{
    static atomic_bool has_warned;
    struct mm_call call = {.name = name};

    /* The tool interface has no error handlers. */
    if (starts_with(name, "MPI_T_"))
        return starts_with(name, "MPI_T_init") ? MPI_T_ERR_CANNOT_INIT : MPI_T_ERR_NOT_INITIALIZED;
    if (comm && comm != MPI_COMM_NULL && !mm_check_comm(&call, comm))
        return call.error;

    const char *text = mm_note_error(&call, MPI_ERR_UNSUPPORTED_OPERATION, REASON);
    if (strcmp(name, "MPI_File_open") != 0 && strcmp(name, "MPI_File_delete") != 0) {
        mm_call_errhandler(&call, call.error, text);
    } else if (!mm_file_errors_return()) {
        fflush(NULL);
        mm_abort_job(call.error, text);
    } else if (!atomic_exchange(&has_warned, true)) {
        /* The standard has these two return their errors, which many programs never look at. */
        fprintf(stderr, "minimpi: %s\n", text);
    }
    return call.error;
}
