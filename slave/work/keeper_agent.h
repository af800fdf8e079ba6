/* The sensors and the messages of a gang's host agent (PA), which lives in its keeper. */
#ifndef DESKGRID_SLAVE_WORK_KEEPER_AGENT_H
#define DESKGRID_SLAVE_WORK_KEEPER_AGENT_H

#include "agent/host.h"
#include "base/loop.h"
#include "machine/strain.h"

struct dg_ranks;

struct dg_keeper_agent {
    struct dg_ranks *ranks;
    struct dg_host_agent *host;
    struct dg_timer timer;
    unsigned urgent_digests; /* since it last fired */
    struct dg_strain strain;
};

/* Returns 0 or -ENOMEM. */
int dg_keeper_agent_open(struct dg_keeper_agent *agent, struct dg_ranks *ranks);
/* Accepts one that is zeroed. */
void dg_keeper_agent_close(struct dg_keeper_agent *agent);

/* These may take the message's arena: a rank's <summary>, and the master's <tune>. */
void dg_keeper_agent_hear(struct dg_keeper_agent *agent, size_t seat, struct dg_message *summary);
void dg_keeper_agent_pin(struct dg_keeper_agent *agent, struct dg_message *tune);

#endif
