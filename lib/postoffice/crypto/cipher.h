/* The AEAD ciphers, with nonces as Noise encodes them. One thread at a time for each key. */
#ifndef DESKGRID_POSTOFFICE_CRYPTO_CIPHER_H
#define DESKGRID_POSTOFFICE_CRYPTO_CIPHER_H

#include <deskgrid/postoffice.h>

enum {
    DG_CIPHER_KEY_SIZE = 32,
    DG_CIPHER_TAG_SIZE = 16,
    DG_OCB_FROM = 384,
};

/* GCM for less than DG_OCB_FROM bytes, and OCB, which is slower to start, for the rest. Each has a
 * key of its own. Programs see it as DG_CIPHER_AES_GCM. */
#define DG_CIPHER_AES_PAIR ((enum dg_cipher)3)

/* A key, expanded for one cipher. */
struct dg_aead;

/* Prepares libsodium. Call it before any other cryptography; calling again does no harm. */
int dg_crypto_init(struct dg_error *error);

/* Whether this machine can run it. */
bool dg_cipher_is_available(enum dg_cipher cipher);

/* NULL if out of memory. The cipher must be available. */
struct dg_aead *dg_aead_create(enum dg_cipher cipher, const uint8_t key[DG_CIPHER_KEY_SIZE]);

/* Wipes the key. Accepts NULL. */
void dg_aead_free(struct dg_aead *aead);

/* Writes size + DG_CIPHER_TAG_SIZE bytes to `out`, which may be `plain`. */
void dg_aead_seal(const struct dg_aead *aead, uint64_t nonce, const uint8_t *header,
                  size_t header_size, const uint8_t *plain, size_t size, uint8_t *out);

/* `size` counts the tag, and `out` may be `sealed`. After a failure `out` holds garbage. */
bool dg_aead_open(const struct dg_aead *aead, uint64_t nonce, const uint8_t *header,
                  size_t header_size, const uint8_t *sealed, size_t size, uint8_t *out);

#endif
