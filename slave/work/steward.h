/* The sensors and the messages of a gang's host agent (PA), which lives in its keeper. */
#ifndef DESKGRID_WORK_STEWARD_H
#define DESKGRID_WORK_STEWARD_H

#include "agent/host.h"
#include "base/loop.h"
#include "machine/strain.h"

struct dg_ranks;

struct dg_steward {
    struct dg_ranks *ranks;
    struct dg_host_agent *agent;
    struct dg_timer timer;
    struct dg_strain strain;
};

/* Returns 0 or -ENOMEM. */
int dg_steward_open(struct dg_steward *steward, struct dg_ranks *ranks);
/* Accepts one that is zeroed. */
void dg_steward_close(struct dg_steward *steward);

/* These may take the message's arena: a rank's <summary>, and the master's <tune>. */
void dg_steward_hear(struct dg_steward *steward, size_t seat, struct dg_message *summary);
void dg_steward_pin(struct dg_steward *steward, struct dg_message *tune);

#endif
