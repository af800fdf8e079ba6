/* Flow control at the receiver: how far ahead of what was delivered a lane's sender may go. Every
 * lane has a small window of its own, and busy ones borrow more from a pool that links share. */
#ifndef DESKGRID_UDPCONFIRM_CREDIT_H
#define DESKGRID_UDPCONFIRM_CREDIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dg_credit_pool {
    size_t size, lent;
    size_t borrowers;
};

struct dg_credit {
    uint64_t limit; /* an offset in the stream */
    size_t borrowed;
    bool is_held; /* the layer above wants no more for now */
};

void dg_credit_init(struct dg_credit *credit);

/* `received` is the end of what has arrived, holes or not. Returns whether the limit has moved, and
 * the peer must be told. */
bool dg_credit_update(struct dg_credit *credit, struct dg_credit_pool *pool, uint64_t delivered,
                      uint64_t received);

/* Gives back what was borrowed. */
void dg_credit_release(struct dg_credit *credit, struct dg_credit_pool *pool);

#endif
