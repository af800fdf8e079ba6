/* Waiting for requests and testing them. A request that is done needs no lock. */
#include "minimpi/api/request.h"

enum patience {
    TEST,
    WAIT,
    PEEK, /* a test that leaves the requests as they are */
};

struct request_set {
    MPI_Request *requests;
    int count;
    int at; /* where the last look stopped */
};

static bool check_one(struct mm_call *call, const MPI_Request *request)
{
    return mm_check_running(call) && mm_check_pointer(call, request, "request") &&
           mm_check_request(call, *request, "request");
}

MM_INLINE bool check_set(struct mm_call *call, const struct request_set *set)
{
    bool valid = mm_check_running(call) &&
                 MM_REQUIRE(call, set->count >= 0, MPI_ERR_COUNT, "count is %d, which is negative",
                            set->count) &&
                 (set->count == 0 || mm_check_pointer(call, set->requests, "array_of_requests"));

    for (int i = 0; valid && i < set->count; i++)
        valid = mm_check_request(call, set->requests[i], "an entry of array_of_requests");
    return valid;
}

static bool is_inactive(MPI_Request request)
{
    return request == MPI_REQUEST_NULL || request->is_idle;
}

static bool is_finished(MPI_Request request)
{
    return !is_inactive(request) && mm_request_is_done(request);
}

static bool all_are_done(void *context)
{
    struct request_set *set = context;

    while (set->at < set->count &&
           (is_inactive(set->requests[set->at]) || is_finished(set->requests[set->at])))
        set->at++;
    return set->at == set->count;
}

/* Also true, with `at` past the end, if all are inactive. */
static bool any_is_done(void *context)
{
    struct request_set *set = context;
    bool all_inactive = true;

    for (set->at = 0; set->at < set->count; set->at++) {
        if (is_finished(set->requests[set->at]))
            return true;
        all_inactive &= is_inactive(set->requests[set->at]);
    }
    return all_inactive;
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

    const bool holds = patience == WAIT || done(context);
    mm_engine_unlock(mm_engine());
    return holds;
}

static void set_empty(MPI_Status *status)
{
    mm_status_set(status, (struct mm_label){0, MPI_ANY_SOURCE, MPI_ANY_TAG}, 0, false);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

/* For a request that is done or inactive. */
MM_INLINE void retire(struct mm_call *call, enum patience patience, MPI_Request *request,
                      MPI_Status *status)
{
    if (is_inactive(*request)) {
        set_empty(status);
        return;
    }
    mm_request_report(call, *request, status);
    if (patience == PEEK)
        return;
    if ((*request)->is_persistent) {
        (*request)->is_idle = true;
    } else {
        mm_request_dismiss(call, *request);
        *request = MPI_REQUEST_NULL;
    }
}

/* The same for one of several. MPI_ERROR is set only once there is an error, and then in all. */
MM_INLINE void retire_among(struct mm_call *call, enum patience patience, MPI_Request *request,
                            MPI_Status *statuses, int index)
{
    struct mm_call own = {.name = call->name};

    retire(&own, patience, request,
           statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[index]);
    if (statuses != MPI_STATUSES_IGNORE && (own.error || call->error)) {
        for (int earlier = 0; earlier < index && !call->error; earlier++)
            statuses[earlier].MPI_ERROR = MPI_SUCCESS;
        statuses[index].MPI_ERROR = own.error;
    }
    if (own.error)
        call->error = MPI_ERR_IN_STATUS;
}

MM_INLINE int complete_one(struct mm_call *call, enum patience patience, MPI_Request *request,
                           int *flag, MPI_Status *status)
{
    if (!check_one(call, request) || !mm_check_pointer(call, flag, "flag"))
        return call->error;
    *flag = is_inactive(*request) || progress(call, patience, mm_request_is_done, *request);
    if (*flag)
        retire(call, patience, request, status);
    return call->error;
}

MM_INLINE int complete_all(struct mm_call *call, enum patience patience, struct request_set set,
                           int *flag, MPI_Status *statuses)
{
    if (!check_set(call, &set) || !mm_check_pointer(call, flag, "flag"))
        return call->error;
    *flag = progress(call, patience, all_are_done, &set);
    for (int i = 0; *flag && i < set.count; i++)
        retire_among(call, patience, &set.requests[i], statuses, i);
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
        retire(call, patience, &set.requests[set.at], status);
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

    const bool all_inactive = progress(call, patience, any_is_done, &set) && set.at == set.count;
    *outcount = all_inactive ? MPI_UNDEFINED : 0;
    for (int i = set.at; i < set.count; i++) {
        if (is_finished(set.requests[i])) {
            indices[*outcount] = i;
            retire_among(call, patience, &set.requests[i], statuses, (*outcount)++);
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

int PMPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses)
{
    return complete_all(&MM_CALL, WAIT, (struct request_set){array_of_requests, count, 0},
                        &(int){0}, array_of_statuses);
}
MM_ALIAS(Waitall);

int PMPI_Testall(int count, MPI_Request array_of_requests[], int *flag,
                 MPI_Status *array_of_statuses)
{
    return complete_all(&MM_CALL, TEST, (struct request_set){array_of_requests, count, 0}, flag,
                        array_of_statuses);
}
MM_ALIAS(Testall);

int PMPI_Waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status)
{
    return complete_any(&MM_CALL, WAIT, (struct request_set){array_of_requests, count, 0}, indx,
                        &(int){0}, status);
}
MM_ALIAS(Waitany);

int PMPI_Testany(int count, MPI_Request array_of_requests[], int *indx, int *flag,
                 MPI_Status *status)
{
    return complete_any(&MM_CALL, TEST, (struct request_set){array_of_requests, count, 0}, indx,
                        flag, status);
}
MM_ALIAS(Testany);

int PMPI_Waitsome(int incount, MPI_Request array_of_requests[], int *outcount,
                  int array_of_indices[], MPI_Status *array_of_statuses)
{
    return complete_some(&MM_CALL, WAIT, (struct request_set){array_of_requests, incount, 0},
                         outcount, array_of_indices, array_of_statuses);
}
MM_ALIAS(Waitsome);

int PMPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                  int array_of_indices[], MPI_Status *array_of_statuses)
{
    return complete_some(&MM_CALL, TEST, (struct request_set){array_of_requests, incount, 0},
                         outcount, array_of_indices, array_of_statuses);
}
MM_ALIAS(Testsome);

int PMPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    return complete_one(&MM_CALL, PEEK, &request, flag, status);
}
MM_ALIAS(Request_get_status);

int PMPI_Request_get_status_all(int count, const MPI_Request array_of_requests[], int *flag,
                                MPI_Status *array_of_statuses)
{
    return complete_all(&MM_CALL, PEEK,
                        (struct request_set){(MPI_Request *)array_of_requests, count, 0}, flag,
                        array_of_statuses);
}
MM_ALIAS(Request_get_status_all);

int PMPI_Request_get_status_any(int count, const MPI_Request array_of_requests[], int *indx,
                                int *flag, MPI_Status *status)
{
    return complete_any(&MM_CALL, PEEK,
                        (struct request_set){(MPI_Request *)array_of_requests, count, 0}, indx,
                        flag, status);
}
MM_ALIAS(Request_get_status_any);

int PMPI_Request_get_status_some(int incount, const MPI_Request array_of_requests[], int *outcount,
                                 int array_of_indices[], MPI_Status *array_of_statuses)
{
    return complete_some(&MM_CALL, PEEK,
                         (struct request_set){(MPI_Request *)array_of_requests, incount, 0},
                         outcount, array_of_indices, array_of_statuses);
}
MM_ALIAS(Request_get_status_some);
