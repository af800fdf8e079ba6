/* The two datagrams of a handshake: Noise IK, with a greeting from each side as the payload. No
 * I/O. Functions that can fail return 0 or a negative code. */
#ifndef DESKGRID_POSTOFFICE_GREETING_H
#define DESKGRID_POSTOFFICE_GREETING_H

#include "postoffice/crypto/noise.h"
#include "postoffice/datagram.h"

enum {
    DG_GREETING_SIZE = 19,
    DG_REQUEST_CHECK_SIZE = 16,
    DG_REQUEST_SIZE = 1 + DG_NOISE_REQUEST_OVERHEAD + DG_GREETING_SIZE + DG_REQUEST_CHECK_SIZE,
    DG_REPLY_SIZE = 1 + DG_SESSION_ID_SIZE + DG_NOISE_REPLY_OVERHEAD + DG_GREETING_SIZE,
};

struct dg_greeting {
    uint64_t session_id; /* that the sender wants to be addressed by */
    /* Names the sender's end of the connection. Equal epochs mean that it goes on under new keys;
     * a new one means that its messages and numbers start again. */
    uint64_t epoch;
    /* A bit for each that is offered or, in a reply, for the one chosen; 0 if none will do. */
    unsigned versions, ciphers;
};

/* An office as it shakes hands. */
struct dg_greeter {
    struct dg_identity identity;
    uint8_t prologue[DG_NOISE_HASH_SIZE];
    enum dg_cipher cipher; /* the only one that it takes, or DG_CIPHER_AUTO */
};

/* The identity is the caller's to fill in. -ENOTSUP if this processor cannot run the cipher. */
int dg_greeter_init(struct dg_greeter *greeter, const char *realm, enum dg_cipher cipher);

/* The versions and ciphers that the greeter offers, or chooses from those in `request`. */
struct dg_greeting dg_greeter_offer(const struct dg_greeter *greeter);
struct dg_greeting dg_greeter_choose(const struct dg_greeter *greeter,
                                     const struct dg_greeting *request);

/* The cipher that a reply chose; DG_CIPHER_AUTO if it chose nothing that the greeter can use. */
enum dg_cipher dg_greeter_agreed(const struct dg_greeter *greeter, const struct dg_greeting *reply);

/* `prologue` is that of the responder's realm. */
int dg_request_write(const struct dg_greeter *greeter, const uint8_t *prologue,
                     const uint8_t remote_key[DG_KEY_SIZE], const struct dg_greeting *greeting,
                     struct dg_noise *noise, uint8_t out[DG_REQUEST_SIZE]);

/* Whether its sender knew this greeter's key and realm. Costs no key exchange. */
bool dg_request_is_for(const struct dg_greeter *greeter, const uint8_t *datagram, size_t size);

/* For a request that has passed that check. */
int dg_request_read(const struct dg_greeter *greeter, const uint8_t *datagram, size_t size,
                    struct dg_noise *noise, struct dg_greeting *greeting);

int dg_reply_write(struct dg_noise *noise, uint64_t requester_session_id,
                   const struct dg_greeting *greeting, uint8_t out[DG_REPLY_SIZE]);

int dg_reply_read(struct dg_noise *noise, const uint8_t *datagram, size_t size,
                  struct dg_greeting *greeting);

#endif
