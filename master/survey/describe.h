/* Telling jobs what is known of the network among their slaves. */
#ifndef DESKGRID_SURVEY_DESCRIBE_H
#define DESKGRID_SURVEY_DESCRIBE_H

#include "scheduler/scheduler.h"
#include "survey/surveyor.h"

/* A host is one of the gang's shares. Short of memory, it leaves the tables out. */
void dg_describe_network(const struct dg_surveyor *surveyor, const struct dg_job *job,
                         struct dg_arena *arena, struct dg_cards *network);

/* The round trip to each opening from the slave on the host that the job came from or, if there is
 * none, from the master. DG_NEVER where that is unknown. */
void dg_describe_distances(const struct dg_surveyor *surveyor, const struct dg_job *job,
                           const struct dg_opening *openings, size_t count, uint64_t *distances_ns);

#endif
