#include "postoffice/card.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"

static int refuse(struct dg_error *error)
{
    return dg_error_set(error, -EINVAL,
                        "that is no card: copy the whole of it, which looks like KEY@ADDRESS:PORT");
}

int dg_card_parse(struct dg_card *card, const char *text, struct dg_error *error)
{
    const char *const blanks = " \t\r\n";
    char copy[DG_CARD_SIZE], *rest;
    int rc = 0;

    text += strspn(text, blanks);

    const size_t size = strcspn(text, blanks), key_size = strcspn(text, "@");
    if (size >= sizeof copy || key_size >= size || text[size + strspn(text + size, blanks)] ||
        !dg_key_parse(card->key, text, key_size))
        return refuse(error);
    snprintf(copy, sizeof copy, "%.*s", (int)(size - key_size - 1), text + key_size + 1);

    card->count = 0;
    for (char *item = strtok_r(copy, ",", &rest); item && card->count < DG_CARD_ADDRESS_LIMIT;
         item = strtok_r(NULL, ",", &rest)) {
        struct dg_address *next = &card->addresses[card->count];

        rc = dg_address_resolve(next, DG_CARD_ADDRESS_LIMIT - card->count, item, error);
        if (rc == -EINVAL)
            return dg_error_wrap(error, rc, "bad card");
        if (rc > 0 && (next->port == 0 || dg_address_is_any(next)))
            return dg_error_set(error, -EINVAL, "bad card: nobody can be reached at %s", item);
        card->count += (size_t)DG_MAX(rc, 0);
    }
    if (card->count > 0)
        return 0;
    return rc < 0 ? rc : refuse(error);
}

void dg_card_format(const struct dg_card *card, char text[DG_CARD_SIZE])
{
    char address[DG_ADDRESS_TEXT_SIZE];

    dg_key_format(card->key, text);
    for (size_t i = 0, used = strlen(text); i < card->count && used < DG_CARD_SIZE; i++)
        used += (size_t)snprintf(text + used, DG_CARD_SIZE - used, "%c%s", i == 0 ? '@' : ',',
                                 dg_address_format(&card->addresses[i], address));
}
