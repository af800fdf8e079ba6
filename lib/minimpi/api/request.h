/* A send, a receive or a task as the program sees it. Blocking calls keep one on their stack. */
#ifndef DESKGRID_MINIMPI_API_REQUEST_H
#define DESKGRID_MINIMPI_API_REQUEST_H

#include "minimpi/api/call.h"

/* Unlikely values, so that a stale or wild handle is noticed. */
enum mm_request_kind {
    MM_NO_REQUEST,
    MM_SEND_REQUEST = 0x52455100,
    MM_RECEIVE_REQUEST,
    MM_TASK_REQUEST,
};

/* A ready send is a standard one. */
enum mm_send_mode {
    MM_STANDARD_SEND,
    MM_SYNCHRONOUS_SEND,
    MM_BUFFERED_SEND,
};

/* A task is any other work that a request stands for, such as a collective. Its state is in
 * request->task, and it ends by mm_request_finish. */
struct mm_task_methods {
    /* With the engine's lock. Again for each MPI_Start, if the request is persistent. */
    void (*start)(MPI_Request request);
    /* Optional, without the lock, once it is done: raises its error. The status is empty so far,
     * or is MPI_STATUS_IGNORE. MPI_Request_get_status makes it happen more than once. */
    void (*report)(struct mm_call *call, MPI_Request request, MPI_Status *status);
    /* When the request goes, maybe on the office's thread and with the engine's lock. */
    void (*free)(void *task);
    /* Optional, without the lock: for MPI_Cancel, and before the program's call frees a request
     * that is done. */
    void (*cancel)(struct mm_call *call, MPI_Request request);
    void (*dismiss)(struct mm_call *call, MPI_Request request);
};

/* The tag is the ABI's, so that an MPI_Request points to one. */
struct MPI_ABI_Request {
    struct mm_transfer transfer; /* of a task, only `done` and `finished` are used */
    enum mm_request_kind kind;
    bool is_persistent;
    bool is_idle;         /* persistent, and not started */
    struct mm_comm *comm; /* held, as is the type of the data */
    void *number;         /* the handle behind MPI_Request_toint, or NULL */
    union {
        struct {
            int peer, tag; /* as the program gave them */
            enum mm_send_mode mode;
        };
        struct {
            const struct mm_task_methods *methods;
            void *task;
        };
    };
};

/* Makes the request for a task on the call's communicator, and starts it unless it is persistent.
 * Call it without the lock. After an error, the task has been freed. */
bool mm_request_for_task(struct mm_call *call, const struct mm_task_methods *methods, void *task,
                         bool persistent, MPI_Request *handle);

/* With the engine's lock, on any thread, maybe within `start`. It must be the last use of the
 * request and of its task, since either may be freed at once. */
void mm_request_finish(MPI_Request request);

/* Checks where the handle goes, and makes a request of no kind yet on the call's communicator. */
static inline bool mm_request_new(struct mm_call *call, MPI_Request *handle, MPI_Request *request)
{
    if (!mm_check_pointer(call, handle, "request"))
        return false;
    *handle = MPI_REQUEST_NULL;
    *request = mm_calls_are_serial() ? mm_pool_take(&mm_process.requests, sizeof **request)
                                     : malloc(sizeof **request);
    if (!mm_check_memory(call, *request))
        return false;
    (*request)->kind = MM_NO_REQUEST;
    (*request)->is_persistent = (*request)->is_idle = false;
    (*request)->comm = mm_comm_hold(call->comm);
    (*request)->number = NULL;
    return true;
}

/* Lets go of all that it holds. */
static inline void mm_request_empty(MPI_Request request)
{
    if (request->kind == MM_TASK_REQUEST)
        request->methods->free(request->task);
    else if (request->kind != MM_NO_REQUEST)
        mm_type_release(request->transfer.data.type);
    if (request->number)
        mm_handle_free(request->number);
    request->kind = MM_NO_REQUEST;
    mm_comm_release(request->comm);
}

static inline void mm_request_delete(MPI_Request request)
{
    mm_request_empty(request);
    if (mm_calls_are_serial())
        mm_pool_give(&mm_process.requests, request);
    else
        free(request);
}

/* For a request that is done, and that the program gives up. */
static inline void mm_request_dismiss(struct mm_call *call, MPI_Request request)
{
    if (request->kind == MM_TASK_REQUEST && request->methods->dismiss)
        request->methods->dismiss(call, request);
    mm_request_delete(request);
}

/* Accepts MPI_REQUEST_NULL. */
static inline bool mm_check_request(struct mm_call *call, MPI_Request request, const char *name)
{
    return MM_REQUIRE(call,
                      request == MPI_REQUEST_NULL ||
                          ((uintptr_t)request >= MM_FIRST_HANDLE &&
                           request->kind >= MM_SEND_REQUEST && request->kind <= MM_TASK_REQUEST),
                      MPI_ERR_REQUEST, "%s is no request, or was completed or freed", name);
}

/* Refuses MPI_REQUEST_NULL, and sets call->comm. */
bool mm_check_real_request(struct mm_call *call, const MPI_Request *request, const char *name);

/* For mm_call_wait. */
static inline bool mm_request_is_done(void *request)
{
    return mm_transfer_is_done(&((MPI_Request)request)->transfer);
}

/* With the engine's lock. */
static inline void mm_request_await(const struct mm_call *call, MPI_Request request)
{
    if (!mm_request_is_done(request))
        mm_call_wait(call, mm_request_is_done, request);
}

/* The part of mm_request_report that most calls do not need. */
void mm_request_describe(struct mm_call *call, MPI_Request request, MPI_Status *status);

/* Fills in the status of a request that is done, and raises its error if it has one. */
static inline void mm_request_report(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE || request->kind == MM_TASK_REQUEST ||
        (request->kind == MM_RECEIVE_REQUEST &&
         request->transfer.message_size > request->transfer.data.size))
        mm_request_describe(call, request, status);
}

/* For a blocking call that is made of a task: waits for it, reports, and frees the request. */
void mm_request_conclude(struct mm_call *call, MPI_Request request, MPI_Status *status);

/* Accepts MPI_STATUS_IGNORE, and leaves MPI_ERROR alone as the standard asks. */
void mm_status_set(MPI_Status *status, struct mm_label label, uint64_t bytes, bool cancelled);

#endif
