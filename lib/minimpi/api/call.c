#include "minimpi/api/call.h"

#include <pthread.h>

static pthread_mutex_t objects_lock = PTHREAD_MUTEX_INITIALIZER;

const struct mm_names mm_buf_names = {"buf", "count", "datatype"};
const struct mm_names mm_sendbuf_names = {"sendbuf", "sendcount", "sendtype"};
const struct mm_names mm_recvbuf_names = {"recvbuf", "recvcount", "recvtype"};

bool mm_check_group(struct mm_call *call, MPI_Group handle, const char *name,
                    struct mm_group **group)
{
    if (!mm_check_running(call))
        return false;
    *group = handle == MPI_GROUP_EMPTY ? mm_process.empty_group
                                       : mm_handle_find(handle, MM_GROUP_HANDLE);
    return MM_REQUIRE(call, *group, MPI_ERR_GROUP, "%s is %s", name,
                      handle == MPI_GROUP_NULL ? "MPI_GROUP_NULL" : "no group, or was freed");
}

bool mm_check_derived_data(struct mm_call *call, const struct mm_names *names, const void *buffer,
                           MPI_Count count, const struct mm_type *type)
{
    ptrdiff_t product;

    /* With MPI_BOTTOM the displacements are addresses, and so are not 0. */
    return MM_REQUIRE(call, type->is_committed, MPI_ERR_TYPE,
                      "%s is not committed; call MPI_Type_commit first", names->type) &&
           mm_check_natural(call, count, names->count, MPI_ERR_COUNT) &&
           MM_REQUIRE(call,
                      !__builtin_mul_overflow(count, type->extent, &product) &&
                          !__builtin_mul_overflow(count, type->size, &product),
                      MPI_ERR_COUNT, "%s is %" PRId64 ", which is too large", names->count,
                      count) &&
           MM_REQUIRE(call, product == 0 || (buffer != MPI_IN_PLACE && (buffer || type->true_lb)),
                      MPI_ERR_BUFFER, "%s is %s", names->buffer,
                      buffer ? "MPI_IN_PLACE, which is not allowed here" : "a null pointer");
}

bool mm_check_intra(struct mm_call *call)
{
    return MM_REQUIRE(call, !mm_comm_is_inter(call->comm), MPI_ERR_COMM,
                      "comm is an intercommunicator, which is not allowed here");
}

bool mm_check_inter(struct mm_call *call)
{
    return MM_REQUIRE(call, mm_comm_is_inter(call->comm), MPI_ERR_COMM,
                      "comm is no intercommunicator");
}

bool mm_check_hints(struct mm_call *call, MPI_Info info)
{
    return MM_REQUIRE(
        call, info == MPI_INFO_NULL || info == MPI_INFO_ENV || mm_handle_find(info, MM_INFO_HANDLE),
        MPI_ERR_INFO, "info is no info object, or was freed");
}

bool mm_check_natural(struct mm_call *call, MPI_Count value, const char *name, int class)
{
    return MM_REQUIRE(call, value >= 0, class, "%s is %" PRId64 ", which is negative", name, value);
}

int mm_answer(struct mm_call *call, int *out, const char *name, int value)
{
    if (call->error == MPI_SUCCESS && mm_check_pointer(call, out, name))
        *out = value;
    return call->error;
}

void mm_lock_objects(void)
{
    pthread_mutex_lock(&objects_lock);
}

void mm_unlock_objects(void)
{
    pthread_mutex_unlock(&objects_lock);
}

void mm_call_wait(const struct mm_call *call, bool (*done)(void *context), void *context)
{
    if (!mm_engine_wait(mm_engine(), done, context))
        mm_fail_job("%s would wait for ever, because the job has no other rank; start several with "
                    "minimpiexec -n",
                    call->name);
}
