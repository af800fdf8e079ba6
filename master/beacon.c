#include "master/beacon.h"

#include <stdio.h>

enum {
    ANSWERS_PER_SECOND = 500,
};

static bool may_answer(struct dg_beacon *beacon)
{
    const uint64_t second = dg_now_ns() / DG_SECOND;

    beacon->answers = second == beacon->second ? beacon->answers + 1 : 1;
    beacon->second = second;
    return beacon->answers <= ANSWERS_PER_SECOND;
}

static void hear(void *context, const uint8_t *data, size_t size, struct dg_address from)
{
    struct dg_beacon *beacon = context;
    uint8_t answer[DG_HAIL_ANSWER_SIZE];

    if (dg_hail_answer(answer, data, size, beacon->key, beacon->own.port) && may_answer(beacon))
        dg_lan_answer(beacon->own, &from, answer, sizeof answer);
}

/* The address that it listens on decides: while the network comes up, its card has only loopback.
 */
bool dg_beacon_open(struct dg_beacon *beacon, struct dg_loop *loop, const char *card,
                    const char *listen)
{
    char address[DG_ADDRESS_TEXT_SIZE];
    char bound[DG_CARD_SIZE];
    bool is_open = false;

    beacon->receiver = (struct dg_lan_receiver){.hear = hear, .context = beacon};
    if (dg_address_parse(&beacon->own, listen, NULL) < 0)
        return false;
    snprintf(bound, sizeof bound, "%.*s@%s", (int)strcspn(card, "@"), card,
             dg_address_format(&beacon->own, address));
    if (!dg_hail_is_allowed(bound, beacon->key))
        return true;

    const bool is_ipv4 = dg_address_is_ipv4(&beacon->own);
    const bool has[DG_LAN_FAMILIES] = {is_ipv4 || dg_address_is_any(&beacon->own), !is_ipv4};
    for (unsigned family = 0; family < DG_LAN_FAMILIES; family++) {
        const int fd = has[family] ? dg_lan_listen(family, DG_HAIL_PORT) : -1;

        if (fd >= 0)
            dg_lan_receiver_add(&beacon->receiver, loop, family, fd);
        is_open |= fd >= 0;
    }
    return is_open;
}

void dg_beacon_close(struct dg_beacon *beacon)
{
    dg_lan_receiver_close(&beacon->receiver);
}
