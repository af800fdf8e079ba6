/* The inside of a table of hosts. */
#ifndef DESKGRID_PLACEMENT_HOSTS_H
#define DESKGRID_PLACEMENT_HOSTS_H

#include <deskgrid/placement.h>

#include "placement/square.h"

enum {
    DG_MAX_HOSTS = 10000,
};

#define DG_GIGABIT_BYTE_US 0.008

struct dg_hosts {
    size_t count;
    char **names;
    unsigned *slots;
    double *speed, *load;
    struct dg_square latency_us;
    struct dg_square byte_us; /* the inverse of bandwidth; without cells until one is set */
};

/* A table with its stand-ins worked out. It holds until the table changes. */
struct dg_delays {
    const struct dg_hosts *hosts;
    double worst_latency_us, worst_byte_us;
};

struct dg_delays dg_hosts_delays(const struct dg_hosts *hosts);

static inline double dg_delay_latency_us(const struct dg_delays *delays, size_t from, size_t to)
{
    return dg_square_get(&delays->hosts->latency_us, from, to, delays->worst_latency_us);
}

static inline double dg_delay_byte_us(const struct dg_delays *delays, size_t from, size_t to)
{
    if (delays->hosts->byte_us.cells)
        return dg_square_get(&delays->hosts->byte_us, from, to, delays->worst_byte_us);
    return from == to ? 0 : delays->worst_byte_us;
}

/* For each host, how much longer it computes than the fastest with a free slot: 1 is twice as long.
 */
void dg_hosts_slowness(const struct dg_hosts *hosts, double *slowness);

#endif
