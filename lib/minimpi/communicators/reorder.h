/* Choosing the ranks that take the places of a grid or graph, so that neighbours are close. Every
 * rank has the same table, and dg_place the same answer on every machine, so all choose alike. */
#ifndef DESKGRID_MINIMPI_COMMUNICATORS_REORDER_H
#define DESKGRID_MINIMPI_COMMUNICATORS_REORDER_H

#include <deskgrid/placement.h>

#include "minimpi/collectives/network.h"
#include "minimpi/communicators/comm.h"

/* A group, and what is known of the network between its members. */
struct mm_whereabouts {
    const struct mm_network *network;
    const struct dg_rank_network *table; /* may be NULL */
    const struct mm_group *group;
};

/* False if the group is on one host, or on too many. */
bool mm_may_gain_by_reorder(const struct mm_whereabouts *where);

/* A link for each edge of a grid or a whole graph. NULL if out of memory. */
struct dg_plan *mm_topology_plan(const struct mm_topology *topology);

/* Writes a rank of the group for each of the plan's. Unless another order is clearly better, that
 * is the same number. Returns false if out of memory. */
bool mm_reorder(const struct mm_whereabouts *where, const struct dg_plan *plan, int *member_of);

#endif
