/* Single requests: tasks, reports, starting, cancelling and giving up. */
#include "minimpi/api/message.h"

static void start_task(MPI_Request request)
{
    atomic_init(&request->transfer.done, false);
    mm_engine_lock(mm_engine());
    request->methods->start(request);
    mm_engine_unlock(mm_engine());
}

bool mm_request_for_task(struct mm_call *call, const struct mm_task_methods *methods, void *task,
                         bool persistent, MPI_Request *handle)
{
    MPI_Request request;

    if (!call->comm)
        call->comm = mm_default_comm();
    if (!mm_request_new(call, handle, &request)) {
        methods->free(task);
        return false;
    }
    request->kind = MM_TASK_REQUEST;
    request->is_persistent = request->is_idle = persistent;
    request->transfer.finished = NULL;
    request->methods = methods;
    request->task = task;
    if (!persistent)
        start_task(request);
    *handle = request;
    return true;
}

void mm_request_finish(MPI_Request request)
{
    mm_transfer_finish(&request->transfer);
    mm_engine_wake(mm_engine());
}

static void describe_receive(struct mm_call *call, const struct mm_transfer *receive,
                             MPI_Status *status)
{
    mm_status_set(status, receive->label, DG_MIN(receive->message_size, receive->data.size), false);
    if (receive->message_size > receive->data.size)
        mm_raise(call, MPI_ERR_TRUNCATE,
                 "the message from rank %d with tag %d has %" PRIu64
                 " bytes, but the receive's count allows only %zu",
                 receive->label.source, receive->label.tag, receive->message_size,
                 receive->data.size);
}

void mm_request_describe(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    const bool is_task = request->kind == MM_TASK_REQUEST;

    call->comm = request->comm;
    if (request->kind == MM_RECEIVE_REQUEST && !request->transfer.cancelled)
        describe_receive(call, &request->transfer, status);
    else
        mm_status_set(status, (struct mm_label){0, MPI_ANY_SOURCE, MPI_ANY_TAG}, 0,
                      !is_task && request->transfer.cancelled);
    if (is_task && request->methods->report)
        request->methods->report(call, request, status);
    call->comm = NULL; /* it may go with the request */
}

void mm_request_conclude(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    mm_engine_lock(mm_engine());
    mm_request_await(call, request);
    mm_engine_unlock(mm_engine());
    mm_request_report(call, request, status);
    mm_request_delete(request);
}

bool mm_check_real_request(struct mm_call *call, const MPI_Request *request, const char *name)
{
    call->comm = NULL;
    if (!mm_check_running(call) || !mm_check_pointer(call, request, name) ||
        !mm_check_request(call, *request, name) ||
        !MM_REQUIRE(call, *request != MPI_REQUEST_NULL, MPI_ERR_REQUEST, "%s is MPI_REQUEST_NULL",
                    name))
        return false;
    call->comm = (*request)->comm;
    return true;
}

static bool start(struct mm_call *call, const MPI_Request *handle, const char *name)
{
    if (!mm_check_real_request(call, handle, name) ||
        !MM_REQUIRE(call, (*handle)->is_idle, MPI_ERR_REQUEST, "%s is %s", name,
                    (*handle)->is_persistent ? "active already" : "not persistent"))
        return false;

    MPI_Request request = *handle;
    if (request->kind == MM_TASK_REQUEST)
        start_task(request);
    else if (!mm_start_message(call, request))
        return false;
    request->is_idle = false;
    return true;
}

int PMPI_Start(MPI_Request *request)
{
    struct mm_call call = MM_CALL;

    start(&call, request, "request");
    return call.error;
}
MM_ALIAS(Start);

int PMPI_Startall(int count, MPI_Request array_of_requests[])
{
    struct mm_call call = MM_CALL;
    bool valid = mm_check_array(&call, count, "count", array_of_requests, "array_of_requests");

    for (int i = 0; valid && i < count; i++)
        valid = start(&call, &array_of_requests[i], "an entry of array_of_requests");
    return call.error;
}
MM_ALIAS(Startall);

static void cancel(struct mm_call *call, MPI_Request request)
{
    if (request->kind == MM_TASK_REQUEST) {
        if (MM_REQUIRE(call, request->methods->cancel, MPI_ERR_REQUEST,
                       "request is no single send or receive, and cannot be cancelled"))
            request->methods->cancel(call, request);
    } else if (request->peer != MPI_PROC_NULL) {
        mm_engine_lock(mm_engine());
        if (request->kind == MM_SEND_REQUEST)
            mm_cancel_send(&request->transfer);
        else
            mm_cancel_receive(mm_engine(), &request->transfer);
        mm_engine_unlock(mm_engine());
    }
}

int PMPI_Cancel(MPI_Request *request)
{
    struct mm_call call = MM_CALL;

    if (mm_check_real_request(&call, request, "request") &&
        MM_REQUIRE(&call, !(*request)->is_idle, MPI_ERR_REQUEST, "request has not been started"))
        cancel(&call, *request);
    return call.error;
}
MM_ALIAS(Cancel);

/* Not to the pool, which is not for the office's thread. */
static void free_orphan(struct mm_transfer *transfer)
{
    MPI_Request request = DG_OWNER(transfer, struct MPI_ABI_Request, transfer);

    mm_request_empty(request);
    free(request);
}

/* Returns false if it is done already. */
static bool leave_to_finish(MPI_Request request)
{
    mm_engine_lock(mm_engine());
    if (request->kind == MM_SEND_REQUEST && !mm_request_is_done(request))
        mm_send_stop_lending(mm_engine(), &request->transfer);

    const bool is_pending = !mm_request_is_done(request);
    if (is_pending)
        request->transfer.finished = free_orphan;
    mm_engine_unlock(mm_engine());
    return is_pending;
}

int PMPI_Request_free(MPI_Request *request)
{
    struct mm_call call = MM_CALL;

    if (!mm_check_real_request(&call, request, "request"))
        return call.error;
    if ((*request)->is_idle || !leave_to_finish(*request))
        mm_request_dismiss(&call, *request);
    *request = MPI_REQUEST_NULL;
    return call.error;
}
MM_ALIAS(Request_free);
