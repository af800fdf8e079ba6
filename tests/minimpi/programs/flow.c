/* Flow control and progress, from the first rank to the last, which must differ. */
#include <signal.h>
#include <unistd.h>

#include "cases.h"

enum {
    BEYOND_CREDIT = 17 * MIB,
};

static void an_unreceived_large_message_does_not_stop_later_ones(void)
{
    MPI_Request send;
    MPI_Status status;
    int done;

    if (rank == 0) {
        MPI_Isend(make_pattern(BEYOND_CREDIT, 1), BEYOND_CREDIT, MPI_BYTE, last, 1, MPI_COMM_WORLD,
                  &send);
        MPI_Ssend(NULL, 0, MPI_BYTE, last, 2, MPI_COMM_WORLD);
        MPI_Test(&send, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Send(NULL, 0, MPI_BYTE, last, 3, MPI_COMM_WORLD);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    } else if (rank == last) {
        char *inbox = allocate(BEYOND_CREDIT, 1);

        MPI_Recv(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Probe(0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(inbox, BEYOND_CREDIT, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK(status.MPI_TAG == 1 && is_pattern(inbox, BEYOND_CREDIT, 1));
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void an_offer_is_served_after_its_request_was_freed(void)
{
    MPI_Request send;

    if (rank == 0) {
        MPI_Isend(make_pattern(BEYOND_CREDIT, 7), BEYOND_CREDIT, MPI_BYTE, last, 0, MPI_COMM_WORLD,
                  &send);
        MPI_Request_free(&send);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == last) {
        char *inbox = allocate(BEYOND_CREDIT, 1);

        MPI_Recv(inbox, BEYOND_CREDIT, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(is_pattern(inbox, BEYOND_CREDIT, 7));
    }
}

static void check_reverse_order(int messages, int size)
{
    const char *data = make_pattern((size_t)messages + size, 2);
    MPI_Request *requests = allocate(messages, sizeof(MPI_Request));

    for (int i = 0; rank == 0 && i < messages; i++)
        MPI_Isend(data + i, size, MPI_BYTE, last, i, MPI_COMM_WORLD, &requests[i]);
    if (rank == last) {
        char *inbox = allocate(messages, size);

        MPI_Probe(0, messages - 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = messages - 1; i >= 0; i--)
            MPI_Irecv(inbox + (size_t)i * size, size, MPI_BYTE, i % 2 ? 0 : MPI_ANY_SOURCE, i,
                      MPI_COMM_WORLD, &requests[i]);
        MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < messages; i++)
            CHECK(memcmp(inbox + (size_t)i * size, data + i, size) == 0);
    } else if (rank == 0) {
        MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
    }
}

static void sends_beyond_the_credit_can_be_received_in_reverse(void)
{
    check_reverse_order(600, 40 * KIB);
}

static void so_can_100000_small_ones(void)
{
    check_reverse_order(100000, 4);
}

/* The third round finds room only if earlier credit came back. */
static void credit_returns_to_a_rank_that_only_sends(void)
{
    char *data = make_pattern(MIB, 3);

    for (int round = 0; round < 3; round++) {
        for (int i = 0; rank == 0 && i < 8; i++)
            MPI_Send(data, MIB, MPI_BYTE, last, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        for (int i = 0; rank == last && i < 8; i++)
            MPI_Recv(data, MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK(is_pattern(data, MIB, 3));
}

static void a_receive_can_take_over_a_message_that_is_half_there(void)
{
    const int size = 6 * MIB;

    if (rank == 0) {
        MPI_Send(make_pattern(size, 4), size, MPI_BYTE, last, 0, MPI_COMM_WORLD);
    } else if (rank == last) {
        char *inbox = allocate(size, 1);

        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Recv(inbox, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(is_pattern(inbox, size, 4));
    }
}

static void a_blocking_send_to_self_works_at_any_size(void)
{
    if (rank == 0) {
        char *data = make_pattern(BEYOND_CREDIT, 5);

        MPI_Send(data, BEYOND_CREDIT, MPI_BYTE, 0, 0, MPI_COMM_SELF);
        memset(data, 0, BEYOND_CREDIT);
        MPI_Recv(data, BEYOND_CREDIT, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        CHECK(is_pattern(data, BEYOND_CREDIT, 5));
    }
}

/* The sender stays outside MPI until the receiver signals that it has everything. That the signal
 * can be blocked this late also shows that the library's thread takes none. */
static void a_transfer_goes_on_while_the_sender_computes(void)
{
    int pid = getpid(), signal;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    MPI_Bcast(&pid, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Request send;

        MPI_Isend(make_pattern(BEYOND_CREDIT, 6), BEYOND_CREDIT, MPI_BYTE, last, 0, MPI_COMM_WORLD,
                  &send);
        CHECK(sigwait(&signals, &signal) == 0);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    } else if (rank == last) {
        char *inbox = allocate(BEYOND_CREDIT, 1);

        MPI_Recv(inbox, BEYOND_CREDIT, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(is_pattern(inbox, BEYOND_CREDIT, 6) && kill(pid, SIGUSR1) == 0);
    }
}

const struct test_case cases[] = {
    {CASE(an_unreceived_large_message_does_not_stop_later_ones)},
    {CASE(an_offer_is_served_after_its_request_was_freed)},
    {CASE(sends_beyond_the_credit_can_be_received_in_reverse)},
    {CASE(so_can_100000_small_ones)},
    {CASE(credit_returns_to_a_rank_that_only_sends)},
    {CASE(a_receive_can_take_over_a_message_that_is_half_there)},
    {CASE(a_blocking_send_to_self_works_at_any_size)},
    {CASE(a_transfer_goes_on_while_the_sender_computes)},
    {0},
};
