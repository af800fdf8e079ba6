/* Single requests, and statuses. */
#include "minimpi/api/request.h"

#include <inttypes.h>
#include <limits.h>

#include "minimpi/peer.h"

/* Places in MPI_Status.MPI_internal. */
enum {
    BYTES_AT = 0, /* 64 bits, not aligned */
    CANCELLED_AT = 2,
};

void mm_status_set(MPI_Status *status, struct mm_label label, uint64_t bytes, bool cancelled)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = label.source;
    status->MPI_TAG = label.tag;
    memcpy(&status->MPI_internal[BYTES_AT], &bytes, sizeof bytes);
    status->MPI_internal[CANCELLED_AT] = cancelled;
}

bool mm_request_for_task(struct mm_call *call, const struct mm_task_methods *methods, void *task,
                         bool persistent, MPI_Request *handle)
{
    MPI_Request request;

    if (!MM_REQUIRE(call, !persistent, MPI_ERR_UNSUPPORTED_OPERATION, "it is not supported") ||
        !mm_request_new(call, handle, &request)) {
        methods->free(task);
        return false;
    }
    *request = (struct MPI_ABI_Request){
        .kind = MM_TASK_REQUEST, .comm = call->comm, .methods = methods, .task = task};
    mm_engine_lock(mm_engine());
    methods->start(request);
    mm_engine_unlock(mm_engine());
    *handle = request;
    return true;
}

void mm_request_finish(MPI_Request request)
{
    mm_transfer_finish(&request->transfer);
}

void mm_request_describe(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    const struct mm_transfer *transfer = &request->transfer;

    if (request->kind != MM_RECEIVE_REQUEST || request->cancelled) {
        mm_status_set(status, (struct mm_label){0, MPI_ANY_SOURCE, MPI_ANY_TAG}, 0,
                      request->cancelled);
        if (request->kind == MM_TASK_REQUEST && request->methods->report) {
            call->comm = request->comm;
            request->methods->report(call, request, status);
            call->comm = NULL;
        }
        return;
    }
    mm_status_set(status, transfer->label, DG_MIN(transfer->message_size, transfer->data.size),
                  false);
    if (transfer->message_size > transfer->data.size) {
        call->comm = request->comm;
        mm_raise(call, MPI_ERR_TRUNCATE,
                 "the message from rank %d with tag %d has %" PRIu64
                 " bytes, but the receive's count allows only %zu",
                 transfer->label.source, transfer->label.tag, transfer->message_size,
                 transfer->data.size);
        call->comm = NULL; /* it may go with the request */
    }
}

int PMPI_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    struct mm_call call = MM_CALL;
    const struct mm_type *type;
    uint64_t bytes;

    if (!mm_check_pointer(&call, status, "status") ||
        !mm_check_type(&call, datatype, "datatype", &type) ||
        !mm_check_pointer(&call, count, "count"))
        return call.error;
    memcpy(&bytes, &status->MPI_internal[BYTES_AT], sizeof bytes);
    *count = bytes % type->size == 0 && bytes / type->size <= INT_MAX ? (int)(bytes / type->size)
                                                                      : MPI_UNDEFINED;
    return MPI_SUCCESS;
}
MM_ALIAS(Get_count);

int PMPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    struct mm_call call = MM_CALL;

    if (mm_check_pointer(&call, status, "status") && mm_check_pointer(&call, flag, "flag"))
        *flag = status->MPI_internal[CANCELLED_AT];
    return call.error;
}
MM_ALIAS(Test_cancelled);
