/* Handshakes and sealing, without sockets. */
#include <errno.h>
#include <string.h>

#include "postoffice/greeting.h"
#include "postoffice/session.h"
#include "testing.h"
#include "udpconfirm/connection.h"

#define GENERATION (UINT64_C(1) << DG_GENERATION_SHIFT)

struct datagram {
    uint8_t bytes[DG_SEAL_SIZE + 5];
};

struct ends {
    struct dg_greeter caller, callee;
    struct dg_session *sender, *receiver;
    uint8_t request[DG_REQUEST_SIZE];
};

static int shake_hands(void **state)
{
    static struct ends ends;
    struct dg_noise dialling, answering;
    struct dg_greeting request, reply;
    uint8_t answer[DG_REPLY_SIZE];

    assert_int_equal(dg_crypto_init(NULL), 0);
    assert_int_equal(dg_greeter_init(&ends.caller, "realm", DG_CIPHER_AUTO), 0);
    ends.callee = ends.caller;
    dg_identity_generate(&ends.caller.identity);
    dg_identity_generate(&ends.callee.identity);

    request = dg_greeter_offer(&ends.caller);
    request.epoch = 1;
    assert_int_equal(dg_request_write(&ends.caller, ends.caller.prologue,
                                      ends.callee.identity.public_key, &request, &dialling,
                                      ends.request),
                     0);
    assert_int_equal(
        dg_request_read(&ends.callee, ends.request, DG_REQUEST_SIZE, &answering, &request), 0);
    reply = dg_greeter_choose(&ends.callee, &request);
    reply.epoch = 2;
    assert_int_equal(dg_reply_write(&answering, 0, &reply, answer), 0);

    /* A forged reply must not spoil the handshake. */
    answer[DG_REPLY_SIZE - 1] ^= 1;
    assert_int_equal(dg_reply_read(&dialling, answer, sizeof answer, &reply), -EBADMSG);
    answer[DG_REPLY_SIZE - 1] ^= 1;
    assert_int_equal(dg_reply_read(&dialling, answer, sizeof answer, &reply), 0);

    const enum dg_cipher cipher = dg_greeter_agreed(&ends.caller, &reply);
    ends.sender = dg_session_create(&dialling, true, cipher, 1, 2);
    ends.receiver = dg_session_create(&answering, false, cipher, 2, 1);
    *state = &ends;
    return 0;
}

static int part(void **state)
{
    const struct ends *ends = *state;

    dg_session_free(ends->sender);
    dg_session_free(ends->receiver);
    return 0;
}

static struct datagram seal(struct dg_session *session, uint64_t number)
{
    struct datagram datagram;

    memcpy(datagram.bytes + DG_SEAL_HEADER_SIZE, "plain", 5);
    assert_int_equal(dg_session_seal(session, number, datagram.bytes, 5), 0);
    assert_memory_not_equal(datagram.bytes + DG_SEAL_HEADER_SIZE, "plain", 5);
    return datagram;
}

static bool opens(struct dg_session *session, struct datagram datagram)
{
    uint64_t number;

    return dg_session_open(session, datagram.bytes, sizeof datagram.bytes, &number) &&
           memcmp(datagram.bytes + DG_SEAL_HEADER_SIZE, "plain", 5) == 0;
}

static void every_bit_of_a_datagram_is_authenticated(void **state)
{
    const struct ends *ends = *state;
    const struct datagram good = seal(ends->sender, 9);

    for (size_t bit = 0; bit < 8 * sizeof good.bytes; bit++) {
        struct datagram bad = good;

        bad.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_false(opens(ends->receiver, bad));
    }
    assert_true(opens(ends->receiver, good));
    assert_false(opens(ends->sender, good)); /* nor can it be reflected */
}

static void keys_turn_over_with_the_packet_number(void **state)
{
    const struct ends *ends = *state;
    const struct datagram first = seal(ends->sender, GENERATION - 1);
    const struct datagram second = seal(ends->sender, GENERATION);
    const struct datagram third = seal(ends->sender, 2 * GENERATION);

    assert_true(opens(ends->receiver, first));
    assert_true(opens(ends->receiver, second));
    assert_true(opens(ends->receiver, first)); /* it may have been late */
    assert_true(opens(ends->receiver, third));
    assert_true(opens(ends->receiver, second));
    assert_false(opens(ends->receiver, first));
}

static void a_request_is_recognised_only_by_its_addressee(void **state)
{
    const struct ends *ends = *state;
    struct dg_greeter elsewhere = ends->callee;

    assert_int_equal(dg_greeter_init(&elsewhere, "another realm", DG_CIPHER_AUTO), 0);
    assert_true(dg_request_is_for(&ends->callee, ends->request, DG_REQUEST_SIZE));
    assert_false(dg_request_is_for(&ends->callee, ends->request, DG_REQUEST_SIZE - 1));
    assert_false(dg_request_is_for(&ends->caller, ends->request, DG_REQUEST_SIZE));
    assert_false(dg_request_is_for(&elsewhere, ends->request, DG_REQUEST_SIZE));
}

static void a_later_version_is_met_at_the_common_one(void **state)
{
    const struct ends *ends = *state;
    struct dg_greeting request = dg_greeter_offer(&ends->caller), reply;

    request.versions |= 1 << (DG_PROTOCOL_VERSION + 1);
    reply = dg_greeter_choose(&ends->callee, &request);
    assert_int_equal(reply.versions, 1 << DG_PROTOCOL_VERSION);
    request.versions = 1 << (DG_PROTOCOL_VERSION + 1);
    reply = dg_greeter_choose(&ends->callee, &request);
    assert_int_equal(dg_greeter_agreed(&ends->callee, &reply), DG_CIPHER_AUTO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_bit_of_a_datagram_is_authenticated, shake_hands,
                                        part),
        cmocka_unit_test_setup_teardown(keys_turn_over_with_the_packet_number, shake_hands, part),
        cmocka_unit_test_setup_teardown(a_request_is_recognised_only_by_its_addressee, shake_hands,
                                        part),
        cmocka_unit_test_setup_teardown(a_later_version_is_met_at_the_common_one, shake_hands,
                                        part),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
