#include "postoffice/session.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/wire.h"
#include "postoffice/datagram.h"
#include "udpconfirm/connection.h"

enum {
    NUMBER_AT = 1 + DG_SESSION_ID_SIZE,
    NUMBER_SIZE = DG_SEAL_HEADER_SIZE - NUMBER_AT,
};

struct dg_session *dg_session_create(struct dg_noise *noise, bool is_initiator,
                                     enum dg_cipher cipher, uint64_t id, uint64_t remote_id)
{
    struct dg_session *session = malloc(sizeof *session);

    if (session) {
        *session = (struct dg_session){.id = id, .remote_id = remote_id, .cipher = cipher};
        if (is_initiator)
            dg_noise_split(noise, session->sending_secret, session->receiving_secret);
        else
            dg_noise_split(noise, session->receiving_secret, session->sending_secret);
    }
    sodium_memzero(noise, sizeof *noise);
    return session;
}

void dg_session_free(struct dg_session *session)
{
    if (!session)
        return;
    dg_aead_free(session->sending.aead);
    dg_aead_free(session->receiving.aead);
    dg_aead_free(session->previous.aead);
    sodium_memzero(session, sizeof *session);
    free(session);
}

static struct dg_generation derive(enum dg_cipher cipher, const uint8_t *secret, uint64_t number)
{
    uint8_t input[1 + 8] = {(uint8_t)cipher}, key[DG_CIPHER_KEY_SIZE];

    dg_put_fixed(input + 1, number, 8);
    dg_noise_hkdf(secret, input, sizeof input, key, NULL);

    const struct dg_generation generation = {number, dg_aead_create(cipher, key)};
    sodium_memzero(key, sizeof key);
    return generation;
}

static bool serves(const struct dg_generation *generation, uint64_t packet_number)
{
    return generation->aead && generation->number == packet_number >> DG_GENERATION_SHIFT;
}

int dg_session_seal(struct dg_session *session, uint64_t number, uint8_t *datagram,
                    size_t packet_size)
{
    uint8_t *packet = datagram + DG_SEAL_HEADER_SIZE;

    if (!serves(&session->sending, number)) {
        dg_aead_free(session->sending.aead);
        session->sending =
            derive(session->cipher, session->sending_secret, number >> DG_GENERATION_SHIFT);
        if (!session->sending.aead)
            return -ENOMEM;
    }
    datagram[0] = DG_DATAGRAM_SEALED;
    dg_put_fixed(datagram + 1, session->remote_id, DG_SESSION_ID_SIZE);
    dg_put_fixed(datagram + NUMBER_AT, number, NUMBER_SIZE);
    dg_aead_seal(session->sending.aead, number, datagram, DG_SEAL_HEADER_SIZE, packet, packet_size,
                 packet);
    return 0;
}

static bool open_with(const struct dg_aead *aead, uint64_t number, uint8_t *datagram, size_t size)
{
    uint8_t *packet = datagram + DG_SEAL_HEADER_SIZE;

    return aead && dg_aead_open(aead, number, datagram, DG_SEAL_HEADER_SIZE, packet,
                                size - DG_SEAL_HEADER_SIZE, packet);
}

bool dg_session_open(struct dg_session *session, uint8_t *datagram, size_t size, uint64_t *number)
{
    *number = dg_load_fixed(datagram + NUMBER_AT, NUMBER_SIZE);
    if (serves(&session->receiving, *number))
        return open_with(session->receiving.aead, *number, datagram, size);
    if (serves(&session->previous, *number))
        return open_with(session->previous.aead, *number, datagram, size);

    /* Only an authentic packet may turn the keys over, and only forwards. */
    const uint64_t wanted = *number >> DG_GENERATION_SHIFT;
    if (wanted < session->receiving.number)
        return false;

    const struct dg_generation next = derive(session->cipher, session->receiving_secret, wanted);
    if (!open_with(next.aead, *number, datagram, size)) {
        dg_aead_free(next.aead);
        return false;
    }
    dg_aead_free(session->previous.aead);
    session->previous = session->receiving;
    session->receiving = next;
    return true;
}
