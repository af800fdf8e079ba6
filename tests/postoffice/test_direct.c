/* Direct offices, over UDP and through a mailroom. Each has a thread, as each rank has a process.
 */
#include <pthread.h>

#include "offices.h"
#include "postoffice/direct.h"
#include "postoffice/mailroom/mailroom.h"

enum {
    MEMBERS = 3,
    MESSAGES = 120,
    LANES = 2,
    NOISE_SIZE = 1 << 20,
};

struct stream {
    uint32_t next[LANES];
    uint64_t offset[LANES];
};

struct member {
    struct dg_office *office;
    struct dg_contact *contacts[MEMBERS];
    struct stream streams[MEMBERS];
    struct dg_completion completion;
    int received, lent, faults, troubles;
    pthread_t thread;
};

static uint8_t *noise;

/* Mostly small, and some larger than a ring. */
static size_t size_of(uint32_t number)
{
    uint64_t state = number;

    return dg_prng_below(&state, number % 10 == 0 ? NOISE_SIZE - MESSAGES : number % 3 * 2000 + 1);
}

static void on_piece(void *context, void *contact_context, const struct dg_piece *piece)
{
    struct member *member = context;
    struct stream *stream = contact_context;
    const uint32_t number = LANES * stream->next[piece->lane] + piece->lane;

    member->faults +=
        piece->head_size != sizeof number || memcmp(piece->head, &number, sizeof number) != 0 ||
        piece->body_size != size_of(number) || piece->offset != stream->offset[piece->lane] ||
        memcmp(piece->data, noise + number + piece->offset, piece->size) != 0;
    stream->offset[piece->lane] = dg_piece_is_last(piece) ? 0 : piece->offset + piece->size;
    stream->next[piece->lane] += dg_piece_is_last(piece);
    member->received += dg_piece_is_last(piece);
}

static void on_trouble(void *context, void *contact_context, int code)
{
    struct member *member = context;

    (void)contact_context;
    member->troubles += code == -ETIMEDOUT;
}

static void on_completion(struct dg_completion *completion, int status)
{
    struct member *member = DG_OWNER(completion, struct member, completion);

    member->faults += status != 0;
    member->lent--;
}

static bool has_finished(void *context)
{
    const struct member *member = context;

    return member->received == (MEMBERS - 1) * MESSAGES && member->lent == 0;
}

static void post_all(struct member *member)
{
    for (uint32_t number = 0; number < MESSAGES; number++) {
        const struct dg_parcel parcel = {&number, sizeof number, noise + number, size_of(number),
                                         number % 4 == 0 ? &member->completion : NULL};

        dg_direct_lock(member->office);
        for (int to = 0; to < MEMBERS; to++) {
            if (member->contacts[to]) {
                member->lent += parcel.completion != NULL;
                member->faults +=
                    dg_direct_post(member->contacts[to], number % LANES, &parcel) != 0;
            }
        }
        dg_direct_unlock(member->office);
    }
}

static void *post_and_wait(void *context)
{
    struct member *member = context;

    post_all(member);
    dg_direct_lock(member->office);
    const int rc = dg_direct_wait(member->office, has_finished, member, dg_deadline_ns(WAIT_MS));
    member->faults += rc != 0;
    dg_direct_unlock(member->office);
    return NULL;
}

static void seat_all(struct member *members)
{
    int memory_fd, bell_fds[MEMBERS], copies[MEMBERS];

    assert_ok(dg_mailroom_create(MEMBERS, &memory_fd, bell_fds, &error));
    for (unsigned i = 0; i < MEMBERS; i++) {
        for (unsigned j = 0; j < MEMBERS; j++)
            copies[j] = dup(bell_fds[j]);
        assert_ok(dg_direct_enter_mailroom(members[i].office, dup(memory_fd), copies, MEMBERS, i,
                                           &error));
        for (unsigned j = 0; j < MEMBERS; j++)
            if (j != i)
                dg_direct_seat(members[i].contacts[j], j);
    }
    close(memory_fd);
    for (unsigned i = 0; i < MEMBERS; i++)
        close(bell_fds[i]);
}

static void open_all(struct member *members, struct dg_office_options options)
{
    char card[DG_CARD_SIZE];

    options.listen = "127.0.0.1:0";
    for (int i = 0; i < MEMBERS; i++) {
        const struct dg_direct_handler handler = {
            .context = &members[i], .piece = on_piece, .trouble = on_trouble};

        members[i] = (struct member){.completion = {on_completion}};
        assert_ok(dg_direct_open(&members[i].office, &options, &handler, &error));
    }
    for (int i = 0; i < MEMBERS; i++) {
        dg_office_card(members[i].office, card);
        for (int j = 0; j < MEMBERS; j++)
            if (j != i)
                assert_ok(dg_direct_introduce(members[j].office, card, &members[j].streams[i],
                                              &members[j].contacts[i], &error));
    }
}

static bool check_locked(struct member *member, bool (*check)(void *context))
{
    dg_direct_lock(member->office);
    const bool result = check(member);
    dg_direct_unlock(member->office);
    return result;
}

static void close_all(struct member *members, enum dg_route route)
{
    struct dg_peer_stats stats;

    for (int i = 0; i < MEMBERS; i++)
        assert_eventually(check_locked(&members[i], has_finished));
    dg_direct_lock(members[0].office);
    dg_direct_stats(members[0].contacts[1], &stats);
    dg_direct_unlock(members[0].office);
    assert_int_equal(stats.route, route);
    for (int i = 0; i < MEMBERS; i++) {
        dg_office_close(members[i].office);
        assert_int_equal(members[i].faults, 0);
    }
}

/* With `away`, nobody ever waits, so the resend threads must do it all. */
static void exchange(struct dg_office_options options, enum dg_route route, bool away)
{
    struct member members[MEMBERS];

    open_all(members, options);
    if (route == DG_ROUTE_SHARED_MEMORY)
        seat_all(members);
    for (int i = 0; i < MEMBERS; i++)
        dg_direct_start(members[i].office);
    for (int i = 0; i < MEMBERS; i++) {
        if (away)
            post_all(&members[i]);
        else
            assert_int_equal(pthread_create(&members[i].thread, NULL, post_and_wait, &members[i]),
                             0);
    }
    for (int i = 0; i < MEMBERS && !away; i++)
        pthread_join(members[i].thread, NULL);
    close_all(members, route);
}

static void pieces_come_in_order_over_every_route(void **state)
{
    (void)state;
    for (int away = 0; away < 2; away++) {
        exchange((struct dg_office_options){0}, DG_ROUTE_SHARED_MEMORY, away);
        exchange((struct dg_office_options){.transport = DG_TRANSPORT_UDP}, DG_ROUTE_UDP, away);
        exchange((struct dg_office_options){.transport = DG_TRANSPORT_TCP,
                                            .compression = DG_COMPRESSION_ZSTD},
                 DG_ROUTE_TCP, away);
    }
}

static bool has_had_trouble(void *context)
{
    return ((const struct member *)context)->troubles > 0;
}

static void a_silent_peer_is_reported_but_never_given_up(void **state)
{
    struct member members[MEMBERS];

    (void)state;
    open_all(members,
             (struct dg_office_options){.patience_ms = 100, .transport = DG_TRANSPORT_UDP});
    dg_direct_start(members[0].office);
    post_all(&members[0]);
    assert_eventually(check_locked(&members[0], has_had_trouble));
    for (int i = 1; i < MEMBERS; i++) {
        dg_direct_start(members[i].office);
        post_all(&members[i]);
    }
    close_all(members, DG_ROUTE_UDP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_come_in_order_over_every_route),
        cmocka_unit_test(a_silent_peer_is_reported_but_never_given_up),
    };

    noise = make_bytes(NOISE_SIZE, 16, 1);

    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(noise);
    return failures;
}
