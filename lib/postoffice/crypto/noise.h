/* The Noise IK handshake, on X25519 and SHA-256 (noiseprotocol.org, revision 34). No I/O.
 *
 *     -> e, es, s, ss    the request
 *     <- e, ee, se       the reply
 *
 * The state is a plain value: a failed call leaves it unchanged, so that a forged message cannot
 * spoil a handshake. Wipe it when done. Each call fails with -EBADMSG for a message or a key that
 * is no good, or with -ENOMEM. */
#ifndef DESKGRID_POSTOFFICE_CRYPTO_NOISE_H
#define DESKGRID_POSTOFFICE_CRYPTO_NOISE_H

#include "postoffice/crypto/cipher.h"
#include "postoffice/crypto/identity.h"

enum {
    DG_NOISE_HASH_SIZE = 32,
    /* What each message adds to its payload. */
    DG_NOISE_REQUEST_OVERHEAD = 96,
    DG_NOISE_REPLY_OVERHEAD = 48,
};

struct dg_noise {
    enum dg_cipher cipher;
    const struct dg_identity *identity;
    struct dg_identity ephemeral;
    uint8_t remote_key[DG_KEY_SIZE]; /* for the responder: known once it has read the request */
    uint8_t remote_ephemeral[DG_KEY_SIZE];
    uint8_t chaining_key[DG_NOISE_HASH_SIZE];
    uint8_t hash[DG_NOISE_HASH_SIZE];
    uint8_t key[DG_CIPHER_KEY_SIZE];
    uint64_t nonce;
};

/* `remote_key` is the responder's, or NULL to be the responder. `identity` must outlive the state.
 */
void dg_noise_start(struct dg_noise *noise, enum dg_cipher cipher, const void *prologue,
                    size_t prologue_size, const struct dg_identity *identity,
                    const uint8_t *remote_key);

/* `ephemeral` must be fresh. */
int dg_noise_write_request(struct dg_noise *noise, const struct dg_identity *ephemeral,
                           const uint8_t *payload, size_t payload_size, uint8_t *out);
int dg_noise_read_request(struct dg_noise *noise, const uint8_t *message, size_t size,
                          uint8_t *payload);
int dg_noise_write_reply(struct dg_noise *noise, const struct dg_identity *ephemeral,
                         const uint8_t *payload, size_t payload_size, uint8_t *out);
int dg_noise_read_reply(struct dg_noise *noise, const uint8_t *message, size_t size,
                        uint8_t *payload);

/* After the reply: the secret of each direction. */
void dg_noise_split(const struct dg_noise *noise, uint8_t from_initiator[DG_CIPHER_KEY_SIZE],
                    uint8_t from_responder[DG_CIPHER_KEY_SIZE]);

/* Noise's HKDF with two outputs, of which `second` may be NULL. An output may be an input. */
void dg_noise_hkdf(const uint8_t chaining_key[DG_NOISE_HASH_SIZE], const void *input, size_t size,
                   uint8_t first[DG_NOISE_HASH_SIZE], uint8_t *second);

#endif
