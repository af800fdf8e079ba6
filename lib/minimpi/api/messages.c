/* Point-to-point messages. */
#include "minimpi/api/request.h"

/* The program's arguments for one direction. */
struct message {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
    int peer, tag;
};

static const struct mm_label from_nobody = {0, MPI_PROC_NULL, MPI_ANY_TAG};

static bool check_pattern(struct mm_call *call, int source, int tag, const char *tag_name)
{
    return (source == MPI_ANY_SOURCE || source == MPI_PROC_NULL ||
            mm_check_rank(call, source, "source", MPI_ERR_RANK)) &&
           (tag == MPI_ANY_TAG || mm_check_tag(call, tag, tag_name));
}

/* Programs written for MPICH pass no datatype for nothing to or from nobody. */
static inline bool check_data(struct mm_call *call, const struct mm_names *names,
                              const struct message *message, struct mm_span *data)
{
    const bool is_void = message->peer == MPI_PROC_NULL && message->count == 0;

    return mm_check_data(call, names, message->buffer, message->count,
                         is_void ? MPI_BYTE : message->datatype, data);
}

static void prepare(const struct mm_call *call, MPI_Request request, enum mm_request_kind kind,
                    int source, int tag)
{
    request->kind = kind;
    request->cancelled = false;
    request->comm = call->comm;
    request->transfer.label =
        (struct mm_label){mm_comm_context(call->comm, MM_MESSAGE_CHANNEL), source, tag};
    request->transfer.finished = NULL;
}

static inline bool prepare_send(struct mm_call *call, MPI_Request request,
                                const struct message *message, const struct mm_names *names,
                                const char *tag_name)
{
    prepare(call, request, MM_SEND_REQUEST, call->comm->group->rank, message->tag);
    return check_data(call, names, message, &request->transfer.data) &&
           (message->peer == MPI_PROC_NULL ||
            mm_check_rank(call, message->peer, "dest", MPI_ERR_RANK)) &&
           mm_check_tag(call, message->tag, tag_name);
}

static inline bool prepare_receive(struct mm_call *call, MPI_Request request,
                                   const struct message *message, const struct mm_names *names,
                                   const char *tag_name)
{
    prepare(call, request, MM_RECEIVE_REQUEST, message->peer, message->tag);
    return check_data(call, names, message, &request->transfer.data) &&
           check_pattern(call, message->peer, message->tag, tag_name);
}

/* These three need the engine's lock. */

static inline void start_send(MPI_Request request, int dest, enum mm_mode mode)
{
    if (dest == MPI_PROC_NULL) {
        atomic_init(&request->transfer.done, true);
        return;
    }

    const int to = request->comm->group->world_ranks[dest];
    /* A rank that only sends would not see the credit that has come back. */
    if (!mm_has_credit(mm_engine(), to, request->transfer.data.size))
        mm_engine_poll(mm_engine());
    mm_send(mm_engine(), &request->transfer, to, mode);
}

static inline void start_receive(MPI_Request request)
{
    struct mm_transfer *transfer = &request->transfer;

    if (transfer->label.source != MPI_PROC_NULL) {
        mm_receive(mm_engine(), transfer);
        return;
    }
    transfer->label = from_nobody;
    transfer->message_size = 0;
    atomic_init(&transfer->done, true);
}

static inline void finish(const struct mm_call *call, MPI_Request request)
{
    if (!mm_transfer_is_done(&request->transfer))
        mm_call_wait(call, mm_request_is_done, request);
}

static int send_blocking(struct mm_call *call, const struct message *message, MPI_Comm comm,
                         enum mm_mode mode)
{
    struct MPI_ABI_Request request;

    if (!mm_check_comm(call, comm) || !prepare_send(call, &request, message, &mm_buf_names, "tag"))
        return call->error;
    mm_engine_lock(mm_engine());
    start_send(&request, message->peer, mode);
    finish(call, &request);
    mm_engine_unlock(mm_engine());
    return MPI_SUCCESS;
}

static int send_immediate(struct mm_call *call, const struct message *message, MPI_Comm comm,
                          enum mm_mode mode, MPI_Request *handle)
{
    MPI_Request request;

    if (!mm_check_comm(call, comm) || !mm_request_new(call, handle, &request))
        return call->error;
    if (!prepare_send(call, request, message, &mm_buf_names, "tag")) {
        mm_request_delete(request);
        return call->error;
    }
    mm_engine_lock(mm_engine());
    start_send(request, message->peer, mode);
    mm_engine_unlock(mm_engine());
    *handle = request;
    return MPI_SUCCESS;
}

int PMPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return send_blocking(&MM_CALL, &(struct message){buf, count, datatype, dest, tag}, comm,
                         MM_STANDARD);
}
MM_ALIAS(Send);

int PMPI_Ssend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return send_blocking(&MM_CALL, &(struct message){buf, count, datatype, dest, tag}, comm,
                         MM_SYNCHRONOUS);
}
MM_ALIAS(Ssend);

int PMPI_Rsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return send_blocking(&MM_CALL, &(struct message){buf, count, datatype, dest, tag}, comm,
                         MM_STANDARD);
}
MM_ALIAS(Rsend);

int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    return send_immediate(&MM_CALL, &(struct message){buf, count, datatype, dest, tag}, comm,
                          MM_STANDARD, request);
}
MM_ALIAS(Isend);

int PMPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    return send_immediate(&MM_CALL, &(struct message){buf, count, datatype, dest, tag}, comm,
                          MM_SYNCHRONOUS, request);
}
MM_ALIAS(Issend);

int PMPI_Irsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    return send_immediate(&MM_CALL, &(struct message){buf, count, datatype, dest, tag}, comm,
                          MM_STANDARD, request);
}
MM_ALIAS(Irsend);

int PMPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Status *status)
{
    const struct message message = {buf, count, datatype, source, tag};
    struct mm_call call = MM_CALL;
    struct MPI_ABI_Request request;

    if (!mm_check_comm(&call, comm) ||
        !prepare_receive(&call, &request, &message, &mm_buf_names, "tag"))
        return call.error;
    mm_engine_lock(mm_engine());
    start_receive(&request);
    finish(&call, &request);
    mm_engine_unlock(mm_engine());
    mm_request_report(&call, &request, status);
    return call.error;
}
MM_ALIAS(Recv);

int PMPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    const struct message message = {buf, count, datatype, source, tag};
    struct mm_call call = MM_CALL;
    MPI_Request receive;

    if (!mm_check_comm(&call, comm) || !mm_request_new(&call, request, &receive))
        return call.error;
    if (!prepare_receive(&call, receive, &message, &mm_buf_names, "tag")) {
        mm_request_delete(receive);
        return call.error;
    }
    mm_engine_lock(mm_engine());
    start_receive(receive);
    mm_engine_unlock(mm_engine());
    *request = receive;
    return MPI_SUCCESS;
}
MM_ALIAS(Irecv);

static void exchange(struct mm_call *call, MPI_Request send, int dest, MPI_Request receive,
                     MPI_Status *status)
{
    mm_engine_lock(mm_engine());
    start_receive(receive);
    start_send(send, dest, MM_STANDARD);
    finish(call, receive);
    finish(call, send);
    mm_engine_unlock(mm_engine());
    mm_request_report(call, receive, status);
}

int PMPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                  void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                  MPI_Comm comm, MPI_Status *status)
{
    const struct message out = {sendbuf, sendcount, sendtype, dest, sendtag};
    const struct message in = {recvbuf, recvcount, recvtype, source, recvtag};
    struct mm_call call = MM_CALL;
    struct MPI_ABI_Request send, receive;

    if (mm_check_comm(&call, comm) &&
        prepare_send(&call, &send, &out, &mm_sendbuf_names, "sendtag") &&
        prepare_receive(&call, &receive, &in, &mm_recvbuf_names, "recvtag"))
        exchange(&call, &send, dest, &receive, status);
    return call.error;
}
MM_ALIAS(Sendrecv);

int PMPI_Sendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag,
                          int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    const struct message out = {buf, count, datatype, dest, sendtag};
    const struct message in = {buf, count, datatype, source, recvtag};
    struct mm_call call = MM_CALL;
    struct MPI_ABI_Request send, receive;

    if (!mm_check_comm(&call, comm) ||
        !prepare_send(&call, &send, &out, &mm_buf_names, "sendtag") ||
        !prepare_receive(&call, &receive, &in, &mm_buf_names, "recvtag"))
        return call.error;

    void *packed = malloc(send.transfer.data.size + 1);
    if (!mm_check_memory(&call, packed))
        return call.error;
    mm_span_pack(&send.transfer.data, packed);
    send.transfer.data = mm_span_of_bytes(packed, send.transfer.data.size);
    exchange(&call, &send, dest, &receive, status);
    free(packed);
    return call.error;
}
MM_ALIAS(Sendrecv_replace);

struct probe {
    struct mm_label pattern, label;
    uint64_t size;
};

static bool has_message(void *context)
{
    struct probe *probe = context;

    return probe->pattern.source == MPI_PROC_NULL ||
           mm_probe(mm_engine(), probe->pattern, &probe->label, &probe->size);
}

/* Waits if there is no flag to set. */
static void probe_for(const struct mm_call *call, int source, int tag, int *flag,
                      MPI_Status *status)
{
    struct probe probe = {
        {mm_comm_context(call->comm, MM_MESSAGE_CHANNEL), source, tag}, from_nobody, 0};

    mm_engine_lock(mm_engine());
    if (!flag)
        mm_call_wait(call, has_message, &probe);
    else if (!has_message(&probe))
        mm_engine_poll(mm_engine());

    const bool found = has_message(&probe);
    mm_engine_unlock(mm_engine());
    if (found)
        mm_status_set(status, probe.label, probe.size, false);
    if (flag)
        *flag = found;
}

int PMPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && check_pattern(&call, source, tag, "tag"))
        probe_for(&call, source, tag, NULL, status);
    return call.error;
}
MM_ALIAS(Probe);

int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && check_pattern(&call, source, tag, "tag") &&
        mm_check_pointer(&call, flag, "flag"))
        probe_for(&call, source, tag, flag, status);
    return call.error;
}
MM_ALIAS(Iprobe);
