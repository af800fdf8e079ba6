/* What the collectives know of the network: which ranks share a host, which hosts share a site, and
 * what a message costs between them. Every rank derives it from the same table, so all agree. */
#ifndef DESKGRID_MINIMPI_COLLECTIVES_NETWORK_H
#define DESKGRID_MINIMPI_COLLECTIVES_NETWORK_H

#include <stdbool.h>
#include <stdint.h>

#include "protocol/rank_link.h"

/* Ranks make hosts, hosts make sites, and sites make regions. */
enum {
    MM_RANK_TIER,
    MM_HOST_TIER,
    MM_TIER_LIMIT = 4,
};

/* In integers, so that no two processors round a choice differently. */
struct mm_link {
    uint64_t latency_ns;  /* one way */
    uint64_t overhead_ns; /* for each message */
    uint64_t byte_ps;
};

struct mm_network {
    unsigned hosts;
    unsigned *host_of; /* by world rank */
    int tiers;
    /* From MM_HOST_TIER on, and by host: one host that stands for its unit of that tier. */
    unsigned *unit_of[MM_TIER_LIMIT];
    /* Between the units of a tier that belong to the same unit of the next. */
    struct mm_link links[MM_TIER_LIMIT];
};

/* `shares_memory` says how the ranks of one host talk. NULL if out of memory; release with free().
 */
struct mm_network *mm_network_new(const struct dg_rank_network *table, int ranks,
                                  bool shares_memory);

/* For a job without a table: a number that the cards of one host have in common, */
uint64_t mm_host_key(const char *card);
/* and the network that follows from those of all ranks. */
struct mm_network *mm_network_guess(const uint64_t *host_keys, int ranks);

#endif
