/* Single sends and receives: blocking, immediate and persistent. */
#include "minimpi/api/message.h"

enum timing {
    IMMEDIATE,
    PERSISTENT,
};

MM_INLINE int send_blocking(struct mm_call *call, const struct mm_message *message, MPI_Comm comm,
                            enum mm_send_mode mode)
{
    struct MPI_ABI_Request request;

    if (!mm_check_comm(call, comm) ||
        !mm_prepare_send(call, &request, message, mode, &mm_buf_names, "tag"))
        return call->error;
    if (mode == MM_BUFFERED_SEND) {
        mm_start_message(call, &request);
    } else {
        mm_engine_lock(mm_engine());
        if (mode == MM_SYNCHRONOUS_SEND || !mm_try_send(&request)) {
            mm_start_send(&request);
            mm_request_await(call, &request);
        }
        mm_engine_unlock(mm_engine());
    }
    mm_type_release(request.transfer.data.type);
    return call->error;
}

MM_INLINE int receive_blocking(struct mm_call *call, const struct mm_message *message,
                               MPI_Comm comm, MPI_Status *status)
{
    struct MPI_ABI_Request request;

    if (!mm_check_comm(call, comm) ||
        !mm_prepare_receive(call, &request, message, &mm_buf_names, "tag"))
        return call->error;
    mm_engine_lock(mm_engine());
    mm_start_receive(&request);
    mm_request_await(call, &request);
    mm_engine_unlock(mm_engine());
    mm_request_report(call, &request, status);
    mm_type_release(request.transfer.data.type);
    return call->error;
}

/* Gives the program a request that was prepared, and deletes one that was refused. */
MM_INLINE int hand_out(struct mm_call *call, MPI_Request request, bool is_prepared,
                       enum timing timing, MPI_Request *handle)
{
    request->is_persistent = request->is_idle = timing == PERSISTENT;
    if (is_prepared && (timing == PERSISTENT || mm_start_message(call, request)))
        *handle = request;
    else
        mm_request_delete(request);
    return call->error;
}

MM_INLINE int request_send(struct mm_call *call, const struct mm_message *message, MPI_Comm comm,
                           enum mm_send_mode mode, enum timing timing, MPI_Request *handle)
{
    MPI_Request request;

    if (!mm_check_comm(call, comm) || !mm_request_new(call, handle, &request))
        return call->error;

    const bool is_prepared = mm_prepare_send(call, request, message, mode, &mm_buf_names, "tag");
    return hand_out(call, request, is_prepared, timing, handle);
}

MM_INLINE int request_receive(struct mm_call *call, const struct mm_message *message, MPI_Comm comm,
                              enum timing timing, MPI_Request *handle)
{
    MPI_Request request;

    if (!mm_check_comm(call, comm) || !mm_request_new(call, handle, &request))
        return call->error;

    const bool is_prepared = mm_prepare_receive(call, request, message, &mm_buf_names, "tag");
    return hand_out(call, request, is_prepared, timing, handle);
}

/* The rarer modes share one copy of the code. */

static int send_in_mode(struct mm_call *call, const struct mm_message *message, MPI_Comm comm,
                        enum mm_send_mode mode)
{
    return send_blocking(call, message, comm, mode);
}

static int request_in_mode(struct mm_call *call, const struct mm_message *message, MPI_Comm comm,
                           enum mm_send_mode mode, enum timing timing, MPI_Request *handle)
{
    return request_send(call, message, comm, mode, timing, handle);
}

#define MESSAGE(peer) (&(struct mm_message){buf, count, datatype, peer, tag})

#define SEND(name, count_type, function, mode)                                                   \
    int PMPI_##name(const void *buf, count_type count, MPI_Datatype datatype, int dest, int tag, \
                    MPI_Comm comm)                                                               \
    {                                                                                            \
        return function(&MM_CALL, MESSAGE(dest), comm, mode);                                    \
    }

#define SEND_REQUEST(name, count_type, function, mode, timing)                                   \
    int PMPI_##name(const void *buf, count_type count, MPI_Datatype datatype, int dest, int tag, \
                    MPI_Comm comm, MPI_Request *request)                                         \
    {                                                                                            \
        return function(&MM_CALL, MESSAGE(dest), comm, mode, timing, request);                   \
    }

#define RECEIVE(name, count_type, ...)                                                       \
    int PMPI_##name(void *buf, count_type count, MPI_Datatype datatype, int source, int tag, \
                    MPI_Comm comm, MPI_Status *status)                                       \
    {                                                                                        \
        return receive_blocking(&MM_CALL, MESSAGE(source), comm, status);                    \
    }

#define RECEIVE_REQUEST(name, count_type, timing)                                            \
    int PMPI_##name(void *buf, count_type count, MPI_Datatype datatype, int source, int tag, \
                    MPI_Comm comm, MPI_Request *request)                                     \
    {                                                                                        \
        return request_receive(&MM_CALL, MESSAGE(source), comm, timing, request);            \
    }

MM_BOTH_SIZES(SEND, Send, send_blocking, MM_STANDARD_SEND);
MM_BOTH_SIZES(SEND, Rsend, send_in_mode, MM_STANDARD_SEND);
MM_BOTH_SIZES(SEND, Ssend, send_in_mode, MM_SYNCHRONOUS_SEND);
MM_BOTH_SIZES(SEND, Bsend, send_in_mode, MM_BUFFERED_SEND);
MM_BOTH_SIZES(RECEIVE, Recv, );

MM_BOTH_SIZES(SEND_REQUEST, Isend, request_send, MM_STANDARD_SEND, IMMEDIATE);
MM_BOTH_SIZES(SEND_REQUEST, Irsend, request_in_mode, MM_STANDARD_SEND, IMMEDIATE);
MM_BOTH_SIZES(SEND_REQUEST, Issend, request_in_mode, MM_SYNCHRONOUS_SEND, IMMEDIATE);
MM_BOTH_SIZES(SEND_REQUEST, Ibsend, request_in_mode, MM_BUFFERED_SEND, IMMEDIATE);
MM_BOTH_SIZES(RECEIVE_REQUEST, Irecv, IMMEDIATE);

MM_BOTH_SIZES(SEND_REQUEST, Send_init, request_in_mode, MM_STANDARD_SEND, PERSISTENT);
MM_BOTH_SIZES(SEND_REQUEST, Rsend_init, request_in_mode, MM_STANDARD_SEND, PERSISTENT);
MM_BOTH_SIZES(SEND_REQUEST, Ssend_init, request_in_mode, MM_SYNCHRONOUS_SEND, PERSISTENT);
MM_BOTH_SIZES(SEND_REQUEST, Bsend_init, request_in_mode, MM_BUFFERED_SEND, PERSISTENT);
MM_BOTH_SIZES(RECEIVE_REQUEST, Recv_init, PERSISTENT);
