#include <sys/resource.h>

#include "base/macros.h"
#include "testing.h"
#include "udpsocket/socket.h"
#include "udpsocket/spool.h"

enum {
    SEGMENT_SIZE = 1001,
};

struct pair {
    struct dg_socket *shared, *connected, *receiver;
    struct dg_spool *spool;
};

static void close_pair(struct pair *pair)
{
    dg_spool_close(pair->spool);
    dg_socket_close(pair->connected);
    dg_socket_close(pair->shared);
    dg_socket_close(pair->receiver);
}

/* Skips the test on a system without that family, or without spools. */
static struct pair open_pair(const char *address)
{
    struct pair pair = {.spool = dg_spool_open()};
    struct dg_address local;

    assert_int_equal(dg_address_parse(&local, address, NULL), 0);
    if (!pair.spool || dg_socket_open(&pair.shared, &local, NULL) < 0) {
        close_pair(&pair);
        skip();
    }
    assert_int_equal(dg_socket_open(&pair.receiver, &local, NULL), 0);

    const struct dg_address remote = dg_socket_address(pair.receiver);
    pair.connected = dg_socket_open_beside(pair.shared, &remote, &local);
    assert_non_null(pair.connected);
    return pair;
}

static struct dg_batch batch_of(const struct pair *pair, unsigned number, size_t size)
{
    static uint8_t bytes[DG_BATCH_BYTES];

    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number + i * 31 + i / 1000);
    return (struct dg_batch){.remote = dg_socket_address(pair->receiver),
                             .data = bytes,
                             .size = size,
                             .segment_size = SEGMENT_SIZE};
}

static void expect(const struct pair *pair, const struct dg_batch *sent)
{
    for (size_t received = 0; received < sent->size;) {
        struct dg_batch *batches;

        assert_true(dg_socket_wait(pair->receiver, 10000));
        for (size_t i = 0, count = dg_socket_receive(pair->receiver, &batches); i < count; i++) {
            assert_int_equal(batches[i].segment_size,
                             DG_MIN(sent->segment_size, sent->size - received));
            assert_memory_equal(batches[i].data, sent->data + received, batches[i].size);
            received += batches[i].size;
        }
    }
}

static void batches_arrive_whole_as_the_ring_comes_round(void **state)
{
    struct pair pair = open_pair(*state);

    for (unsigned number = 0; number < 100; number++) {
        const struct dg_batch batch = batch_of(&pair, number, DG_SPOOL_LEAST_BATCH + number * 313);

        assert_true(dg_spool_send(pair.spool, dg_socket_fd(pair.connected), &batch));
        expect(&pair, &batch);
    }
    close_pair(&pair);
}

static void a_batch_that_waits_outlasts_the_promised_depth_and_the_spool(void **state)
{
    struct pair slow = open_pair(*state), fast = open_pair(*state);
    struct dg_batch batch = batch_of(&slow, 0, DG_SPOOL_LEAST_BATCH);

    assert_true(dg_spool_send(slow.spool, dg_socket_fd(slow.connected), &batch));
    for (size_t spooled = 0; spooled < DG_SPOOL_DEPTH; spooled += batch.size) {
        batch = batch_of(&fast, 1, DG_SPOOL_LEAST_BATCH + 1); /* wastes the most */
        assert_true(dg_spool_send(slow.spool, dg_socket_fd(fast.connected), &batch));
    }
    dg_spool_close(slow.spool);
    slow.spool = NULL;
    batch = batch_of(&slow, 0, DG_SPOOL_LEAST_BATCH);
    expect(&slow, &batch);
    close_pair(&slow);
    close_pair(&fast);
}

static void a_larger_datagram_afterwards_is_not_cut_up(void **state)
{
    struct pair pair = open_pair(*state);
    struct dg_batch batch = batch_of(&pair, 0, DG_SPOOL_LEAST_BATCH);

    assert_true(dg_spool_send(pair.spool, dg_socket_fd(pair.connected), &batch));
    expect(&pair, &batch);
    batch.size = batch.segment_size = 3000;
    assert_int_equal(dg_socket_send(pair.connected, &batch), 0);
    expect(&pair, &batch);
    close_pair(&pair);
}

static void a_limit_on_files_means_no_spool_and_no_signal(void **state)
{
    struct rlimit before;

    (void)state;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){DG_MIB, before.rlim_max}), 0);

    const struct dg_spool *spool = dg_spool_open();
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_null(spool);
}

int main(void)
{
    static char ipv4[] = "127.0.0.1:0", ipv6[] = "[::1]:0";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(batches_arrive_whole_as_the_ring_comes_round, ipv4),
        cmocka_unit_test_prestate(batches_arrive_whole_as_the_ring_comes_round, ipv6),
        cmocka_unit_test_prestate(a_batch_that_waits_outlasts_the_promised_depth_and_the_spool,
                                  ipv4),
        cmocka_unit_test_prestate(a_larger_datagram_afterwards_is_not_cut_up, ipv4),
        cmocka_unit_test(a_limit_on_files_means_no_spool_and_no_signal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
