/* What a post office takes from its peers, and keeps for them. */
#include "guarded.h"
#include "postoffice/contact.h"
#include "postoffice/mailbox.h"
#include "trial.h"

static int send_to(unsigned from, dg_peer to, unsigned lane, size_t size)
{
    static void *bytes;

    free(bytes);
    bytes = calloc(size, 1);
    return dg_office_send(offices[from], to, lane, DG_BINARY, bytes, size, 0, NULL);
}

/* The office that had the place stays connected, and falls silent. */
static void replace_office(unsigned number, struct dg_office_options options)
{
    dg_peer peer;

    options.compression = DG_COMPRESSION_NONE;
    options.patience_ms = INT_MAX;
    offices[number] = open_office(options);
    town_settle(number, offices[number], cards[number]);
    if (number != MASTER)
        assert_ok(dg_office_introduce(offices[number], cards[MASTER], &peer, &error));
}

/* With an office that is no master's in the master's place, and the default limits. */
static void open_plain_town(void)
{
    town_open();
    replace_office(MASTER, (struct dg_office_options){.accept_guests = true});
    replace_office(MEMBER, (struct dg_office_options){0});
}

static long await_letter(unsigned number)
{
    long size;

    for (int ms = 0; (size = fetch(number)) == -EAGAIN; ms++) {
        assert_true(ms < 20000);
        let_pass(1);
    }
    return size;
}

static void refuse_beyond(unsigned lane, size_t limit)
{
    assert_int_equal(send_to(MEMBER, to_master, lane, limit + 1), -EMSGSIZE);
    assert_int_equal(send_to(MEMBER, to_master, lane, FAR * limit), -EMSGSIZE);
}

static void letters(const size_t *limits)
{
    open_plain_town();
    refuse_beyond(0, limits[0]);
    assert_int_equal(send_to(MEMBER, to_master, 0, limits[0]), 0);
    assert_int_equal(await_letter(MASTER), limits[0]);
}

/* On loopback, since the town's network would lose a part of each. */
static void lossy_letters(const size_t *limits)
{
    offices[MASTER] = open_office((struct dg_office_options){.accept_guests = true});
    offices[MEMBER] = open_office((struct dg_office_options){0});
    introduce(offices[MEMBER], offices[MASTER]);
    refuse_beyond(DG_FIRST_LOSSY_LANE, limits[0]);
    assert_eventually(send_to(MEMBER, to_master, DG_FIRST_LOSSY_LANE, limits[0]) == 0 &&
                      fetch(MASTER) == (long)limits[0]);
}

/* Until it would have to wait. Returns how much it has sent. */
static size_t fill(unsigned from, dg_peer to, size_t size)
{
    size_t sent = 0;

    while (dg_office_send(offices[from], to, 0, DG_BINARY, zeros, size, 0, NULL) == 0)
        assert_true((sent += size) < 1024 * DG_MIB);
    return sent;
}

static void undelivered(const size_t *limits)
{
    const size_t size = 64 * DG_KIB;

    open_plain_town();
    assert_in_range(fill(MEMBER, to_master, size), limits[0], limits[0] + size);
    assert_int_equal(fill(MEMBER, to_master, size), 0);
    post(MEMBER, 1, size);
}

/* Nothing leaves, as no time passes. */
static void lossy_backlog(const size_t *limits)
{
    const size_t size = 64 * DG_KIB, fitting = limits[0] / size - 1;

    open_plain_town();

    const struct dg_contact *master = dg_map_get(&offices[MEMBER]->contacts, to_master);
    for (size_t count = 1; count <= FAR * fitting; count++) {
        post(MEMBER, DG_FIRST_LOSSY_LANE, size);
        assert_int_equal(dg_link_backlog(master->line->connection.link, DG_FIRST_LOSSY_LANE) / size,
                         DG_MIN(count, fitting));
    }
}

static void unfetched(const size_t *limits)
{
    size_t sent = 0, fetched = 0;

    open_plain_town();
    for (int quiet_ms = 0; quiet_ms < 500; let_pass(1)) {
        const size_t more = fill(MEMBER, to_master, DG_MIB);

        sent += more;
        quiet_ms = more ? 0 : quiet_ms + 1;
    }

    const struct dg_mailbox *mailbox = offices[MASTER]->desk_state;
    assert_in_range(mailbox->unfetched + mailbox->arriving, limits[0] / 2, limits[0]);
    while (fetched < sent)
        fetched += (size_t)await_letter(MASTER);
}

static void guests(const size_t *limits)
{
    open_plain_town();
    for (size_t count = 1; count <= 2 * limits[0]; count++)
        assert_int_equal(connect_by(MEMBER, DG_OVER_TCP, (unsigned)count), count <= limits[0]);
}

static void show_pass(struct dg_party *strangers)
{
    dg_party_note_pass(DG_OWNER(strangers->contacts.previous, struct dg_contact, in_party));
}

static void relay_users(const size_t *limits)
{
    open_town(NULL);

    struct dg_parties *parties = &offices[MASTER]->parties;
    for (size_t count = 1; count <= 2 * limits[0]; count++) {
        assert_true(connect_by(STRANGER, DG_OVER_TCP, (unsigned)count));
        show_pass(&parties->strangers);
        assert_int_equal(parties->relay_users.count, DG_MIN(count, limits[0]));
        assert_int_equal(parties->strangers.count,
                         DG_MIN(count - parties->relay_users.count, DG_STRANGER_LIMIT));
    }
}

/* The master's peers count from 1. */
static void letters_to_one_key(const size_t *limits)
{
    const dg_peer rival = 1, connections = 100;
    size_t sent = 0;

    open_town(NULL);
    assert_true(connect_again(RIVAL, 1));
    for (dg_peer peer = 1; peer <= connections; peer++) {
        assert_true(connect_again(MEMBER, 1));
        sent += fill(MASTER, rival + peer, DG_MIB);
    }
    assert_in_range(sent, limits[0], limits[0] + DG_MIB);
    assert_true(fill(MASTER, rival, DG_MIB) > 0);
}

/* The letters' own bookkeeping counts too. */
static void strangers_letters(const size_t *limits)
{
    open_town(NULL);
    post(STRANGER, 0, limits[0] - DG_KIB);
    assert_int_equal(await_letter(MASTER), limits[0] - DG_KIB);
    post(STRANGER, 0, DG_KIB);
    assert_int_equal(await_letter(MASTER), -EMSGSIZE);
    replace_office(STRANGER, (struct dg_office_options){0});
    assert_int_equal(send_to(STRANGER, to_master, 0, FAR * limits[0]), 0);
    assert_int_equal(await_letter(STRANGER), -EMSGSIZE);
}

enum kind {
    OF_STRANGERS,
    OF_RELAY_USERS,
    OF_A_MEMBER,
};

/* Connection after connection sends a letter that nobody fetches. */
static void pile_up(enum kind kind, size_t limit, size_t size)
{
    const struct dg_office_options options = {.key_file = kind == OF_A_MEMBER ? "key" : NULL};
    const size_t fitting = limit / size - 1;

    open_town(NULL);
    replace_office(
        MASTER, (struct dg_office_options){.memory_budget = FAR * limit, .patience_ms = INT_MAX});
    dg_office_guard(offices[MASTER]);
    for (size_t count = 1; count <= 2 * fitting; count++) {
        replace_office(STRANGER, options);
        if (kind == OF_A_MEMBER)
            assert_ok(dg_office_add_member(offices[MASTER], key_of(STRANGER)));
        post(STRANGER, 0, 1);
        let_pass(5);
        if (kind == OF_RELAY_USERS)
            show_pass(&offices[MASTER]->parties.strangers);

        const struct dg_contact *contact = dg_map_get(&offices[MASTER]->contacts, count);
        const struct dg_party *party = contact->party;
        assert_int_equal(send_to(STRANGER, to_master, 0, size), 0);
        let_pass(300);
        assert_true(party->pile.cost <= limit);
        if (count <= fitting)
            assert_true(party->count == count && party->pile.cost >= count * size);
        else
            assert_true(party->count < count);
    }
}

static void outsiders_piles(const size_t *limits)
{
    pile_up(OF_STRANGERS, limits[0], DG_MIB / 2);
    pile_up(OF_RELAY_USERS, limits[0], DG_MIB / 2);
}

static void members_pile(const size_t *limits)
{
    pile_up(OF_A_MEMBER, limits[0], 8 * DG_MIB);
}

/* From one host, or with 0 from ever new ones. Returns how many are not refused. */
static size_t knock(enum dg_carrier carrier, unsigned host, size_t count)
{
    static unsigned next_host = 2;
    const uint64_t refused = office_stats(offices[MASTER]).refused_handshakes;
    struct dg_noise noise;

    for (size_t i = 0; i < count; i++)
        request(STRANGER, carrier, host ? host : next_host++, &noise);
    return count - (office_stats(offices[MASTER]).refused_handshakes - refused);
}

static void try_rate(enum dg_carrier carrier, unsigned host, size_t rate, size_t burst)
{
    assert_int_equal(knock(carrier, host, burst), burst);
    assert_in_range(knock(carrier, host, burst), 0, 1);
    stage_move_clock(DG_SECOND);
    town_pass(0);
    assert_int_equal(knock(carrier, host, FAR * rate), rate);
}

static void exchanges_of_one_address(const size_t *limits)
{
    open_town(NULL);
    try_rate(DG_OVER_UDP, 2, limits[0], limits[1]);
    try_rate(DG_OVER_TCP, 2, limits[0], limits[1]);
}

static void exchanges_of_all(const size_t *limits)
{
    open_town(NULL);
    try_rate(DG_OVER_UDP, 0, limits[0], limits[1]);
}

static void half_open(const size_t *limits)
{
    open_town(NULL);

    const struct dg_map *waiting = &offices[MASTER]->answerer.by_request;
    knock(DG_OVER_TCP, 0, limits[0]);
    assert_int_equal(waiting->count, limits[0]);
    knock(DG_OVER_TCP, 0, FAR * limits[0]);
    town_pass(limits[1] * DG_SECOND - 10 * DG_MS);
    assert_int_equal(waiting->count, limits[0]);
    town_pass(20 * DG_MS);
    assert_int_equal(waiting->count, 0);
}

const struct trial office_trials[] = {
    {"A letter", letters, .is_heavy = true},
    {"A letter on a loss-tolerant lane", .run = lossy_letters},
    {"Undelivered, for each peer and lane", .run = undelivered},
    {"Waiting on a loss-tolerant lane", .run = lossy_backlog},
    {"Unfetched, and on its way", .run = unfetched},
    {"Guests of an office that is no master's", guests, .is_heavy = true},
    {"Connections with only a pass for the relay", relay_users, .is_heavy = true},
    {"Letters on their way to one key", .run = letters_to_one_key},
    {"All that a stranger may send", .run = strangers_letters},
    {"Unread letters of all strangers, and of all holders of a pass", outsiders_piles,
     .is_heavy = true},
    {"Unread letters of one key", members_pile, .is_heavy = true},
    {"Key exchanges for one source address", exchanges_of_one_address, .is_heavy = true},
    {"Key exchanges by UDP, from all addresses", exchanges_of_all, .is_heavy = true},
    {"Half-open handshakes", half_open, .is_heavy = true},
    {0},
};
