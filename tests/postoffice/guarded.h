/* A town with a guarded office, two of its members and a stranger. */
#ifndef DESKGRID_TESTS_POSTOFFICE_GUARDED_H
#define DESKGRID_TESTS_POSTOFFICE_GUARDED_H

#include "offices.h"
#include "postoffice/guard.h"
#include "postoffice/line.h"
#include "town.h"

enum {
    MASTER = TOWN_RELAY,
    MEMBER,
    RIVAL, /* a member too */
    STRANGER,
};

static struct dg_office *offices[TOWN_SIZE];
static char cards[TOWN_SIZE][DG_CARD_SIZE];
static uint8_t zeros[DG_MIB];

/* To each of the others, the master is the first peer. */
static const dg_peer to_master = 1;

static inline const char *key_of(unsigned number)
{
    static char key[DG_KEY_TEXT_SIZE];

    dg_key_format(offices[number]->greeter.identity.public_key, key);
    return key;
}

static inline int open_town(void **state)
{
    (void)state;
    town_open();
    for (unsigned i = 0; i < TOWN_SIZE; i++) {
        dg_peer peer;

        offices[i] = open_office((struct dg_office_options){.compression = DG_COMPRESSION_NONE,
                                                            .memory_budget = 256 * DG_KIB});
        town_settle(i, offices[i], cards[i]);
        if (i != MASTER)
            assert_ok(dg_office_introduce(offices[i], cards[MASTER], &peer, &error));
    }
    assert_ok(dg_office_add_member(offices[MASTER], key_of(MEMBER)));
    assert_ok(dg_office_add_member(offices[MASTER], key_of(RIVAL)));
    dg_office_guard(offices[MASTER]);
    return 0;
}

static inline int close_town(void **state)
{
    (void)state;
    for (unsigned i = TOWN_SIZE; i-- > 0;) {
        dg_office_close(offices[i]);
        town_settle(i, NULL, NULL);
    }
    stage_close();
    return 0;
}

static inline void let_pass(unsigned ms)
{
    for (unsigned i = 0; i < ms; i++)
        town_pass(DG_MS);
}

static inline void post(unsigned from, unsigned lane, size_t size)
{
    assert_ok(dg_office_send(offices[from], to_master, lane, DG_BINARY, zeros, size, 0, &error));
}

/* Returns the size of the next letter, or the code. */
static inline long fetch(unsigned number)
{
    struct dg_letter *letter;
    dg_peer peer = DG_ANYONE;
    const int rc = dg_office_receive(offices[number], &peer, 0, &letter, NULL);
    const long result = rc < 0 ? rc : (long)dg_letter_size(letter);

    dg_letter_free(letter);
    return result;
}

/* A request from that office's key, as from the address 127.0.0.0 + host. */
static inline void request(unsigned from, enum dg_carrier carrier, unsigned host,
                           struct dg_noise *noise)
{
    static struct town_datagram datagram = {MASTER, .size = DG_REQUEST_SIZE};
    const struct dg_greeter *greeter = &offices[from]->greeter;
    struct dg_greeting greeting = dg_greeter_offer(greeter);

    greeting.epoch = dg_random_id();
    dg_request_write(greeter, greeter->prologue, offices[MASTER]->greeter.identity.public_key,
                     &greeting, noise, datagram.bytes);
    datagram.path = town_path_from(from, carrier);
    dg_put_fixed(datagram.path.remote.ip + 13, __builtin_bswap32(host << 8), 3);
    town_deliver(&datagram);
}

/* One more connection, which then falls silent. Returns whether the master has answered. */
static inline bool connect_by(unsigned from, enum dg_carrier carrier, unsigned host)
{
    struct dg_greeting reply;
    struct dg_noise noise;

    while (town_intercept())
        continue;
    request(from, carrier, host, &noise);

    struct town_datagram *datagram = town_intercept();
    if (!datagram)
        return false;
    assert_int_equal(dg_reply_read(&noise, datagram->bytes, datagram->size, &reply), 0);

    struct dg_session *session = dg_session_create(
        &noise, true, dg_greeter_agreed(&offices[from]->greeter, &reply), 0, reply.session_id);
    *datagram =
        (struct town_datagram){MASTER, town_path_from(from, carrier), DG_SEAL_SIZE + 1, {0}};
    dg_session_seal(session, 0, datagram->bytes, 1);
    dg_session_free(session);
    town_deliver(datagram);
    return true;
}

/* By UDP, and slowly enough for one address. */
static inline bool connect_again(unsigned from, unsigned host)
{
    stage_move_clock(2 * DG_MS);
    return connect_by(from, DG_OVER_UDP, host);
}

#endif
