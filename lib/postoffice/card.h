/* A card: "KEY@ADDRESS:PORT,ADDRESS:PORT,...". */
#ifndef DESKGRID_POSTOFFICE_CARD_H
#define DESKGRID_POSTOFFICE_CARD_H

#include "postoffice/crypto/identity.h"
#include "udpsocket/address.h"

enum {
    DG_CARD_ADDRESS_LIMIT = 12, /* further ones are ignored */
};

struct dg_card {
    uint8_t key[DG_KEY_SIZE];
    size_t count;
    struct dg_address addresses[DG_CARD_ADDRESS_LIMIT];
};

/* Looks host names up, and skips those that are unknown while another address is left. */
int dg_card_parse(struct dg_card *card, const char *text, struct dg_error *error);

void dg_card_format(const struct dg_card *card, char text[DG_CARD_SIZE]);

#endif
