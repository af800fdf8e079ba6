/* Start, end, and questions about the surroundings. */
#include <stdio.h>

#include "base/clock.h"
#include "minimpi/api/message.h"
#include "minimpi/api/objects.h"

struct mm_process mm_process;

/* A launcher's pipe would make the output fully buffered, and a crash would lose it. This comes
 * before main, so that the program's own choice stands. */
__attribute__((constructor)) static void buffer_output_by_lines(void)
{
    if (mm_launcher_is_present())
        setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Of consecutive world ranks. NULL if out of memory. */
static struct mm_comm *predefined_comm(MPI_Comm handle, uint64_t id, int first, int size)
{
    struct mm_group *group = mm_group_new(size);

    if (!group)
        return NULL;
    for (int rank = first; rank < first + size; rank++)
        mm_group_add(group, rank, mm_engine()->rank);

    struct mm_comm *comm = mm_comm_new(group, group, id, &mm_errors_are_fatal);
    if (comm)
        comm->handle = handle;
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

    mm_process.world = predefined_comm(MPI_COMM_WORLD, MM_WORLD_ID, 0, mm_engine()->size);
    mm_process.self = predefined_comm(MPI_COMM_SELF, MM_SELF_ID, mm_engine()->rank, 1);
    mm_process.empty_group = mm_group_new(0);
    if (!mm_process.world || !mm_process.self || !mm_process.empty_group)
        mm_fail_job("%s: out of memory", call->name);
    if (thread_level == MPI_THREAD_MULTIPLE)
        mm_engine_share(mm_engine());
    mm_process.thread_level = thread_level;
    mm_process.main_thread = pthread_self();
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
    static const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED};
    int level = MPI_THREAD_MULTIPLE;

    (void)argc, (void)argv;
    for (size_t i = DG_LENGTH(levels); i-- > 0 && required <= levels[i];)
        level = levels[i];
    if (mm_check_pointer(&call, provided, "provided") && start(&call, level))
        *provided = level;
    return call.error;
}
MM_ALIAS(Init_thread);
// NOLINTEND(readability-non-const-parameter)

int PMPI_Finalize(void)
{
    struct mm_call call = MM_CALL;
    struct dg_error error;

    /* Libraries clean up in these attributes' functions, and may still call MPI there. */
    if (!mm_check_running(&call) || !mm_delete_attributes(&call, mm_comm_bearer(mm_process.self)) ||
        !mm_delete_attributes(&call, mm_comm_bearer(mm_process.world)))
        return call.error;
    if (mm_job_leave(&mm_process.job, &error) < 0)
        mm_fail_job("%s: %s", call.name, error.text);
    mm_process.phase = MM_FINALIZED;
    mm_free_send_buffers();
    mm_pool_free(&mm_process.requests);
    mm_memos_free(&mm_process.memos);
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

int PMPI_Initialized(int *flag)
{
    return mm_answer(&MM_CALL, flag, "flag", mm_process.phase != MM_BEFORE_INIT);
}
MM_ALIAS(Initialized);

int PMPI_Finalized(int *flag)
{
    return mm_answer(&MM_CALL, flag, "flag", mm_process.phase == MM_FINALIZED);
}
MM_ALIAS(Finalized);

int PMPI_Query_thread(int *provided)
{
    struct mm_call call = MM_CALL;

    return mm_check_running(&call) ? mm_answer(&call, provided, "provided", mm_process.thread_level)
                                   : call.error;
}
MM_ALIAS(Query_thread);

int PMPI_Get_version(int *version, int *subversion)
{
    struct mm_call call = MM_CALL;

    mm_answer(&call, version, "version", MPI_VERSION);
    return mm_answer(&call, subversion, "subversion", MPI_SUBVERSION);
}
MM_ALIAS(Get_version);

int PMPI_Abi_get_version(int *abi_major, int *abi_minor)
{
    struct mm_call call = MM_CALL;

    mm_answer(&call, abi_major, "abi_major", MPI_ABI_VERSION);
    return mm_answer(&call, abi_minor, "abi_minor", MPI_ABI_SUBVERSION);
}
MM_ALIAS(Abi_get_version);

#define TEXT_OF(number)   \
    (const char[])        \
    {                     \
        '0' + (number), 0 \
    }

int PMPI_Abi_get_info(MPI_Info *info)
{
    const char *const pairs[] = {"mpi_aint_size",
                                 TEXT_OF(sizeof(MPI_Aint)),
                                 "mpi_count_size",
                                 TEXT_OF(sizeof(MPI_Count)),
                                 "mpi_offset_size",
                                 TEXT_OF(sizeof(MPI_Offset)),
                                 NULL};

    return mm_info_make(&MM_CALL, pairs, info, "info");
}
MM_ALIAS(Abi_get_info);

/* The standard's answer for a library that knows of no Fortran compiler. */
int PMPI_Abi_get_fortran_info(MPI_Info *info)
{
    struct mm_call call = MM_CALL;

    if (mm_check_pointer(&call, info, "info"))
        *info = MPI_INFO_NULL;
    return call.error;
}
MM_ALIAS(Abi_get_fortran_info);

int PMPI_Get_library_version(char *version, int *resultlen)
{
    return mm_answer_text(&MM_CALL, version, "version", MPI_MAX_LIBRARY_VERSION_STRING, resultlen,
                          "minimpi (deskgrid) " DG_VERSION);
}
MM_ALIAS(Get_library_version);

int PMPI_Get_processor_name(char *name, int *resultlen)
{
    struct mm_call call = MM_CALL;

    if (mm_check_running(&call))
        mm_answer_text(&call, name, "name", MPI_MAX_PROCESSOR_NAME, resultlen,
                       mm_process.job.setup->slave_name);
    return call.error;
}
MM_ALIAS(Get_processor_name);

int PMPI_Is_thread_main(int *flag)
{
    struct mm_call call = MM_CALL;

    if (mm_check_running(&call))
        mm_answer(&call, flag, "flag", pthread_equal(pthread_self(), mm_process.main_thread) != 0);
    return call.error;
}
MM_ALIAS(Is_thread_main);

/* A cache line, unless the program asks for more. */
static size_t alignment_in(MPI_Info info)
{
    char text[24];
    const size_t wanted = mm_info_read(info, "mpi_minimum_memory_alignment", text, sizeof text)
                              ? strtoul(text, NULL, 10)
                              : 0;

    return wanted > 64 && (wanted & (wanted - 1)) == 0 ? wanted : 64;
}

int PMPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    struct mm_call call = MM_CALL;
    void *memory = NULL;

    if (!mm_check_natural(&call, size, "size", MPI_ERR_ARG) || !mm_check_hints(&call, info) ||
        !mm_check_pointer(&call, baseptr, "baseptr"))
        return call.error;
    if (MM_REQUIRE(&call, posix_memalign(&memory, alignment_in(info), DG_MAX(size, 1)) == 0,
                   MPI_ERR_NO_MEM, "size is %" PRIdPTR ", and there is not that much memory", size))
        memcpy(baseptr, &memory, sizeof memory);
    return call.error;
}
MM_ALIAS(Alloc_mem);

int PMPI_Free_mem(void *base)
{
    free(base);
    return MPI_SUCCESS;
}
MM_ALIAS(Free_mem);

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
