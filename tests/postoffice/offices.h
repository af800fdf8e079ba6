/* Offices on loopback, for tests. */
#ifndef DESKGRID_TESTS_POSTOFFICE_OFFICES_H
#define DESKGRID_TESTS_POSTOFFICE_OFFICES_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/postoffice.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/prng.h"
#include "testing.h"

enum {
    WAIT_MS = 30000, /* only a failing test waits this long */
};

#define assert_ok(call)                                        \
    do {                                                       \
        struct dg_error error = {0};                           \
        const int result = (call);                             \
        if (result != 0)                                       \
            fail_msg("%s: %d, %s", #call, result, error.text); \
    } while (0)

/* For what another thread brings about. */
#define assert_eventually(condition)                         \
    do {                                                     \
        const uint64_t give_up_ns = dg_deadline_ns(WAIT_MS); \
        while (!(condition)) {                               \
            assert_true(dg_now_ns() < give_up_ns);           \
            usleep(1000);                                    \
        }                                                    \
    } while (0)

static inline struct dg_office *open_office(struct dg_office_options options)
{
    struct dg_office *office = NULL;

    if (!options.listen)
        options.listen = "127.0.0.1:0";
    assert_ok(dg_office_open(&office, &options, &error));
    return office;
}

/* Introduces `other` as if it listened on that port. */
static inline dg_peer introduce_at(struct dg_office *office, struct dg_office *other, uint16_t port)
{
    char card[DG_CARD_SIZE];
    dg_peer peer = DG_ANYONE;

    dg_office_card(other, card);
    snprintf(strchr(card, '@'), 32, "@127.0.0.1:%u", port);
    assert_ok(dg_office_introduce(office, card, &peer, &error));
    return peer;
}

static inline dg_peer introduce(struct dg_office *office, struct dg_office *other)
{
    char card[DG_CARD_SIZE];
    dg_peer peer = DG_ANYONE;

    dg_office_card(other, card);
    assert_ok(dg_office_introduce(office, card, &peer, &error));
    return peer;
}

static inline void send_text(struct dg_office *office, dg_peer to, const char *text)
{
    assert_ok(dg_office_send(office, to, 0, DG_BINARY, text, strlen(text), WAIT_MS, &error));
}

/* Returns the sender. */
static inline dg_peer expect_bytes(struct dg_office *office, dg_peer from, const void *data,
                                   size_t size)
{
    struct dg_letter *letter = NULL;

    assert_ok(dg_office_receive(office, &from, WAIT_MS, &letter, &error));
    assert_int_equal(dg_letter_size(letter), size);
    assert_true(memcmp(dg_letter_data(letter), data, size) == 0);
    dg_letter_free(letter);
    return from;
}

static inline dg_peer expect_text(struct dg_office *office, dg_peer from, const char *text)
{
    return expect_bytes(office, from, text, strlen(text));
}

static inline dg_peer expect_end(struct dg_office *office, dg_peer from, int code)
{
    struct dg_letter *letter = NULL;

    assert_int_equal(dg_office_receive(office, &from, WAIT_MS, &letter, NULL), code);
    assert_null(letter);
    return from;
}

static inline struct dg_peer_stats peer_stats(struct dg_office *office, dg_peer peer)
{
    struct dg_peer_stats stats;

    assert_int_equal(dg_office_peer_stats(office, peer, &stats), 0);
    return stats;
}

static inline struct dg_office_stats office_stats(struct dg_office *office)
{
    struct dg_office_stats stats;

    dg_office_stats(office, &stats);
    return stats;
}

/* Bytes drawn from so many different values: 256 do not compress, 4 do. The caller frees them. */
static inline uint8_t *make_bytes(size_t size, unsigned values, uint64_t seed)
{
    uint8_t *bytes = malloc(size + 1);

    assert_non_null(bytes);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)dg_prng_below(&seed, values);
    return bytes;
}

#endif
