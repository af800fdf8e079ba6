/* Point-to-point messages, round a ring. */
#include <limits.h>

#include "cases.h"

static const int sizes[] = {0, 1, 33, 1500, 64 * KIB, 64 * KIB + 1, 8, 700 * KIB, 0, 5};

enum {
    SIZES = sizeof sizes / sizeof *sizes,
};

static void messages_of_any_size_keep_their_order_under_wildcards(void)
{
    MPI_Request sends[SIZES];
    MPI_Status status;
    char *inbox = allocate(MIB, 1);

    for (int i = 0; i < SIZES; i++)
        MPI_Isend(make_pattern(sizes[i], i), sizes[i], MPI_BYTE, next, i, MPI_COMM_WORLD,
                  &sends[i]);
    for (int i = 0; i < SIZES; i++) {
        MPI_Recv(inbox, MIB, MPI_BYTE, i % 2 ? MPI_ANY_SOURCE : previous, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
        CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == i);
        CHECK(count_of(&status, MPI_BYTE) == sizes[i] && is_pattern(inbox, sizes[i], i));
    }
    MPI_Waitall(SIZES, sends, MPI_STATUSES_IGNORE);
}

static void a_message_takes_the_oldest_receive_that_fits(void)
{
    const int sources[] = {previous, MPI_ANY_SOURCE, previous, MPI_ANY_SOURCE, previous};
    const int tags[] = {INT_MAX, 7, MPI_ANY_TAG, MPI_ANY_TAG, 7};
    MPI_Request receives[5];
    int got[5];

    for (int i = 0; i < 5; i++)
        MPI_Irecv(&got[i], 1, MPI_INT, sources[i], tags[i], MPI_COMM_WORLD, &receives[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 1; i <= 5; i++)
        MPI_Rsend(&i, 1, MPI_INT, next, i < 5 ? 7 : INT_MAX, MPI_COMM_WORLD);
    MPI_Waitall(5, receives, MPI_STATUSES_IGNORE);
    CHECK(got[0] == 5 && got[1] == 1 && got[2] == 2 && got[3] == 3 && got[4] == 4);
}

static void any_source_hears_from_everyone_in_each_ones_order(void)
{
    int *expected = allocate(ranks, sizeof *expected), number;
    MPI_Status status;

    for (int i = 0; i < 50; i++)
        MPI_Send(&i, 1, MPI_INT, 0, rank, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < 50 * ranks; i++) {
        MPI_Recv(&number, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        CHECK(status.MPI_TAG == status.MPI_SOURCE && number == expected[status.MPI_SOURCE]++);
    }
}

static void a_long_message_is_truncated_and_a_short_one_leaves_the_rest(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 2 * SIZES; i++) {
        const int size = sizes[i / 2], room = i % 2 ? size / 2 : size + 9;
        const int stored = size < room ? size : room;
        char *inbox = allocate(size + 10, 1);
        MPI_Status status;
        const int rc = MPI_Sendrecv(make_pattern(size, i), size, MPI_BYTE, next, 0, inbox, room,
                                    MPI_BYTE, previous, 0, MPI_COMM_WORLD, &status);

        CHECK(rc == (size > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
        CHECK(is_pattern(inbox, stored, i) && status.MPI_SOURCE == previous);
        CHECK(memcmp(inbox + stored, allocate(size + 10, 1), size + 10 - stored) == 0);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void an_empty_message_is_a_message(void)
{
    MPI_Status status;

    MPI_Send(NULL, 0, MPI_DOUBLE_INT, next, 3, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_DOUBLE_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 3 && count_of(&status, MPI_INT) == 0);
}

static bool is_from_nobody(MPI_Status *status)
{
    const bool right = status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG &&
                       count_of(status, MPI_INT) == 0;

    memset(status, 1, sizeof *status);
    return right;
}

static void proc_null_completes_at_once(void)
{
    int number = 4, flag = 0;
    MPI_Status status;
    MPI_Request request;

    MPI_Ssend(&number, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Recv(&number, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    CHECK(is_from_nobody(&status) && number == 4);
    MPI_Irecv(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, &status);
    CHECK(is_from_nobody(&status));
    MPI_Probe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    CHECK(is_from_nobody(&status));
    MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &flag, &status);
    CHECK(flag && is_from_nobody(&status));
}

static void a_probe_describes_the_message_and_leaves_it(void)
{
    MPI_Status status;
    int flag = 1;

    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &flag, &status);
    CHECK(!flag);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send("abcdef", 6, MPI_CHAR, next, 9, MPI_COMM_WORLD);
    while (!flag)
        MPI_Iprobe(previous, MPI_ANY_TAG, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Probe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_SOURCE == previous && status.MPI_TAG == 9);
    CHECK(count_of(&status, MPI_SHORT) == 3 && count_of(&status, MPI_INT) == MPI_UNDEFINED);

    char text[7] = "";
    MPI_Recv(text, 6, MPI_PACKED, previous, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(strcmp(text, "abcdef") == 0);
}

static void a_synchronous_send_ends_on_a_match_and_not_on_a_probe(void)
{
    for (int size = 0; size <= 200 * KIB; size += 100 * KIB) {
        char *inbox = allocate(size, 1);
        MPI_Request send;
        int done;

        MPI_Issend(make_pattern(size, 1), size, MPI_BYTE, next, 0, MPI_COMM_WORLD, &send);
        MPI_Probe(previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Test(&send, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Recv(inbox, size, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        CHECK(is_pattern(inbox, size, 1));
    }
}

static void a_buffer_may_change_once_its_send_has_returned(void)
{
    for (int i = 0; i < SIZES; i++) {
        char *data = make_pattern(sizes[i], i), *inbox = allocate(sizes[i], 1);
        MPI_Request receive;

        MPI_Irecv(inbox, sizes[i], MPI_BYTE, previous, 0, MPI_COMM_WORLD, &receive);
        (i % 2 ? MPI_Ssend : MPI_Send)(data, sizes[i], MPI_BYTE, next, 0, MPI_COMM_WORLD);
        memset(data, 0, sizes[i]);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        CHECK(is_pattern(inbox, sizes[i], i));
    }
}

static void sendrecv_replace_turns_the_ring(void)
{
    for (int i = 0; i < SIZES; i++) {
        char *data = make_pattern(sizes[i], rank);

        MPI_Sendrecv_replace(data, sizes[i], MPI_BYTE, next, 0, previous, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        CHECK(is_pattern(data, sizes[i], previous));
    }
}

static void the_padding_of_pairs_is_neither_sent_nor_written(void)
{
    enum {
        COUNT = 30000
    };
    struct pair {
        short value;
        int index;
    } *out = allocate(COUNT, sizeof *out), *in = allocate(COUNT, sizeof *in),
      *expected = allocate(COUNT, sizeof *in);
    MPI_Status status;
    int size;

    memset(out, 0xff, COUNT * sizeof *out);
    for (int i = 0; i < COUNT; i++) {
        out[i].value = expected[i].value = (short)i;
        out[i].index = expected[i].index = -i;
    }
    MPI_Sendrecv(out, COUNT, MPI_SHORT_INT, next, 0, in, COUNT, MPI_SHORT_INT, previous, 0,
                 MPI_COMM_WORLD, &status);
    MPI_Type_size(MPI_SHORT_INT, &size);
    CHECK(size == sizeof(short) + sizeof(int) && count_of(&status, MPI_SHORT_INT) == COUNT);
    CHECK(memcmp((char *)in, (char *)expected, COUNT * sizeof *in) == 0);
}

const struct test_case cases[] = {
    {CASE(messages_of_any_size_keep_their_order_under_wildcards)},
    {CASE(a_message_takes_the_oldest_receive_that_fits)},
    {CASE(any_source_hears_from_everyone_in_each_ones_order)},
    {CASE(a_long_message_is_truncated_and_a_short_one_leaves_the_rest)},
    {CASE(an_empty_message_is_a_message)},
    {CASE(proc_null_completes_at_once)},
    {CASE(a_probe_describes_the_message_and_leaves_it)},
    {CASE(a_synchronous_send_ends_on_a_match_and_not_on_a_probe)},
    {CASE(a_buffer_may_change_once_its_send_has_returned)},
    {CASE(sendrecv_replace_turns_the_ring)},
    {CASE(the_padding_of_pairs_is_neither_sent_nor_written)},
    {0},
};
