/* Duplicating communicators. The first member sends the new id straight to all others, so nobody
 * waits for more than one message. */
#include "minimpi/api/creation.h"
#include "minimpi/api/request.h"

struct notice {
    struct mm_transfer transfer;
    MPI_Request request;
};

struct duplication {
    struct mm_comm *copy;     /* held; it has this rank's proposal until the real id arrives */
    struct mm_group *members; /* of both groups */
    uint64_t id;
    int tag, pending;
    struct notice notices[];
};

static void count_down(MPI_Request request)
{
    struct duplication *duplication = request->task;

    if (--duplication->pending == 0)
        mm_request_finish(request);
}

static void on_finished(struct mm_transfer *transfer)
{
    count_down(DG_OWNER(transfer, struct notice, transfer)->request);
}

static struct mm_transfer *prepare_notice(MPI_Request request, int index)
{
    struct duplication *duplication = request->task;
    struct notice *notice = &duplication->notices[index];

    duplication->pending++;
    notice->request = request;
    notice->transfer.data = mm_span_of_bytes(&duplication->id, sizeof duplication->id);
    notice->transfer.label =
        (struct mm_label){mm_comm_context(request->comm, MM_COLLECTIVE_CHANNEL),
                          duplication->members->world_ranks[0], duplication->tag};
    notice->transfer.finished = on_finished;
    return &notice->transfer;
}

static void start(MPI_Request request)
{
    struct duplication *duplication = request->task;
    const struct mm_group *members = duplication->members;

    duplication->pending = 1;
    if (members->rank != 0)
        mm_receive(mm_engine(), prepare_notice(request, 0));
    for (int rank = 1; members->rank == 0 && rank < members->size; rank++)
        mm_send(mm_engine(), prepare_notice(request, rank), members->world_ranks[rank],
                MM_STANDARD);
    count_down(request);
}

/* The program may use the copy only after this. */
static void report(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    struct duplication *duplication = request->task;

    (void)call, (void)status;
    duplication->copy->id = duplication->id;
}

static void free_duplication(void *task)
{
    struct duplication *duplication = task;

    if (duplication->copy)
        mm_comm_release(duplication->copy);
    mm_group_release(duplication->members);
    free(duplication);
}

static struct mm_comm *begin(struct mm_call *call, MPI_Comm *newcomm, MPI_Request *request)
{
    static const struct mm_task_methods methods = {
        .start = start, .report = report, .free = free_duplication};
    struct mm_comm *original = call->comm;
    struct mm_group *members = mm_join_groups(call, original->group, original->peers);

    if (!members)
        return NULL;

    const size_t notices = members->rank == 0 ? members->size : 1;
    struct duplication *duplication = malloc(sizeof *duplication + notices * sizeof(struct notice));
    if (!mm_check_memory(call, duplication)) {
        mm_group_release(members);
        return NULL;
    }
    *duplication = (struct duplication){
        .members = members, .id = mm_propose_id(), .tag = mm_comm_next_tag(original)};

    struct mm_comm *copy =
        mm_publish_comm(call, original->group, original->peers, duplication->id, newcomm);
    if (!copy) {
        free_duplication(duplication);
        return NULL;
    }
    duplication->copy = mm_comm_hold(copy);
    copy->topology = mm_topology_hold(original->topology);
    mm_request_for_task(call, &methods, duplication, false, request);
    return copy;
}

static int duplicate_immediate(struct mm_call *call, MPI_Comm comm, MPI_Info info,
                               MPI_Comm *newcomm, MPI_Request *request)
{
    if (!mm_begin_creation(call, comm, newcomm) || !mm_check_hints(call, info) ||
        !mm_check_pointer(call, request, "request"))
        return call->error;
    *request = MPI_REQUEST_NULL;

    struct mm_comm *copy = begin(call, newcomm, request);
    if (!copy || (!call->error &&
                  mm_copy_attributes(call, mm_comm_bearer(call->comm), mm_comm_bearer(copy))))
        return call->error;
    if (*request != MPI_REQUEST_NULL)
        PMPI_Request_free(request);
    PMPI_Comm_free(newcomm);
    return call->error;
}

static int duplicate_blocking(struct mm_call *call, MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    MPI_Request request = MPI_REQUEST_NULL;

    if (duplicate_immediate(call, comm, info, newcomm, &request) == MPI_SUCCESS)
        mm_request_conclude(call, request, MPI_STATUS_IGNORE);
    return call->error;
}

int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    return duplicate_blocking(&MM_CALL, comm, MPI_INFO_NULL, newcomm);
}
MM_ALIAS(Comm_dup);

int PMPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    return duplicate_blocking(&MM_CALL, comm, info, newcomm);
}
MM_ALIAS(Comm_dup_with_info);

int PMPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return duplicate_immediate(&MM_CALL, comm, MPI_INFO_NULL, newcomm, request);
}
MM_ALIAS(Comm_idup);

int PMPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request)
{
    return duplicate_immediate(&MM_CALL, comm, info, newcomm, request);
}
MM_ALIAS(Comm_idup_with_info);
