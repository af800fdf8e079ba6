/* Telling a gang's ranks what the survey knows of the network among their slaves. */
#ifndef DESKGRID_MASTER_NETWORK_H
#define DESKGRID_MASTER_NETWORK_H

#include "master/survey.h"
#include "scheduler/job.h"

/* A host is one of the gang's shares. Short of memory, it leaves the tables out. */
void dg_describe_network(const struct dg_survey *survey, const struct dg_job *job,
                         struct dg_arena *arena, struct dg_cards *network);

#endif
