/* Finding and reserving a sub-network: distinct hosts that are fast enough, joined by direct links
 * that are wide enough.
 *
 * No I/O and no clock. Speeds and bandwidths are whole numbers, so that releasing restores them
 * exactly, in any units that the network and its requests share. Vertices count from 0, and a
 * function that cannot fail does not check that one exists. Errors are -EINVAL or -ENOMEM unless
 * stated. */
#ifndef DESKGRID_RESERVATION_H
#define DESKGRID_RESERVATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <deskgrid/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A directed graph with a speed on each vertex and a bandwidth on each edge. It describes both what
 * a pool has (up to 10,000 hosts) and what a request needs (up to 1,024 vertices). */
struct dg_subnet;

/* With speeds of 0 and no edges. */
int dg_subnet_create(struct dg_subnet **out, size_t vertices, struct dg_error *error);

/* Accepts NULL. */
void dg_subnet_free(struct dg_subnet *net);

size_t dg_subnet_vertices(const struct dg_subnet *net);

/* These set the whole amount, and leave reservations as they are. A bandwidth of 0 is no edge, and
 * one from a vertex to itself is ignored. */
void dg_subnet_set_speed(struct dg_subnet *net, size_t vertex, uint32_t speed);
void dg_subnet_set_bandwidth(struct dg_subnet *net, size_t from, size_t to, uint32_t bandwidth);

/* What is not reserved. */
uint32_t dg_subnet_speed(const struct dg_subnet *net, size_t vertex);
uint32_t dg_subnet_bandwidth(const struct dg_subnet *net, size_t from, size_t to);

/* Start from {0}, which gives the defaults. */
struct dg_subnet_search {
    uint64_t steps;              /* the budget, at a few nanoseconds each; 0 is 100 million */
    bool (*stop)(void *context); /* optional, and called often; true ends the search */
    void *context;

    const bool *usable;    /* optional: for each host, whether it may be chosen */
    const size_t *site_of; /* optional: each site is tried alone before the whole pool */
    bool without_filter;   /* to measure what the filter is worth */
};

/* Writes each vertex's host to host_of[vertex], and reserves nothing. `search` may be NULL.
 *   -ENOSPC     there is no such sub-network
 *   -ETIMEDOUT  the search ended before it knew */
int dg_subnet_find(const struct dg_subnet *pool, const struct dg_subnet *request,
                   const struct dg_subnet_search *search, size_t *host_of, struct dg_error *error);

/* Subtracts all the request's amounts from those hosts and links or, with -ENOSPC, none. */
int dg_subnet_reserve(struct dg_subnet *pool, const struct dg_subnet *request,
                      const size_t *host_of, struct dg_error *error);

/* Enters a reservation that was granted earlier, as after a restart, even if it no longer fits. */
int dg_subnet_restore(struct dg_subnet *pool, const struct dg_subnet *request,
                      const size_t *host_of, struct dg_error *error);

/* Gives all the amounts back or, with -EINVAL if so much is not reserved, none. */
int dg_subnet_release(struct dg_subnet *pool, const struct dg_subnet *request,
                      const size_t *host_of, struct dg_error *error);

#ifdef __cplusplus
}
#endif

#endif
