/* The receiving half of the engine. Data goes straight to the receive's buffer if that is posted,
 * and otherwise waits in an arrival. */
#include "minimpi/launchers/launcher.h"
#include "minimpi/messages/peer.h"

struct mm_arrival {
    struct mm_peer *peer;
    struct mm_envelope envelope;
    char *data;
    struct mm_inflow inflow; /* on the peer's list only while a notice is incomplete */
    bool is_recalled;        /* it is kept only to take its remaining parts */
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
    arrival->inflow.filled = 0;
    arrival->is_recalled = false;
    mm_match_add_message(&engine->matcher, &arrival->waiting, &envelope->label);
    return arrival;
}

static void free_arrival(struct mm_arrival *arrival)
{
    if (arrival->data != arrival->small_data)
        free(arrival->data);
    mm_pool_give(&arrival->peer->engine->arrivals, arrival);
}

void mm_claim(struct mm_arrival *arrival)
{
    mm_match_remove_message(&arrival->peer->engine->matcher, &arrival->waiting);
}

void mm_drop_arrivals(struct mm_engine *engine)
{
    DG_LIST_EACH (node, &engine->matcher.waiting.in_order) {
        struct mm_arrival *arrival = arrival_of(DG_OWNER(node, struct mm_waiting, in_order));

        mm_claim(arrival);
        free_arrival(arrival);
    }
}

static bool is_notice(const struct mm_envelope *message)
{
    return message->kind == MM_NOTICE || message->kind == MM_NOTICE_SYNC;
}

static bool awaits_parts(const struct mm_arrival *arrival)
{
    return is_notice(&arrival->envelope) && arrival->inflow.filled < arrival->envelope.size;
}

/* Puts it at the end of a list, or before a node. */
static void begin_inflow(struct dg_list *place, struct mm_inflow *inflow, uint64_t filled,
                         uint64_t size, bool is_early)
{
    *inflow = (struct mm_inflow){.filled = filled, .size = size, .is_early = is_early};
    dg_list_append(place, &inflow->in_peer);
}

/* Gives a message to a receive, and tells the sender whatever it needs to know of that. */
static inline void match(struct mm_peer *peer, struct mm_transfer *receive,
                         const struct mm_envelope *message)
{
    receive->receive.unmatched = false;
    receive->label = message->label;
    receive->message_size = message->size;

    if (message->kind == MM_OFFER)
        begin_inflow(&peer->inflows[MM_DATA_LANE], &receive->receive.inflow, 0, message->size,
                     false);
    else if (peer->contact)
        peer->owed += mm_eager_cost(message->size);

    if (message->kind != MM_EAGER && message->kind != MM_NOTICE)
        mm_peer_post(peer, &(struct mm_envelope){.kind = MM_MATCHED, .ticket = message->ticket},
                     NULL, 0, NULL);
    else if (peer->owed > peer->engine->full_credit / 4)
        mm_peer_post(peer, &(struct mm_envelope){.kind = MM_CREDIT}, NULL, 0, NULL);
}

MM_INLINE void take_arrival(struct mm_arrival *arrival, struct mm_transfer *receive)
{
    struct mm_peer *peer = arrival->peer;
    const struct mm_envelope envelope = arrival->envelope;
    struct mm_inflow *inflow = &arrival->inflow;
    const bool is_whole =
        envelope.kind != MM_OFFER && peer->arriving != arrival && !awaits_parts(arrival);

    atomic_init(&receive->done, false);
    receive->cancelled = false;
    mm_span_store(&receive->data, 0, arrival->data, inflow->filled);
    if (peer->arriving == arrival) {
        peer->arriving = NULL;
        peer->receiving = receive;
    } else if (awaits_parts(arrival)) {
        begin_inflow(&inflow->in_peer, &receive->receive.inflow, inflow->filled, inflow->size,
                     false);
        dg_list_remove(&inflow->in_peer);
    }
    free_arrival(arrival);
    match(peer, receive, &envelope);
    if (is_whole)
        mm_transfer_finish(receive);
}

void mm_receive_claimed(struct mm_arrival *arrival, struct mm_transfer *receive)
{
    take_arrival(arrival, receive);
}

void mm_receive(struct mm_engine *engine, struct mm_transfer *receive)
{
    struct mm_waiting *waiting = mm_match_find_message(&engine->matcher, &receive->label);

    if (waiting) {
        mm_claim(arrival_of(waiting));
        take_arrival(arrival_of(waiting), receive);
        return;
    }
    atomic_init(&receive->done, false);
    receive->cancelled = false;
    receive->receive.unmatched = true;
    mm_match_add_receive(&engine->matcher, &receive->receive.posted, &receive->label);
}

void mm_cancel_receive(struct mm_engine *engine, struct mm_transfer *receive)
{
    if (mm_transfer_is_done(receive) || !receive->receive.unmatched)
        return;
    mm_match_remove_receive(&engine->matcher, &receive->receive.posted);
    receive->message_size = 0;
    receive->cancelled = true;
    mm_transfer_finish(receive);
    mm_engine_wake(engine);
}

struct mm_arrival *mm_probe(struct mm_engine *engine, struct mm_label pattern,
                            struct mm_label *label, uint64_t *size)
{
    struct mm_waiting *waiting = mm_match_find_message(&engine->matcher, &pattern);

    if (!waiting)
        return NULL;
    *label = arrival_of(waiting)->envelope.label;
    *size = arrival_of(waiting)->envelope.size;
    return arrival_of(waiting);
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
    if (envelope->kind <= MM_EAGER_SYNC) {
        peer->receiving = receive;
        peer->arriving = arrival;
    } else if (is_notice(envelope)) {
        begin_inflow(&peer->inflows[MM_MESSAGE_LANE],
                     receive ? &receive->receive.inflow : &arrival->inflow, 0, envelope->size,
                     !receive);
    }
}

/* Programs seldom cancel, and then what they sent last, so a search from the newest will do. */
static bool recall(struct mm_peer *peer, uint64_t ticket)
{
    struct dg_list *list = &peer->engine->matcher.waiting.in_order;

    for (struct dg_list *node = list->previous; node != list; node = node->previous) {
        struct mm_arrival *arrival = arrival_of(DG_OWNER(node, struct mm_waiting, in_order));

        if (arrival->peer != peer || arrival->envelope.ticket != ticket)
            continue;
        if (peer->contact && arrival->envelope.kind != MM_OFFER)
            peer->owed += mm_eager_cost(arrival->envelope.size);
        mm_claim(arrival);
        arrival->is_recalled = true;
        if (!awaits_parts(arrival))
            free_arrival(arrival);
        return true;
    }
    return false;
}

static struct mm_inflow *oldest_inflow(struct mm_peer *peer, unsigned lane)
{
    struct dg_list *list = &peer->inflows[lane];

    return dg_list_is_empty(list) ? NULL : DG_OWNER(list->next, struct mm_inflow, in_peer);
}

static bool is_expected_part(struct mm_peer *peer, const struct dg_piece *piece)
{
    const struct mm_inflow *inflow = oldest_inflow(peer, piece->lane);

    return inflow && piece->body_size <= inflow->size - inflow->filled;
}

/* Acts on the head of a message. Returns whether it keeps to the protocol. */
static bool open_envelope(struct mm_peer *peer, const struct dg_piece *piece)
{
    struct mm_envelope envelope;

    if (!mm_envelope_read(&envelope, piece->head, piece->head_size) ||
        piece->lane != mm_kind_lane(envelope.kind))
        return false;
    peer->credit += envelope.credit;

    if (envelope.kind <= MM_EAGER_SYNC)
        envelope.size = piece->body_size;
    else if (envelope.kind == MM_PART || envelope.kind == MM_DATA)
        return is_expected_part(peer, piece);
    else if (piece->body_size > 0 || (is_notice(&envelope) && envelope.size == 0))
        return false;

    if (mm_kind_has_label(envelope.kind)) {
        envelope.ticket = peer->received++;
        begin_message(peer, &envelope);
    } else if (envelope.kind == MM_MATCHED) {
        return mm_send_matched(peer, envelope.ticket);
    } else if (envelope.kind == MM_RECALL) {
        const enum mm_kind answer = recall(peer, envelope.ticket) ? MM_RECALLED : MM_KEPT;

        mm_peer_post(peer, &(struct mm_envelope){.kind = answer}, NULL, 0, NULL);
    } else if (envelope.kind != MM_CREDIT) {
        return mm_recall_answered(peer, envelope.kind == MM_RECALLED);
    }
    return true;
}

static void store_eager_data(struct mm_peer *peer, const struct dg_piece *piece)
{
    struct mm_transfer *receive = peer->receiving;
    struct mm_arrival *arrival = peer->arriving;

    if (receive) {
        mm_span_store(&receive->data, piece->offset, piece->data, piece->size);
    } else if (piece->size > 0) {
        memcpy(arrival->data + piece->offset, piece->data, piece->size);
        arrival->inflow.filled += piece->size;
    }
    if (dg_piece_is_last(piece)) {
        peer->receiving = NULL;
        peer->arriving = NULL;
        if (receive)
            mm_transfer_finish(receive);
    }
}

static void store_part(struct mm_inflow *inflow, const struct dg_piece *piece)
{
    const uint64_t offset = inflow->filled;
    const bool is_last = offset + piece->size == inflow->size;

    inflow->filled += piece->size;
    if (is_last)
        dg_list_remove(&inflow->in_peer);
    if (inflow->is_early) {
        struct mm_arrival *arrival = DG_OWNER(inflow, struct mm_arrival, inflow);

        memcpy(arrival->data + offset, piece->data, piece->size);
        if (is_last && arrival->is_recalled)
            free_arrival(arrival);
    } else {
        struct mm_transfer *receive = DG_OWNER(inflow, struct mm_transfer, receive.inflow);

        mm_span_store(&receive->data, offset, piece->data, piece->size);
        if (is_last)
            mm_transfer_finish(receive);
    }
}

void mm_peer_deliver(struct mm_peer *peer, const struct dg_piece *piece)
{
    peer->carried += piece->size;
    if (piece->offset == 0 && !open_envelope(peer, piece))
        mm_fail_job("rank %d sent a message that is not of " MM_WIRE_NAME, mm_peer_rank(peer));
    if (piece->lane == MM_MESSAGE_LANE && (peer->receiving || peer->arriving))
        store_eager_data(peer, piece);
    else if (piece->lane == MM_DATA_LANE || piece->size > 0)
        store_part(oldest_inflow(peer, piece->lane), piece);
}
