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
bool mm_request_new(struct mm_call *call, MPI_Request *handle, MPI_Request *request);
void mm_request_delete(MPI_Request request);

/* For mm_call_wait. */
bool mm_request_is_done(void *request);

/* Fills in the status of a request that is done, and raises its error if it has one. */
void mm_request_report(struct mm_call *call, MPI_Request request, MPI_Status *status);

/* Accepts MPI_STATUS_IGNORE, and leaves MPI_ERROR alone as the standard asks. */
void mm_status_set(MPI_Status *status, struct mm_label label, uint64_t bytes, bool cancelled);

#endif
