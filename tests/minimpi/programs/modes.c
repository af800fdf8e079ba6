/* Buffered and persistent sends, cancelled sends, matched probes and generalised requests. */
#include "cases.h"

#define WORLD MPI_COMM_WORLD

enum {
    BEYOND_CREDIT = 17 * MIB,
};

static void a_buffered_send_never_waits_and_detach_does(void)
{
    const int capacity = BEYOND_CREDIT + MPI_BSEND_OVERHEAD;
    char *data = make_pattern(BEYOND_CREDIT, rank), *buffer = allocate(capacity, 1), *detached;
    MPI_Request flush;
    int size, is_flushed;

    MPI_Buffer_attach(buffer, capacity);
    MPI_Bsend(data, BEYOND_CREDIT, MPI_BYTE, next, 0, WORLD);
    MPI_Buffer_iflush(&flush);
    MPI_Test(&flush, &is_flushed, MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(ranks == 1 ||
          (!is_flushed && MPI_Bsend(data, MIB, MPI_BYTE, next, 0, WORLD) == MPI_ERR_BUFFER));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Barrier(WORLD);

    MPI_Recv(data, BEYOND_CREDIT, MPI_BYTE, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &size);
    CHECK(is_pattern(data, BEYOND_CREDIT, previous) && detached == buffer && size == capacity);
}

static void persistent_requests_start_again_and_again(void)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    int out, in[2], index;

    MPI_Comm_attach_buffer(WORLD, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Recv_init(&in[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Recv_init_c(&in[1], 1, MPI_INT, previous, 2, WORLD, &requests[1]);
    MPI_Ssend_init(&out, 1, MPI_INT, next, 1, WORLD, &requests[2]);
    MPI_Bsend_init(&out, 1, MPI_INT, next, 2, WORLD, &requests[3]);
    for (out = 0; out < 3; out++) {
        MPI_Startall(4, requests);
        MPI_Waitall(4, requests, statuses);
        CHECK(in[0] == out && in[1] == out && statuses[0].MPI_TAG == 1);
    }
    MPI_Waitany(4, requests, &index, statuses);
    CHECK(index == MPI_UNDEFINED && requests[0] != MPI_REQUEST_NULL);
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
    MPI_Comm_detach_buffer(WORLD, &(void *){0}, &index);
}

static bool cancel(MPI_Request *request)
{
    MPI_Status status;
    int cancelled;

    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static void a_send_of_any_kind_is_cancelled_until_it_is_matched(void)
{
    const int sizes[] = {1, 6 * MIB, BEYOND_CREDIT};
    const char *data = allocate(BEYOND_CREDIT, 1);
    MPI_Datatype holes;
    MPI_Request request;
    int is_left;

    MPI_Type_vector(6 * KIB, KIB, 2 * KIB, MPI_BYTE, &holes);
    MPI_Type_commit(&holes);
    for (int i = 0; i < 3; i++) {
        (i % 2 ? MPI_Issend : MPI_Isend)(data, sizes[i], MPI_BYTE, next, 0, WORLD, &request);
        CHECK(cancel(&request));
    }
    MPI_Issend(data, 1, holes, next, 0, WORLD, &request);
    CHECK(cancel(&request));
    MPI_Type_free(&holes);
    MPI_Barrier(WORLD);

    MPI_Isend(NULL, 0, MPI_BYTE, next, 1, WORLD, &request);
    MPI_Recv(NULL, 0, MPI_BYTE, previous, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &is_left, MPI_STATUS_IGNORE);
    CHECK(!cancel(&request) && !is_left);
}

static void a_matched_probe_hides_its_message(void)
{
    char *inbox = allocate(MIB, 1);
    MPI_Request sends[2];
    MPI_Message message;
    MPI_Status status;

    MPI_Isend(make_pattern(MIB, 1), MIB, MPI_BYTE, next, 0, WORLD, &sends[0]);
    MPI_Isend(make_pattern(KIB, 2), KIB, MPI_BYTE, next, 0, WORLD, &sends[1]);
    MPI_Mprobe(previous, 0, WORLD, &message, &status);
    CHECK(count_of(&status, MPI_BYTE) == MIB);
    MPI_Recv(inbox, MIB, MPI_BYTE, previous, 0, WORLD, &status);
    CHECK(count_of(&status, MPI_BYTE) == KIB && is_pattern(inbox, KIB, 2));
    MPI_Mrecv(inbox, MIB, MPI_BYTE, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL && status.MPI_SOURCE == previous &&
          is_pattern(inbox, MIB, 1));
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);

    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(inbox, 1, MPI_BYTE, &message, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && count_of(&status, MPI_BYTE) == 0);
}

static void an_immediate_swap_can_be_looked_at_before_it_is_waited_for(void)
{
    MPI_Request request;
    MPI_Status status;
    int value = rank, is_done = false;

    MPI_Isendrecv_replace(&value, 1, MPI_INT, next, 4, MPI_ANY_SOURCE, 4, WORLD, &request);
    while (!is_done)
        MPI_Request_get_status(request, &is_done, &status);
    CHECK(value == previous && status.MPI_SOURCE == previous);
    CHECK(MPI_Request_f2c(MPI_Request_c2f(request)) == request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int describe(void *state, MPI_Status *status)
{
    (void)state;
    return MPI_Status_set_elements(status, MPI_2INT, 3);
}

static int note_freeing(void *freed)
{
    ++*(int *)freed;
    return MPI_SUCCESS;
}

static void a_generalised_request_is_freed_once_it_is_complete(void)
{
    MPI_Request request, copy;
    MPI_Status status;
    int freed = 0;

    MPI_Grequest_start(describe, note_freeing, NULL, &freed, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    CHECK(freed == 1 && count_of(&status, MPI_INT) == 3);

    MPI_Grequest_start(describe, note_freeing, NULL, &freed, &request);
    copy = request;
    MPI_Request_free(&request);
    CHECK(freed == 1);
    MPI_Grequest_complete(copy);
    CHECK(freed == 2);
}

/* The last case: MPI_Finalize finds the buffers attached. */
static void buffers_need_not_be_detached(void)
{
    int received = -1;

    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Comm_attach_buffer(MPI_COMM_SELF, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(&rank, 1, MPI_INT, next, 0, WORLD);
    MPI_Recv(&received, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(received == previous);
}

const struct test_case cases[] = {
    {CASE(a_buffered_send_never_waits_and_detach_does)},
    {CASE(persistent_requests_start_again_and_again)},
    {CASE(a_send_of_any_kind_is_cancelled_until_it_is_matched)},
    {CASE(a_matched_probe_hides_its_message)},
    {CASE(an_immediate_swap_can_be_looked_at_before_it_is_waited_for)},
    {CASE(a_generalised_request_is_freed_once_it_is_complete)},
    {CASE(buffers_need_not_be_detached)},
    {0},
};
