#include "minimpi/api/call.h"

const struct mm_names mm_buf_names = {"buf", "count", "datatype"};
const struct mm_names mm_sendbuf_names = {"sendbuf", "sendcount", "sendtype"};
const struct mm_names mm_recvbuf_names = {"recvbuf", "recvcount", "recvtype"};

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
