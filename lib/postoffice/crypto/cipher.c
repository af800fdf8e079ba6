#include "postoffice/crypto/cipher.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/wire.h"
#include "postoffice/crypto/cipher_ipsec.h"
#include "postoffice/crypto/cipher_ocb.h"

struct dg_aead {
    union {
        struct dg_ipsec_key ipsec;
        crypto_aead_aes256gcm_state sodium;
        uint8_t chacha[DG_CIPHER_KEY_SIZE];
    } key;
    enum dg_cipher cipher;        /* of that key */
    const struct dg_ipsec *ipsec; /* NULL: libsodium does the work */
    struct dg_ocb *ocb;           /* NULL unless it is a pair */
};

/* Twelve bytes count; the rest is there for code that loads a whole block. */
struct iv {
    uint8_t bytes[16];
};

int dg_crypto_init(struct dg_error *error)
{
    return sodium_init() < 0 ? dg_error_set(error, -EIO, "cannot initialise libsodium") : 0;
}

bool dg_cipher_is_available(enum dg_cipher cipher)
{
    if (cipher == DG_CIPHER_AES_PAIR)
        return crypto_aead_aes256gcm_is_available() && dg_ocb_is_available();
    return cipher == DG_CIPHER_CHACHA20_POLY1305 ||
           (cipher == DG_CIPHER_AES_GCM && crypto_aead_aes256gcm_is_available());
}

static struct dg_aead *create_single(enum dg_cipher cipher, const uint8_t key[DG_CIPHER_KEY_SIZE])
{
    struct dg_aead *aead = aligned_alloc(alignof(struct dg_aead), sizeof *aead);

    if (!aead)
        return NULL;
    aead->cipher = cipher;
    aead->ocb = NULL;
    aead->ipsec = cipher == DG_CIPHER_AES_GCM ? dg_ipsec_load() : NULL;
    if (aead->ipsec)
        aead->ipsec->expand(key, (void *)&aead->key);
    else if (cipher == DG_CIPHER_AES_GCM)
        crypto_aead_aes256gcm_beforenm(&aead->key.sodium, key);
    else
        memcpy(aead->key.chacha, key, DG_CIPHER_KEY_SIZE);
    return aead;
}

static struct dg_aead *create_pair(const uint8_t key[DG_CIPHER_KEY_SIZE])
{
    uint8_t keys[2][DG_CIPHER_KEY_SIZE];

    for (size_t i = 0; i < 2; i++)
        crypto_kdf_derive_from_key(keys[i], sizeof keys[i], i, "aes pair", key);

    struct dg_aead *aead = create_single(DG_CIPHER_AES_GCM, keys[0]);
    if (aead && !(aead->ocb = dg_ocb_create(keys[1]))) {
        dg_aead_free(aead);
        aead = NULL;
    }
    sodium_memzero(keys, sizeof keys);
    return aead;
}

struct dg_aead *dg_aead_create(enum dg_cipher cipher, const uint8_t key[DG_CIPHER_KEY_SIZE])
{
    return cipher == DG_CIPHER_AES_PAIR ? create_pair(key) : create_single(cipher, key);
}

void dg_aead_free(struct dg_aead *aead)
{
    if (!aead)
        return;
    dg_ocb_free(aead->ocb);
    sodium_memzero(aead, sizeof *aead);
    free(aead);
}

/* Four zeros, then the nonce: big-endian for AES, little-endian for ChaCha. */
static struct iv make_iv(const struct dg_aead *aead, uint64_t nonce)
{
    struct iv iv = {0};

    dg_put_fixed(iv.bytes + 4, aead->cipher == DG_CIPHER_AES_GCM ? __builtin_bswap64(nonce) : nonce,
                 sizeof nonce);
    return iv;
}

void dg_aead_seal(const struct dg_aead *aead, uint64_t nonce, const uint8_t *header,
                  size_t header_size, const uint8_t *plain, size_t size, uint8_t *out)
{
    const struct iv iv = make_iv(aead, nonce);
    struct dg_ipsec_scratch scratch;

    if (aead->ocb && size >= DG_OCB_FROM)
        dg_ocb_seal(aead->ocb, iv.bytes, header, header_size, plain, size, out);
    else if (aead->ipsec)
        aead->ipsec->encrypt((const void *)&aead->key, (void *)&scratch, out, plain, size, iv.bytes,
                             header, header_size, out + size, DG_CIPHER_TAG_SIZE);
    else if (aead->cipher == DG_CIPHER_AES_GCM)
        crypto_aead_aes256gcm_encrypt_afternm(out, NULL, plain, size, header, header_size, NULL,
                                              iv.bytes, &aead->key.sodium);
    else
        crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, plain, size, header, header_size, NULL,
                                                  iv.bytes, aead->key.chacha);
}

bool dg_aead_open(const struct dg_aead *aead, uint64_t nonce, const uint8_t *header,
                  size_t header_size, const uint8_t *sealed, size_t size, uint8_t *out)
{
    const struct iv iv = make_iv(aead, nonce);

    if (size < DG_CIPHER_TAG_SIZE)
        return false;

    const size_t plain_size = size - DG_CIPHER_TAG_SIZE;
    if (aead->ocb && plain_size >= DG_OCB_FROM)
        return dg_ocb_open(aead->ocb, iv.bytes, header, header_size, sealed, plain_size, out);
    if (aead->ipsec) {
        struct dg_ipsec_scratch scratch;
        uint8_t tag[DG_CIPHER_TAG_SIZE];

        /* The library returns without a word if it dislikes an argument; that must not verify. */
        for (size_t i = 0; i < sizeof tag; i++)
            tag[i] = (uint8_t)~sealed[plain_size + i];
        aead->ipsec->decrypt((const void *)&aead->key, (void *)&scratch, out, sealed, plain_size,
                             iv.bytes, header, header_size, tag, sizeof tag);
        return crypto_verify_16(tag, sealed + plain_size) == 0;
    }
    if (aead->cipher == DG_CIPHER_AES_GCM)
        return crypto_aead_aes256gcm_decrypt_afternm(out, NULL, NULL, sealed, size, header,
                                                     header_size, iv.bytes, &aead->key.sodium) == 0;
    return crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, sealed, size, header,
                                                     header_size, iv.bytes, aead->key.chacha) == 0;
}
