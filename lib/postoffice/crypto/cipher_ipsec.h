/* AES-256-GCM from Intel's libipsec-mb, which gives libsodium's bytes in less time. The types here
 * restate the library's, so that only one file needs its header. */
#ifndef DESKGRID_POSTOFFICE_CRYPTO_CIPHER_IPSEC_H
#define DESKGRID_POSTOFFICE_CRYPTO_CIPHER_IPSEC_H

#include <stdalign.h>
#include <stdint.h>

struct gcm_key_data;
struct gcm_context_data;

/* Room for those two. */
struct dg_ipsec_key {
    alignas(64) uint8_t bytes[1280];
};
struct dg_ipsec_scratch {
    alignas(16) uint8_t bytes[128];
};

/* Writes `size` bytes and the tag that it computed. Comparing tags is up to the caller. */
typedef void dg_ipsec_crypt(const struct gcm_key_data *key, struct gcm_context_data *scratch,
                            uint8_t *out, const uint8_t *in, uint64_t size, const uint8_t *iv,
                            const uint8_t *header, uint64_t header_size, uint8_t *tag,
                            uint64_t tag_size);

struct dg_ipsec {
    const char *path; /* the library's name for the code that suits this processor */
    void (*expand)(const void *key, struct gcm_key_data *expanded);
    dg_ipsec_crypt *encrypt, *decrypt;
};

/* Loads the library on the first call. NULL if it is absent, is of another version than at build
 * time, or is switched off by DESKGRID_IPSEC_MB=0. Any thread. */
const struct dg_ipsec *dg_ipsec_load(void);

#endif
