/* Waiting for requests, testing them, and giving them up. A request that is done needs no lock. */
#include "minimpi/api/request.h"

enum patience {
    TEST,
    WAIT,
};

struct request_set {
    MPI_Request *requests;
    int count;
    int at; /* where the last look stopped */
};

static bool check_request(struct mm_call *call, MPI_Request request, const char *name)
{
    return MM_REQUIRE(call,
                      request == MPI_REQUEST_NULL ||
                          ((uintptr_t)request >= MM_FIRST_HANDLE &&
                           (request->kind == MM_SEND_REQUEST || request->kind == MM_TASK_REQUEST ||
                            request->kind == MM_RECEIVE_REQUEST)),
                      MPI_ERR_REQUEST, "%s is no request, or was completed or freed", name);
}

static bool check_one(struct mm_call *call, const MPI_Request *request)
{
    return mm_check_running(call) && mm_check_pointer(call, request, "request") &&
           check_request(call, *request, "request");
}

static bool check_set(struct mm_call *call, const struct request_set *set)
{
    bool valid = mm_check_running(call) &&
                 MM_REQUIRE(call, set->count >= 0, MPI_ERR_COUNT, "count is %d, which is negative",
                            set->count) &&
                 (set->count == 0 || mm_check_pointer(call, set->requests, "array_of_requests"));

    for (int i = 0; valid && i < set->count; i++)
        valid = check_request(call, set->requests[i], "an entry of array_of_requests");
    return valid;
}

static bool is_finished(MPI_Request request)
{
    return request != MPI_REQUEST_NULL && mm_transfer_is_done(&request->transfer);
}

static bool all_are_done(void *context)
{
    struct request_set *set = context;

    while (set->at < set->count &&
           (set->requests[set->at] == MPI_REQUEST_NULL || is_finished(set->requests[set->at])))
        set->at++;
    return set->at == set->count;
}

/* Also true, with `at` past the end, if all are null. */
static bool any_is_done(void *context)
{
    struct request_set *set = context;
    bool all_null = true;

    for (set->at = 0; set->at < set->count; set->at++) {
        if (is_finished(set->requests[set->at]))
            return true;
        all_null &= set->requests[set->at] == MPI_REQUEST_NULL;
    }
    return all_null;
}

/* Returns whether the condition holds in the end. */
static inline bool progress(const struct mm_call *call, enum patience patience,
                            bool (*done)(void *), void *context)
{
    if (done(context))
        return true;
    mm_engine_lock(mm_engine());
    if (patience == WAIT)
        mm_call_wait(call, done, context);
    else
        mm_engine_poll(mm_engine());
    mm_engine_unlock(mm_engine());
    return done(context);
}

static void set_empty(MPI_Status *status)
{
    mm_status_set(status, (struct mm_label){0, MPI_ANY_SOURCE, MPI_ANY_TAG}, 0, false);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

/* For a request that is done or null. */
static inline void retire(struct mm_call *call, MPI_Request *request, MPI_Status *status)
{
    if (*request == MPI_REQUEST_NULL) {
        set_empty(status);
        return;
    }
    mm_request_report(call, *request, status);
    mm_request_delete(*request);
    *request = MPI_REQUEST_NULL;
}

/* The same for one of several. MPI_ERROR is set only once there is an error, and then in all. */
static void retire_among(struct mm_call *call, MPI_Request *request, MPI_Status *statuses,
                         int index)
{
    struct mm_call own = {.name = call->name};

    retire(&own, request, statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[index]);
    if (statuses != MPI_STATUSES_IGNORE && (own.error || call->error)) {
        for (int earlier = 0; earlier < index && !call->error; earlier++)
            statuses[earlier].MPI_ERROR = MPI_SUCCESS;
        statuses[index].MPI_ERROR = own.error;
    }
    if (own.error)
        call->error = MPI_ERR_IN_STATUS;
}

static inline int complete_one(struct mm_call *call, enum patience patience, MPI_Request *request,
                               int *flag, MPI_Status *status)
{
    if (!check_one(call, request) || !mm_check_pointer(call, flag, "flag"))
        return call->error;
    *flag = *request == MPI_REQUEST_NULL || progress(call, patience, mm_request_is_done, *request);
    if (*flag)
        retire(call, request, status);
    return call->error;
}

static int complete_all(struct mm_call *call, enum patience patience, struct request_set set,
                        int *flag, MPI_Status *statuses)
{
    if (!check_set(call, &set) || !mm_check_pointer(call, flag, "flag"))
        return call->error;
    *flag = progress(call, patience, all_are_done, &set);
    for (int i = 0; *flag && i < set.count; i++)
        retire_among(call, &set.requests[i], statuses, i);
    return call->error;
}

static int complete_any(struct mm_call *call, enum patience patience, struct request_set set,
                        int *index, int *flag, MPI_Status *status)
{
    if (!check_set(call, &set) || !mm_check_pointer(call, index, "index") ||
        !mm_check_pointer(call, flag, "flag"))
        return call->error;
    *flag = progress(call, patience, any_is_done, &set);
    *index = set.at < set.count ? set.at : MPI_UNDEFINED;
    if (set.at < set.count)
        retire(call, &set.requests[set.at], status);
    else if (*flag)
        set_empty(status);
    return call->error;
}

static int complete_some(struct mm_call *call, enum patience patience, struct request_set set,
                         int *outcount, int *indices, MPI_Status *statuses)
{
    if (!check_set(call, &set) || !mm_check_pointer(call, outcount, "outcount") ||
        (set.count > 0 && !mm_check_pointer(call, indices, "array_of_indices")))
        return call->error;

    const bool all_null = progress(call, patience, any_is_done, &set) && set.at == set.count;
    *outcount = all_null ? MPI_UNDEFINED : 0;
    for (int i = set.at; i < set.count; i++) {
        if (is_finished(set.requests[i])) {
            indices[*outcount] = i;
            retire_among(call, &set.requests[i], statuses, (*outcount)++);
        }
    }
    return call->error;
}

int PMPI_Wait(MPI_Request *request, MPI_Status *status)
{
    return complete_one(&MM_CALL, WAIT, request, &(int){0}, status);
}
MM_ALIAS(Wait);

int PMPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    return complete_one(&MM_CALL, TEST, request, flag, status);
}
MM_ALIAS(Test);

int PMPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    return complete_all(&MM_CALL, WAIT, (struct request_set){requests, count, 0}, &(int){0},
                        statuses);
}
MM_ALIAS(Waitall);

int PMPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    return complete_all(&MM_CALL, TEST, (struct request_set){requests, count, 0}, flag, statuses);
}
MM_ALIAS(Testall);

int PMPI_Waitany(int count, MPI_Request requests[], int *indx, MPI_Status *status)
{
    return complete_any(&MM_CALL, WAIT, (struct request_set){requests, count, 0}, indx, &(int){0},
                        status);
}
MM_ALIAS(Waitany);

int PMPI_Testany(int count, MPI_Request requests[], int *indx, int *flag, MPI_Status *status)
{
    return complete_any(&MM_CALL, TEST, (struct request_set){requests, count, 0}, indx, flag,
                        status);
}
MM_ALIAS(Testany);

int PMPI_Waitsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                  MPI_Status *statuses)
{
    return complete_some(&MM_CALL, WAIT, (struct request_set){requests, incount, 0}, outcount,
                         indices, statuses);
}
MM_ALIAS(Waitsome);

int PMPI_Testsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                  MPI_Status *statuses)
{
    return complete_some(&MM_CALL, TEST, (struct request_set){requests, incount, 0}, outcount,
                         indices, statuses);
}
MM_ALIAS(Testsome);

static bool check_active(struct mm_call *call, const MPI_Request *request)
{
    return check_one(call, request) && MM_REQUIRE(call, *request != MPI_REQUEST_NULL,
                                                  MPI_ERR_REQUEST, "request is MPI_REQUEST_NULL");
}

/* A send is never cancelled, which the standard allows: it completes as usual. */
int PMPI_Cancel(MPI_Request *request)
{
    struct mm_call call = MM_CALL;

    if (check_active(&call, request) && (*request)->kind == MM_RECEIVE_REQUEST) {
        mm_engine_lock(mm_engine());
        (*request)->cancelled |= mm_cancel_receive(mm_engine(), &(*request)->transfer);
        mm_engine_unlock(mm_engine());
    }
    return call.error;
}
MM_ALIAS(Cancel);

/* Not to the pool, which is not for the office's thread. */
static void free_orphan(struct mm_transfer *transfer)
{
    free(DG_OWNER(transfer, struct MPI_ABI_Request, transfer));
}

int PMPI_Request_free(MPI_Request *request)
{
    struct mm_call call = MM_CALL;

    if (!check_active(&call, request))
        return call.error;
    mm_engine_lock(mm_engine());
    if ((*request)->kind == MM_SEND_REQUEST && !is_finished(*request))
        mm_send_stop_lending(mm_engine(), &(*request)->transfer);
    if (is_finished(*request)) {
        mm_request_delete(*request);
    } else {
        mm_comm_release((*request)->comm);
        (*request)->kind = MM_NO_REQUEST;
        (*request)->transfer.finished = free_orphan;
    }
    mm_engine_unlock(mm_engine());
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}
MM_ALIAS(Request_free);
