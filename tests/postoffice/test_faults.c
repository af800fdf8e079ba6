/* Offices on a network that loses, damages and repeats datagrams, and whose hosts move or restart.
 */
#include "middlebox.h"
#include "postoffice/office.h"
#include "scratch.h"

struct net {
    struct dg_office *client, *server;
    struct middlebox *box;
    dg_peer to_server, to_client;
};

static const struct dg_office_options server_options = {.accept_guests = true, .key_file = "key"};

static struct net connect_through_box(struct dg_office_options client_options)
{
    struct net net = {.client = open_office(client_options), .server = open_office(server_options)};

    net.box = middlebox_start(dg_office_port(net.server));
    net.to_server = introduce_at(net.client, net.server, net.box->port);
    return net;
}

static void exchange(struct net *net)
{
    send_text(net->client, net->to_server, "ping");
    net->to_client = expect_text(net->server, net->to_client, "ping");
    send_text(net->server, net->to_client, "pong");
    expect_text(net->client, net->to_server, "pong");
}

static void close_net(const struct net *net)
{
    dg_office_close(net->client);
    dg_office_close(net->server);
    middlebox_stop(net->box);
}

static void damaged_and_replayed_datagrams_are_dropped_and_counted(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){0});

    (void)state;
    net.box->loss = 5;
    net.box->damage = net.box->duplicates = 10;
    for (uint64_t i = 0; i < 60; i++) {
        const size_t size = i * i * 40;
        uint8_t *bytes = make_bytes(size, i % 2 ? 256 : 3, i);

        assert_ok(
            dg_office_send(net.client, net.to_server, 0, DG_BINARY, bytes, size, WAIT_MS, &error));
        expect_bytes(net.server, DG_ANYONE, bytes, size);
        free(bytes);
    }
    exchange(&net);
    assert_true(office_stats(net.server).damaged_datagrams > 0);
    assert_true(office_stats(net.server).replayed_datagrams > 0);
    assert_true(peer_stats(net.client, net.to_server).link.resent_packets > 0);
    close_net(&net);
}

static void stray_datagrams_are_counted_and_never_answered(void **state)
{
    struct dg_office *office = open_office(server_options);
    struct dg_socket *stray = open_socket();

    (void)state;
    for (size_t size = 1; size <= 300; size++) {
        uint8_t *bytes = make_bytes(size, 256, size);

        bytes[0] = (uint8_t)(size % 5);
        dg_socket_send(stray, &(struct dg_batch){.remote = loopback(dg_office_port(office)),
                                                 .data = bytes,
                                                 .size = size,
                                                 .segment_size = size});
        free(bytes);
        assert_eventually(office_stats(office).stray_datagrams == size);
    }
    assert_false(dg_socket_wait(stray, 0));
    dg_socket_close(stray);
    dg_office_close(office);
}

static void a_replayed_request_opens_nothing_and_is_not_amplified(void **state)
{
    struct dg_office *server = open_office(server_options),
                     *client = open_office((struct dg_office_options){0});
    struct dg_socket *recorder = open_socket();
    struct dg_batch *batch, *reply;
    struct dg_letter *letter;
    uint8_t request[512];
    dg_peer from = DG_ANYONE;

    (void)state;
    send_text(client, introduce_at(client, server, dg_socket_address(recorder).port), "hello");
    assert_true(dg_socket_wait(recorder, WAIT_MS));
    assert_true(dg_socket_receive(recorder, &batch) > 0);
    const size_t size = batch->size;
    memcpy(request, batch->data, size);
    dg_office_close(client);

    for (int i = 0; i < 20; i++) {
        struct dg_socket *replayer = open_socket();

        dg_socket_send(replayer, &(struct dg_batch){.remote = loopback(dg_office_port(server)),
                                                    .data = request,
                                                    .size = size,
                                                    .segment_size = size});
        assert_true(dg_socket_wait(replayer, WAIT_MS));
        assert_int_equal(dg_socket_receive(replayer, &reply), 1);
        assert_true(reply->size <= size);
        dg_socket_close(replayer);
    }
    assert_int_equal(dg_office_receive(server, &from, 0, &letter, NULL), -EAGAIN);
    dg_socket_close(recorder);
    dg_office_close(server);
}

static void a_connection_follows_its_peer_to_a_new_address(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){0});

    (void)state;
    for (int i = 0; i < 5; i++) {
        exchange(&net);
        net.box->rebind = true;
        assert_eventually(!net.box->rebind);
    }
    exchange(&net);
    close_net(&net);
}

static void a_peer_with_a_socket_of_its_own_may_move_too(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){0});
    const struct dg_express *express = &net.server->endpoint->express;
    struct dg_socket *intruder;

    (void)state;
    for (int moves = 0; moves < 2; moves++) {
        for (int i = 0; i < 500; i++)
            exchange(&net);
        dg_engine_lock(net.server->engine);
        assert_non_null(express->socket);
        assert_int_equal(express->path.remote.port, dg_socket_address(net.box->outside).port);
        dg_engine_unlock(net.server->engine);
        assert_int_equal(dg_socket_open(&intruder, &net.server->address, NULL), -EADDRINUSE);
        net.box->rebind = true;
        assert_eventually(!net.box->rebind);
    }
    exchange(&net);
    close_net(&net);
}

static void a_restart_is_reported_as_a_reset(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){0});
    struct dg_office_options again = server_options;
    char address[32];

    (void)state;
    exchange(&net);
    snprintf(address, sizeof address, "127.0.0.1:%u", dg_office_port(net.server));
    again.listen = address;

    /* The goodbye is lost, as in a crash. */
    net.box->loss = 100;
    dg_office_close(net.server);
    net.box->rebind = true;
    assert_eventually(!net.box->rebind);
    net.server = open_office(again);
    net.to_client = DG_ANYONE;
    net.box->loss = 0;

    send_text(net.client, net.to_server, "lost");
    expect_end(net.client, net.to_server, -ECONNRESET);
    assert_int_equal(dg_office_flush(net.client, net.to_server, 0, NULL), -ECONNRESET);
    exchange(&net);
    close_net(&net);
}

static void a_silent_peer_is_unreachable_even_when_nothing_is_sent(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){.patience_ms = 1000});

    (void)state;
    exchange(&net);
    assert_ok(dg_office_flush(net.client, net.to_server, WAIT_MS, &error));
    net.box->loss = 100;
    expect_end(net.client, net.to_server, -EHOSTUNREACH);
    close_net(&net);
}

/* The silence makes the client shake hands again, so this also changes keys in mid-stream. */
static void an_outage_loses_and_doubles_nothing(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){0});

    (void)state;
    exchange(&net);
    net.box->loss = 100;
    send_text(net.client, net.to_server, "during");
    send_text(net.server, net.to_client, "meanwhile");
    assert_int_equal(dg_office_flush(net.client, net.to_server, 1200, NULL), -ETIMEDOUT);
    net.box->rebind = true;
    net.box->loss = 0;
    expect_text(net.server, net.to_client, "during");
    expect_text(net.client, net.to_server, "meanwhile");
    exchange(&net);
    close_net(&net);
}

/* The peer forgets a handshake that is never confirmed, after a time that this test cuts short. */
static void a_forgotten_handshake_is_no_restart(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){0});

    (void)state;
    net.to_client = introduce(net.server, net.client);
    net.box->only_handshakes = true;
    send_text(net.client, net.to_server, "patient");
    assert_eventually(peer_stats(net.client, net.to_server).route == DG_ROUTE_UDP);
    dg_engine_lock(net.server->engine);
    dg_answerer_free(net.server);
    dg_engine_unlock(net.server->engine);

    /* Nor does the silence cause a storm of handshakes. */
    assert_int_equal(dg_office_flush(net.client, net.to_server, 1200, NULL), -ETIMEDOUT);
    assert_in_range(net.box->requests, 1, 20);
    net.box->only_handshakes = false;
    expect_text(net.server, net.to_client, "patient");
    close_net(&net);
}

static void a_loss_tolerant_lane_accounts_for_every_letter(void **state)
{
    struct net net = connect_through_box((struct dg_office_options){0});
    uint64_t expected = 0, gaps = 0, frame[1500] = {0};

    (void)state;
    exchange(&net);
    net.box->loss = 10;
    for (uint64_t sent = 0; expected < 200; sent++) {
        struct dg_letter *letter;

        frame[0] = sent;
        assert_ok(dg_office_send(net.client, net.to_server, DG_FIRST_LOSSY_LANE, DG_BINARY, frame,
                                 sent % 2 ? sizeof frame : 8, 0, &error));
        while (dg_office_receive(net.server, &net.to_client, 1, &letter, NULL) == 0) {
            expected += dg_letter_gap(letter);
            gaps += dg_letter_gap(letter);
            assert_memory_equal(dg_letter_data(letter), &expected, sizeof expected);
            expected++;
            dg_letter_free(letter);
        }
    }
    assert_true(gaps > 0);
    close_net(&net);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(damaged_and_replayed_datagrams_are_dropped_and_counted),
        scratch_test(stray_datagrams_are_counted_and_never_answered),
        scratch_test(a_replayed_request_opens_nothing_and_is_not_amplified),
        scratch_test(a_connection_follows_its_peer_to_a_new_address),
        scratch_test(a_peer_with_a_socket_of_its_own_may_move_too),
        scratch_test(a_restart_is_reported_as_a_reset),
        scratch_test(a_silent_peer_is_unreachable_even_when_nothing_is_sent),
        scratch_test(an_outage_loses_and_doubles_nothing),
        scratch_test(a_forgotten_handshake_is_no_restart),
        scratch_test(a_loss_tolerant_lane_accounts_for_every_letter),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
