#include "minimpi/messages/engine.h"

#include <errno.h>

#include "base/clock.h"
#include "minimpi/launchers/launcher.h"
#include "minimpi/messages/peer.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define IS_SINGLE_THREADED __libc_single_threaded
#else
#define IS_SINGLE_THREADED false
#endif

/* Asking before sending costs a round trip, so credit is generous. Its total bounds the memory
 * that other ranks can fill with messages which the program has not asked for yet. */
#define PEER_CREDIT_LIMIT (16 * DG_MIB)
#define TOTAL_CREDIT (64 * DG_MIB)

_Static_assert((int)MM_ENVELOPE_LIMIT <= (int)DG_DIRECT_HEAD_LIMIT, "an envelope is a head");

int mm_engine_init(struct mm_engine *engine, int rank, int size)
{
    *engine = (struct mm_engine){.rank = rank,
                                 .size = size,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER};
    engine->full_credit = DG_MIN(PEER_CREDIT_LIMIT, TOTAL_CREDIT / DG_MAX(size - 1, 1));
    mm_matcher_init(&engine->matcher);
    dg_list_init(&engine->chores);

    engine->peers = calloc(size, sizeof *engine->peers);
    engine->traffic = calloc(size, sizeof *engine->traffic);
    engine->random = (uint64_t)rank;
    if (!engine->peers || !engine->traffic)
        return -ENOMEM;
    for (struct mm_peer *peer = engine->peers; peer < engine->peers + size; peer++) {
        peer->engine = engine;
        peer->credit = engine->full_credit;
        dg_list_init(&peer->recalls);
        for (int lane = 0; lane < MM_LANES_WITH_DATA; lane++) {
            dg_list_init(&peer->inflows[lane]);
            dg_list_init(&peer->outflows[lane]);
        }
    }
    return 0;
}

void mm_engine_free(struct mm_engine *engine)
{
    mm_drop_arrivals(engine);
    mm_pool_free(&engine->arrivals);
    mm_pool_free(&engine->parts);
    mm_matcher_free(&engine->matcher);
    dg_map_free(&engine->unanswered);
    free(engine->peers);
    free(engine->traffic);
}

void mm_engine_share(struct mm_engine *engine)
{
    if (engine->office)
        dg_direct_lock(engine->office);
    engine->is_shared = true;
    if (engine->office)
        dg_direct_unlock(engine->office);
}

static bool drive(struct mm_engine *engine, bool (*done)(void *context), void *context)
{
    if (done(context))
        return true;
    if (!engine->office && engine->is_shared && !IS_SINGLE_THREADED) {
        do
            pthread_cond_wait(&engine->changed, &engine->lock);
        while (!done(context));
        return true;
    }
    return engine->office && dg_direct_wait(engine->office, done, context, DG_NEVER) == 0;
}

void mm_engine_wake(struct mm_engine *engine)
{
    if (engine->is_shared && engine->office)
        dg_direct_wake(engine->office);
    else if (engine->is_shared)
        pthread_cond_broadcast(&engine->changed);
}

static void loop_back(struct mm_peer *self, unsigned lane, const struct dg_parcel *parcel)
{
    const struct dg_piece whole = {
        .lane = lane,
        .head = parcel->head,
        .head_size = parcel->head_size,
        .body_size = parcel->body_size,
        .data = parcel->body,
        .size = parcel->body_size,
    };

    mm_peer_deliver(self, &whole);
    if (parcel->completion)
        parcel->completion->call(parcel->completion, 0);
    mm_engine_wake(self->engine);
}

MM_INLINE void post(struct mm_peer *peer, struct mm_envelope *envelope, const void *body,
                    size_t size, struct dg_completion *completion)
{
    uint8_t head[MM_ENVELOPE_LIMIT];

    envelope->credit = (uint32_t)peer->owed;
    peer->owed = 0;
    peer->carried += size;

    const unsigned lane = mm_kind_lane(envelope->kind);
    const struct dg_parcel parcel = {head, mm_envelope_write(envelope, head), body, size,
                                     completion};
    /* Any other failure is the end of the connection, which the office has reported already. */
    if (!peer->contact)
        loop_back(peer, lane, &parcel);
    else if (dg_direct_post(peer->contact, lane, &parcel) == -ENOMEM)
        mm_fail_job("out of memory for a message to rank %d", mm_peer_rank(peer));
}

void mm_peer_post(struct mm_peer *peer, struct mm_envelope *envelope, const void *body, size_t size,
                  struct dg_completion *completion)
{
    post(peer, envelope, body, size, completion);
}

bool mm_send_at_once(struct mm_engine *engine, const struct mm_span *data, struct mm_label label,
                     int to)
{
    struct mm_peer *peer = &engine->peers[to];
    const size_t size = data->size;

    if (size > MM_COPY_LIMIT || mm_eager_cost(size) > peer->credit || !peer->contact ||
        !mm_span_is_dense(data))
        return false;
    peer->sent++;
    peer->credit -= mm_eager_cost(size);
    post(peer, &(struct mm_envelope){.kind = MM_EAGER, .label = label}, mm_span_bytes(data), size,
         NULL);
    return true;
}

static void wake_for_chores(struct mm_engine *engine)
{
    if (engine->office)
        dg_direct_wake(engine->office);
}

void mm_engine_add_chore(struct mm_engine *engine, struct mm_chore *chore)
{
    dg_list_append(&engine->chores, &chore->in_engine);
    wake_for_chores(engine);
}

void mm_engine_do_chores(struct mm_engine *engine)
{
    for (struct dg_list *node; (node = dg_list_pop(&engine->chores));) {
        struct mm_chore *chore = DG_OWNER(node, struct mm_chore, in_engine);

        chore->run(chore);
        wake_for_chores(engine);
    }
}

struct wait {
    struct mm_engine *engine;
    bool (*done)(void *context);
    void *context;
    bool is_over;
};

static bool is_over_or_has_chores(void *context)
{
    struct wait *wait = context;

    wait->is_over = wait->done(wait->context);
    return wait->is_over || !dg_list_is_empty(&wait->engine->chores);
}

bool mm_engine_wait(struct mm_engine *engine, bool (*done)(void *context), void *context)
{
    struct wait wait = {engine, done, context, false};
    const uint64_t cpu_ns =
        atomic_load_explicit(&engine->times_cpu, memory_order_relaxed) ? dg_thread_cpu_ns() : 0;

    while (drive(engine, is_over_or_has_chores, &wait) && !wait.is_over)
        mm_engine_do_chores(engine);
    if (cpu_ns != 0)
        engine->waiting_cpu_ns += dg_thread_cpu_ns() - cpu_ns;
    return wait.is_over;
}
