#include "protocol/cards.h"

#include <stdio.h>
#include <string.h>

#include "postoffice/card.h"

const char *dg_card_addresses(const char *card)
{
    const char *at = strchr(card, '@');

    return at ? at + 1 : "";
}

bool dg_card_has_key(const char *card, const char *key)
{
    const size_t size = strcspn(key, "@");

    return strncmp(card, key, size) == 0 && card[size] == '@';
}

static const char *next_address(const char *address)
{
    address += strcspn(address, ",");
    return address + strspn(address, ",");
}

static bool is_name(const char *address)
{
    return *address != '[' && address[strspn(address, "0123456789.")] != ':';
}

static void append_address(char card[DG_CARD_SIZE], const char *address)
{
    const size_t size = strcspn(address, ",");
    const size_t used = strlen(card);
    size_t count = 0;

    for (const char *own = dg_card_addresses(card); *own; own = next_address(own), count++)
        if (strcspn(own, ",") == size && strncmp(own, address, size) == 0)
            return;
    if (count < DG_CARD_ADDRESS_LIMIT && used + 1 + size < DG_CARD_SIZE)
        snprintf(card + used, DG_CARD_SIZE - used, "%s%.*s", count ? "," : "", (int)size, address);
}

static void append_addresses(char card[DG_CARD_SIZE], const char *addresses, bool only_names)
{
    for (const char *address = addresses; *address; address = next_address(address))
        if (!only_names || is_name(address))
            append_address(card, address);
}

void dg_card_add_addresses(char card[DG_CARD_SIZE], const char *addresses)
{
    char merged[DG_CARD_SIZE];

    snprintf(merged, sizeof merged, "%.*s@", (int)strcspn(card, "@"), card);
    append_addresses(merged, addresses, true);
    append_addresses(merged, dg_card_addresses(card), true);
    append_addresses(merged, addresses, false);
    append_addresses(merged, dg_card_addresses(card), false);
    memcpy(card, merged, sizeof merged);
}

const char *dg_card_listen_address(const char *card)
{
    const char *listen = "[::1]:0";

    for (const char *address = dg_card_addresses(card); *address; address = next_address(address)) {
        if ((strncmp(address, "127.", strlen("127.")) == 0 && !is_name(address)) ||
            strncmp(address, "localhost:", strlen("localhost:")) == 0)
            listen = "127.0.0.1:0";
        else if (strncmp(address, "[::1]:", strlen("[::1]:")) != 0)
            return NULL;
    }
    return listen;
}
