/* The sending half of the engine. */
#include "minimpi/launcher.h"
#include "minimpi/peer.h"

/* Up to here a copy costs less than waiting for the acknowledgement, which a loan needs. */
#define COPY_LIMIT (64 * DG_KIB)

static void count_event(struct mm_transfer *send)
{
    if (--send->send.awaited == 0)
        mm_transfer_finish(send);
}

static void on_loan_returned(struct dg_completion *completion, int status)
{
    struct mm_transfer *send = DG_OWNER(completion, struct mm_transfer, send.completion);

    free(send->send.packed);
    send->send.lent = false;
    /* A send to a dead rank stays pending: the launcher ends the job, and names the first cause. */
    if (status == 0)
        count_event(send);
}

static void post_data(struct mm_peer *peer, struct mm_transfer *send, struct mm_envelope *envelope)
{
    const size_t size = send->data.size;
    void *packed = NULL;

    if (!mm_span_is_dense(&send->data) && size > 0) {
        packed = malloc(size);
        if (!packed)
            mm_fail_job("out of memory for packing a message of %zu bytes", size);
        mm_span_pack(&send->data, packed);
    }

    const void *body = packed ? packed : mm_span_bytes(&send->data);
    if (size > COPY_LIMIT && send->send.may_lend) {
        send->send.lent = true;
        send->send.packed = packed;
        send->send.completion.call = on_loan_returned;
        mm_peer_post(peer, envelope, body, size, &send->send.completion);
        return;
    }
    mm_peer_post(peer, envelope, body, size, NULL);
    if (packed)
        free(packed);
    count_event(send);
}

bool mm_has_credit(const struct mm_engine *engine, int to, size_t size)
{
    /* Nobody else could post the receive while a rank waits in a send to itself. */
    return mm_eager_cost(size) <= engine->peers[to].credit || to == engine->rank;
}

static uint64_t await_answer(struct mm_engine *engine, struct mm_transfer *send)
{
    send->send.awaited++;
    if (dg_map_put(&engine->unanswered, engine->next_ticket, send) < 0)
        mm_fail_job("out of memory for a send");
    return engine->next_ticket++;
}

void mm_send(struct mm_engine *engine, struct mm_transfer *send, int to, enum mm_mode mode)
{
    struct mm_peer *peer = &engine->peers[to];
    struct mm_envelope envelope = {.kind = MM_EAGER, .label = send->label, .size = send->data.size};

    atomic_init(&send->done, false);
    send->send.awaited = 1;
    send->send.may_lend = true;
    send->send.lent = false;
    send->send.offered = !mm_has_credit(engine, to, send->data.size);
    if (send->send.offered) {
        envelope.kind = MM_OFFER;
        envelope.ticket = await_answer(engine, send);
        mm_peer_post(peer, &envelope, NULL, 0, NULL);
        return;
    }
    if (mode == MM_SYNCHRONOUS) {
        envelope.kind = MM_EAGER_SYNC;
        envelope.ticket = await_answer(engine, send);
    }
    if (peer->contact)
        peer->credit -= mm_eager_cost(send->data.size);
    post_data(peer, send, &envelope);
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
    struct mm_transfer *send = dg_map_remove(&peer->engine->unanswered, ticket);

    if (!send)
        return false;
    if (send->send.offered)
        post_data(peer, send, &(struct mm_envelope){.kind = MM_DATA});
    count_event(send);
    return true;
}
