/* The keys that one handshake gave, and the sealing of datagrams with them. No I/O.
 *
 * A key serves one generation of 2^22 packet numbers, well inside AES-GCM's limit. Both ends derive
 * it from the number, so changing keys needs no signalling. */
#ifndef DESKGRID_POSTOFFICE_SESSION_H
#define DESKGRID_POSTOFFICE_SESSION_H

#include "postoffice/crypto/noise.h"

enum {
    DG_GENERATION_SHIFT = 22,
};

struct dg_generation {
    uint64_t number;
    struct dg_aead *aead; /* made on first use */
};

struct dg_session {
    uint64_t id, remote_id;
    enum dg_cipher cipher;
    uint8_t sending_secret[DG_CIPHER_KEY_SIZE], receiving_secret[DG_CIPHER_KEY_SIZE];
    struct dg_generation sending, receiving, previous;
    struct dg_line *line; /* NULL while it is half open */
};

/* From a finished handshake, which it wipes. NULL if out of memory. */
struct dg_session *dg_session_create(struct dg_noise *noise, bool is_initiator,
                                     enum dg_cipher cipher, uint64_t id, uint64_t remote_id);

/* Accepts NULL. */
void dg_session_free(struct dg_session *session);

/* In place, round the packet at datagram + DG_SEAL_HEADER_SIZE. Returns 0 or -ENOMEM. */
int dg_session_seal(struct dg_session *session, uint64_t number, uint8_t *datagram,
                    size_t packet_size);

/* In place; `size` is at least DG_SEAL_SIZE. Returns whether it is authentic. */
bool dg_session_open(struct dg_session *session, uint8_t *datagram, size_t size, uint64_t *number);

#endif
