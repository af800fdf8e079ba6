/* The other slaves, as far as the master has asked this one to measure the way to them. */
#ifndef DESKGRID_SLAVE_LINKS_NEIGHBOURS_H
#define DESKGRID_SLAVE_LINKS_NEIGHBOURS_H

#include "base/map.h"
#include "protocol/courier.h"

/* Set the first four members, and leave the rest zero. */
struct dg_neighbours {
    struct dg_courier *courier;
    dg_peer master;
    bool (*is_idle)(void *context); /* bandwidth is measured only while that is so */
    void *context;
    struct dg_map by_peer;
};

void dg_neighbours_measure(struct dg_neighbours *neighbours, const struct dg_measure *request);

/* Takes any message that is not the master's. */
void dg_neighbours_hear(struct dg_neighbours *neighbours, dg_peer from,
                        const struct dg_message *message, uint64_t arrival_ns);

/* Ends all measurements, and closes their connections. */
void dg_neighbours_drop(struct dg_neighbours *neighbours);

void dg_neighbours_free(struct dg_neighbours *neighbours);

#endif
