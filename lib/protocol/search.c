#include "protocol/search.h"

#include <sodium.h>
#include <stdio.h>

#include "protocol/cards.h"

#define HEAD_START_NS (1500 * DG_MS)
#define FIRST_INTERVAL_NS DG_SECOND
#define INTERVAL_LIMIT_NS (30 * DG_SECOND)

static void dial_hints(struct dg_search *search)
{
    char hints[DG_HINT_LIMIT * DG_ADDRESS_TEXT_SIZE] = "";
    char text[DG_ADDRESS_TEXT_SIZE];
    size_t used = 0;
    dg_peer master;

    for (size_t i = 0; i < DG_MIN(search->hint_count, DG_HINT_LIMIT); i++)
        used += (size_t)snprintf(hints + used, sizeof hints - used, "%s%s", i ? "," : "",
                                 dg_address_format(&search->hints[i], text));
    memcpy(search->card, search->known, DG_CARD_SIZE);
    dg_card_add_addresses(search->card, hints);
    dg_office_introduce(search->courier->office, search->card, &master, NULL);
}

static void take_hint(struct dg_search *search, const struct dg_address *hint)
{
    for (size_t i = 0; i < DG_MIN(search->hint_count, DG_HINT_LIMIT); i++)
        if (dg_address_equal(&search->hints[i], hint))
            return;
    search->hints[search->hint_count++ % DG_HINT_LIMIT] = *hint;
    dial_hints(search);
}

static void hear(void *context, const uint8_t *data, size_t size, struct dg_address from)
{
    struct dg_search *search = context;

    from.port = dg_hail_read_answer(data, size, search->hail, search->key);
    if (from.port != 0)
        take_hint(search, &from);
}

/* The jitter keeps a room of slaves, which lost their master together, from hailing together. */
static void hail(void *context)
{
    struct dg_search *search = context;
    const uint64_t jitter_ns = search->interval_ns / 1000 * randombytes_uniform(250);

    dg_hail_write(search->hail, search->key);
    for (unsigned family = 0; family < DG_LAN_FAMILIES; family++) {
        const struct dg_watch *watch = &search->receiver.watches[family];
        const int fd = dg_watch_is_started(watch) ? watch->fd : dg_lan_open(family);

        if (fd < 0)
            continue;
        if (!dg_watch_is_started(watch))
            dg_lan_receiver_add(&search->receiver, search->courier->loop, family, fd);
        dg_lan_call(fd, family, &search->own, DG_HAIL_PORT, search->hail, sizeof search->hail);
    }
    dg_timer_start(search->courier->loop, &search->timer, search->interval_ns - jitter_ns, hail,
                   search);
    search->interval_ns = DG_MIN(2 * search->interval_ns, INTERVAL_LIMIT_NS);
}

void dg_search_start(struct dg_search *search, struct dg_courier *courier, char card[DG_CARD_SIZE],
                     const char *listen)
{
    if (dg_timer_is_started(&search->timer))
        return;
    *search = (struct dg_search){.courier = courier,
                                 .interval_ns = FIRST_INTERVAL_NS,
                                 .receiver = {.hear = hear, .context = search}};
    if (!dg_hail_is_allowed(card, search->key) ||
        (listen && dg_address_parse(&search->own, listen, NULL) < 0))
        return;
    search->card = card;
    memcpy(search->known, card, DG_CARD_SIZE);
    dg_timer_start(courier->loop, &search->timer, HEAD_START_NS, hail, search);
}

/* Returns whether it was running. */
static bool stop(struct dg_search *search)
{
    const bool was_running = dg_timer_is_started(&search->timer);

    dg_timer_stop(&search->timer);
    dg_lan_receiver_close(&search->receiver);
    return was_running;
}

bool dg_search_succeed(struct dg_search *search)
{
    return stop(search) && strcmp(search->card, search->known) != 0;
}

void dg_search_abandon(struct dg_search *search)
{
    if (stop(search))
        memcpy(search->card, search->known, DG_CARD_SIZE);
}
