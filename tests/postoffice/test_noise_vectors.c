/* Checks the handshake against the IK vectors of https://github.com/haskell-cryptography/cacophony,
 * from the JSON file that DESKGRID_NOISE_VECTORS names. Skipped without it. */
#include "testing.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "postoffice/crypto/noise.h"

struct bytes {
    uint8_t data[256];
    size_t size;
};

/* The next field of that name, which is hex. Moves the cursor past it. */
static struct bytes next_field(const char **cursor, const char *name)
{
    struct bytes field;
    const char *at = strstr(*cursor, name);

    assert_non_null(at);
    at = strchr(strchr(at, ':'), '"') + 1;
    assert_int_equal(sodium_hex2bin(field.data, sizeof field.data, at, strcspn(at, "\""), NULL,
                                    &field.size, cursor),
                     0);
    return field;
}

static struct bytes field(const char *vector, const char *name)
{
    return next_field(&vector, name);
}

static struct dg_identity key_pair(const char *vector, const char *name)
{
    struct dg_identity identity;
    const struct bytes secret = field(vector, name);

    memcpy(identity.secret_key, secret.data, DG_KEY_SIZE);
    crypto_scalarmult_base(identity.public_key, identity.secret_key);
    return identity;
}

static void check_transport(const char *cursor, const struct dg_noise *noise)
{
    uint8_t keys[2][DG_CIPHER_KEY_SIZE];

    dg_noise_split(noise, keys[0], keys[1]);
    for (unsigned i = 0; i < 4; i++) {
        struct bytes message = next_field(&cursor, "payload");
        const struct bytes expected = next_field(&cursor, "ciphertext");
        struct dg_aead *aead = dg_aead_create(noise->cipher, keys[i % 2]);

        dg_aead_seal(aead, i / 2, NULL, 0, message.data, message.size, message.data);
        assert_memory_equal(message.data, expected.data, expected.size);
        dg_aead_free(aead);
    }
}

static void check_vector(const char *vector, enum dg_cipher cipher)
{
    const struct dg_identity statics[] = {key_pair(vector, "init_static"),
                                          key_pair(vector, "resp_static")};
    const struct dg_identity ephemerals[] = {key_pair(vector, "init_ephemeral"),
                                             key_pair(vector, "resp_ephemeral")};
    const struct bytes prologue = field(vector, "init_prologue");
    const struct bytes hash = field(vector, "handshake_hash");
    struct dg_noise ends[2];
    uint8_t out[sizeof hash.data];

    dg_noise_start(&ends[0], cipher, prologue.data, prologue.size, &statics[0],
                   statics[1].public_key);
    dg_noise_start(&ends[1], cipher, prologue.data, prologue.size, &statics[1], NULL);
    for (int i = 0; i < 2; i++) {
        const struct bytes payload = next_field(&vector, "payload");
        const struct bytes message = next_field(&vector, "ciphertext");

        assert_int_equal((i ? dg_noise_write_reply : dg_noise_write_request)(
                             &ends[i], &ephemerals[i], payload.data, payload.size, out),
                         0);
        assert_memory_equal(out, message.data, message.size);
        assert_int_equal((i ? dg_noise_read_reply : dg_noise_read_request)(&ends[!i], message.data,
                                                                           message.size, out),
                         0);
        assert_memory_equal(out, payload.data, payload.size);
    }
    for (int i = 0; i < 2; i++) {
        assert_memory_equal(ends[i].hash, hash.data, DG_NOISE_HASH_SIZE);
        check_transport(vector, &ends[i]);
    }
}

static void check_protocol(const char *name, enum dg_cipher cipher)
{
    const char *path = getenv("DESKGRID_NOISE_VECTORS");
    struct dg_buffer json = {0};

    if (!path || !dg_cipher_is_available(cipher))
        skip();
    assert_int_equal(dg_file_read(path, 16 * DG_MIB, &json, NULL), 0);
    const char *vector = strstr(json.data, name);
    assert_non_null(vector);
    check_vector(vector, cipher);
    dg_buffer_free(&json);
}

static void chacha_matches_the_vector(void **state)
{
    (void)state;
    check_protocol("Noise_IK_25519_ChaChaPoly_SHA256", DG_CIPHER_CHACHA20_POLY1305);
}

static void aes_matches_the_vector(void **state)
{
    (void)state;
    check_protocol("Noise_IK_25519_AESGCM_SHA256", DG_CIPHER_AES_GCM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chacha_matches_the_vector),
        cmocka_unit_test(aes_matches_the_vector),
    };

    return dg_crypto_init(NULL) < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
