#include "rehearsal.h"

#include "testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/prng.h"

enum {
    HEARD_WORDS = 8, /* for up to 512 ranks */
};

/* A set of ranks. */
struct heard {
    uint64_t words[HEARD_WORDS];
};

struct transfer {
    struct dg_list in_queue;
    const struct mm_step *step;
    char *snapshot; /* of a send's data at its start */
    int round;
    struct heard heard;
    bool done;
};

/* What one rank has started with another. */
struct channel {
    struct dg_list sends, receives;
    bool used;
};

struct actor {
    struct mm_schedule *schedule;
    struct transfer *transfers;
    struct channel *channels; /* one for each rank */
    int first, first_remote;  /* the actors with which its group, and the other, begin */
    size_t next_step, pending, bytes;
    int round, peers;
    struct heard heard;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory)
        abort();
    return memory;
}

static char *packed_copy(const struct mm_span *span)
{
    char *copy = allocate(span->size, 1);

    mm_span_pack(span, copy);
    return copy;
}

static struct channel *channel_to(const struct actor *actor, int peer)
{
    const struct mm_schedule *schedule = actor->schedule;

    assert_true(peer >= 0 && peer < schedule->size + schedule->remote_size &&
                peer != schedule->rank);
    return &actor->channels[peer < schedule->size ? actor->first + peer
                                                  : actor->first_remote + peer - schedule->size];
}

static void start_send(struct actor *actor, struct transfer *send)
{
    struct channel *channel = channel_to(actor, send->step->peer);

    send->snapshot = packed_copy(&send->step->from);
    send->round = actor->round + 1;
    send->heard = actor->heard;
    actor->bytes += send->step->from.size;
    actor->peers += !channel->used;
    channel->used = true;
    dg_list_append(&channel->sends, &send->in_queue);
}

static void hear(struct actor *actor, const struct transfer *receive)
{
    actor->round = DG_MAX(actor->round, receive->round);
    for (int i = 0; i < HEARD_WORDS; i++)
        actor->heard.words[i] |= receive->heard.words[i];
}

static int count_heard(const struct actor *actor)
{
    int count = 0;

    for (int i = 0; i < HEARD_WORDS; i++)
        count += __builtin_popcountll(actor->heard.words[i]);
    return count;
}

static bool take_step(struct actor *actor)
{
    if (actor->next_step == actor->schedule->count)
        return false;

    const struct mm_step *step = &actor->schedule->steps[actor->next_step];
    struct transfer *transfer = &actor->transfers[step->transfer];
    if (step->action == MM_AWAIT) {
        if (!transfer->done)
            return false;
        if (transfer->step->action == MM_RECEIVE)
            hear(actor, transfer);
    } else if (step->action == MM_SEND || step->action == MM_RECEIVE) {
        transfer->step = step;
        actor->pending++;
        if (step->action == MM_SEND)
            start_send(actor, transfer);
        else
            dg_list_append(&channel_to(actor, step->peer)->receives, &transfer->in_queue);
    } else {
        assert_int_equal(step->from.size, step->to.size);
        mm_schedule_compute(actor->schedule, step);
    }
    actor->next_step++;
    return true;
}

static bool carry_message(struct actor *actors, int from, int to, struct rehearsal_cost *cost)
{
    struct dg_list *sends = &actors[from].channels[to].sends;
    struct dg_list *receives = &actors[to].channels[from].receives;

    if (dg_list_is_empty(sends) || dg_list_is_empty(receives))
        return false;

    struct transfer *send = DG_OWNER(dg_list_pop(sends), struct transfer, in_queue);
    struct transfer *receive = DG_OWNER(dg_list_pop(receives), struct transfer, in_queue);
    const size_t size = send->step->from.size;
    char *data = packed_copy(&send->step->from);

    assert_int_equal(size, receive->step->to.size);
    assert_int_equal(memcmp(data, send->snapshot, size), 0);
    mm_span_store(&receive->step->to, 0, data, size);
    free(data);
    free(send->snapshot);

    if (cost->side_of && cost->side_of[from] != cost->side_of[to]) {
        cost->bytes_across += size;
        cost->messages_across++;
    }
    receive->round = send->round;
    receive->heard = send->heard;
    cost->rounds = DG_MAX(cost->rounds, send->round);
    send->done = receive->done = true;
    actors[from].pending--;
    actors[to].pending--;
    return true;
}

/* Does a random part of what can be done, or with no seed all of it. Returns whether it did any. */
static bool sweep(struct actor *actors, int ranks, uint64_t *seed, struct rehearsal_cost *cost)
{
    bool moved = false;

    for (int rank = 0; rank < ranks; rank++) {
        while ((!seed || dg_prng_below(seed, 16)) && take_step(&actors[rank]))
            moved = true;
        for (int to = 0; to < ranks; to++)
            while ((!seed || dg_prng_below(seed, 2)) && carry_message(actors, rank, to, cost))
                moved = true;
    }
    return moved;
}

struct rehearsal_cost rehearse(struct mm_schedule *schedules, int ranks, uint64_t seed,
                               const unsigned *side_of)
{
    struct actor *actors = allocate(ranks, sizeof *actors);
    struct rehearsal_cost cost = {.all_heard_all = true, .side_of = side_of};

    assert_true(ranks <= 64 * HEARD_WORDS);
    for (int rank = 0; rank < ranks; rank++) {
        assert_false(schedules[rank].failed);
        actors[rank].schedule = &schedules[rank];
        actors[rank].heard.words[rank / 64] = UINT64_C(1) << rank % 64;
        actors[rank].first = rank - schedules[rank].rank;
        actors[rank].first_remote = actors[rank].first == 0 ? schedules[0].size : 0;
        actors[rank].transfers = allocate(schedules[rank].transfers, sizeof(struct transfer));
        actors[rank].channels = test_calloc(ranks, sizeof(struct channel));
        for (int to = 0; to < ranks; to++) {
            dg_list_init(&actors[rank].channels[to].sends);
            dg_list_init(&actors[rank].channels[to].receives);
        }
    }
    while (sweep(actors, ranks, &seed, &cost) || sweep(actors, ranks, NULL, &cost))
        continue;
    for (int rank = 0; rank < ranks; rank++) {
        assert_int_equal(actors[rank].next_step, schedules[rank].count);
        assert_int_equal(actors[rank].pending, 0);
        for (size_t i = 0; i < schedules[rank].transfers; i++)
            hear(&actors[rank], &actors[rank].transfers[i]);
        cost.all_heard_all &= count_heard(&actors[rank]) == ranks;
        cost.most_bytes = DG_MAX(cost.most_bytes, actors[rank].bytes);
        cost.most_peers = DG_MAX(cost.most_peers, actors[rank].peers);
        free(actors[rank].transfers);
        test_free(actors[rank].channels);
        mm_schedule_free(&schedules[rank]);
    }
    free(actors);
    return cost;
}
