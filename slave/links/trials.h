/* This slave's part in an examination of the pool: the links that it is trying. */
#ifndef DESKGRID_SLAVE_LINKS_TRIALS_H
#define DESKGRID_SLAVE_LINKS_TRIALS_H

#include "links/neighbours.h"

/* Start with only the first four set. */
struct dg_trials {
    struct dg_neighbours *neighbours; /* whose courier and master these share */
    const char *folder;
    unsigned first_port, last_port;

    struct dg_map by_peer;
};

/* Sees each message first, and returns whether it has dealt with it. */
bool dg_trials_hear(struct dg_trials *trials, dg_peer from, const struct dg_message *message);

/* The peer's connection has ended. */
void dg_trials_lose(struct dg_trials *trials, dg_peer peer);

/* Ends them all, with no report. */
void dg_trials_end(struct dg_trials *trials);

#endif
