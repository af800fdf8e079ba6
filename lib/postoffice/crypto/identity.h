/* An office's X25519 key pair, and public keys as text (base64url without padding). */
#ifndef DESKGRID_POSTOFFICE_CRYPTO_IDENTITY_H
#define DESKGRID_POSTOFFICE_CRYPTO_IDENTITY_H

#include <deskgrid/postoffice.h>

enum {
    DG_KEY_SIZE = 32,
};

struct dg_identity {
    uint8_t secret_key[DG_KEY_SIZE];
    uint8_t public_key[DG_KEY_SIZE];
};

void dg_identity_generate(struct dg_identity *identity);

/* Reads a key file, first making it if it is absent. -EINVAL if it is no key file of ours. */
int dg_identity_load(struct dg_identity *identity, const char *path, struct dg_error *error);

void dg_key_format(const uint8_t key[DG_KEY_SIZE], char text[DG_KEY_TEXT_SIZE]);
bool dg_key_parse(uint8_t key[DG_KEY_SIZE], const char *text, size_t size);

#endif
