#include "protocol/token.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define FAMILY "dg"
#define PREFIX FAMILY "1-"
#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
#define VARIANT sodium_base64_VARIANT_URLSAFE_NO_PADDING

/* The bytes are: role, secret, card, checksum of the rest. */
enum {
    SECRET_AT = 1,
    SECRET_SIZE = 16,
    CARD_AT = SECRET_AT + SECRET_SIZE,
    CHECKSUM_SIZE = 4,
    SIZE_LIMIT = CARD_AT + DG_CARD_SIZE - 1 + CHECKSUM_SIZE,
};

_Static_assert(sizeof PREFIX + sodium_base64_ENCODED_LEN(SIZE_LIMIT, VARIANT) <= DG_TOKEN_TEXT_SIZE,
               "the longest token must fit");

static void write_checksum(const uint8_t *bytes, size_t size, uint8_t out[CHECKSUM_SIZE])
{
    uint8_t hash[crypto_generichash_BYTES];

    crypto_generichash(hash, sizeof hash, bytes, size, NULL, 0);
    memcpy(out, hash, CHECKSUM_SIZE);
}

void dg_secret_make(char text[DG_SECRET_TEXT_SIZE])
{
    uint8_t secret[SECRET_SIZE];

    randombytes_buf(secret, sizeof secret);
    sodium_bin2hex(text, DG_SECRET_TEXT_SIZE, secret, sizeof secret);
}

void dg_token_make(struct dg_token *token, enum dg_role role, const char *card)
{
    token->role = role;
    dg_secret_make(token->secret);
    snprintf(token->card, sizeof token->card, "%s", card);
}

void dg_token_format(const struct dg_token *token, char text[DG_TOKEN_TEXT_SIZE])
{
    uint8_t bytes[SIZE_LIMIT] = {(uint8_t)token->role};
    const size_t size = CARD_AT + strlen(token->card);
    const size_t used = (size_t)snprintf(text, DG_TOKEN_TEXT_SIZE, PREFIX);

    sodium_hex2bin(bytes + SECRET_AT, SECRET_SIZE, token->secret, strlen(token->secret), NULL, NULL,
                   NULL);
    memcpy(bytes + CARD_AT, token->card, size - CARD_AT);
    write_checksum(bytes, size, bytes + size);
    sodium_bin2base64(text + used, DG_TOKEN_TEXT_SIZE - used, bytes, size + CHECKSUM_SIZE, VARIANT);
}

static bool decode(struct dg_token *token, const char *text)
{
    uint8_t bytes[SIZE_LIMIT];
    uint8_t checksum[CHECKSUM_SIZE];
    size_t size;

    if (sodium_base642bin(bytes, sizeof bytes, text, strlen(text), NULL, &size, NULL, VARIANT) <
            0 ||
        size <= CARD_AT + CHECKSUM_SIZE)
        return false;
    size -= CHECKSUM_SIZE;
    write_checksum(bytes, size, checksum);
    if (memcmp(checksum, bytes + size, CHECKSUM_SIZE) != 0 || bytes[0] > DG_ROLE_SLAVE)
        return false;

    *token = (struct dg_token){.role = bytes[0]};
    sodium_bin2hex(token->secret, sizeof token->secret, bytes + SECRET_AT, SECRET_SIZE);
    memcpy(token->card, bytes + CARD_AT, size - CARD_AT);
    return true;
}

int dg_token_parse(struct dg_token *token, const char *text, struct dg_error *error)
{
    char word[DG_TOKEN_TEXT_SIZE] = "";

    /* Quotes, line breaks and invisible characters come with pasting. The checksum has the last
     * word. */
    for (size_t size = 0; *text && size + 1 < sizeof word; text++)
        if (strchr(ALPHABET, *text))
            word[size++] = *text;

    if (strncasecmp(word, PREFIX, strlen(PREFIX)) == 0) {
        if (decode(token, word + strlen(PREFIX)))
            return 0;
        return dg_error_set(error, -EINVAL,
                            "the token is mistyped or cut short: copy all of it again");
    }

    const size_t digits = strspn(word + strlen(FAMILY), "0123456789");
    if (strncmp(word, FAMILY, strlen(FAMILY)) == 0 && digits > 0 &&
        word[strlen(FAMILY) + digits] == '-')
        return dg_error_set(error, -EINVAL, "the token is from a newer deskgrid: upgrade this one");
    return dg_error_set(error, -EINVAL,
                        "that is no token: a token starts with " PREFIX
                        " and comes from 'deskgrid invite'");
}
