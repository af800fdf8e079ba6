/* The networks and the traffic by which links are measured, for the tests and for the report. */
#ifndef DESKGRID_TESTS_SIM_WORKLOADS_H
#define DESKGRID_TESTS_SIM_WORKLOADS_H

#include "sim/sim.h"

/* Like the profiles of the same names in docs/performance.md. */
extern const struct sim_network sim_clean, sim_lan, sim_wifi, sim_wan, sim_bad;

/* A network between ordinary hosts. */
struct sim_network sim_network_of(double mbit, double rtt_ms, double queue_ms, double loss);

/* The MB/s of messages that full packets would carry if the wire were never idle. */
double sim_ceiling(const struct sim_wire *wire);

/* MB/s from a to b, as mpibench's stream_1m measures it: growing batches of lent 1 MiB messages,
 * each timed until the receiver has confirmed it. */
double sim_stream(struct sim *sim, double seconds);

/* Makes the end send for ever, as fast as it can, on lane 0. */
void sim_flood(struct sim_end *end);

struct sim_contest {
    const struct dg_congestion_type *first, *second; /* NULL: ours */
    double late_s;                                   /* how much later the second starts */
    double settle_s, measure_s;                      /* counted from then */
};

struct sim_shares {
    double first, second; /* of what the two carried */
    double use;           /* both together, of the ceiling */
};

struct sim_shares sim_compete(const struct sim_network *network, struct sim_contest contest,
                              uint64_t seed);

struct sim_times {
    double mean_ms, median_ms, p99_ms;
};

/* Half a round trip. */
struct sim_times sim_ping_pong(struct sim *sim, size_t size, size_t count);

/* One step, in which both ends of every pair send those messages and wait for the other's. */
struct sim_times sim_exchange(struct sim *sim, size_t messages, size_t size, size_t steps);

/* Sends one lent message from a to b, and returns how long it took to arrive. */
double sim_transfer_ms(struct sim *sim, size_t size);

#endif
