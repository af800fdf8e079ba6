#include "postoffice/greeting.h"

#include <errno.h>
#include <sodium.h>

#include "base/macros.h"
#include "base/wire.h"

enum {
    /* Later versions may append to a greeting. */
    PAYLOAD_LIMIT = 512,
    REQUEST_OVERHEAD = DG_REQUEST_SIZE - DG_GREETING_SIZE,
    REPLY_OVERHEAD = DG_REPLY_SIZE - DG_GREETING_SIZE,
    REPLY_HEADER_SIZE = 1 + DG_SESSION_ID_SIZE,
    VERSIONS = 1 << DG_PROTOCOL_VERSION,
};

static const enum dg_cipher by_preference[] = {DG_CIPHER_AES_PAIR, DG_CIPHER_AES_GCM,
                                               DG_CIPHER_CHACHA20_POLY1305};

int dg_greeter_init(struct dg_greeter *greeter, const char *realm, enum dg_cipher cipher)
{
    static const char label[] = "deskgrid postoffice";
    crypto_hash_sha256_state hash;

    crypto_hash_sha256_init(&hash);
    crypto_hash_sha256_update(&hash, (const uint8_t *)label, sizeof label);
    crypto_hash_sha256_update(&hash, (const uint8_t *)realm, strlen(realm));
    crypto_hash_sha256_final(&hash, greeter->prologue);

    greeter->cipher = cipher;
    return cipher == DG_CIPHER_AUTO || dg_cipher_is_available(cipher) ? 0 : -ENOTSUP;
}

/* Not before the first handshake, since it loads a library that ranks on one slave do not need. */
static unsigned usable_ciphers(const struct dg_greeter *greeter)
{
    unsigned ciphers = 0;

    for (size_t i = 0; i < DG_LENGTH(by_preference); i++)
        if ((greeter->cipher == DG_CIPHER_AUTO || greeter->cipher == by_preference[i]) &&
            dg_cipher_is_available(by_preference[i]))
            ciphers |= 1U << by_preference[i];
    return ciphers;
}

static enum dg_cipher best_cipher(unsigned ciphers)
{
    for (size_t i = 0; i < DG_LENGTH(by_preference); i++)
        if (ciphers >> by_preference[i] & 1)
            return by_preference[i];
    return DG_CIPHER_AUTO;
}

struct dg_greeting dg_greeter_offer(const struct dg_greeter *greeter)
{
    return (struct dg_greeting){.versions = VERSIONS, .ciphers = usable_ciphers(greeter)};
}

struct dg_greeting dg_greeter_choose(const struct dg_greeter *greeter,
                                     const struct dg_greeting *request)
{
    const enum dg_cipher cipher = best_cipher(usable_ciphers(greeter) & request->ciphers);

    return (struct dg_greeting){.versions = VERSIONS & request->versions,
                                .ciphers = cipher == DG_CIPHER_AUTO ? 0 : 1U << cipher};
}

enum dg_cipher dg_greeter_agreed(const struct dg_greeter *greeter, const struct dg_greeting *reply)
{
    return reply->versions == VERSIONS ? best_cipher(usable_ciphers(greeter) & reply->ciphers)
                                       : DG_CIPHER_AUTO;
}

static void encode(const struct dg_greeting *greeting, uint8_t *out)
{
    out = dg_put_fixed(out, greeting->session_id, DG_SESSION_ID_SIZE);
    out = dg_put_fixed(out, greeting->epoch, 8);
    out = dg_put_fixed(out, greeting->versions, 2);
    dg_put_fixed(out, greeting->ciphers, 1);
}

static int decode(struct dg_greeting *greeting, const uint8_t *payload)
{
    struct dg_reader reader = dg_reader_of(payload, DG_GREETING_SIZE);

    greeting->session_id = dg_get_fixed(&reader, DG_SESSION_ID_SIZE);
    greeting->epoch = dg_get_fixed(&reader, 8);
    greeting->versions = (unsigned)dg_get_fixed(&reader, 2);
    greeting->ciphers = (unsigned)dg_get_fixed(&reader, 1);
    return greeting->epoch ? 0 : -EBADMSG;
}

static void compute_check(const uint8_t *prologue, const uint8_t responder_key[DG_KEY_SIZE],
                          const uint8_t *data, size_t size, uint8_t *check)
{
    uint8_t key[DG_NOISE_HASH_SIZE + DG_KEY_SIZE];

    dg_put_bytes(dg_put_bytes(key, prologue, DG_NOISE_HASH_SIZE), responder_key, DG_KEY_SIZE);
    crypto_generichash(check, DG_REQUEST_CHECK_SIZE, data, size, key, sizeof key);
}

static void start(const struct dg_greeter *greeter, const uint8_t *prologue,
                  const uint8_t *remote_key, struct dg_noise *noise)
{
    dg_noise_start(noise, DG_CIPHER_CHACHA20_POLY1305, prologue, DG_NOISE_HASH_SIZE,
                   &greeter->identity, remote_key);
}

static int write_message(int (*write)(struct dg_noise *, const struct dg_identity *,
                                      const uint8_t *, size_t, uint8_t *),
                         struct dg_noise *noise, const struct dg_greeting *greeting, uint8_t *out)
{
    uint8_t payload[DG_GREETING_SIZE];
    struct dg_identity ephemeral;

    encode(greeting, payload);
    dg_identity_generate(&ephemeral);

    const int rc = write(noise, &ephemeral, payload, sizeof payload, out);
    sodium_memzero(&ephemeral, sizeof ephemeral);
    return rc;
}

int dg_request_write(const struct dg_greeter *greeter, const uint8_t *prologue,
                     const uint8_t remote_key[DG_KEY_SIZE], const struct dg_greeting *greeting,
                     struct dg_noise *noise, uint8_t out[DG_REQUEST_SIZE])
{
    const size_t checked_size = DG_REQUEST_SIZE - DG_REQUEST_CHECK_SIZE;

    start(greeter, prologue, remote_key, noise);
    out[0] = DG_DATAGRAM_REQUEST;

    const int rc = write_message(dg_noise_write_request, noise, greeting, out + 1);
    if (rc == 0)
        compute_check(prologue, remote_key, out, checked_size, out + checked_size);
    return rc;
}

bool dg_request_is_for(const struct dg_greeter *greeter, const uint8_t *datagram, size_t size)
{
    uint8_t check[DG_REQUEST_CHECK_SIZE];

    if (size < DG_REQUEST_SIZE || size > REQUEST_OVERHEAD + PAYLOAD_LIMIT)
        return false;
    compute_check(greeter->prologue, greeter->identity.public_key, datagram, size - sizeof check,
                  check);
    return sodium_memcmp(check, datagram + size - sizeof check, sizeof check) == 0;
}

int dg_request_read(const struct dg_greeter *greeter, const uint8_t *datagram, size_t size,
                    struct dg_noise *noise, struct dg_greeting *greeting)
{
    uint8_t payload[PAYLOAD_LIMIT];

    start(greeter, greeter->prologue, NULL, noise);

    const int rc =
        dg_noise_read_request(noise, datagram + 1, size - 1 - DG_REQUEST_CHECK_SIZE, payload);
    return rc < 0 ? rc : decode(greeting, payload);
}

int dg_reply_write(struct dg_noise *noise, uint64_t requester_session_id,
                   const struct dg_greeting *greeting, uint8_t out[DG_REPLY_SIZE])
{
    out[0] = DG_DATAGRAM_REPLY;
    dg_put_fixed(out + 1, requester_session_id, DG_SESSION_ID_SIZE);
    return write_message(dg_noise_write_reply, noise, greeting, out + REPLY_HEADER_SIZE);
}

int dg_reply_read(struct dg_noise *noise, const uint8_t *datagram, size_t size,
                  struct dg_greeting *greeting)
{
    uint8_t payload[PAYLOAD_LIMIT];

    if (size < DG_REPLY_SIZE || size > REPLY_OVERHEAD + PAYLOAD_LIMIT)
        return -EBADMSG;

    const int rc =
        dg_noise_read_reply(noise, datagram + REPLY_HEADER_SIZE, size - REPLY_HEADER_SIZE, payload);
    return rc < 0 ? rc : decode(greeting, payload);
}
