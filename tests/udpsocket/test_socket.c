#include <errno.h>
#include <unistd.h>

#include "base/macros.h"
#include "testing.h"
#include "udpsocket/address.h"
#include "udpsocket/socket.h"

static struct dg_address address_of(const char *text)
{
    struct dg_address address;

    assert_int_equal(dg_address_parse(&address, text, NULL), 0);
    return address;
}

/* Skips the test on a machine without that family. */
static struct dg_socket *open_at(const char *text)
{
    const struct dg_address local = address_of(text);
    struct dg_socket *sock = NULL;
    const int rc = dg_socket_open(&sock, &local, NULL);

    if (rc == -EAFNOSUPPORT || rc == -EADDRNOTAVAIL)
        skip();
    assert_int_equal(rc, 0);
    return sock;
}

static void send_a_batch_between(const char *text)
{
    static uint8_t bytes[40 * 1000 + 7];
    struct dg_socket *from = open_at(text), *to = open_at(text);
    struct dg_batch batch = {
        .remote = dg_socket_address(to), .data = bytes, .size = sizeof bytes, .segment_size = 1000};
    size_t received = 0;

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * 31 + i / 1000);
    assert_int_equal(dg_socket_send(from, &batch), 0);
    while (received < sizeof bytes) {
        struct dg_batch *batches;

        assert_true(dg_socket_wait(to, 10000));
        for (size_t i = 0, count = dg_socket_receive(to, &batches); i < count; i++) {
            assert_int_equal(batches[i].segment_size, DG_MIN(1000, sizeof bytes - received));
            assert_int_equal(batches[i].remote.port, dg_socket_address(from).port);
            assert_memory_equal(batches[i].data, bytes + received, batches[i].size);
            received += batches[i].size;
        }
    }
    assert_false(dg_socket_wait(to, 0));
    batch.segment_size = 100;
    assert_int_equal(dg_socket_send(from, &batch), -EMSGSIZE);
    dg_socket_close(from);
    dg_socket_close(to);
}

static void a_batch_keeps_its_datagrams_over_ipv4(void **state)
{
    (void)state;
    send_a_batch_between("127.0.0.1:0");
}

static void a_batch_keeps_its_datagrams_over_ipv6(void **state)
{
    (void)state;
    send_a_batch_between("[::1]:0");
}

static void a_reply_leaves_from_the_address_that_was_asked(void **state)
{
    static const char *const wildcards[] = {":0", "0.0.0.0:0"};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(wildcards); i++) {
        struct dg_socket *server = open_at(wildcards[i]), *client = open_at("127.0.0.1:0");
        uint8_t byte = 1;
        struct dg_batch request = {.remote = address_of("127.0.0.9:0"),
                                   .data = &byte,
                                   .size = 1,
                                   .segment_size = 1},
                        *got;

        request.remote.port = dg_socket_address(server).port;
        assert_int_equal(dg_socket_send(client, &request), 0);
        assert_true(dg_socket_wait(server, 10000));
        assert_int_equal(dg_socket_receive(server, &got), 1);
        assert_int_equal(dg_socket_send(server, got), 0);
        assert_true(dg_socket_wait(client, 10000));
        assert_int_equal(dg_socket_receive(client, &got), 1);
        assert_true(dg_address_equal(&got->remote, &request.remote));
        dg_socket_close(server);
        dg_socket_close(client);
    }
}

static void addresses_read_and_print_alike(void **state)
{
    static const char *const good[] = {"127.0.0.1:7411", "[::1]:65535", "[::]:0", "0.0.0.0:1"};
    static const char *const bad[] = {
        "",           "127.0.0.1",       "::1:80",       "[::1]",
        "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1", "127.0.0.1:80x",
        "[]:80"};
    char text[DG_ADDRESS_TEXT_SIZE];
    struct dg_address address;

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(good); i++) {
        address = address_of(good[i]);
        assert_string_equal(dg_address_format(&address, text), good[i]);
    }
    for (size_t i = 0; i < DG_LENGTH(bad); i++)
        assert_int_equal(dg_address_parse(&address, bad[i], NULL), -EINVAL);
}

static void a_taken_port_is_named_in_the_error(void **state)
{
    struct dg_socket *first = open_at("127.0.0.1:0"), *second;
    const struct dg_address taken = dg_socket_address(first);
    char text[DG_ADDRESS_TEXT_SIZE];
    struct dg_error error;

    (void)state;
    assert_int_equal(dg_socket_open(&second, &taken, &error), -EADDRINUSE);
    assert_non_null(strstr(error.text, dg_address_format(&taken, text)));
    dg_socket_close(first);
}

static void close_a_twin_that_is_still_held(const char *text)
{
    struct dg_socket *shared = open_at(text), *peer = open_at(text);
    const struct dg_address local = dg_socket_address(shared), remote = dg_socket_address(peer);
    const struct dg_batch batch = {
        .remote = local, .data = &(uint8_t){1}, .size = 1, .segment_size = 1};
    struct dg_socket *twin = dg_socket_open_beside(shared, &remote, &local);

    assert_non_null(twin);
    const int held_fd = dup(dg_socket_fd(twin)); /* as a forked child would */
    dg_socket_close(twin);
    assert_int_equal(dg_socket_send(peer, &batch), 0);
    assert_true(dg_socket_wait(shared, 10000));
    close(held_fd);
    dg_socket_close(peer);
    dg_socket_close(shared);
}

static void a_closed_twin_gives_its_peer_back_although_a_child_holds_it(void **state)
{
    (void)state;
    close_a_twin_that_is_still_held("127.0.0.1:0");
    close_a_twin_that_is_still_held("[::1]:0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_keeps_its_datagrams_over_ipv4),
        cmocka_unit_test(a_batch_keeps_its_datagrams_over_ipv6),
        cmocka_unit_test(a_reply_leaves_from_the_address_that_was_asked),
        cmocka_unit_test(a_closed_twin_gives_its_peer_back_although_a_child_holds_it),
        cmocka_unit_test(addresses_read_and_print_alike),
        cmocka_unit_test(a_taken_port_is_named_in_the_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
