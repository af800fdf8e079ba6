/* AES-256-OCB (RFC 7253) from libgcrypt, which is loaded where present. It needs no
 * multiplications, so a full datagram takes half the time of GCM, and less on most desktops. Nonces
 * have 12 bytes and tags 16. One thread at a time for each key. */
#ifndef DESKGRID_POSTOFFICE_CRYPTO_CIPHER_OCB_H
#define DESKGRID_POSTOFFICE_CRYPTO_CIPHER_OCB_H

#include "postoffice/crypto/cipher.h"

struct dg_ocb;

/* Loads the library on the first call. False if it is absent, is the program's own, refuses the
 * mode, or is switched off by DESKGRID_GCRYPT=0. Any thread. */
bool dg_ocb_is_available(void);

/* NULL if out of memory. It must be available. */
struct dg_ocb *dg_ocb_create(const uint8_t key[DG_CIPHER_KEY_SIZE]);

/* Wipes the key. Accepts NULL. */
void dg_ocb_free(struct dg_ocb *ocb);

/* Like dg_aead_seal and dg_aead_open, but `size` never counts the tag. */
void dg_ocb_seal(struct dg_ocb *ocb, const uint8_t *nonce, const uint8_t *header,
                 size_t header_size, const uint8_t *plain, size_t size, uint8_t *out);
bool dg_ocb_open(struct dg_ocb *ocb, const uint8_t *nonce, const uint8_t *header,
                 size_t header_size, const uint8_t *sealed, size_t size, uint8_t *out);

#endif
