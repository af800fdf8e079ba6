#include "postoffice/crypto/noise.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

enum {
    SEALED_KEY_SIZE = DG_KEY_SIZE + DG_CIPHER_TAG_SIZE,
};

/* One message in the making, on a copy of the state. The first failure sticks, and turns the later
 * steps into nothing, so that each message reads like its line in the specification. */
struct draft {
    struct dg_noise noise;
    int rc;
};

static void hmac(const uint8_t key[DG_NOISE_HASH_SIZE], const void *data, size_t size,
                 uint8_t out[DG_NOISE_HASH_SIZE])
{
    crypto_auth_hmacsha256(out, size > 0 ? data : (const void *)"", size, key);
}

void dg_noise_hkdf(const uint8_t chaining_key[DG_NOISE_HASH_SIZE], const void *input, size_t size,
                   uint8_t first[DG_NOISE_HASH_SIZE], uint8_t *second)
{
    uint8_t key[DG_NOISE_HASH_SIZE];
    uint8_t block[DG_NOISE_HASH_SIZE + 1];

    hmac(chaining_key, input, size, key);
    hmac(key, "\x01", 1, block);
    memcpy(first, block, DG_NOISE_HASH_SIZE);
    if (second) {
        block[DG_NOISE_HASH_SIZE] = 2;
        hmac(key, block, sizeof block, second);
    }
    sodium_memzero(key, sizeof key);
    sodium_memzero(block, sizeof block);
}

static void mix_hash(struct dg_noise *noise, const void *data, size_t size)
{
    crypto_hash_sha256_state state;

    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, noise->hash, sizeof noise->hash);
    if (size > 0)
        crypto_hash_sha256_update(&state, data, size);
    crypto_hash_sha256_final(&state, noise->hash);
}

static void mix_agreement(struct draft *draft, const struct dg_identity *ours,
                          const uint8_t theirs[DG_KEY_SIZE])
{
    struct dg_noise *noise = &draft->noise;
    uint8_t shared[DG_KEY_SIZE];

    if (draft->rc < 0)
        return;
    if (crypto_scalarmult(shared, ours->secret_key, theirs) != 0) {
        draft->rc = -EBADMSG;
        return;
    }
    dg_noise_hkdf(noise->chaining_key, shared, sizeof shared, noise->chaining_key, noise->key);
    noise->nonce = 0;
    sodium_memzero(shared, sizeof shared);
}

/* NULL once the draft has failed. */
static struct dg_aead *current_aead(struct draft *draft)
{
    if (draft->rc < 0)
        return NULL;

    struct dg_aead *aead = dg_aead_create(draft->noise.cipher, draft->noise.key);
    if (!aead)
        draft->rc = -ENOMEM;
    return aead;
}

static void encrypt_and_hash(struct draft *draft, const uint8_t *plain, size_t size, uint8_t *out)
{
    struct dg_noise *noise = &draft->noise;
    struct dg_aead *aead = current_aead(draft);

    if (!aead)
        return;
    dg_aead_seal(aead, noise->nonce++, noise->hash, sizeof noise->hash, size ? plain : out, size,
                 out);
    mix_hash(noise, out, size + DG_CIPHER_TAG_SIZE);
    dg_aead_free(aead);
}

static void decrypt_and_hash(struct draft *draft, const uint8_t *sealed, size_t size, uint8_t *out)
{
    struct dg_noise *noise = &draft->noise;
    struct dg_aead *aead = current_aead(draft);
    uint8_t header[DG_NOISE_HASH_SIZE];

    if (!aead)
        return;
    memcpy(header, noise->hash, sizeof header);
    mix_hash(noise, sealed, size); /* first, since `out` may be `sealed` */
    if (!dg_aead_open(aead, noise->nonce++, header, sizeof header, sealed, size, out))
        draft->rc = -EBADMSG;
    dg_aead_free(aead);
}

static void write_ephemeral(struct dg_noise *noise, const struct dg_identity *ephemeral,
                            uint8_t *out)
{
    noise->ephemeral = *ephemeral;
    memcpy(out, ephemeral->public_key, DG_KEY_SIZE);
    mix_hash(noise, out, DG_KEY_SIZE);
}

static void read_ephemeral(struct dg_noise *noise, const uint8_t *message)
{
    memcpy(noise->remote_ephemeral, message, DG_KEY_SIZE);
    mix_hash(noise, message, DG_KEY_SIZE);
}

static int finish(struct draft *draft, struct dg_noise *noise)
{
    if (draft->rc == 0)
        *noise = draft->noise;
    sodium_memzero(&draft->noise, sizeof draft->noise);
    return draft->rc;
}

void dg_noise_start(struct dg_noise *noise, enum dg_cipher cipher, const void *prologue,
                    size_t prologue_size, const struct dg_identity *identity,
                    const uint8_t *remote_key)
{
    /* Both names fit a hash, so they are padded and not hashed. */
    static const char aes_name[DG_NOISE_HASH_SIZE + 1] = "Noise_IK_25519_AESGCM_SHA256";
    static const char chacha_name[DG_NOISE_HASH_SIZE + 1] = "Noise_IK_25519_ChaChaPoly_SHA256";

    *noise = (struct dg_noise){.cipher = cipher, .identity = identity};
    memcpy(noise->hash, cipher == DG_CIPHER_AES_GCM ? aes_name : chacha_name, sizeof noise->hash);
    memcpy(noise->chaining_key, noise->hash, sizeof noise->hash);
    mix_hash(noise, prologue, prologue_size);
    if (remote_key)
        memcpy(noise->remote_key, remote_key, DG_KEY_SIZE);
    mix_hash(noise, remote_key ? remote_key : identity->public_key, DG_KEY_SIZE);
}

int dg_noise_write_request(struct dg_noise *noise, const struct dg_identity *ephemeral,
                           const uint8_t *payload, size_t payload_size, uint8_t *out)
{
    struct draft draft = {.noise = *noise};

    write_ephemeral(&draft.noise, ephemeral, out);
    mix_agreement(&draft, ephemeral, noise->remote_key);
    encrypt_and_hash(&draft, noise->identity->public_key, DG_KEY_SIZE, out + DG_KEY_SIZE);
    mix_agreement(&draft, noise->identity, noise->remote_key);
    encrypt_and_hash(&draft, payload, payload_size, out + DG_KEY_SIZE + SEALED_KEY_SIZE);
    return finish(&draft, noise);
}

int dg_noise_read_request(struct dg_noise *noise, const uint8_t *message, size_t size,
                          uint8_t *payload)
{
    const size_t payload_at = DG_KEY_SIZE + SEALED_KEY_SIZE;

    if (size < DG_NOISE_REQUEST_OVERHEAD)
        return -EBADMSG;

    struct draft draft = {.noise = *noise};
    read_ephemeral(&draft.noise, message);
    mix_agreement(&draft, noise->identity, draft.noise.remote_ephemeral);
    decrypt_and_hash(&draft, message + DG_KEY_SIZE, SEALED_KEY_SIZE, draft.noise.remote_key);
    mix_agreement(&draft, noise->identity, draft.noise.remote_key);
    decrypt_and_hash(&draft, message + payload_at, size - payload_at, payload);
    return finish(&draft, noise);
}

int dg_noise_write_reply(struct dg_noise *noise, const struct dg_identity *ephemeral,
                         const uint8_t *payload, size_t payload_size, uint8_t *out)
{
    struct draft draft = {.noise = *noise};

    write_ephemeral(&draft.noise, ephemeral, out);
    mix_agreement(&draft, ephemeral, noise->remote_ephemeral);
    mix_agreement(&draft, ephemeral, noise->remote_key);
    encrypt_and_hash(&draft, payload, payload_size, out + DG_KEY_SIZE);
    return finish(&draft, noise);
}

int dg_noise_read_reply(struct dg_noise *noise, const uint8_t *message, size_t size,
                        uint8_t *payload)
{
    if (size < DG_NOISE_REPLY_OVERHEAD)
        return -EBADMSG;

    struct draft draft = {.noise = *noise};
    read_ephemeral(&draft.noise, message);
    mix_agreement(&draft, &noise->ephemeral, draft.noise.remote_ephemeral);
    mix_agreement(&draft, noise->identity, draft.noise.remote_ephemeral);
    decrypt_and_hash(&draft, message + DG_KEY_SIZE, size - DG_KEY_SIZE, payload);
    return finish(&draft, noise);
}

void dg_noise_split(const struct dg_noise *noise, uint8_t from_initiator[DG_CIPHER_KEY_SIZE],
                    uint8_t from_responder[DG_CIPHER_KEY_SIZE])
{
    dg_noise_hkdf(noise->chaining_key, NULL, 0, from_initiator, from_responder);
}
