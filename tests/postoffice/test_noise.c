#include "testing.h"

#include <errno.h>
#include <string.h>

#include "postoffice/crypto/noise.h"

#define CIPHER DG_CIPHER_CHACHA20_POLY1305

static const uint8_t greeting[5] = "hello";

/* A handshake whose request is written and not yet read. */
static struct {
    struct dg_identity alice, bob, alice_ephemeral, bob_ephemeral;
    struct dg_noise initiator, responder;
    uint8_t request[DG_NOISE_REQUEST_OVERHEAD + sizeof greeting];
    uint8_t reply[DG_NOISE_REPLY_OVERHEAD];
    uint8_t payload[sizeof greeting];
} the;

static int begin(void **state)
{
    (void)state;
    dg_identity_generate(&the.alice);
    dg_identity_generate(&the.bob);
    dg_identity_generate(&the.alice_ephemeral);
    dg_identity_generate(&the.bob_ephemeral);
    dg_noise_start(&the.initiator, CIPHER, "job 1", 5, &the.alice, the.bob.public_key);
    dg_noise_start(&the.responder, CIPHER, "job 1", 5, &the.bob, NULL);
    return dg_noise_write_request(&the.initiator, &the.alice_ephemeral, greeting, sizeof greeting,
                                  the.request);
}

static int read_request(void)
{
    return dg_noise_read_request(&the.responder, the.request, sizeof the.request, the.payload);
}

/* Each damaged or shortened copy is refused, and the genuine message is read after them. */
static void read_after_forgeries(int (*read)(struct dg_noise *, const uint8_t *, size_t, uint8_t *),
                                 struct dg_noise *noise, uint8_t *message, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        assert_int_equal(read(noise, message, at, the.payload), -EBADMSG);
        message[at] ^= 0x80;
        assert_int_equal(read(noise, message, size, the.payload), -EBADMSG);
        message[at] ^= 0x80;
    }
    assert_int_equal(read(noise, message, size, the.payload), 0);
}

static void both_ends_agree_despite_forgeries(void **state)
{
    uint8_t ours[2][DG_CIPHER_KEY_SIZE], theirs[2][DG_CIPHER_KEY_SIZE];

    (void)state;
    read_after_forgeries(dg_noise_read_request, &the.responder, the.request, sizeof the.request);
    assert_memory_equal(the.payload, greeting, sizeof greeting);
    assert_memory_equal(the.responder.remote_key, the.alice.public_key, DG_KEY_SIZE);

    assert_int_equal(dg_noise_write_reply(&the.responder, &the.bob_ephemeral, NULL, 0, the.reply),
                     0);
    read_after_forgeries(dg_noise_read_reply, &the.initiator, the.reply, sizeof the.reply);

    dg_noise_split(&the.initiator, ours[0], ours[1]);
    dg_noise_split(&the.responder, theirs[0], theirs[1]);
    assert_memory_equal(ours, theirs, sizeof ours);
    assert_memory_not_equal(ours[0], ours[1], sizeof ours[0]);
}

static void another_responder_or_prologue_cannot_read_the_request(void **state)
{
    (void)state;
    dg_noise_start(&the.responder, CIPHER, "job 2", 5, &the.bob, NULL);
    assert_int_equal(read_request(), -EBADMSG);
    dg_noise_start(&the.responder, CIPHER, "job 1", 5, &the.alice, NULL);
    assert_int_equal(read_request(), -EBADMSG);
}

static void a_key_of_low_order_is_refused(void **state)
{
    static const uint8_t zero[DG_KEY_SIZE];

    (void)state;
    dg_noise_start(&the.initiator, CIPHER, NULL, 0, &the.alice, zero);
    assert_int_equal(
        dg_noise_write_request(&the.initiator, &the.alice_ephemeral, NULL, 0, the.request),
        -EBADMSG);
}

static void hkdf_may_overwrite_its_inputs(void **state)
{
    uint8_t key[DG_NOISE_HASH_SIZE] = {1}, input[DG_NOISE_HASH_SIZE] = {2};
    uint8_t first[DG_NOISE_HASH_SIZE], second[DG_NOISE_HASH_SIZE];

    (void)state;
    dg_noise_hkdf(key, input, sizeof input, first, second);
    dg_noise_hkdf(key, input, sizeof input, key, input);
    assert_memory_equal(key, first, sizeof first);
    assert_memory_equal(input, second, sizeof second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(both_ends_agree_despite_forgeries, begin),
        cmocka_unit_test_setup(another_responder_or_prologue_cannot_read_the_request, begin),
        cmocka_unit_test_setup(a_key_of_low_order_is_refused, begin),
        cmocka_unit_test(hkdf_may_overwrite_its_inputs),
    };

    return dg_crypto_init(NULL) < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
