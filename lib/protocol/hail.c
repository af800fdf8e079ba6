#include "protocol/hail.h"

#include <sodium.h>
#include <stdlib.h>
#include <strings.h>

#include "base/wire.h"
#include "protocol/cards.h"

enum {
    HEADING_SIZE = 4,
    NONCE_SIZE = 16,
    PORT_SIZE = 2,
    TAG_SIZE = 16,
};

_Static_assert(DG_HAIL_ANSWER_SIZE < DG_HAIL_SIZE, "an answer must amplify nothing");

static void seal_hail(uint8_t hail[DG_HAIL_SIZE], const uint8_t key[DG_KEY_SIZE])
{
    dg_put_bytes(hail, "dg?\1", HEADING_SIZE);
    crypto_generichash(hail + HEADING_SIZE + NONCE_SIZE, TAG_SIZE, hail, HEADING_SIZE + NONCE_SIZE,
                       key, DG_KEY_SIZE);
}

static void write_answer(uint8_t answer[DG_HAIL_ANSWER_SIZE], const uint8_t hail[DG_HAIL_SIZE],
                         const uint8_t key[DG_KEY_SIZE], uint16_t port)
{
    uint8_t covered[HEADING_SIZE + PORT_SIZE + DG_HAIL_SIZE];
    uint8_t *tag = dg_put_fixed(dg_put_bytes(answer, "dg!\1", HEADING_SIZE), port, PORT_SIZE);

    dg_put_bytes(dg_put_bytes(covered, answer, HEADING_SIZE + PORT_SIZE), hail, DG_HAIL_SIZE);
    crypto_generichash(tag, TAG_SIZE, covered, sizeof covered, key, DG_KEY_SIZE);
}

void dg_hail_write(uint8_t hail[DG_HAIL_SIZE], const uint8_t key[DG_KEY_SIZE])
{
    randombytes_buf(hail + HEADING_SIZE, NONCE_SIZE);
    seal_hail(hail, key);
}

bool dg_hail_answer(uint8_t answer[DG_HAIL_ANSWER_SIZE], const uint8_t *datagram, size_t size,
                    const uint8_t key[DG_KEY_SIZE], uint16_t port)
{
    uint8_t expected[DG_HAIL_SIZE];

    if (size != DG_HAIL_SIZE)
        return false;
    memcpy(expected, datagram, size);
    seal_hail(expected, key);
    if (sodium_memcmp(expected, datagram, size) != 0)
        return false;
    write_answer(answer, datagram, key, port);
    return true;
}

uint16_t dg_hail_read_answer(const uint8_t *datagram, size_t size, const uint8_t hail[DG_HAIL_SIZE],
                             const uint8_t key[DG_KEY_SIZE])
{
    uint8_t expected[DG_HAIL_ANSWER_SIZE];

    if (size != DG_HAIL_ANSWER_SIZE)
        return 0;

    const uint16_t port = (uint16_t)dg_load_fixed(datagram + HEADING_SIZE, PORT_SIZE);
    write_answer(expected, hail, key, port);
    return sodium_memcmp(expected, datagram, size) == 0 ? port : 0;
}

bool dg_hail_is_allowed(const char *card, uint8_t key[DG_KEY_SIZE])
{
    const char *setting = getenv("DESKGRID_DISCOVERY");

    return !(setting && strcasecmp(setting, "off") == 0) && !dg_card_listen_address(card) &&
           dg_key_parse(key, card, strcspn(card, "@"));
}
