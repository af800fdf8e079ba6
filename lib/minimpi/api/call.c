#include "minimpi/api/call.h"

#include <pthread.h>
#include <stdio.h>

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

int mm_give(struct mm_call *call, struct mm_result result, MPI_Count value)
{
    if (result.width == sizeof(int))
        return mm_answer(call, result.at, result.name,
                         value > INT_MAX ? MPI_UNDEFINED : (int)value);
    if (call->error == MPI_SUCCESS && mm_check_pointer(call, result.at, result.name))
        memcpy(result.at, &value, sizeof value);
    return call->error;
}

int mm_answer_text(struct mm_call *call, char *out, const char *name, size_t capacity,
                   int *resultlen, const char *text)
{
    if (!mm_check_pointer(call, out, name))
        return call->error;
    snprintf(out, capacity, "%s", text);
    return mm_answer(call, resultlen, "resultlen", (int)strlen(out));
}

bool mm_check_array(struct mm_call *call, MPI_Count count, const char *count_name,
                    const void *array, const char *name)
{
    /* The standard's MPI_ERR_COUNT is for arguments of that name. */
    if (count < 0)
        return mm_check_natural(call, count, count_name,
                                strcmp(count_name, "count") == 0 ? MPI_ERR_COUNT : MPI_ERR_ARG);
    return count == 0 || mm_check_pointer(call, array, name);
}

bool mm_check_callback(struct mm_call *call, int code, const char *name)
{
    return MM_REQUIRE(call, code == MPI_SUCCESS, code, "the program's %s returned %d", name, code);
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
