/* A send and a receive in one call. */
#include "minimpi/api/message.h"

struct swap {
    struct MPI_ABI_Request send, receive;
    void *packed;      /* what is sent, if the receive replaces it */
    MPI_Request whole; /* of an immediate call */
    int pending;
};

static void empty_swap(struct swap *swap)
{
    mm_type_release(swap->send.transfer.data.type);
    mm_type_release(swap->receive.transfer.data.type);
    free(swap->packed);
}

static bool set_aside(struct mm_call *call, struct swap *swap)
{
    struct mm_span *data = &swap->send.transfer.data;

    swap->packed = malloc(data->size + 1);
    if (!mm_check_memory(call, swap->packed)) {
        empty_swap(swap);
        return false;
    }
    mm_span_pack(data, swap->packed);
    mm_type_release(data->type);
    *data = mm_span_of_bytes(swap->packed, data->size);
    return true;
}

struct arguments {
    struct mm_message out, in;
    MPI_Comm comm;
    bool replaces;
};

static inline bool prepare(struct mm_call *call, struct swap *swap,
                           const struct arguments *arguments)
{
    const bool replaces = arguments->replaces;

    swap->packed = NULL;
    if (!mm_check_comm(call, arguments->comm) ||
        !mm_prepare_send(call, &swap->send, &arguments->out, MM_STANDARD_SEND,
                         replaces ? &mm_buf_names : &mm_sendbuf_names, "sendtag"))
        return false;
    if (!mm_prepare_receive(call, &swap->receive, &arguments->in,
                            replaces ? &mm_buf_names : &mm_recvbuf_names, "recvtag")) {
        mm_type_release(swap->send.transfer.data.type);
        return false;
    }
    return !replaces || set_aside(call, swap);
}

static int swap_blocking(struct mm_call *call, const struct arguments *arguments,
                         MPI_Status *status)
{
    struct swap swap;

    if (!prepare(call, &swap, arguments))
        return call->error;
    mm_engine_lock(mm_engine());
    mm_start_receive(&swap.receive);
    if (!mm_try_send(&swap.send)) {
        mm_start_send(&swap.send);
        mm_request_await(call, &swap.send);
    }
    mm_request_await(call, &swap.receive);
    mm_engine_unlock(mm_engine());
    mm_request_report(call, &swap.receive, status);
    empty_swap(&swap);
    return call->error;
}

static void count_down(struct swap *swap)
{
    if (--swap->pending == 0)
        mm_request_finish(swap->whole);
}

static void on_sent(struct mm_transfer *transfer)
{
    count_down(DG_OWNER(transfer, struct swap, send.transfer));
}

static void on_received(struct mm_transfer *transfer)
{
    count_down(DG_OWNER(transfer, struct swap, receive.transfer));
}

static void start_swap(MPI_Request request)
{
    struct swap *swap = request->task;

    swap->whole = request;
    swap->pending = 1 + (swap->send.peer != MPI_PROC_NULL) + (swap->receive.peer != MPI_PROC_NULL);
    swap->send.transfer.finished = on_sent;
    swap->receive.transfer.finished = on_received;
    mm_start_receive(&swap->receive);
    mm_start_send(&swap->send);
    count_down(swap);
}

static void report_swap(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    mm_request_report(call, &((struct swap *)request->task)->receive, status);
}

static void free_swap(void *swap)
{
    empty_swap(swap);
    free(swap);
}

static int swap_immediate(struct mm_call *call, const struct arguments *arguments,
                          MPI_Request *request)
{
    static const struct mm_task_methods methods = {
        .start = start_swap, .report = report_swap, .free = free_swap};
    struct swap *swap = malloc(sizeof *swap);

    if (mm_check_memory(call, swap) && prepare(call, swap, arguments))
        mm_request_for_task(call, &methods, swap, false, request);
    else
        free(swap);
    return call->error;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SWAP(name, count_type, function, result_type)                                           \
    int PMPI_##name(const void *sendbuf, count_type sendcount, MPI_Datatype sendtype, int dest, \
                    int sendtag, void *recvbuf, count_type recvcount, MPI_Datatype recvtype,    \
                    int source, int recvtag, MPI_Comm comm, result_type *result)                \
    {                                                                                           \
        const struct arguments arguments = {{sendbuf, sendcount, sendtype, dest, sendtag},      \
                                            {recvbuf, recvcount, recvtype, source, recvtag},    \
                                            comm,                                               \
                                            false};                                             \
        return function(&MM_CALL, &arguments, result);                                          \
    }

#define SWAP_IN_PLACE(name, count_type, function, result_type)                                 \
    int PMPI_##name(void *buf, count_type count, MPI_Datatype datatype, int dest, int sendtag, \
                    int source, int recvtag, MPI_Comm comm, result_type *result)               \
    {                                                                                          \
        const struct arguments arguments = {{buf, count, datatype, dest, sendtag},             \
                                            {buf, count, datatype, source, recvtag},           \
                                            comm,                                              \
                                            true};                                             \
        return function(&MM_CALL, &arguments, result);                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

MM_BOTH_SIZES(SWAP, Sendrecv, swap_blocking, MPI_Status);
MM_BOTH_SIZES(SWAP, Isendrecv, swap_immediate, MPI_Request);
MM_BOTH_SIZES(SWAP_IN_PLACE, Sendrecv_replace, swap_blocking, MPI_Status);
MM_BOTH_SIZES(SWAP_IN_PLACE, Isendrecv_replace, swap_immediate, MPI_Request);
