/* The inside of a graph of speeds and bandwidths, and the view of it that a search takes. */
#ifndef DESKGRID_PLACEMENT_RESERVATION_SUBNET_H
#define DESKGRID_PLACEMENT_RESERVATION_SUBNET_H

#include <deskgrid/reservation.h>

#include "base/arena.h"

enum {
    DG_MAX_REQUEST_VERTICES = 1024,
};

/* Both arrays are squares, with the speeds on the diagonal. */
struct dg_subnet {
    size_t count;
    uint32_t *whole, *reserved;
};

static inline uint32_t dg_subnet_free_at(const struct dg_subnet *net, size_t from, size_t to)
{
    const size_t cell = from * net->count + to;

    return net->whole[cell] > net->reserved[cell] ? net->whole[cell] - net->reserved[cell] : 0;
}

/* Some of a graph's vertices, numbered afresh, with their edges as sets of bits. */
struct dg_view {
    const struct dg_subnet *net;
    const uint32_t *members;
    size_t count, words; /* words in one set */
    uint64_t *out, *in;  /* a set for each vertex */
    uint32_t narrowest;  /* of the edges */
};

static inline uint32_t dg_view_amount(const struct dg_view *view, size_t from, size_t to)
{
    return dg_subnet_free_at(view->net, view->members[from], view->members[to]);
}

static inline void dg_bits_add(uint64_t *set, size_t item)
{
    set[item / 64] |= UINT64_C(1) << item % 64;
}

static inline void dg_bits_remove(uint64_t *set, size_t item)
{
    set[item / 64] &= ~(UINT64_C(1) << item % 64);
}

static inline bool dg_bits_have(const uint64_t *set, size_t item)
{
    return set[item / 64] >> item % 64 & 1;
}

/* Removes the lowest bit of a set's word, and returns the item that it stood for. */
static inline size_t dg_bits_take(uint64_t *bits, size_t word)
{
    const size_t item = word * 64 + (size_t)__builtin_ctzll(*bits);

    *bits &= *bits - 1;
    return item;
}

/* One attempt to fit a request onto some hosts. */
struct dg_fitting {
    const struct dg_subnet_search *options;
    struct dg_view request, hosts;
    uint64_t *candidates; /* a set of hosts for each vertex */
    uint64_t steps, step_limit, next_question;
    bool stopped; /* by the caller */
};

/* Counts the steps, and returns whether the search must end. */
bool dg_fitting_spend(struct dg_fitting *fitting, uint64_t steps);

/* These return 0, -ETIMEDOUT or -ENOMEM, and the second also -ENOSPC. */
int dg_fitting_filter(struct dg_fitting *fitting, struct dg_arena *arena);
int dg_fitting_backtrack(struct dg_fitting *fitting, size_t *host_of, struct dg_arena *arena);

#endif
