/* Finding a route. tests/netlab tries the same with real NAT and firewalls. */
#include "middlebox.h"
#include "scratch.h"

enum {
    LARGE = 300000,
};

/* Two users of a relay, whose cards lead nowhere. */
struct scene {
    struct dg_office *relay, *users[2];
    struct middlebox *routers[2];
    struct dg_socket *dead_end;
    dg_peer other[2];
};

static void set_up(struct scene *scene, struct dg_office_options options, bool behind_routers,
                   const uint64_t circles[2])
{
    char card[DG_CARD_SIZE], pass[DG_PASS_SIZE];

    *scene = (struct scene){
        .relay = open_office((struct dg_office_options){.accept_guests = true, .key_file = "key"}),
        .users = {open_office(options), open_office(options)},
        .dead_end = open_socket()};
    for (int i = 0; i < 2; i++) {
        dg_office_card(scene->relay, card);
        if (behind_routers) {
            scene->routers[i] = middlebox_start(dg_office_port(scene->relay));
            snprintf(strchr(card, '@'), 32, "@127.0.0.1:%u", scene->routers[i]->port);
        }
        dg_office_grant_relay(scene->relay, circles[i], pass);
        assert_ok(dg_office_use_relay(scene->users[i], card, pass, &error));
        scene->other[i] = introduce_at(scene->users[i], scene->users[!i],
                                       dg_socket_address(scene->dead_end).port);
    }
}

static void tear_down(struct scene *scene)
{
    struct dg_letter *letter;
    dg_peer from = DG_ANYONE;

    for (int i = 0; i < 2; i++) {
        dg_office_close(scene->users[i]);
        if (scene->routers[i])
            middlebox_stop(scene->routers[i]);
    }
    /* The relay's program hears nothing of its users. */
    assert_int_equal(dg_office_receive(scene->relay, &from, 0, &letter, NULL), -EAGAIN);
    dg_office_close(scene->relay);
    dg_socket_close(scene->dead_end);
}

static void talk_over(struct scene *scene, enum dg_route route)
{
    uint8_t *bytes = make_bytes(LARGE, 256, 1);

    for (int i = 0; i < 2; i++) {
        assert_ok(dg_office_send(scene->users[i], scene->other[i], 0, DG_BINARY, bytes, LARGE, 0,
                                 &error));
        expect_bytes(scene->users[!i], scene->other[!i], bytes, LARGE);
        assert_eventually(peer_stats(scene->users[i], scene->other[i]).route == route);
    }
    free(bytes);
}

static const uint64_t one_circle[2] = {7, 7};

static void peers_find_each_others_outside_addresses(void **state)
{
    struct scene scene;

    (void)state;
    set_up(&scene, (struct dg_office_options){0}, false, one_circle);
    talk_over(&scene, DG_ROUTE_PUNCHED);
    tear_down(&scene);
}

static void routers_that_admit_only_the_relay_leave_the_relay(void **state)
{
    struct scene scene;

    (void)state;
    set_up(&scene, (struct dg_office_options){.realm = "not the relay's"}, true, one_circle);
    talk_over(&scene, DG_ROUTE_RELAY);
    tear_down(&scene);
}

static void users_find_a_restarted_relay_and_lose_nothing(void **state)
{
    struct scene scene;
    char address[32];

    (void)state;
    set_up(&scene, (struct dg_office_options){.patience_ms = 60000}, true, one_circle);
    talk_over(&scene, DG_ROUTE_RELAY);
    snprintf(address, sizeof address, "127.0.0.1:%u", dg_office_port(scene.relay));

    /* The goodbyes are lost, as in a crash. */
    for (int i = 0; i < 2; i++)
        scene.routers[i]->loss = 100;
    dg_office_close(scene.relay);
    scene.relay = open_office(
        (struct dg_office_options){.accept_guests = true, .key_file = "key", .listen = address});
    for (int i = 0; i < 2; i++) {
        scene.routers[i]->rebind = true;
        assert_eventually(!scene.routers[i]->rebind);
        scene.routers[i]->loss = 0;
    }
    talk_over(&scene, DG_ROUTE_RELAY);
    tear_down(&scene);
}

static void the_relay_works_over_tcp(void **state)
{
    struct scene scene;

    (void)state;
    set_up(&scene, (struct dg_office_options){.transport = DG_TRANSPORT_TCP}, false, one_circle);
    talk_over(&scene, DG_ROUTE_RELAY);
    tear_down(&scene);
}

static void circles_are_kept_apart(void **state)
{
    struct scene scene;

    (void)state;
    set_up(&scene, (struct dg_office_options){.patience_ms = 700}, false, (uint64_t[]){1, 2});
    send_text(scene.users[0], scene.other[0], "hello");
    expect_end(scene.users[0], scene.other[0], -EHOSTUNREACH);
    tear_down(&scene);
}

static void a_peer_that_takes_no_udp_is_reached_by_tcp(void **state)
{
    struct dg_office *client = open_office((struct dg_office_options){0});
    struct dg_office *server = open_office(
        (struct dg_office_options){.accept_guests = true, .transport = DG_TRANSPORT_TCP});
    const dg_peer to_server = introduce(client, server);

    (void)state;
    send_text(client, to_server, "hello");
    expect_text(server, DG_ANYONE, "hello");
    assert_int_equal(peer_stats(client, to_server).route, DG_ROUTE_TCP);
    dg_office_close(client);
    dg_office_close(server);
}

static void an_address_with_someone_else_behind_it_is_not_used(void **state)
{
    const struct dg_office_options open = {.accept_guests = true};
    struct dg_office *client = open_office(open), *right = open_office(open),
                     *wrong = open_office(open);
    char card[DG_CARD_SIZE];
    dg_peer peer;

    (void)state;
    dg_office_card(right, card);
    snprintf(strchr(card, '@'), 64, "@127.0.0.1:%u,127.0.0.1:%u", dg_office_port(wrong),
             dg_office_port(right));
    assert_ok(dg_office_introduce(client, card, &peer, &error));
    send_text(client, peer, "hello");
    expect_text(right, DG_ANYONE, "hello");
    assert_eventually(office_stats(wrong).stray_datagrams > 0);
    dg_office_close(client);
    dg_office_close(right);
    dg_office_close(wrong);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(peers_find_each_others_outside_addresses),
        scratch_test(routers_that_admit_only_the_relay_leave_the_relay),
        scratch_test(users_find_a_restarted_relay_and_lose_nothing),
        scratch_test(the_relay_works_over_tcp),
        scratch_test(circles_are_kept_apart),
        scratch_test(a_peer_that_takes_no_udp_is_reached_by_tcp),
        scratch_test(an_address_with_someone_else_behind_it_is_not_used),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
