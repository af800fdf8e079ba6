/* Checking and starting sends and receives, for the calls that are made of them. */
#ifndef DESKGRID_MINIMPI_API_MESSAGE_H
#define DESKGRID_MINIMPI_API_MESSAGE_H

#include "minimpi/api/request.h"

/* The program's arguments for one direction. */
struct mm_message {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
    int peer, tag;
};

#define MM_FROM_NOBODY ((struct mm_label){0, MPI_PROC_NULL, MPI_ANY_TAG})

static inline bool mm_check_pattern(struct mm_call *call, int source, int tag, const char *tag_name)
{
    return (source == MPI_ANY_SOURCE || source == MPI_PROC_NULL ||
            mm_check_rank(call, source, "source", MPI_ERR_RANK)) &&
           (tag == MPI_ANY_TAG || mm_check_tag(call, tag, tag_name));
}

/* The last step of a preparation. A prepared request holds its datatype. */
MM_INLINE bool mm_prepare_data(struct mm_call *call, MPI_Request request, enum mm_request_kind kind,
                               const struct mm_message *message, const struct mm_names *names)
{
    /* Programs written for MPICH pass no datatype for nothing to or from nobody. */
    const bool is_void = message->peer == MPI_PROC_NULL && message->count == 0;

    if (!mm_check_data(call, names, message->buffer, message->count,
                       is_void ? MPI_BYTE : message->datatype, &request->transfer.data))
        return false;
    mm_type_hold(request->transfer.data.type);
    request->transfer.finished = NULL;
    request->kind = kind;
    request->comm = call->comm;
    request->peer = message->peer;
    request->tag = message->tag;
    return true;
}

MM_INLINE bool mm_prepare_send(struct mm_call *call, MPI_Request request,
                               const struct mm_message *message, enum mm_send_mode mode,
                               const struct mm_names *names, const char *tag_name)
{
    request->mode = mode;
    return (message->peer == MPI_PROC_NULL ||
            mm_check_rank(call, message->peer, "dest", MPI_ERR_RANK)) &&
           mm_check_tag(call, message->tag, tag_name) &&
           mm_prepare_data(call, request, MM_SEND_REQUEST, message, names);
}

MM_INLINE bool mm_prepare_receive(struct mm_call *call, MPI_Request request,
                                  const struct mm_message *message, const struct mm_names *names,
                                  const char *tag_name)
{
    return mm_check_pattern(call, message->peer, message->tag, tag_name) &&
           mm_prepare_data(call, request, MM_RECEIVE_REQUEST, message, names);
}

/* For a send or receive with MPI_PROC_NULL. */
static inline void mm_skip_transfer(struct mm_transfer *transfer)
{
    transfer->label = MM_FROM_NOBODY;
    transfer->message_size = 0;
    transfer->cancelled = false;
    atomic_init(&transfer->done, true);
}

static inline struct mm_label mm_label_of_send(MPI_Request request)
{
    return (struct mm_label){mm_comm_context(request->comm, MM_MESSAGE_CHANNEL),
                             request->comm->group->rank, request->tag};
}

/* With the engine's lock: the short way for a standard send that cannot be cancelled. Returns
 * whether it is done, and otherwise it has yet to be started. */
MM_INLINE bool mm_try_send(MPI_Request request)
{
    if (request->peer == MPI_PROC_NULL)
        return true;

    const int to = request->comm->peers->world_ranks[request->peer];
    if (!mm_send_at_once(mm_engine(), &request->transfer.data, mm_label_of_send(request), to))
        return false;
    mm_count_traffic(mm_engine(), to, request->transfer.data.size);
    return true;
}

/* With the engine's lock. The transfer is the request's own, or that of a copy of its data. */
MM_INLINE void mm_start_send_of(MPI_Request request, struct mm_transfer *transfer,
                                enum mm_mode mode)
{
    if (request->peer == MPI_PROC_NULL) {
        mm_skip_transfer(transfer);
        return;
    }

    const int to = request->comm->peers->world_ranks[request->peer];
    const size_t size = transfer->data.size;
    transfer->label = mm_label_of_send(request);
    /* A rank that only sends would not see the credit that has come back. */
    if (!mm_has_credit(mm_engine(), to, size))
        mm_engine_poll(mm_engine());
    mm_send(mm_engine(), transfer, to, mode);
    mm_count_traffic(mm_engine(), to, size); /* afterwards, when no rank waits for it */
}

/* With the engine's lock. */
MM_INLINE void mm_start_send(MPI_Request request)
{
    mm_start_send_of(request, &request->transfer,
                     request->mode == MM_SYNCHRONOUS_SEND ? MM_SYNCHRONOUS : MM_STANDARD);
}

/* With the engine's lock. */
MM_INLINE void mm_start_receive(MPI_Request request)
{
    if (request->peer == MPI_PROC_NULL) {
        mm_skip_transfer(&request->transfer);
        return;
    }
    request->transfer.label = (struct mm_label){mm_comm_context(request->comm, MM_MESSAGE_CHANNEL),
                                                request->peer, request->tag};
    mm_receive(mm_engine(), &request->transfer);
}

/* Without the lock. The request is done at once, unless an error is raised. */
bool mm_start_buffered_send(struct mm_call *call, MPI_Request request);

/* Without the lock, for a communicator that is being freed: waits for its buffered sends. */
void mm_drop_send_buffer(struct mm_call *call);

/* After the job is left: frees the buffers that the program never detached. */
void mm_free_send_buffers(void);

/* Without the lock: starts a prepared send of any mode, or a receive. */
MM_INLINE bool mm_start_message(struct mm_call *call, MPI_Request request)
{
    if (request->kind == MM_SEND_REQUEST && request->mode == MM_BUFFERED_SEND &&
        request->peer != MPI_PROC_NULL)
        return mm_start_buffered_send(call, request);
    mm_engine_lock(mm_engine());
    if (request->kind == MM_SEND_REQUEST)
        mm_start_send(request);
    else
        mm_start_receive(request);
    mm_engine_unlock(mm_engine());
    return true;
}

#endif
