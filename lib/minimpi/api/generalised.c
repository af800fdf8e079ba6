/* Generalised requests: tasks that the program carries out itself. */
#include "minimpi/api/request.h"

struct callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *state;
};

static void start(MPI_Request request)
{
    (void)request;
}

static void report(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    const struct callbacks *callbacks = request->task;
    MPI_Status ignored = {0};

    if (callbacks->query)
        mm_check_callback(call, callbacks->query(callbacks->state, status ? status : &ignored),
                          "query_fn");
}

static void cancel(struct mm_call *call, MPI_Request request)
{
    const struct callbacks *callbacks = request->task;

    if (callbacks->cancel)
        mm_check_callback(call, callbacks->cancel(callbacks->state, mm_request_is_done(request)),
                          "cancel_fn");
}

static void dismiss(struct mm_call *call, MPI_Request request)
{
    const struct callbacks *callbacks = request->task;

    if (callbacks->free)
        mm_check_callback(call, callbacks->free(callbacks->state), "free_fn");
}

static const struct mm_task_methods methods = {start, report, free, cancel, dismiss};

int PMPI_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
                        MPI_Request *request)
{
    struct mm_call call = MM_CALL;
    struct callbacks *callbacks;

    if (!mm_check_running(&call))
        return call.error;
    callbacks = malloc(sizeof *callbacks);
    if (mm_check_memory(&call, callbacks)) {
        *callbacks = (struct callbacks){query_fn, free_fn, cancel_fn, extra_state};
        mm_request_for_task(&call, &methods, callbacks, false, request);
    }
    return call.error;
}
MM_ALIAS(Grequest_start);

int PMPI_Grequest_complete(MPI_Request request)
{
    struct mm_call call = MM_CALL;

    if (!mm_check_real_request(&call, &request, "request") ||
        !MM_REQUIRE(&call, request->kind == MM_TASK_REQUEST && request->methods == &methods,
                    MPI_ERR_REQUEST, "request was not made by MPI_Grequest_start"))
        return call.error;
    mm_engine_lock(mm_engine());
    const bool was_freed = request->transfer.finished;
    if (!was_freed)
        mm_request_finish(request);
    mm_engine_unlock(mm_engine());
    /* Not by free_orphan, since the program's function must run without the lock. */
    if (was_freed)
        mm_request_dismiss(&call, request);
    return call.error;
}
MM_ALIAS(Grequest_complete);
