#include "testing.h"

#include <sodium.h>
#include <string.h>

#include "base/macros.h"
#include "base/prng.h"
#include "postoffice/crypto/cipher_ocb.h"

enum {
    MAX_SIZE = 1600,
    NONCE = 0x01020304,
};

static const uint8_t key[DG_CIPHER_KEY_SIZE] = "a key of exactly thirty-two byte";
static const uint8_t header[40] = "a header that is authenticated, not hid";
static const enum dg_cipher ciphers[] = {DG_CIPHER_CHACHA20_POLY1305, DG_CIPHER_AES_GCM};

/* libsodium's plainest calls, whichever library the code under test chose. */
static void seal_for_reference(enum dg_cipher cipher, size_t header_size, const uint8_t *plain,
                               size_t size, uint8_t *out)
{
    static const uint8_t big_endian[12] = {[8] = 1, 2, 3, 4};
    static const uint8_t little_endian[12] = {[4] = 4, 3, 2, 1};

    if (cipher == DG_CIPHER_AES_GCM)
        crypto_aead_aes256gcm_encrypt(out, NULL, plain, size, header, header_size, NULL, big_endian,
                                      key);
    else
        crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, plain, size, header, header_size, NULL,
                                                  little_endian, key);
}

static void every_size_gives_the_reference_bytes_and_opens_in_place(void **state)
{
    uint8_t plain[MAX_SIZE];
    uint8_t expected[MAX_SIZE + DG_CIPHER_TAG_SIZE];
    uint8_t room[MAX_SIZE + DG_CIPHER_TAG_SIZE + 16];
    uint64_t seed = 1;

    (void)state;
    randombytes_buf_deterministic(plain, sizeof plain, key);
    for (size_t i = 0; i < DG_LENGTH(ciphers) && dg_cipher_is_available(ciphers[i]); i++) {
        struct dg_aead *aead = dg_aead_create(ciphers[i], key);

        for (size_t size = 0; size <= MAX_SIZE; size++) {
            const size_t header_size = dg_prng_below(&seed, sizeof header);
            const size_t sealed_size = size + DG_CIPHER_TAG_SIZE;
            uint8_t *packet = room + dg_prng_below(&seed, 16);

            seal_for_reference(ciphers[i], header_size, plain, size, expected);
            dg_aead_seal(aead, NONCE, header, header_size, plain, size, packet);
            assert_memory_equal(packet, expected, sealed_size);
            assert_true(
                dg_aead_open(aead, NONCE, header, header_size, packet, sealed_size, packet));
            assert_memory_equal(packet, plain, size);
            dg_aead_seal(aead, NONCE, header, header_size, packet, size, packet);
            assert_memory_equal(packet, expected, sealed_size);
        }
        dg_aead_free(aead);
    }
}

static void check_changes(struct dg_aead *aead, size_t size)
{
    static const uint8_t plain[MAX_SIZE];
    uint8_t sealed[MAX_SIZE + DG_CIPHER_TAG_SIZE], out[MAX_SIZE];
    const size_t sealed_size = size + DG_CIPHER_TAG_SIZE;

    dg_aead_seal(aead, NONCE, header, 8, plain, size, sealed);
    assert_false(dg_aead_open(aead, NONCE + (1ULL << 40), header, 8, sealed, sealed_size, out));
    assert_false(dg_aead_open(aead, NONCE, header + 1, 8, sealed, sealed_size, out));
    for (size_t at = 0; at < sealed_size; at++) {
        assert_false(dg_aead_open(aead, NONCE, header, 8, sealed, at, out));
        sealed[at] ^= 1;
        assert_false(dg_aead_open(aead, NONCE, header, 8, sealed, sealed_size, out));
        sealed[at] ^= 1;
    }
    assert_true(dg_aead_open(aead, NONCE, header, 8, sealed, sealed_size, sealed));
    assert_memory_equal(sealed, plain, size);
}

static void any_change_fails_to_open(void **state)
{
    static const size_t sizes[] = {32, DG_OCB_FROM - 1, DG_OCB_FROM, 1440};

    (void)state;
    for (enum dg_cipher cipher = DG_CIPHER_AES_GCM; cipher <= DG_CIPHER_AES_PAIR; cipher++) {
        struct dg_aead *aead = dg_cipher_is_available(cipher) ? dg_aead_create(cipher, key) : NULL;

        for (size_t i = 0; aead && i < DG_LENGTH(sizes); i++)
            check_changes(aead, sizes[i]);
        dg_aead_free(aead);
    }
}

static uint8_t *seal_next(struct dg_ocb *ocb, unsigned number, const uint8_t *associated,
                          size_t associated_size, size_t size, uint8_t *out)
{
    const uint8_t nonce[12] = {[10] = (uint8_t)(number >> 8), (uint8_t)number};

    memset(out, 0, size);
    dg_ocb_seal(ocb, nonce, associated, associated_size, out, size, out);
    return out + size + DG_CIPHER_TAG_SIZE;
}

/* The iterated test in its appendix A. */
static void ocb_gives_the_result_of_rfc_7253(void **state)
{
    static const uint8_t rfc_key[DG_CIPHER_KEY_SIZE] = {[31] = 128}, zeros[128];
    static uint8_t all[22400];
    uint8_t tag[DG_CIPHER_TAG_SIZE], *at = all;
    char text[2 * sizeof tag + 1];

    (void)state;
    if (!dg_ocb_is_available())
        skip();

    struct dg_ocb *ocb = dg_ocb_create(rfc_key);
    for (unsigned i = 0; i < sizeof zeros; i++) {
        at = seal_next(ocb, 3 * i + 1, zeros, i, i, at);
        at = seal_next(ocb, 3 * i + 2, zeros, 0, i, at);
        at = seal_next(ocb, 3 * i + 3, zeros, i, 0, at);
    }
    seal_next(ocb, 385, all, sizeof all, 0, tag);
    assert_string_equal(sodium_bin2hex(text, sizeof text, tag, sizeof tag),
                        "d90eb8e9c977c88b79dd793d7ffa161c");
    dg_ocb_free(ocb);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_gives_the_reference_bytes_and_opens_in_place),
        cmocka_unit_test(any_change_fails_to_open),
        cmocka_unit_test(ocb_gives_the_result_of_rfc_7253),
    };

    return dg_crypto_init(NULL) < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
