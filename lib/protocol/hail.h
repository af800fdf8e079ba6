/* The two datagrams by which a member finds its master on a LAN. Each has a tag that is keyed with
 * the master's public key, so whoever lacks that learns nothing of the pool, and gets no answer.
 * An answer is only a hint at where to try the handshake. */
#ifndef DESKGRID_PROTOCOL_HAIL_H
#define DESKGRID_PROTOCOL_HAIL_H

#include "postoffice/crypto/identity.h"

enum {
    DG_HAIL_PORT = 7413,
    DG_HAIL_SIZE = 36,        /* "dg?", 1, a nonce of 16 bytes, a tag of 16 */
    DG_HAIL_ANSWER_SIZE = 22, /* "dg!", 1, the master's port, a tag that also covers the hail */
};

void dg_hail_write(uint8_t hail[DG_HAIL_SIZE], const uint8_t key[DG_KEY_SIZE]);

/* False unless the datagram is a hail for that key. */
bool dg_hail_answer(uint8_t answer[DG_HAIL_ANSWER_SIZE], const uint8_t *datagram, size_t size,
                    const uint8_t key[DG_KEY_SIZE], uint16_t port);

/* The master's port; 0 unless the datagram is an answer to that hail. */
uint16_t dg_hail_read_answer(const uint8_t *datagram, size_t size, const uint8_t hail[DG_HAIL_SIZE],
                             const uint8_t key[DG_KEY_SIZE]);

/* False if the card has only loopback addresses, or DESKGRID_DISCOVERY is "off". Otherwise it
 * gives the card's key. */
bool dg_hail_is_allowed(const char *card, uint8_t key[DG_KEY_SIZE]);

#endif
