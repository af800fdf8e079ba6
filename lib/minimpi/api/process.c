/* Start, end, and questions about the surroundings. */
#include <stdio.h>

#include "base/clock.h"
#include "minimpi/api/call.h"

struct mm_process mm_process;

/* A launcher's pipe would make the output fully buffered, and a crash would lose it. This comes
 * before main, so that the program's own choice stands. */
__attribute__((constructor)) static void buffer_output_by_lines(void)
{
    if (mm_launcher_is_present())
        setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Of consecutive world ranks. NULL if out of memory. */
static struct mm_comm *predefined_comm(uint64_t id, int first, int size)
{
    struct mm_group *group = mm_group_new(size);

    if (!group)
        return NULL;
    for (int rank = first; rank < first + size; rank++)
        mm_group_add(group, rank, mm_engine()->rank);

    struct mm_comm *comm = mm_comm_new(group, group, id, &mm_errors_are_fatal);
    mm_group_release(group);
    return comm;
}

static bool start(struct mm_call *call, int thread_level)
{
    struct dg_error error;

    if (!MM_REQUIRE(call, mm_process.phase == MM_BEFORE_INIT, MPI_ERR_OTHER,
                    "MPI can be initialised only once"))
        return false;
    if (mm_job_join(&mm_process.job, &error) < 0)
        mm_fail_job("%s: %s", call->name, error.text);

    mm_process.world = predefined_comm(MM_WORLD_ID, 0, mm_engine()->size);
    mm_process.self = predefined_comm(MM_SELF_ID, mm_engine()->rank, 1);
    mm_process.empty_group = mm_group_new(0);
    if (!mm_process.world || !mm_process.self || !mm_process.empty_group)
        mm_fail_job("%s: out of memory", call->name);
    mm_process.thread_level = thread_level;
    mm_process.phase = MM_RUNNING;
    return true;
}

// NOLINTBEGIN(readability-non-const-parameter): the standard's signatures
int PMPI_Init(int *argc, char ***argv)
{
    struct mm_call call = MM_CALL;

    (void)argc, (void)argv;
    start(&call, MPI_THREAD_SINGLE);
    return call.error;
}
MM_ALIAS(Init);

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    struct mm_call call = MM_CALL;
    int level = MPI_THREAD_SERIALIZED;

    (void)argc, (void)argv;
    if (required <= MPI_THREAD_FUNNELED)
        level = required <= MPI_THREAD_SINGLE ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED;
    if (mm_check_pointer(&call, provided, "provided") && start(&call, level))
        *provided = level;
    return call.error;
}
MM_ALIAS(Init_thread);
// NOLINTEND(readability-non-const-parameter)

static void free_objects(void)
{
    mm_comm_destroy(mm_process.world);
    mm_comm_destroy(mm_process.self);
    mm_group_release(mm_process.empty_group);
    mm_pool_free(&mm_process.requests);
}

int PMPI_Finalize(void)
{
    struct mm_call call = MM_CALL;
    struct dg_error error;

    if (!mm_check_running(&call))
        return call.error;
    if (mm_job_leave(&mm_process.job, &error) < 0)
        mm_fail_job("%s: %s", call.name, error.text);
    mm_process.phase = MM_FINALIZED;
    free_objects();
    return MPI_SUCCESS;
}
MM_ALIAS(Finalize);

int PMPI_Abort(MPI_Comm comm, int errorcode)
{
    (void)comm; /* a job ends as a whole */
    fflush(NULL);
    mm_abort_job(errorcode, NULL);
}
MM_ALIAS(Abort);

static int answer(struct mm_call *call, int *out, const char *name, int value)
{
    if (mm_check_pointer(call, out, name))
        *out = value;
    return call->error;
}

int PMPI_Initialized(int *flag)
{
    return answer(&MM_CALL, flag, "flag", mm_process.phase != MM_BEFORE_INIT);
}
MM_ALIAS(Initialized);

int PMPI_Finalized(int *flag)
{
    return answer(&MM_CALL, flag, "flag", mm_process.phase == MM_FINALIZED);
}
MM_ALIAS(Finalized);

int PMPI_Query_thread(int *provided)
{
    struct mm_call call = MM_CALL;

    return mm_check_running(&call) ? answer(&call, provided, "provided", mm_process.thread_level)
                                   : call.error;
}
MM_ALIAS(Query_thread);

int PMPI_Get_version(int *version, int *subversion)
{
    struct mm_call call = MM_CALL;

    answer(&call, version, "version", MPI_VERSION);
    return answer(&call, subversion, "subversion", MPI_SUBVERSION);
}
MM_ALIAS(Get_version);

int PMPI_Abi_get_version(int *abi_major, int *abi_minor)
{
    struct mm_call call = MM_CALL;

    answer(&call, abi_major, "abi_major", MPI_ABI_VERSION);
    return answer(&call, abi_minor, "abi_minor", MPI_ABI_SUBVERSION);
}
MM_ALIAS(Abi_get_version);

int PMPI_Get_library_version(char *version, int *resultlen)
{
    struct mm_call call = MM_CALL;

    if (mm_check_pointer(&call, version, "version"))
        answer(&call, resultlen, "resultlen",
               snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "minimpi (deskgrid) " DG_VERSION));
    return call.error;
}
MM_ALIAS(Get_library_version);

int PMPI_Get_processor_name(char *name, int *resultlen)
{
    struct mm_call call = MM_CALL;

    if (!mm_check_running(&call) || !mm_check_pointer(&call, name, "name"))
        return call.error;
    snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", mm_process.job.setup->slave_name);
    return answer(&call, resultlen, "resultlen", (int)strlen(name));
}
MM_ALIAS(Get_processor_name);

double PMPI_Wtime(void)
{
    return (double)dg_now_ns() * 1e-9;
}
MM_ALIAS(Wtime);

double PMPI_Wtick(void)
{
    return 1e-9;
}
MM_ALIAS(Wtick);
