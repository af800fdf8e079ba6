/* Letters between offices, on a network without faults. */
#include <poll.h>
#include <pthread.h>

#include "offices.h"
#include "postoffice/crypto/cipher.h"
#include "scratch.h"

struct pair {
    struct dg_office *a, *b;
    dg_peer to_a, to_b;
};

static struct pair open_pair(struct dg_office_options a, struct dg_office_options b)
{
    struct pair pair = {.a = open_office(a), .b = open_office(b)};

    pair.to_a = introduce(pair.b, pair.a);
    pair.to_b = introduce(pair.a, pair.b);
    return pair;
}

static struct pair open_twins(struct dg_office_options options)
{
    return open_pair(options, options);
}

static void close_pair(const struct pair *pair)
{
    dg_office_close(pair->a);
    dg_office_close(pair->b);
}

static const struct dg_office_options plain = {0}, host = {.accept_guests = true};

static void letters_of_every_size_arrive_whole_in_every_packing(void **state)
{
    static const size_t sizes[] = {0, 1, 1023, 1024, 1500, 131071, 131072, 131073, 2200000};

    (void)state;
    for (enum dg_compression packing = 0; packing <= DG_COMPRESSION_ZSTD; packing++) {
        const struct pair pair = open_twins((struct dg_office_options){.compression = packing});

        for (size_t i = 0; i < 2 * DG_LENGTH(sizes); i++) {
            const size_t size = sizes[i / 2];
            uint8_t *bytes = make_bytes(size, i % 2 ? 256 : 2, i);

            assert_ok(dg_office_send(pair.a, pair.to_b, 1, DG_BINARY, bytes, size, 0, &error));
            expect_bytes(pair.b, pair.to_a, bytes, size);
            free(bytes);
        }

        const struct dg_peer_stats stats = peer_stats(pair.a, pair.to_b);
        assert_int_equal(stats.route, DG_ROUTE_UDP);
        if (packing == DG_COMPRESSION_NONE)
            assert_int_equal(stats.packed_bytes, stats.plain_bytes);
        else if (packing != DG_COMPRESSION_ADAPTIVE)
            assert_true(stats.packed_bytes < stats.plain_bytes / 8 * 7);
        close_pair(&pair);
    }
}

static void each_block_of_a_letter_is_packed_if_it_shrinks(void **state)
{
    const struct pair pair =
        open_twins((struct dg_office_options){.compression = DG_COMPRESSION_ZSTD});
    uint8_t *bytes = make_bytes(900000, 256, 1);

    (void)state;
    memset(bytes + 200000, 'x', 400000);
    assert_ok(dg_office_send(pair.a, pair.to_b, 0, DG_BINARY, bytes, 900000, 0, &error));
    send_text(pair.a, pair.to_b, "after");
    expect_bytes(pair.b, pair.to_a, bytes, 900000);
    expect_text(pair.b, pair.to_a, "after");
    assert_in_range(peer_stats(pair.a, pair.to_b).packed_bytes, 500000, 510000);
    free(bytes);
    close_pair(&pair);
}

static void letters_wait_until_fetched_by_sender_or_from_anyone(void **state)
{
    const struct pair pair = open_twins(plain);
    struct dg_office *third = open_office(plain);
    const dg_peer to_third = introduce(pair.b, third), third_to_b = introduce(third, pair.b);
    struct dg_letter *letter;
    dg_peer anyone = DG_ANYONE;

    (void)state;
    assert_int_equal(dg_office_receive(pair.b, &anyone, 0, &letter, NULL), -EAGAIN);
    send_text(pair.a, pair.to_b, "first");
    assert_ok(dg_office_flush(pair.a, pair.to_b, WAIT_MS, &error));
    send_text(third, third_to_b, "second");
    send_text(third, third_to_b, "third");

    expect_text(pair.b, to_third, "second");
    assert_int_equal(expect_text(pair.b, DG_ANYONE, "first"), pair.to_a);
    assert_int_equal(expect_text(pair.b, DG_ANYONE, "third"), to_third);
    assert_int_equal(dg_office_receive(pair.b, &anyone, 20, &letter, NULL), -EAGAIN);
    dg_office_close(third);
    close_pair(&pair);
}

static void xml_is_checked_on_sending_and_parsed_on_fetching(void **state)
{
    static const char xml[] = "<order item='tea'>hot &amp; strong</order>";
    const struct pair pair = open_twins(plain);
    struct dg_letter *letter;
    dg_peer from = DG_ANYONE;
    char card[DG_CARD_SIZE];

    (void)state;
    assert_int_equal(dg_office_send(pair.a, pair.to_b, 0, DG_XML, "<a>", 3, 0, NULL), -EINVAL);
    assert_ok(dg_office_send(pair.a, pair.to_b, 3, DG_XML, xml, strlen(xml), 0, &error));
    assert_ok(dg_office_receive(pair.b, &from, WAIT_MS, &letter, &error));
    assert_int_equal(dg_letter_format(letter), DG_XML);
    assert_int_equal(dg_letter_lane(letter), 3);
    assert_string_equal(dg_xml_attribute(dg_letter_xml(letter), "item"), "tea");
    assert_string_equal(dg_xml_text(dg_letter_xml(letter)), "hot & strong");
    dg_office_card(pair.a, card);
    *strchr(card, '@') = '\0';
    assert_string_equal(dg_letter_sender_key(letter), card);
    dg_letter_free(letter);
    close_pair(&pair);
}

static void both_ends_may_dial_at_once(void **state)
{
    (void)state;
    for (int i = 0; i < 30; i++) {
        const struct pair pair = open_twins(plain);

        send_text(pair.a, pair.to_b, "from a");
        send_text(pair.b, pair.to_a, "from b");
        expect_text(pair.a, pair.to_b, "from b");
        expect_text(pair.b, pair.to_a, "from a");
        close_pair(&pair);
    }
}

static void guests_that_share_a_key_are_separate_peers(void **state)
{
    struct dg_office *server = open_office(host);
    struct dg_office *one = open_office((struct dg_office_options){.key_file = "key"});
    struct dg_office *two = open_office((struct dg_office_options){.key_file = "key"});

    (void)state;
    send_text(one, introduce(one, server), "one");
    const dg_peer first = expect_text(server, DG_ANYONE, "one");
    send_text(two, introduce(two, server), "two");
    const dg_peer second = expect_text(server, DG_ANYONE, "two");
    send_text(server, first, "for one");
    send_text(server, second, "for two");
    expect_text(one, DG_ANYONE, "for one");
    expect_text(two, DG_ANYONE, "for two");

    dg_office_close(one);
    assert_int_equal(expect_end(server, DG_ANYONE, -ESHUTDOWN), first);
    assert_int_equal(dg_office_send(server, first, 0, DG_BINARY, "", 0, 0, NULL), -ENOENT);
    dg_office_forget(server, second);
    expect_end(two, DG_ANYONE, -ESHUTDOWN);
    dg_office_close(two);
    dg_office_close(server);
}

static void strangers_and_other_realms_are_not_answered(void **state)
{
    struct dg_office *shy = open_office(plain), *open = open_office(host);
    struct dg_office *stranger = open_office((struct dg_office_options){.patience_ms = 100});
    struct dg_office *foreigner =
        open_office((struct dg_office_options){.patience_ms = 100, .realm = "elsewhere"});

    (void)state;
    send_text(stranger, introduce(stranger, shy), "let me in");
    send_text(foreigner, introduce(foreigner, open), "let me in");
    assert_int_equal(dg_office_flush(stranger, DG_ANYONE, WAIT_MS, NULL), -EHOSTUNREACH);
    expect_end(foreigner, DG_ANYONE, -EHOSTUNREACH);
    assert_eventually(office_stats(shy).refused_handshakes > 0);
    assert_eventually(office_stats(open).stray_datagrams > 0);
    dg_office_close(foreigner);
    dg_office_close(stranger);
    dg_office_close(open);
    dg_office_close(shy);
}

static void the_cipher_is_negotiated(void **state)
{
    const struct dg_office_options aes = {.cipher = DG_CIPHER_AES_GCM};
    const struct dg_office_options chacha = {.cipher = DG_CIPHER_CHACHA20_POLY1305};
    struct pair pair = open_pair(plain, chacha);

    (void)state;
    send_text(pair.a, pair.to_b, "hello");
    expect_text(pair.b, pair.to_a, "hello");
    assert_int_equal(peer_stats(pair.a, pair.to_b).cipher, DG_CIPHER_CHACHA20_POLY1305);
    close_pair(&pair);
    if (!dg_cipher_is_available(DG_CIPHER_AES_GCM))
        return;

    pair = open_twins(plain);
    send_text(pair.a, pair.to_b, "hello");
    expect_text(pair.b, pair.to_a, "hello");
    assert_int_equal(peer_stats(pair.b, pair.to_a).cipher, DG_CIPHER_AES_GCM);
    close_pair(&pair);

    pair = open_pair(aes, chacha);
    send_text(pair.a, pair.to_b, "hello");
    expect_end(pair.a, pair.to_b, -EPROTO);
    close_pair(&pair);
}

static void a_letter_over_either_limit_is_refused(void **state)
{
    const struct pair pair = open_pair((struct dg_office_options){.letter_limit = 20},
                                       (struct dg_office_options){.letter_limit = 10});
    const char bytes[21] = {0};

    (void)state;
    assert_int_equal(dg_office_send(pair.a, pair.to_b, 0, DG_BINARY, bytes, 21, 0, NULL),
                     -EMSGSIZE);
    assert_int_equal(dg_office_send(pair.a, pair.to_b, DG_LANES, DG_BINARY, "", 0, 0, NULL),
                     -EINVAL);
    assert_ok(dg_office_send(pair.a, pair.to_b, 0, DG_BINARY, bytes, 10, 0, &error));
    expect_bytes(pair.b, pair.to_a, bytes, 10);
    assert_ok(dg_office_send(pair.a, pair.to_b, 0, DG_BINARY, bytes, 11, 0, &error));
    expect_end(pair.a, pair.to_b, -EMSGSIZE);
    expect_end(pair.b, pair.to_a, -EMSGSIZE);

    send_text(pair.a, pair.to_b, "again");
    expect_text(pair.b, pair.to_a, "again");
    close_pair(&pair);
}

static void bad_options_and_cards_are_refused(void **state)
{
    static const char *const tails[] = {"",
                                        "@",
                                        "@127.0.0.1",
                                        "@127.0.0.1:0",
                                        "@:7411",
                                        "@127.0.0.1:99999",
                                        "x@127.0.0.1:1",
                                        "@127.0.0.1:1 more"};
    struct dg_office *office = open_office(plain), *other;
    char card[DG_CARD_SIZE], text[DG_CARD_SIZE + 32];
    dg_peer peer;

    (void)state;
    dg_office_card(office, card);
    for (size_t i = 0; i < DG_LENGTH(tails); i++) {
        snprintf(text, sizeof text, "%.43s%s", card, tails[i]);
        assert_int_equal(dg_office_introduce(office, text, &peer, NULL), -EINVAL);
    }
    snprintf(text, sizeof text, "  %s\r\n", card);
    assert_ok(dg_office_introduce(office, text, &peer, &error));

    const uint16_t port = dg_office_port(office);
    struct dg_office_options options = {.listen = strchr(card, '@') + 1};
    assert_int_equal(dg_office_open(&other, &options, NULL), -EADDRINUSE);
    options =
        (struct dg_office_options){.listen = "127.0.0.1:0", .first_port = port, .last_port = port};
    assert_int_equal(dg_office_open(&other, &options, NULL), -EADDRINUSE);

    struct dg_error untouched = {0};
    options.last_port = UINT16_MAX;
    assert_int_equal(dg_office_open(&other, &options, &untouched), 0);
    assert_int_equal(untouched.code, 0);
    dg_office_close(other);
    options.last_port = port - 1;
    assert_int_equal(dg_office_open(&other, &options, NULL), -EINVAL);
    dg_office_close(office);
}

static void tcp_carries_the_same_letters(void **state)
{
    const struct pair pair =
        open_pair((struct dg_office_options){.transport = DG_TRANSPORT_TCP}, plain);
    uint8_t *bytes = make_bytes(3000000, 256, 1);

    (void)state;
    assert_ok(dg_office_send(pair.a, pair.to_b, 0, DG_BINARY, bytes, 3000000, 0, &error));
    expect_bytes(pair.b, pair.to_a, bytes, 3000000);
    assert_ok(dg_office_send(pair.b, pair.to_a, 0, DG_BINARY, bytes, 3000000, 0, &error));
    expect_bytes(pair.a, pair.to_b, bytes, 3000000);
    assert_int_equal(peer_stats(pair.a, pair.to_b).route, DG_ROUTE_TCP);
    assert_int_equal(peer_stats(pair.b, pair.to_a).route, DG_ROUTE_TCP);
    free(bytes);
    close_pair(&pair);
}

static void the_descriptor_is_readable_exactly_while_mail_waits(void **state)
{
    const struct pair pair = open_twins(plain);
    struct pollfd mail = {.fd = dg_office_fd(pair.b), .events = POLLIN};

    (void)state;
    for (int i = 0; i < 20; i++) {
        assert_int_equal(poll(&mail, 1, 0), 0);
        send_text(pair.a, pair.to_b, "knock");
        assert_int_equal(poll(&mail, 1, WAIT_MS), 1);
        expect_text(pair.b, DG_ANYONE, "knock");
        send_text(pair.b, pair.to_a, "who is there?");
        expect_text(pair.a, DG_ANYONE, "who is there?");
    }
    close_pair(&pair);
}

enum {
    THREADS = 4,
    ROUNDS = 300,
};

struct talker {
    pthread_t thread;
    struct dg_office *office;
    dg_peer peer;
    bool starts;
    int rounds_done;
};

static void *talk(void *context)
{
    struct talker *talker = context;

    for (int i = 0; i < ROUNDS; i++) {
        struct dg_letter *letter = NULL;

        if (talker->starts)
            dg_office_send(talker->office, talker->peer, 0, DG_BINARY, &i, sizeof i, WAIT_MS, NULL);
        if (dg_office_receive(talker->office, &talker->peer, WAIT_MS, &letter, NULL) < 0)
            break;
        talker->rounds_done += memcmp(dg_letter_data(letter), &i, sizeof i) == 0;
        dg_letter_free(letter);
        if (!talker->starts)
            dg_office_send(talker->office, talker->peer, 0, DG_BINARY, &i, sizeof i, WAIT_MS, NULL);
    }
    return NULL;
}

static void several_threads_may_wait_in_one_office(void **state)
{
    struct dg_office *shared = open_office(plain);
    struct talker talkers[2 * THREADS];

    (void)state;
    for (size_t i = 0; i < THREADS; i++) {
        struct dg_office *own = open_office(plain);

        talkers[i] = (struct talker){.office = own, .peer = introduce(own, shared)};
        talkers[THREADS + i] =
            (struct talker){.office = shared, .peer = introduce(shared, own), .starts = true};
    }
    for (size_t i = 0; i < DG_LENGTH(talkers); i++)
        assert_int_equal(pthread_create(&talkers[i].thread, NULL, talk, &talkers[i]), 0);
    for (size_t i = 0; i < DG_LENGTH(talkers); i++) {
        pthread_join(talkers[i].thread, NULL);
        assert_int_equal(talkers[i].rounds_done, ROUNDS);
    }
    for (size_t i = 0; i < THREADS; i++)
        dg_office_close(talkers[i].office);
    dg_office_close(shared);
}

static void a_burst_shares_datagrams_and_its_end_leaves_unaided(void **state)
{
    const struct pair pair = open_twins(plain);

    (void)state;
    send_text(pair.a, pair.to_b, "hello");
    expect_text(pair.b, pair.to_a, "hello");
    const uint64_t start_ns = dg_now_ns();
    for (int i = 0; i < 5000; i++)
        assert_ok(dg_office_send(pair.a, pair.to_b, 0, DG_BINARY, &i, sizeof i, 0, &error));
    /* A sanitizer or a busy machine can slow the sender so much that there is no burst. */
    const bool was_a_burst = dg_now_ns() - start_ns < 5000 * (2 * DG_US);
    for (int i = 0; i < 5000; i++)
        expect_bytes(pair.b, pair.to_a, &i, sizeof i);
    assert_true(!was_a_burst || peer_stats(pair.a, pair.to_b).link.sent_packets < 2500);
    close_pair(&pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(letters_of_every_size_arrive_whole_in_every_packing),
        cmocka_unit_test(each_block_of_a_letter_is_packed_if_it_shrinks),
        cmocka_unit_test(letters_wait_until_fetched_by_sender_or_from_anyone),
        cmocka_unit_test(xml_is_checked_on_sending_and_parsed_on_fetching),
        cmocka_unit_test(both_ends_may_dial_at_once),
        scratch_test(guests_that_share_a_key_are_separate_peers),
        cmocka_unit_test(strangers_and_other_realms_are_not_answered),
        cmocka_unit_test(the_cipher_is_negotiated),
        cmocka_unit_test(a_letter_over_either_limit_is_refused),
        cmocka_unit_test(bad_options_and_cards_are_refused),
        cmocka_unit_test(tcp_carries_the_same_letters),
        cmocka_unit_test(the_descriptor_is_readable_exactly_while_mail_waits),
        cmocka_unit_test(several_threads_may_wait_in_one_office),
        cmocka_unit_test(a_burst_shares_datagrams_and_its_end_leaves_unaided),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
