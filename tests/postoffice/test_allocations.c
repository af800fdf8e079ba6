/* Each allocation of the three transport layers fails once, in scenes that use all their features.
 * Whoever sent a message then sees it arrive, or is told that it may not have. Nothing hangs, and
 * no memory or descriptor is left. The compression libraries' allocations count too. */
#include <fcntl.h>
#include <stdatomic.h>

#include "offices.h"
#include "postoffice/direct.h"
#include "postoffice/guard.h"
#include "postoffice/mailroom/mailroom.h"
#include "town.h"
#include "wrap.h"

enum {
    SENDER = TOWN_RELAY + 1,
    RECEIVER,
    LETTER_LIMIT = 48,
    LARGE = 300000,
};

/* The allocator. */

static atomic_ulong allocations, doomed, live; /* counted from 1 */

static bool is_doomed(void)
{
    return ++allocations == doomed;
}

static void *count(void *memory)
{
    live += memory != NULL;
    return memory;
}

WRAP(void *, malloc, size_t size)
{
    return is_doomed() ? NULL : count(__real_malloc(size));
}

WRAP(void *, calloc, size_t items, size_t size)
{
    return is_doomed() ? NULL : count(__real_calloc(items, size));
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return is_doomed() ? NULL : count(__real_aligned_alloc(alignment, size));
}

WRAP(void *, realloc, void *memory, size_t size)
{
    if (is_doomed())
        return NULL;
    return memory ? __real_realloc(memory, size) : count(__real_realloc(NULL, size));
}

WRAP(char *, strndup, const char *text, size_t size)
{
    return is_doomed() ? NULL : count(__real_strndup(text, size));
}

WRAP(void, free, void *memory)
{
    live -= memory != NULL;
    __real_free(memory);
}

/* Only the one doomed allocation fails, so a second try must work. */
#define assert_works_at_last(call)            \
    do {                                      \
        const int first = (call);             \
        if (first != 0) {                     \
            assert_int_equal(first, -ENOMEM); \
            assert_int_equal((call), 0);      \
        }                                     \
    } while (0)

/* The scenes. */

struct scene {
    enum town_network network;
    enum dg_compression compression;
    enum dg_route route; /* that it ends up on, if nothing fails */
    bool is_direct, is_guarded, uses_sockets;
    enum dg_transport transport;
};

static struct {
    const struct scene *scene;
    struct dg_office *offices[TOWN_SIZE];
    char cards[TOWN_SIZE][DG_CARD_SIZE];
    dg_peer receiver;
    struct dg_contact *contact;
    size_t sizes[LETTER_LIMIT];
    unsigned sent, received, loans;
    bool sender_knows, receiver_knows; /* that something was lost */
} run;

static char content[LARGE];

static void expect_next(uint64_t size)
{
    assert_true(run.received < run.sent);
    assert_true(run.sender_knows || run.receiver_knows || size == run.sizes[run.received]);
    run.received++;
}

static void on_piece(void *context, void *contact, const struct dg_piece *piece)
{
    (void)context, (void)contact;
    assert_true(memcmp(piece->data, content + piece->offset, piece->size) == 0);
    if (dg_piece_is_last(piece))
        expect_next(piece->body_size);
}

static void on_trouble(void *context, void *contact, int code)
{
    (void)contact, (void)code;
    *(bool *)context = true;
}

static void on_returned(struct dg_completion *completion, int status)
{
    (void)completion;
    assert_true(run.loans-- > 0);
    run.sender_knows |= status < 0;
}

static void open_one(unsigned number)
{
    const struct dg_direct_handler handler = {
        number == SENDER ? &run.sender_knows : &run.receiver_knows, on_piece, on_trouble, NULL};
    const struct dg_office_options options = {.listen = "127.0.0.1:0",
                                              .accept_guests = !run.scene->is_guarded,
                                              .memory_budget = 2, /* small letters get absorbed */
                                              .compression = run.scene->compression,
                                              .transport = run.scene->transport};
    struct dg_office **office = &run.offices[number];

    assert_works_at_last(run.scene->is_direct && number != TOWN_RELAY
                             ? dg_direct_open(office, &options, &handler, NULL)
                             : dg_office_open(office, &options, NULL));
    if (run.scene->uses_sockets)
        dg_office_card(*office, run.cards[number]);
    else
        town_settle(number, *office, run.cards[number]);
}

/* A failure here is the end of the office, as it is of a rank. */
static bool share_memory(struct dg_contact *const contacts[2])
{
    int memory_fd, bells[2];
    int rc = dg_mailroom_create(2, &memory_fd, bells, NULL);

    assert_int_equal(rc, 0);
    for (unsigned seat = 0; seat < 2 && rc == 0; seat++) {
        rc = dg_direct_enter_mailroom(run.offices[SENDER + seat], dup(memory_fd),
                                      (int[]){dup(bells[0]), dup(bells[1])}, 2, seat, NULL);
        if (rc == 0)
            dg_direct_seat(contacts[seat], !seat);
    }
    close(memory_fd);
    close(bells[0]);
    close(bells[1]);
    assert_true(rc == 0 || rc == -ENOMEM);
    return rc == 0;
}

static bool introduce_ranks(void)
{
    struct dg_contact *contacts[2];

    for (unsigned i = 0; i < 2; i++)
        assert_works_at_last(dg_direct_introduce(run.offices[SENDER + i], run.cards[RECEIVER - i],
                                                 NULL, &contacts[i], NULL));
    run.contact = contacts[0];
    if (run.scene->route == DG_ROUTE_SHARED_MEMORY && !share_memory(contacts))
        return false;
    dg_direct_start(run.offices[SENDER]);
    dg_direct_start(run.offices[RECEIVER]);
    return true;
}

static bool set_scene(void)
{
    const bool needs_relay = run.scene->network >= TOWN_BEHIND_NAT;
    char pass[DG_PASS_SIZE];

    if (!run.scene->uses_sockets) {
        town_open();
        town_set_network(run.scene->network);
    }
    for (unsigned i = needs_relay ? TOWN_RELAY : SENDER; i <= RECEIVER; i++)
        open_one(i);
    for (unsigned i = SENDER; needs_relay && i <= RECEIVER; i++) {
        dg_office_grant_relay(run.offices[TOWN_RELAY], 1, pass);
        assert_works_at_last(
            dg_office_use_relay(run.offices[i], run.cards[TOWN_RELAY], pass, NULL));
    }
    if (run.scene->is_direct)
        return introduce_ranks();
    if (run.scene->is_guarded) {
        *strchr(run.cards[SENDER], '@') = '\0';
        assert_works_at_last(dg_office_add_member(run.offices[RECEIVER], run.cards[SENDER]));
        dg_office_guard(run.offices[RECEIVER]);
    }
    assert_works_at_last(
        dg_office_introduce(run.offices[SENDER], run.cards[RECEIVER], &run.receiver, NULL));
    return true;
}

static void send_one(size_t size, bool is_lent)
{
    static struct dg_completion loan = {on_returned};
    struct dg_office *office = run.offices[SENDER];
    int rc;

    run.sizes[run.sent++] = size;
    if (run.scene->is_direct) {
        dg_direct_lock(office);
        run.loans += is_lent;
        rc = dg_direct_post(run.contact, 0,
                            &(struct dg_parcel){"h", 1, content, size, is_lent ? &loan : NULL});
        run.loans -= is_lent && rc < 0;
        dg_direct_unlock(office);
    } else {
        rc = dg_office_send(office, run.receiver, 0, size == 20 ? DG_XML : DG_BINARY, content, size,
                            0, NULL);
    }
    assert_true(rc == 0 || rc == -ENOMEM || run.sender_knows);
    run.sent -= rc < 0;
}

static void fetch_all(void)
{
    for (unsigned i = SENDER; !run.scene->is_direct && i <= RECEIVER; i++) {
        struct dg_letter *letter;
        dg_peer peer = DG_ANYONE;

        for (int rc; (rc = dg_office_receive(run.offices[i], &peer, 0, &letter, NULL)) != -EAGAIN;
             peer = DG_ANYONE) {
            /* Without a peer, the letter is still there. */
            if (rc < 0 && peer != DG_ANYONE)
                *(i == SENDER ? &run.sender_knows : &run.receiver_knows) = true;
            if (rc == 0)
                assert_true(memcmp(dg_letter_data(letter), content, dg_letter_size(letter)) == 0);
            if (rc == 0 && dg_letter_lane(letter) == 0)
                expect_next(dg_letter_size(letter));
            dg_letter_free(letter);
        }
    }
}

static void let_pass(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++) {
        if (run.scene->uses_sockets) {
            usleep(100);
            continue;
        }
        if (i == 3) /* a loss, so that packets come early */
            town_intercept();
        town_pass(20 * DG_MS);
    }
}

static void settle(void)
{
    const uint64_t give_up_ns = dg_now_ns() + WAIT_MS * DG_MS;

    let_pass(8);
    for (fetch_all();
         run.loans > 0 || (run.received < run.sent && !run.sender_knows && !run.receiver_knows);
         fetch_all()) {
        assert_true(dg_now_ns() < give_up_ns);
        let_pass(1);
    }
}

/* Once both sides have heard of the mishap, a new connection works. */
static void recover(void)
{
    for (int i = 0; i < 30; i++) {
        town_pass(DG_SECOND / 2);
        fetch_all();
    }
    run.received = run.sent;
    run.sender_knows = run.receiver_knows = false;
    send_one(100, false);
    settle();
    assert_int_equal(run.received, run.sent);
}

static void play(void)
{
    struct dg_peer_stats stats;

    send_one(20, false);
    settle();
    if (run.scene->uses_sockets)
        return;
    send_one(LARGE / 8, false);
    for (int i = 0; i < 3; i++)
        send_one(100, false);
    if (run.scene->is_direct) {
        send_one(LARGE, true);
        send_one(LARGE, true);
    } else {
        dg_office_send(run.offices[SENDER], run.receiver, DG_FIRST_LOSSY_LANE, DG_BINARY, content,
                       3000, 0, NULL);
    }
    settle();
    town_pass(3600 * DG_SECOND); /* new keys are due */
    send_one(100, false);
    settle();

    if (run.scene->is_direct)
        dg_direct_stats(run.contact, &stats);
    else
        stats = peer_stats(run.offices[SENDER], run.receiver);
    if (allocations < doomed) {
        assert_int_equal(run.received, run.sent);
        assert_int_equal(stats.route, run.scene->route);
    } else if (!run.scene->is_direct) {
        recover();
    }
}

static int count_descriptors(void)
{
    int open = 0;

    for (int fd = 0; fd < 64; fd++)
        open += fcntl(fd, F_GETFD) >= 0;
    return open;
}

static void each_allocation_may_fail(void **state)
{
    const int descriptors = count_descriptors();

    do {
        doomed++;
        memset(&run, 0, sizeof run);
        run.scene = *state;
        allocations = live = 0;
        if (set_scene())
            play();
        for (unsigned i = TOWN_SIZE; i-- > 0;) {
            dg_office_close(run.offices[i]);
            town_settle(i, NULL, NULL);
        }
        stage_close();
        assert_int_equal(live, 0);
        assert_int_equal(count_descriptors(), descriptors);
    } while (allocations >= doomed);
    print_message("%lu allocations\n", doomed - 1);
    doomed = 0;
}

#define SCENE(name, ...)                                            \
    {                                                               \
        name, each_allocation_may_fail, NULL, NULL, &(struct scene) \
        {                                                           \
            __VA_ARGS__                                             \
        }                                                           \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE("letters by UDP, in zstd", TOWN_OPEN, DG_COMPRESSION_ZSTD, .route = DG_ROUTE_UDP),
        SCENE("letters by TCP, in lz4, to a guarded office", TOWN_ONLY_TCP, DG_COMPRESSION_LZ4,
              DG_ROUTE_TCP, .is_guarded = true),
        SCENE("letters through NAT", TOWN_BEHIND_NAT, DG_COMPRESSION_NONE,
              .route = DG_ROUTE_PUNCHED),
        SCENE("letters by relay", TOWN_ONLY_RELAY, DG_COMPRESSION_NONE, .route = DG_ROUTE_RELAY),
        SCENE("loans", TOWN_OPEN, DG_COMPRESSION_NONE, DG_ROUTE_UDP, .is_direct = true),
        SCENE("loans in zstd", TOWN_OPEN, DG_COMPRESSION_ZSTD, DG_ROUTE_UDP, .is_direct = true),
        SCENE("shared memory", .route = DG_ROUTE_SHARED_MEMORY, .is_direct = true),
        SCENE("real UDP", .uses_sockets = true, .transport = DG_TRANSPORT_UDP),
        SCENE("real TCP", .uses_sockets = true, .transport = DG_TRANSPORT_TCP),
    };

    /* The first 20 bytes are a document. */
    memset(stpcpy(content, "<letter>abc</letter>"), 'x', sizeof content - 20);
    for (size_t i = 20; i < sizeof content; i += 7)
        content[i] = (char)(i / 7);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
