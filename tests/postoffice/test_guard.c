/* A guarded office, and guests who want more than their share of it. */
#include "guarded.h"

static void a_flood_of_handshakes_by_udp_is_capped_and_lets_members_in_by_tcp(void **state)
{
    struct dg_noise noise;
    unsigned host = 2;

    (void)state;
    for (; host < 2500; host++)
        request(STRANGER, DG_OVER_UDP, host, &noise);
    assert_int_equal(office_stats(offices[MASTER]).refused_handshakes, 2498 - 2001);
    while (town_intercept())
        continue;

    post(MEMBER, 0, 5);
    for (unsigned ms = 0; fetch(MASTER) != 5; ms++) {
        assert_true(ms < 300); /* TCP's turn comes after 180 ms */
        stage_move_clock(DG_MS);
        request(STRANGER, DG_OVER_UDP, host++, &noise);
        town_pass(0);
    }
    for (unsigned ms = 0; peer_stats(offices[MEMBER], to_master).route != DG_ROUTE_UDP; ms++) {
        assert_true(ms < 300);
        town_pass(DG_MS);
    }
}

static void one_address_gets_only_so_many_key_exchanges(void **state)
{
    struct dg_noise noise;

    (void)state;
    for (unsigned i = 0; i < 1000; i++)
        request(STRANGER, DG_OVER_UDP, 2, &noise);
    assert_int_equal(office_stats(offices[MASTER]).refused_handshakes, 0);
    for (unsigned i = 0; i < 501; i++)
        request(STRANGER, DG_OVER_UDP, 2, &noise);
    assert_int_equal(office_stats(offices[MASTER]).refused_handshakes, 500);
}

static void handshakes_that_are_never_finished_are_bounded(void **state)
{
    struct dg_noise noise;

    (void)state;
    for (unsigned count = 1; count < DG_HALF_OPEN_LIMIT + 200; count++) {
        stage_move_clock(DG_MS);
        request(STRANGER, DG_OVER_UDP, count + 1, &noise);
        assert_int_equal(offices[MASTER]->answerer.by_request.count,
                         DG_MIN(count, DG_HALF_OPEN_LIMIT));
    }
}

static void further_addresses_on_a_card_are_ignored(void **state)
{
    struct dg_card card;
    char text[DG_CARD_SIZE];
    int size = snprintf(text, sizeof text, "%s@127.0.0.1:1", key_of(MASTER));

    (void)state;
    for (int count = 2; count < 2 * DG_CARD_ADDRESS_LIMIT; count++) {
        size += snprintf(text + size, sizeof text - (size_t)size, ",127.0.0.1:%d", count);
        assert_ok(dg_card_parse(&card, text, NULL));
        assert_int_equal(card.count, DG_MIN(count, DG_CARD_ADDRESS_LIMIT));
    }
}

static void a_crowd_of_strangers_displaces_only_itself(void **state)
{
    (void)state;
    post(STRANGER, 0, 1);
    let_pass(10);
    assert_int_equal(fetch(MASTER), 1);
    for (unsigned i = 0; i < DG_STRANGER_LIMIT + 100; i++)
        assert_true(connect_again(STRANGER, 2));
    assert_int_equal(offices[MASTER]->guest_count, DG_STRANGER_LIMIT);

    post(STRANGER, 0, 2);
    post(MEMBER, 0, 3);
    let_pass(100);
    assert_int_equal(fetch(MASTER), 2);
    assert_int_equal(fetch(MASTER), 3);
}

static void a_member_has_only_so_many_connections(void **state)
{
    (void)state;
    for (unsigned i = 0; i < DG_MEMBER_CONNECTION_LIMIT; i++)
        assert_true(connect_again(RIVAL, 1));
    assert_false(connect_again(RIVAL, 1));
    assert_true(connect_again(MEMBER, 1));
}

static void a_stranger_may_send_little_until_it_is_a_member(void **state)
{
    (void)state;
    post(STRANGER, 0, DG_MIB);
    let_pass(10);
    assert_int_equal(fetch(STRANGER), -EMSGSIZE);
    assert_int_equal(fetch(MASTER), -EMSGSIZE);

    post(STRANGER, 0, 1);
    let_pass(10);
    post(STRANGER, 1, DG_MIB);
    let_pass(10);
    assert_true(offices[MASTER]->parties.strangers.pile.cost < 1000);
    assert_ok(dg_office_add_member(offices[MASTER], key_of(STRANGER)));
    assert_int_equal(offices[MASTER]->parties.strangers.pile.cost, 0);
    assert_int_equal(fetch(MASTER), 1);
    let_pass(1000);
    assert_int_equal(fetch(MASTER), DG_MIB);

    dg_office_remove_member(offices[MASTER], key_of(RIVAL));
    post(RIVAL, 0, DG_MIB);
    let_pass(10);
    assert_int_equal(fetch(RIVAL), -EMSGSIZE);
}

static void a_former_member_costs_nothing_once_its_connections_have_gone(void **state)
{
    const struct dg_map *members = &offices[MASTER]->parties.members;

    (void)state;
    post(MEMBER, 0, 1);
    let_pass(10);
    dg_office_remove_member(offices[MASTER], key_of(MEMBER));
    dg_office_remove_member(offices[MASTER], key_of(RIVAL));
    assert_int_equal(members->count, 1);
    dg_office_forget(offices[MEMBER], to_master);
    let_pass(10);
    assert_int_equal(fetch(MASTER), 1);
    assert_int_equal(fetch(MASTER), -ESHUTDOWN);
    assert_int_equal(members->count, 0);
}

static void users_of_the_relay_are_no_strangers(void **state)
{
    char pass[DG_PASS_SIZE];

    (void)state;
    dg_office_grant_relay(offices[MASTER], 1, pass);
    assert_ok(dg_office_use_relay(offices[STRANGER], cards[MASTER], pass, &error));
    let_pass(10);
    assert_int_equal(offices[MASTER]->parties.strangers.count, 0);
    assert_int_equal(offices[MASTER]->parties.relay_users.count, 1);
}

static void parties_take_turns(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++)
        post(RIVAL, 0, 1);
    let_pass(50);
    post(MEMBER, 0, 2);
    let_pass(10);
    assert_int_equal(fetch(MASTER), 1);
    assert_int_equal(fetch(MASTER), 2);
}

static void letters_that_are_never_finished_hold_up_nobody(void **state)
{
    const struct dg_envelope part = {DG_COMPRESSION_NONE, 2 * DG_MIB, 0, DG_MIB / 2};
    uint8_t head[DG_HEAD_LIMIT];
    const struct dg_parcel parcel = {head, dg_envelope_write(&part, "", 1, head), zeros, part.size,
                                     NULL};
    const struct dg_contact *master = dg_map_get(&offices[RIVAL]->contacts, to_master);

    (void)state;
    post(RIVAL, 0, 1);
    for (unsigned lane = 1; lane < 4; lane++)
        assert_ok(dg_link_post(master->line->connection.link, lane, &parcel));
    let_pass(200);
    assert_int_equal(fetch(MASTER), 1);
    post(MEMBER, 0, DG_MIB);
    let_pass(200);
    assert_int_equal(fetch(MASTER), DG_MIB);
}

#define town_test(test) cmocka_unit_test_setup_teardown(test, open_town, close_town)

int main(void)
{
    const struct CMUnitTest tests[] = {
        town_test(a_flood_of_handshakes_by_udp_is_capped_and_lets_members_in_by_tcp),
        town_test(one_address_gets_only_so_many_key_exchanges),
        town_test(handshakes_that_are_never_finished_are_bounded),
        town_test(further_addresses_on_a_card_are_ignored),
        town_test(a_crowd_of_strangers_displaces_only_itself),
        town_test(a_member_has_only_so_many_connections),
        town_test(a_stranger_may_send_little_until_it_is_a_member),
        town_test(a_former_member_costs_nothing_once_its_connections_have_gone),
        town_test(users_of_the_relay_are_no_strangers),
        town_test(parties_take_turns),
        town_test(letters_that_are_never_finished_hold_up_nobody),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
