/* The host agent (PA) of one job on one slave, without its sensors and its messages. It lines up
 * its ranks' summaries, and owns the tunables that they share. */
#ifndef DESKGRID_AGENT_HOST_H
#define DESKGRID_AGENT_HOST_H

#include "protocol/message.h"

struct dg_host_agent;

/* Its ranks have seats, numbered from 0. NULL when memory runs out. */
struct dg_host_agent *dg_host_agent_new(size_t seats);
void dg_host_agent_free(struct dg_host_agent *agent);

/* Takes a <summary> whose `rank` is filled in, and may take its arena. Returns whether there is new
 * advice. */
bool dg_host_agent_hear(struct dg_host_agent *agent, size_t seat, struct dg_message *message);

/* Takes the master's <tune>, and its arena. */
void dg_host_agent_pin(struct dg_host_agent *agent, struct dg_message *message);

/* Takes what the slave's sensors say: how many of so many cores are busy, and its memory in use. */
void dg_host_agent_sense(struct dg_host_agent *agent, double busy_cores, unsigned cores,
                         unsigned memory_percent);

/* Whether the digest should not wait, because every rank has had its last or its first word. */
bool dg_host_agent_is_urgent(const struct dg_host_agent *agent);

/* What these give lasts until the next call. */

/* False if that rank would not read it. */
bool dg_host_agent_advise(struct dg_host_agent *agent, size_t seat, struct dg_advice *advice);
/* With the summaries that have come since the last one. */
struct dg_digest dg_host_agent_digest(struct dg_host_agent *agent);

#endif
