/* What lets a peer in: the two datagrams of a handshake, as they are and with any payload behind
 * Noise; cards, addresses and tokens; and the files that keep a key and a master's card. */
#include <sodium.h>

#include "fuzz.h"
#include "postoffice/card.h"
#include "postoffice/datagram.h"
#include "postoffice/greeting.h"
#include "postoffice/session.h"
#include "protocol/cards.h"
#include "protocol/home.h"
#include "protocol/token.h"
#include "udpconfirm/connection.h"

enum {
    PAYLOAD_LIMIT = 600, /* a little more than a reader takes */
    DATAGRAM_LIMIT = 1 + DG_NOISE_REQUEST_OVERHEAD + PAYLOAD_LIMIT + DG_REQUEST_CHECK_SIZE,
};

static struct dg_greeter initiator, responder;

/* Appends the check that docs/protocol.md describes. Returns the new size. */
static size_t add_check(uint8_t *request, size_t size)
{
    uint8_t key[DG_NOISE_HASH_SIZE + DG_KEY_SIZE];

    dg_put_bytes(dg_put_bytes(key, responder.prologue, DG_NOISE_HASH_SIZE),
                 responder.identity.public_key, DG_KEY_SIZE);
    crypto_generichash(request + size, DG_REQUEST_CHECK_SIZE, request, size, key, sizeof key);
    return size + DG_REQUEST_CHECK_SIZE;
}

static void overwrite(uint8_t *datagram, size_t size, struct dg_reader *input)
{
    const size_t at = fuzz_below(input, (unsigned)size);
    const struct dg_reader bytes = fuzz_bytes(input, size - at);

    dg_put_bytes(datagram + at, bytes.at, dg_reader_left(&bytes));
}

static void exchange_a_packet(struct dg_noise *asking, struct dg_noise *answering,
                              enum dg_cipher cipher, struct dg_reader *input)
{
    struct dg_session *one = dg_session_create(asking, true, cipher, 1, 2);
    struct dg_session *other = dg_session_create(answering, false, cipher, 2, 1);

    for (uint64_t newest = 0; dg_reader_left(input) > 0;) {
        const uint64_t number = fuzz_amount(input, 56);
        uint8_t datagram[DG_SEAL_SIZE + 1] = {[DG_SEAL_HEADER_SIZE] = 7};
        uint8_t sealed[sizeof datagram];
        uint64_t read;

        require(dg_session_seal(one, number, datagram, 1) == 0);
        memcpy(sealed, datagram, sizeof sealed);
        overwrite(datagram, sizeof datagram, input);

        const bool is_intact = memcmp(sealed, datagram, sizeof sealed) == 0;
        if (dg_session_open(other, datagram, sizeof datagram, &read)) {
            require(is_intact && read == number && datagram[DG_SEAL_HEADER_SIZE] == 7);
            newest = DG_MAX(newest, number);
        } else {
            require(!is_intact || number < newest);
        }
    }
    dg_session_free(one);
    dg_session_free(other);
}

static void shake_hands(struct dg_reader *input)
{
    uint8_t datagram[DATAGRAM_LIMIT] = {DG_DATAGRAM_REQUEST};
    struct dg_reader payload = fuzz_bytes(input, PAYLOAD_LIMIT);
    struct dg_noise asking, answering;
    struct dg_greeting greeting;

    dg_noise_start(&asking, DG_CIPHER_CHACHA20_POLY1305, responder.prologue, DG_NOISE_HASH_SIZE,
                   &initiator.identity, responder.identity.public_key);
    dg_noise_write_request(&asking, &initiator.identity, payload.at, dg_reader_left(&payload),
                           datagram + 1);

    size_t size = 1 + DG_NOISE_REQUEST_OVERHEAD + dg_reader_left(&payload);
    overwrite(datagram, size, input);
    size = add_check(datagram, size);
    if (!dg_request_is_for(&responder, datagram, size) ||
        dg_request_read(&responder, datagram, size, &answering, &greeting) < 0)
        return;
    require(greeting.epoch != 0 && greeting.session_id == dg_load_fixed(payload.at, 8));
    require(memcmp(answering.remote_key, initiator.identity.public_key, DG_KEY_SIZE) == 0);
    greeting = dg_greeter_choose(&responder, &greeting);
    require(__builtin_popcount(greeting.ciphers) <= 1);

    payload = fuzz_bytes(input, PAYLOAD_LIMIT);
    dg_noise_write_reply(&answering, &responder.identity, payload.at, dg_reader_left(&payload),
                         datagram + 1 + DG_SESSION_ID_SIZE);
    size = DG_REPLY_SIZE - DG_GREETING_SIZE + dg_reader_left(&payload);
    overwrite(datagram, size, input);
    if (dg_reply_read(&asking, datagram, size, &greeting) == 0 &&
        dg_greeter_agreed(&initiator, &greeting) != DG_CIPHER_AUTO)
        exchange_a_packet(&asking, &answering, dg_greeter_agreed(&initiator, &greeting), input);
}

static void read_card(const char *text)
{
    struct dg_error error = {0};
    struct dg_card card, again;
    char written[DG_CARD_SIZE];

    dg_card_listen_address(text);
    if (!fuzz_succeeds(dg_card_parse(&card, text, &error), &error))
        return;
    dg_card_format(&card, written);
    require(dg_card_parse(&again, written, NULL) == 0 && again.count == card.count);
    require(memcmp(card.key, again.key, DG_KEY_SIZE) == 0);
    for (size_t i = 0; i < card.count; i++)
        require(dg_address_equal(&card.addresses[i], &again.addresses[i]));
}

static void read_token(const char *text)
{
    struct dg_error error = {0};
    struct dg_token token, again;
    char written[DG_TOKEN_TEXT_SIZE];

    /* A mutation never gets the checksum right, so the text also goes into a token as its card. */
    if (!fuzz_succeeds(dg_token_parse(&token, text, &error), &error))
        dg_token_make(&token, DG_ROLE_USER, text);
    if (!*token.card)
        return;
    dg_token_format(&token, written);
    require(dg_token_parse(&again, written, NULL) == 0 && again.role == token.role);
    require(strcmp(again.card, token.card) == 0 && strcmp(again.secret, token.secret) == 0);
}

static void read_files(const struct dg_reader *content)
{
    struct dg_error error = {0};
    struct dg_identity identity;
    char card[DG_CARD_SIZE];

    fuzz_write_file("master", content->at, dg_reader_left(content));
    fuzz_succeeds(dg_identity_load(&identity, "master", &error), &error);
    if (fuzz_succeeds(dg_home_read_master(".", card, &error), &error))
        read_card(card);
}

static void make_greeter(struct dg_greeter *greeter, uint8_t secret)
{
    require(dg_crypto_init(NULL) == 0 && dg_greeter_init(greeter, "", DG_CIPHER_AUTO) == 0);
    memset(greeter->identity.secret_key, secret, DG_KEY_SIZE);
    crypto_scalarmult_base(greeter->identity.public_key, greeter->identity.secret_key);
}

void fuzz(struct dg_reader *input)
{
    const unsigned kind = fuzz_below(input, 4);
    char *text = fuzz_text(input);

    if (!initiator.identity.secret_key[0]) {
        make_greeter(&initiator, 1);
        make_greeter(&responder, 2);
    }
    if (kind == 0)
        shake_hands(input);
    else if (kind == 1)
        read_card(text);
    else if (kind == 2)
        read_token(text);
    else
        read_files(input);
    free(text);
}
