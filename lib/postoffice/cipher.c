#include "postoffice/cipher.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/wire.h"
#include "postoffice/cipher_ipsec.h"

struct dg_aead {
    union {
        struct dg_ipsec_key ipsec;
        crypto_aead_aes256gcm_state sodium;
        uint8_t chacha[DG_CIPHER_KEY_SIZE];
    } key;
    enum dg_cipher cipher;
    const struct dg_ipsec *ipsec; /* NULL: libsodium does the work */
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
    return cipher == DG_CIPHER_CHACHA20_POLY1305 ||
           (cipher == DG_CIPHER_AES_GCM && crypto_aead_aes256gcm_is_available());
}

struct dg_aead *dg_aead_create(enum dg_cipher cipher, const uint8_t key[DG_CIPHER_KEY_SIZE])
{
    struct dg_aead *aead = aligned_alloc(alignof(struct dg_aead), sizeof *aead);

    if (!aead)
        return NULL;
    aead->cipher = cipher;
    aead->ipsec = cipher == DG_CIPHER_AES_GCM ? dg_ipsec_load() : NULL;
    if (aead->ipsec)
        aead->ipsec->expand(key, (void *)&aead->key);
    else if (cipher == DG_CIPHER_AES_GCM)
        crypto_aead_aes256gcm_beforenm(&aead->key.sodium, key);
    else
        memcpy(aead->key.chacha, key, DG_CIPHER_KEY_SIZE);
    return aead;
}

void dg_aead_free(struct dg_aead *aead)
{
    if (aead)
        sodium_memzero(aead, sizeof *aead);
    free(aead);
}

/* Four zeros, then the nonce: big-endian for GCM, little-endian for ChaCha. */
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

    if (aead->ipsec)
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
    if (aead->ipsec) {
        const size_t plain_size = size - DG_CIPHER_TAG_SIZE;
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
