#include "rehearsal.h"

#include "testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/prng.h"

struct transfer {
    struct dg_list in_queue;
    const struct mm_step *step;
    char *snapshot; /* of a send's data at its start */
    int round;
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
    size_t next_step, pending, bytes;
    int round, peers;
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

static void start_send(struct actor *actor, struct transfer *send)
{
    struct channel *channel = &actor->channels[send->step->peer];

    send->snapshot = packed_copy(&send->step->from);
    send->round = actor->round + 1;
    actor->bytes += send->step->from.size;
    actor->peers += !channel->used;
    channel->used = true;
    dg_list_append(&channel->sends, &send->in_queue);
}

static bool take_step(struct actor *actor)
{

    if (actor->next_step == actor->schedule->count)
        return false;

    const struct mm_step *step = &actor->schedule->steps[actor->next_step];
    struct transfer *transfer = &actor->transfers[actor->next_step];
    transfer->step = step;
    if (step->action == MM_AWAIT) {
        const struct transfer *awaited = &actor->transfers[step->awaited];

        if (!awaited->done)
            return false;
        actor->round = DG_MAX(actor->round, awaited->round);
    } else if (step->action == MM_SEND || step->action == MM_RECEIVE) {
        assert_true(step->peer >= 0 && step->peer < actor->schedule->size &&
                    step->peer != actor->schedule->rank);
        actor->pending++;
        if (step->action == MM_SEND)
            start_send(actor, transfer);
        else
            dg_list_append(&actor->channels[step->peer].receives, &transfer->in_queue);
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

    receive->round = send->round;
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

struct rehearsal_cost rehearse(struct mm_schedule *schedules, int ranks, uint64_t seed)
{
    struct actor *actors = allocate(ranks, sizeof *actors);
    struct rehearsal_cost cost = {0};

    for (int rank = 0; rank < ranks; rank++) {
        assert_true(!schedules[rank].failed && schedules[rank].size == ranks &&
                    schedules[rank].rank == rank);
        actors[rank].schedule = &schedules[rank];
        actors[rank].transfers = allocate(schedules[rank].count, sizeof(struct transfer));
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
        cost.most_bytes = DG_MAX(cost.most_bytes, actors[rank].bytes);
        cost.most_peers = DG_MAX(cost.most_peers, actors[rank].peers);
        free(actors[rank].transfers);
        test_free(actors[rank].channels);
        mm_schedule_free(&schedules[rank]);
    }
    free(actors);
    return cost;
}
