/* The sending half of the engine. Dense data goes from where it is. Large data with holes is packed
 * part by part, as the transport gives the earlier parts back. */
#include "minimpi/launchers/launcher.h"
#include "minimpi/messages/peer.h"

#define PART_SIZE MM_COPY_LIMIT
/* For each peer. Their 4 MiB keep a gigabit busy over a round trip of 30 ms. */
#define PART_LIMIT 64

struct part {
    struct dg_completion completion;
    struct mm_peer *peer;
    char bytes[PART_SIZE];
};

static void count_event(struct mm_transfer *send)
{
    if (--send->send.awaited == 0)
        mm_transfer_finish(send);
}

static void on_loan_returned(struct dg_completion *completion, int status)
{
    struct mm_transfer *send = DG_OWNER(completion, struct mm_transfer, send.completion);

    send->send.lent = false;
    /* A send to a dead rank stays pending: the launcher ends the job, and names the first cause. */
    if (status == 0)
        count_event(send);
}

static struct part *pack_part(struct mm_peer *peer, struct mm_span data)
{
    struct part *part = mm_pool_take(&peer->engine->parts, sizeof *part);

    if (!part)
        mm_fail_job("out of memory for packing a message");
    part->peer = peer;
    mm_span_pack(&data, part->bytes);
    return part;
}

/* The C library would hand the pages back to the kernel after each message. */
static void free_part(struct part *part)
{
    struct mm_pool *pool = &part->peer->engine->parts;

    if (pool->count < PART_LIMIT)
        mm_pool_give(pool, part);
    else
        free(part);
}

static bool goes_in_parts(const struct mm_transfer *send)
{
    return send->data.size > MM_COPY_LIMIT && !mm_span_is_dense(&send->data);
}

MM_INLINE void post_whole(struct mm_transfer *send, struct mm_envelope *envelope)
{
    struct mm_peer *peer = send->send.peer;
    const size_t size = send->data.size;

    if (!mm_span_is_dense(&send->data)) {
        struct part *part = pack_part(peer, send->data);

        mm_peer_post(peer, envelope, part->bytes, size, NULL);
        free_part(part);
    } else if (size > MM_COPY_LIMIT && send->send.may_lend) {
        send->send.lent = true;
        send->send.completion.call = on_loan_returned;
        mm_peer_post(peer, envelope, mm_span_bytes(&send->data), size, &send->send.completion);
        return;
    } else {
        mm_peer_post(peer, envelope, mm_span_bytes(&send->data), size, NULL);
    }
    count_event(send);
}

static void pour(struct mm_peer *peer);

static void on_part_returned(struct dg_completion *completion, int status)
{
    struct part *part = DG_OWNER(completion, struct part, completion);
    struct mm_peer *peer = part->peer;

    free_part(part);
    peer->lent_parts--;
    if (status == 0)
        pour(peer);
}

static void post_part(struct mm_transfer *send, struct mm_envelope *envelope)
{
    const size_t size = DG_MIN(PART_SIZE, send->data.size - send->send.posted);
    struct part *part =
        pack_part(send->send.peer, mm_span_cut(send->data, send->send.posted, size));

    part->completion.call = on_part_returned;
    part->peer->lent_parts++;
    send->send.posted += size;
    mm_peer_post(part->peer, envelope, part->bytes, size, &part->completion);
    if (send->send.posted == send->data.size) {
        dg_list_remove(&send->send.in_outflow);
        count_event(send);
    }
}

/* Posts the next data of the lane's oldest outflow. Returns whether there was any, and room. */
static bool pour_once(struct mm_peer *peer, unsigned lane)
{
    if (dg_list_is_empty(&peer->outflows[lane]))
        return false;

    struct mm_transfer *send =
        DG_OWNER(peer->outflows[lane].next, struct mm_transfer, send.in_outflow);
    struct mm_envelope envelope = {.kind = lane == MM_DATA_LANE ? MM_DATA : MM_PART};

    if (!goes_in_parts(send)) {
        dg_list_remove(&send->send.in_outflow);
        post_whole(send, &envelope);
    } else if (peer->lent_parts < PART_LIMIT) {
        post_part(send, &envelope);
    } else {
        return false;
    }
    return true;
}

static void pour(struct mm_peer *peer)
{
    /* A part may come back, and a new send begin, within a post. */
    if (peer->is_pouring)
        return;
    peer->is_pouring = true;
    while (pour_once(peer, MM_MESSAGE_LANE) || pour_once(peer, MM_DATA_LANE))
        continue;
    peer->is_pouring = false;
}

static void begin_outflow(struct mm_transfer *send, unsigned lane)
{
    send->send.posted = 0;
    dg_list_append(&send->send.peer->outflows[lane], &send->send.in_outflow);
    pour(send->send.peer);
}

bool mm_has_credit(const struct mm_engine *engine, int to, size_t size)
{
    /* Nobody else could post the receive while a rank waits in a send to itself. */
    return mm_eager_cost(size) <= engine->peers[to].credit || to == engine->rank;
}

static uint64_t key_of(const struct mm_peer *peer, uint64_t ticket)
{
    return ticket * peer->engine->size + mm_peer_rank(peer);
}

static void await_match(struct mm_transfer *send)
{
    struct mm_peer *peer = send->send.peer;

    send->send.awaited++;
    if (dg_map_put(&peer->engine->unanswered, key_of(peer, send->send.ticket), send) < 0)
        mm_fail_job("out of memory for a send");
}

void mm_send(struct mm_engine *engine, struct mm_transfer *send, int to, enum mm_mode mode)
{
    struct mm_peer *peer = &engine->peers[to];
    struct mm_envelope envelope = {.label = send->label, .size = send->data.size};

    atomic_init(&send->done, false);
    send->cancelled = false;
    send->send.peer = peer;
    send->send.ticket = peer->sent++;
    send->send.awaited = 1;
    send->send.may_lend = mode != MM_COPIED;
    send->send.lent = send->send.was_recalled = false;
    send->send.offered = !mm_has_credit(engine, to, send->data.size);
    if (send->send.offered || mode == MM_SYNCHRONOUS)
        await_match(send);
    if (send->send.offered) {
        envelope.kind = MM_OFFER;
        mm_peer_post(peer, &envelope, NULL, 0, NULL);
        return;
    }
    if (peer->contact)
        peer->credit -= mm_eager_cost(send->data.size);
    if (goes_in_parts(send)) {
        envelope.kind = mode == MM_SYNCHRONOUS ? MM_NOTICE_SYNC : MM_NOTICE;
        mm_peer_post(peer, &envelope, NULL, 0, NULL);
        begin_outflow(send, MM_MESSAGE_LANE);
    } else {
        envelope.kind = mode == MM_SYNCHRONOUS ? MM_EAGER_SYNC : MM_EAGER;
        post_whole(send, &envelope);
    }
}

static bool is_not_lent(void *send)
{
    return !((struct mm_transfer *)send)->send.lent;
}

void mm_send_stop_lending(struct mm_engine *engine, struct mm_transfer *send)
{
    send->send.may_lend = false;
    mm_engine_wait(engine, is_not_lent, send);
}

bool mm_send_matched(struct mm_peer *peer, uint64_t ticket)
{
    struct mm_transfer *send = dg_map_remove(&peer->engine->unanswered, key_of(peer, ticket));

    if (!send)
        return false;
    if (send->send.offered) {
        send->send.offered = false;
        begin_outflow(send, MM_DATA_LANE);
    }
    count_event(send);
    return true;
}

void mm_send_stand_in(struct mm_transfer *stand_in, const struct mm_transfer *send)
{
    stand_in->cancelled = false;
    stand_in->send.peer = send->send.peer;
    stand_in->send.ticket = send->send.ticket;
    stand_in->send.awaited = 0;
    stand_in->send.lent = stand_in->send.was_recalled = false;
    atomic_init(&stand_in->done, true);
}

void mm_cancel_send(struct mm_transfer *send)
{
    if (send->send.was_recalled)
        return;
    send->send.was_recalled = true;
    send->send.awaited++;
    atomic_store_explicit(&send->done, false, memory_order_relaxed);
    dg_list_append(&send->send.peer->recalls, &send->send.in_recalls);
    mm_peer_post(send->send.peer,
                 &(struct mm_envelope){.kind = MM_RECALL, .ticket = send->send.ticket}, NULL, 0,
                 NULL);
}

bool mm_recall_answered(struct mm_peer *peer, bool has_worked)
{
    struct dg_list *node = dg_list_pop(&peer->recalls);

    if (!node)
        return false;

    struct mm_transfer *asker = DG_OWNER(node, struct mm_transfer, send.in_recalls);
    struct mm_transfer *unmatched =
        has_worked ? dg_map_remove(&peer->engine->unanswered, key_of(peer, asker->send.ticket))
                   : NULL;

    asker->cancelled = has_worked;
    if (unmatched) {
        /* The data of an offer will never be asked for either. */
        unmatched->send.awaited -= unmatched->send.offered;
        count_event(unmatched);
    }
    count_event(asker);
    return true;
}
