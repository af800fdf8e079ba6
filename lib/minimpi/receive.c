/* The receiving half of the engine. Data goes straight to the receive's buffer if that is posted,
 * and otherwise waits in an arrival. */
#include "minimpi/launcher.h"
#include "minimpi/peer.h"

/* A message that came before its receive. */
struct mm_arrival {
    struct mm_peer *peer;
    struct mm_envelope envelope;
    char *data;
    size_t filled;
    char small_data[32];
    struct mm_waiting waiting;
};

static struct mm_arrival *arrival_of(struct mm_waiting *waiting)
{
    return DG_OWNER(waiting, struct mm_arrival, waiting);
}

static struct mm_arrival *add_arrival(struct mm_peer *peer, const struct mm_envelope *envelope)
{
    struct mm_engine *engine = peer->engine;
    struct mm_arrival *arrival = mm_pool_take(&engine->arrivals, sizeof *arrival);
    const size_t size = envelope->kind == MM_OFFER ? 0 : envelope->size;

    if (arrival)
        arrival->data = size > sizeof arrival->small_data ? malloc(size) : arrival->small_data;
    if (!arrival || !arrival->data)
        mm_fail_job("out of memory for a message from rank %d", mm_peer_rank(peer));
    arrival->peer = peer;
    arrival->envelope = *envelope;
    arrival->filled = 0;
    mm_match_add_message(&engine->matcher, &arrival->waiting, &envelope->label);
    return arrival;
}

static void remove_arrival(struct mm_engine *engine, struct mm_arrival *arrival)
{
    mm_match_remove_message(&engine->matcher, &arrival->waiting);
    if (arrival->data != arrival->small_data)
        free(arrival->data);
    mm_pool_give(&engine->arrivals, arrival);
}

void mm_drop_arrivals(struct mm_engine *engine)
{
    DG_LIST_EACH (node, &engine->matcher.waiting.in_order)
        remove_arrival(engine, arrival_of(DG_OWNER(node, struct mm_waiting, in_order)));
}

/* Gives a message to a receive, and tells the sender whatever it needs to know of that. */
static void match(struct mm_peer *peer, struct mm_transfer *receive,
                  const struct mm_envelope *message)
{
    receive->receive.unmatched = false;
    receive->label = message->label;
    receive->message_size = message->size;

    if (message->kind == MM_OFFER)
        dg_list_append(&peer->awaiting_data, &receive->receive.in_peer);
    else if (peer->contact)
        peer->owed += mm_eager_cost(message->size);

    if (message->kind != MM_EAGER)
        mm_peer_post(peer, &(struct mm_envelope){.kind = MM_MATCHED, .ticket = message->ticket},
                     NULL, 0, NULL);
    else if (peer->owed > peer->engine->full_credit / 4)
        mm_peer_post(peer, &(struct mm_envelope){.kind = MM_CREDIT}, NULL, 0, NULL);
}

void mm_receive(struct mm_engine *engine, struct mm_transfer *receive)
{
    struct mm_waiting *waiting = mm_match_find_message(&engine->matcher, &receive->label);

    atomic_init(&receive->done, false);
    if (!waiting) {
        receive->receive.unmatched = true;
        mm_match_add_receive(&engine->matcher, &receive->receive.posted, &receive->label);
        return;
    }

    struct mm_arrival *arrival = arrival_of(waiting);
    struct mm_peer *peer = arrival->peer;
    const struct mm_envelope envelope = arrival->envelope;
    const bool unfinished = peer->arriving == arrival;

    mm_span_store(&receive->data, 0, arrival->data, arrival->filled);
    remove_arrival(engine, arrival);
    if (unfinished) {
        peer->arriving = NULL;
        peer->receiving = receive;
    }
    match(peer, receive, &envelope);
    if (!unfinished && envelope.kind != MM_OFFER)
        mm_transfer_finish(receive);
}

bool mm_cancel_receive(struct mm_engine *engine, struct mm_transfer *receive)
{
    if (mm_transfer_is_done(receive) || !receive->receive.unmatched)
        return false;
    mm_match_remove_receive(&engine->matcher, &receive->receive.posted);
    receive->message_size = 0;
    mm_transfer_finish(receive);
    return true;
}

bool mm_probe(struct mm_engine *engine, struct mm_label pattern, struct mm_label *label,
              uint64_t *size)
{
    struct mm_waiting *waiting = mm_match_find_message(&engine->matcher, &pattern);

    if (waiting) {
        *label = arrival_of(waiting)->envelope.label;
        *size = arrival_of(waiting)->envelope.size;
    }
    return waiting != NULL;
}

static void begin_message(struct mm_peer *peer, const struct mm_envelope *envelope)
{
    struct mm_matcher *matcher = &peer->engine->matcher;
    struct mm_posted *posted = mm_match_find_receive(matcher, &envelope->label);
    struct mm_transfer *receive = NULL;
    struct mm_arrival *arrival = NULL;

    if (posted) {
        receive = DG_OWNER(posted, struct mm_transfer, receive.posted);
        mm_match_remove_receive(matcher, posted);
        match(peer, receive, envelope);
    } else {
        arrival = add_arrival(peer, envelope);
    }
    if (envelope->kind != MM_OFFER) {
        peer->receiving = receive;
        peer->arriving = arrival;
    }
}

/* Acts on the head of a message. Returns whether it keeps to the protocol. */
static bool open_envelope(struct mm_peer *peer, const struct dg_piece *piece)
{
    struct mm_envelope envelope;

    if (!mm_envelope_read(&envelope, piece->head, piece->head_size) ||
        piece->lane != mm_kind_lane(envelope.kind))
        return false;
    peer->credit += envelope.credit;

    switch (envelope.kind) {
    case MM_EAGER:
    case MM_EAGER_SYNC:
        envelope.size = piece->body_size;
        /* fall through */
    case MM_OFFER:
        begin_message(peer, &envelope);
        return true;
    case MM_MATCHED:
        return mm_send_matched(peer, envelope.ticket);
    case MM_DATA:
        return !dg_list_is_empty(&peer->awaiting_data);
    case MM_CREDIT:
        return true;
    }
    return false;
}

static void store_eager_data(struct mm_peer *peer, const struct dg_piece *piece)
{
    struct mm_transfer *receive = peer->receiving;
    struct mm_arrival *arrival = peer->arriving;

    if (receive) {
        mm_span_store(&receive->data, piece->offset, piece->data, piece->size);
    } else if (arrival && piece->size > 0) {
        memcpy(arrival->data + piece->offset, piece->data, piece->size);
        arrival->filled += piece->size;
    }
    if (dg_piece_is_last(piece)) {
        peer->receiving = NULL;
        peer->arriving = NULL;
        if (receive)
            mm_transfer_finish(receive);
    }
}

static void store_offered_data(struct mm_peer *peer, const struct dg_piece *piece)
{
    struct mm_transfer *receive =
        DG_OWNER(peer->awaiting_data.next, struct mm_transfer, receive.in_peer);

    mm_span_store(&receive->data, piece->offset, piece->data, piece->size);
    if (dg_piece_is_last(piece)) {
        dg_list_remove(&receive->receive.in_peer);
        mm_transfer_finish(receive);
    }
}

void mm_peer_deliver(struct mm_peer *peer, const struct dg_piece *piece)
{
    if (piece->offset == 0 && !open_envelope(peer, piece))
        mm_fail_job("rank %d sent a message that is not of " MM_WIRE_NAME, mm_peer_rank(peer));
    if (piece->lane == MM_MESSAGE_LANE)
        store_eager_data(peer, piece);
    else if (piece->lane == MM_DATA_LANE)
        store_offered_data(peer, piece);
}
