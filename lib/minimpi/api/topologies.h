/* What the calls for grids and for graphs share. */
#ifndef DESKGRID_MINIMPI_API_TOPOLOGIES_H
#define DESKGRID_MINIMPI_API_TOPOLOGIES_H

#include "minimpi/api/creation.h"
#include "minimpi/communicators/reorder.h"
#include "minimpi/communicators/topology.h"

/* Also checks the communicator. */
bool mm_check_topology(struct mm_call *call, MPI_Comm comm, int kind,
                       const struct mm_topology **topology);

/* These take over a grid or graph over call->comm, or NULL if there was no memory for it. They
 * return the call's error. */
int mm_create_with_topology(struct mm_call *call, struct mm_topology *topology, bool reorder,
                            MPI_Comm *newcomm);
int mm_map_topology(struct mm_call *call, struct mm_topology *topology, int *newrank);

struct mm_whereabouts mm_whereabouts_of(const struct mm_group *group);

/* The members of the parent that suit the plan's places, in their order. NULL if out of memory. */
struct mm_group *mm_members_by_plan(const struct mm_group *parent, const struct dg_plan *plan);

/* Takes over this rank's part of a distributed graph over call->comm. With `reorder`, that may pass
 * to another rank, together with its number. */
void mm_create_distributed(struct mm_call *call, struct mm_topology *graph, bool reorder,
                           MPI_Comm *newcomm);

/* Copies as many numbers as an array of the program's has room for. */
bool mm_answer_list(struct mm_call *call, int *out, const char *name, int capacity,
                    const char *capacity_name, const int *numbers, int count);

#endif
