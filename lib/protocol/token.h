/* An invitation as one word: where the master is, and a secret that lets one key in. */
#ifndef DESKGRID_PROTOCOL_TOKEN_H
#define DESKGRID_PROTOCOL_TOKEN_H

#include "protocol/views.h"

enum {
    DG_SECRET_TEXT_SIZE = 33,
    DG_TOKEN_TEXT_SIZE = 1088,
};

struct dg_token {
    enum dg_role role;
    char secret[DG_SECRET_TEXT_SIZE]; /* in hexadecimal */
    char card[DG_CARD_SIZE];          /* the master's */
};

/* 128 random bits, in hexadecimal. */
void dg_secret_make(char text[DG_SECRET_TEXT_SIZE]);

/* With a fresh secret. */
void dg_token_make(struct dg_token *token, enum dg_role role, const char *card);

void dg_token_format(const struct dg_token *token, char text[DG_TOKEN_TEXT_SIZE]);

/* Ignores white space, quotes and the like. -EINVAL says how the text differs from a token. */
int dg_token_parse(struct dg_token *token, const char *text, struct dg_error *error);

#endif
