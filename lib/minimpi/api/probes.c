/* Looking for messages, and receiving those that a matched probe has claimed. */
#include "minimpi/api/message.h"

struct probe {
    bool waits, claims;
    struct mm_label pattern, label;
    uint64_t size;
    struct mm_arrival *arrival;
};

/* What an MPI_Message stands for. */
struct claim {
    struct mm_arrival *arrival;
    struct mm_comm *comm; /* held */
};

static bool has_message(void *context)
{
    struct probe *probe = context;

    if (!probe->arrival) {
        probe->arrival = mm_probe(mm_engine(), probe->pattern, &probe->label, &probe->size);
        if (probe->arrival && probe->claims)
            mm_claim(probe->arrival);
    }
    return probe->arrival;
}

static bool search(const struct mm_call *call, struct probe *probe)
{
    mm_engine_lock(mm_engine());
    if (probe->waits)
        mm_call_wait(call, has_message, probe);
    else if (!has_message(probe))
        mm_engine_poll(mm_engine());

    const bool found = has_message(probe);
    mm_engine_unlock(mm_engine());
    return found;
}

static MPI_Message hand_out(const struct mm_call *call, struct mm_arrival *arrival)
{
    struct claim *claim = malloc(sizeof *claim);
    MPI_Message message = claim ? mm_handle_new(MM_MESSAGE_HANDLE, claim) : NULL;

    if (!message)
        mm_fail_job("%s: out of memory for a message under way", call->name);
    *claim = (struct claim){arrival, mm_comm_hold(call->comm)};
    return message;
}

static int probe_for(struct mm_call *call, struct probe probe, int source, int tag, MPI_Comm comm,
                     int *flag, MPI_Message *message, MPI_Status *status)
{
    if (!mm_check_comm(call, comm) || !mm_check_pattern(call, source, tag, "tag") ||
        !mm_check_pointer(call, flag, "flag") ||
        (probe.claims && !mm_check_pointer(call, message, "message")))
        return call->error;

    probe.pattern = (struct mm_label){mm_comm_context(call->comm, MM_MESSAGE_CHANNEL), source, tag};
    probe.label = MM_FROM_NOBODY;
    *flag = source == MPI_PROC_NULL || search(call, &probe);
    if (*flag)
        mm_status_set(status, probe.label, probe.size, false);
    if (message && probe.arrival)
        *message = hand_out(call, probe.arrival);
    else if (message)
        *message = *flag ? MPI_MESSAGE_NO_PROC : MPI_MESSAGE_NULL;
    return MPI_SUCCESS;
}

int PMPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return probe_for(&MM_CALL, (struct probe){.waits = true}, source, tag, comm, &(int){0}, NULL,
                     status);
}
MM_ALIAS(Probe);

int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    return probe_for(&MM_CALL, (struct probe){0}, source, tag, comm, flag, NULL, status);
}
MM_ALIAS(Iprobe);

int PMPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    return probe_for(&MM_CALL, (struct probe){.waits = true, .claims = true}, source, tag, comm,
                     &(int){0}, message, status);
}
MM_ALIAS(Mprobe);

int PMPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                 MPI_Status *status)
{
    return probe_for(&MM_CALL, (struct probe){.claims = true}, source, tag, comm, flag, message,
                     status);
}
MM_ALIAS(Improbe);

/* The claim is NULL for MPI_MESSAGE_NO_PROC. */
static bool check_message(struct mm_call *call, const MPI_Message *message, struct claim **claim)
{
    if (!mm_check_running(call) || !mm_check_pointer(call, message, "message"))
        return false;
    *claim = mm_handle_find(*message, MM_MESSAGE_HANDLE);
    if (!MM_REQUIRE(
            call, *claim || *message == MPI_MESSAGE_NO_PROC, MPI_ERR_REQUEST, "message is %s",
            *message == MPI_MESSAGE_NULL ? "MPI_MESSAGE_NULL" : "no message, or was received"))
        return false;
    call->comm = *claim ? (*claim)->comm : mm_process.self;
    return true;
}

static int receive_immediate(struct mm_call *call, struct mm_message data, MPI_Message *message,
                             MPI_Request *handle)
{
    struct claim *claim;
    MPI_Request request;

    if (!check_message(call, message, &claim) || !mm_request_new(call, handle, &request))
        return call->error;
    data.peer = claim ? MPI_ANY_SOURCE : MPI_PROC_NULL;
    if (!mm_prepare_data(call, request, MM_RECEIVE_REQUEST, &data, &mm_buf_names)) {
        mm_request_delete(request);
        return call->error;
    }
    if (claim) {
        mm_engine_lock(mm_engine());
        mm_receive_claimed(claim->arrival, &request->transfer);
        mm_engine_unlock(mm_engine());
        mm_handle_free(*message);
        mm_comm_release(claim->comm);
        free(claim);
    } else {
        mm_skip_transfer(&request->transfer);
    }
    *message = MPI_MESSAGE_NULL;
    *handle = request;
    return MPI_SUCCESS;
}

static int receive_blocking(struct mm_call *call, struct mm_message data, MPI_Message *message,
                            MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;

    if (receive_immediate(call, data, message, &request) == MPI_SUCCESS)
        mm_request_conclude(call, request, status);
    return call->error;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define RECEIVE(name, count_type, function, result_type)                                      \
    int PMPI_##name(void *buf, count_type count, MPI_Datatype datatype, MPI_Message *message, \
                    result_type *result)                                                      \
    {                                                                                         \
        return function(&MM_CALL, (struct mm_message){buf, count, datatype, 0, 0}, message,   \
                        result);                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

MM_BOTH_SIZES(RECEIVE, Mrecv, receive_blocking, MPI_Status);
MM_BOTH_SIZES(RECEIVE, Imrecv, receive_immediate, MPI_Request);
