#include "minimpi/api/call.h"

#include <inttypes.h>

const struct mm_names mm_buf_names = {"buf", "count", "datatype"};
const struct mm_names mm_sendbuf_names = {"sendbuf", "sendcount", "sendtype"};
const struct mm_names mm_recvbuf_names = {"recvbuf", "recvcount", "recvtype"};

bool mm_check_comm(struct mm_call *call, MPI_Comm handle)
{
    if (!mm_check_running(call))
        return false;
    if (handle == MPI_COMM_WORLD)
        call->comm = mm_process.world;
    else if (handle == MPI_COMM_SELF)
        call->comm = mm_process.self;
    else
        call->comm = dg_map_get(&mm_process.comms, (uintptr_t)handle);
    return MM_REQUIRE(call, call->comm, MPI_ERR_COMM, "comm is %s",
                      handle == MPI_COMM_NULL ? "MPI_COMM_NULL" : "no communicator, or was freed");
}

bool mm_check_group(struct mm_call *call, MPI_Group handle, const char *name,
                    struct mm_group **group)
{
    if (!mm_check_running(call))
        return false;
    *group = handle == MPI_GROUP_EMPTY ? mm_process.empty_group
                                       : dg_map_get(&mm_process.groups, (uintptr_t)handle);
    return MM_REQUIRE(call, *group, MPI_ERR_GROUP, "%s is %s", name,
                      handle == MPI_GROUP_NULL ? "MPI_GROUP_NULL" : "no group, or was freed");
}

bool mm_check_type(struct mm_call *call, MPI_Datatype handle, const char *name,
                   const struct mm_type **type)
{
    *type = mm_type_find(handle);
    return MM_REQUIRE(call, *type, MPI_ERR_TYPE, "%s is %s", name,
                      handle == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL"
                                                  : "none of the predefined datatypes of C");
}

bool mm_check_data(struct mm_call *call, const struct mm_names *names, const void *buffer,
                   MPI_Count count, MPI_Datatype datatype, struct mm_span *data)
{
    const struct mm_type *type;
    ptrdiff_t reach;

    if (!mm_check_type(call, datatype, names->type, &type))
        return false;
    *data = mm_span_of(buffer, (size_t)count, type);
    return MM_REQUIRE(call, count >= 0 && !__builtin_mul_overflow(count, type->extent, &reach),
                      MPI_ERR_COUNT, "%s is %" PRId64 ", which is %s", names->count, count,
                      count < 0 ? "negative" : "too large") &&
           MM_REQUIRE(call, count == 0 || (buffer && buffer != MPI_IN_PLACE), MPI_ERR_BUFFER,
                      "%s is %s", names->buffer,
                      buffer ? "MPI_IN_PLACE, which is not allowed here" : "a null pointer");
}

void *mm_new_handle(struct mm_call *call, struct dg_map *table, void *object)
{
    const uintptr_t number = MM_FIRST_HANDLE + mm_process.handles_made++;
    void *handle = (void *)number; // NOLINT(performance-no-int-to-ptr): it is never followed

    return mm_check_memory(call, dg_map_put(table, number, object) == 0 ? handle : NULL) ? handle
                                                                                         : NULL;
}

void mm_call_wait(const struct mm_call *call, bool (*done)(void *context), void *context)
{
    if (!mm_engine_wait(mm_engine(), done, context))
        mm_fail_job("%s would wait for ever, because the job has no other rank; start several with "
                    "minimpiexec -n",
                    call->name);
}
