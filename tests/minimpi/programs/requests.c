/* Completing, cancelling and freeing requests. */
#include "cases.h"

static bool is_empty(const MPI_Status *status)
{
    return status->MPI_SOURCE == MPI_ANY_SOURCE && status->MPI_TAG == MPI_ANY_TAG &&
           status->MPI_ERROR == MPI_SUCCESS && count_of(status, MPI_INT) == 0;
}

static void null_requests_give_empty_statuses_or_undefined(void)
{
    MPI_Request nulls[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[6];
    int flags[3] = {0}, undefined[4] = {0}, indices[2];

    memset(statuses, 1, sizeof statuses);
    MPI_Wait(nulls, &statuses[0]);
    MPI_Test(nulls, &flags[0], &statuses[1]);
    MPI_Testall(2, nulls, &flags[1], &statuses[2]);
    MPI_Waitany(2, nulls, &undefined[0], &statuses[4]);
    MPI_Testany(2, nulls, &undefined[1], &flags[2], &statuses[5]);
    MPI_Waitsome(2, nulls, &undefined[2], indices, MPI_STATUSES_IGNORE);
    MPI_Testsome(0, NULL, &undefined[3], NULL, MPI_STATUSES_IGNORE);
    MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 6; i++)
        CHECK(is_empty(&statuses[i]) && flags[i % 3] && undefined[i % 4] == MPI_UNDEFINED);
}

/* Posts receives with the tags 0 to 2. */
static void post_three(MPI_Request requests[3], int got[3])
{
    for (int i = 0; i < 3; i++)
        MPI_Irecv(&got[i], 1, MPI_INT, previous, i, MPI_COMM_WORLD, &requests[i]);
}

/* Returns when every rank's message has been matched. */
static void deliver(int tag)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Ssend(&tag, 1, MPI_INT, next, tag, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void a_false_testall_changes_no_request(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int got[3], flag;

    post_three(requests, got);
    deliver(0);
    deliver(2);
    MPI_Testall(3, requests, &flag, statuses);
    CHECK(!flag && requests[0] != MPI_REQUEST_NULL && requests[2] != MPI_REQUEST_NULL);
    deliver(1);
    while (!flag)
        MPI_Testall(3, requests, &flag, statuses);
    for (int i = 0; i < 3; i++)
        CHECK(requests[i] == MPI_REQUEST_NULL && statuses[i].MPI_TAG == i && got[i] == i);
}

static void any_and_some_return_just_what_is_done(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int got[3], indices[3], flag, count;

    post_three(requests, got);
    MPI_Testany(3, requests, indices, &flag, statuses);
    MPI_Testsome(3, requests, &count, indices + 1, statuses);
    CHECK(!flag && indices[0] == MPI_UNDEFINED && count == 0);

    deliver(1);
    MPI_Waitany(3, requests, indices, statuses);
    CHECK(indices[0] == 1 && statuses[0].MPI_TAG == 1 && requests[1] == MPI_REQUEST_NULL);

    deliver(2);
    deliver(0);
    MPI_Waitsome(3, requests, &count, indices, statuses);
    CHECK(count == 2 && indices[0] == 0 && indices[1] == 2 && statuses[1].MPI_TAG == 2);
}

static void only_an_unmatched_receive_is_cancelled(void)
{
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int got[3] = {-1, -1, -1}, cancelled;

    post_three(requests, got);
    deliver(1);
    for (int i = 0; i < 3; i++)
        MPI_Cancel(&requests[i]);
    MPI_Waitall(3, requests, statuses);
    for (int i = 0; i < 3; i++) {
        MPI_Test_cancelled(&statuses[i], &cancelled);
        CHECK(cancelled == (i != 1) && got[i] == (cancelled ? -1 : 1));
    }

    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Sendrecv(&rank, 1, MPI_INT, next, 0, &got[1], 1, MPI_INT, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK(got[0] == -1 && got[1] == previous);
}

static void requests_outlive_their_handles_and_their_communicator(void)
{
    char *inbox = allocate(MIB, 1);
    MPI_Request send, receive;
    MPI_Status status;
    MPI_Comm comm;

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Issend(make_pattern(MIB, rank), MIB, MPI_BYTE, next, 0, comm, &send);
    MPI_Request_free(&send);
    MPI_Irecv(inbox, MIB, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &receive);
    MPI_Comm_free(&comm);
    CHECK(send == MPI_REQUEST_NULL && comm == MPI_COMM_NULL);
    MPI_Wait(&receive, &status);
    CHECK(status.MPI_SOURCE == previous && is_pattern(inbox, MIB, previous));
}

static void waitall_puts_each_error_in_its_status(void)
{
    const int pair[2] = {1, 2};
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int got[3];

    memset(statuses, 1, sizeof statuses);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    post_three(requests, got);
    for (int tag = 0; tag < 3; tag++)
        MPI_Send(pair, tag == 1 ? 2 : 1, MPI_INT, next, tag, MPI_COMM_WORLD);
    CHECK(MPI_Waitall(3, requests, statuses) == MPI_ERR_IN_STATUS);
    for (int i = 0; i < 3; i++)
        CHECK(statuses[i].MPI_ERROR == (i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS) &&
              requests[i] == MPI_REQUEST_NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

const struct test_case cases[] = {
    {CASE(null_requests_give_empty_statuses_or_undefined)},
    {CASE(a_false_testall_changes_no_request)},
    {CASE(any_and_some_return_just_what_is_done)},
    {CASE(only_an_unmatched_receive_is_cancelled)},
    {CASE(requests_outlive_their_handles_and_their_communicator)},
    {CASE(waitall_puts_each_error_in_its_status)},
    {0},
};
