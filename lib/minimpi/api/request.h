/* A send or receive as the program sees it. Blocking calls keep one on their stack. */
#ifndef DESKGRID_MINIMPI_API_REQUEST_H
#define DESKGRID_MINIMPI_API_REQUEST_H

#include "minimpi/api/call.h"

/* Unlikely values, so that a stale or wild handle is noticed. */
enum mm_request_kind {
    MM_NO_REQUEST,
    MM_SEND_REQUEST = 0x53454e44,
    MM_RECEIVE_REQUEST = 0x52454356,
};

/* The tag is the ABI's, so that an MPI_Request points to one. */
struct MPI_ABI_Request {
    struct mm_transfer transfer;
    enum mm_request_kind kind;
    bool cancelled;
    struct mm_comm *comm; /* held while the program has a handle */
};

/* Checks where the handle goes, and makes a request on the call's communicator. */
static inline bool mm_request_new(struct mm_call *call, MPI_Request *handle, MPI_Request *request)
{
    if (!mm_check_pointer(call, handle, "request"))
        return false;
    *handle = MPI_REQUEST_NULL;
    *request = mm_pool_take(&mm_process.requests, sizeof **request);
    if (!mm_check_memory(call, *request))
        return false;
    (*request)->comm = mm_comm_hold(call->comm);
    return true;
}

static inline void mm_request_delete(MPI_Request request)
{
    request->kind = MM_NO_REQUEST;
    mm_comm_release(request->comm);
    mm_pool_give(&mm_process.requests, request);
}

/* For mm_call_wait. */
static inline bool mm_request_is_done(void *request)
{
    return mm_transfer_is_done(&((MPI_Request)request)->transfer);
}

/* The part of mm_request_report that most calls do not need. */
void mm_request_describe(struct mm_call *call, MPI_Request request, MPI_Status *status);

/* Fills in the status of a request that is done, and raises its error if it has one. */
static inline void mm_request_report(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE ||
        (request->kind == MM_RECEIVE_REQUEST &&
         request->transfer.message_size > request->transfer.data.size))
        mm_request_describe(call, request, status);
}

/* Accepts MPI_STATUS_IGNORE, and leaves MPI_ERROR alone as the standard asks. */
void mm_status_set(MPI_Status *status, struct mm_label label, uint64_t bytes, bool cancelled);

#endif
