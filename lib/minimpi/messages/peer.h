/* What the engine keeps for each rank, itself included, and what its files share. */
#ifndef DESKGRID_MINIMPI_MESSAGES_PEER_H
#define DESKGRID_MINIMPI_MESSAGES_PEER_H

#include "minimpi/messages/engine.h"
#include "minimpi/messages/envelope.h"

struct mm_peer {
    struct mm_engine *engine;
    struct dg_contact *contact; /* NULL for the engine's own rank */
    size_t credit;              /* how much more we may send before its receives are known */
    size_t owed;                /* credit that we have yet to return */
    /* Where the rest of the current eager message goes: one of these. */
    struct mm_transfer *receiving;
    struct mm_arrival *arriving;
    uint64_t sent, received; /* messages, and so the next tickets */
    uint64_t carried;        /* bytes, both ways */
    /* By lane and oldest first, the messages whose data travels apart from their labels. */
    struct dg_list inflows[MM_LANES_WITH_DATA], outflows[MM_LANES_WITH_DATA];
    size_t lent_parts;
    bool is_pouring;
    struct dg_list recalls; /* sends that wait for the answer to one, oldest first */
};

static inline int mm_peer_rank(const struct mm_peer *peer)
{
    return (int)(peer - peer->engine->peers);
}

/* What an eager message takes from the credit. Empty ones need room at the receiver too. */
static inline size_t mm_eager_cost(size_t size)
{
    return size + 64;
}

/* Sends an envelope, with the credit that is owed, and a body as in struct dg_parcel. */
void mm_peer_post(struct mm_peer *peer, struct mm_envelope *envelope, const void *body, size_t size,
                  struct dg_completion *completion);

/* Takes the next piece of a message from the peer. */
void mm_peer_deliver(struct mm_peer *peer, const struct dg_piece *piece);

/* Acts on MM_MATCHED. Returns false if no send has the ticket. */
bool mm_send_matched(struct mm_peer *peer, uint64_t ticket);

/* Acts on MM_RECALLED or MM_KEPT. Returns false if nothing was asked. */
bool mm_recall_answered(struct mm_peer *peer, bool has_worked);

/* Frees the messages that were never received. */
void mm_drop_arrivals(struct mm_engine *engine);

#endif
