/* One direction of a simulated network, with its faults. Flows that use the same wire share its
 * queue. Zero means "none" in each setting, and any may be changed during a run. */
#ifndef DESKGRID_TESTS_SIM_WIRE_H
#define DESKGRID_TESTS_SIM_WIRE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/clock.h"

struct sim_wire {
    double mbit;       /* counts IP, UDP and Ethernet framing */
    uint64_t queue_ns; /* a packet that would wait longer is dropped */
    uint64_t delay_ns;
    uint64_t jitter_ns; /* keeps the order */
    double loss;
    double burst; /* packets lost in a row, on average; otherwise losses are independent */
    double duplication, corruption, reordering;
    uint64_t reordering_ns; /* how long such a packet is held back, at most */
    double policer_mbit;    /* drops what exceeds it, and queues nothing */
    size_t mtu;             /* larger datagrams vanish */
    bool is_down;
    unsigned drop_next;

    uint64_t overflows; /* packets that the queue or the policer dropped */
    uint64_t busy_until_ns, last_arrival_ns, policed_until_ns;
    bool in_burst;
};

/* When a datagram that is sent now arrives; DG_NEVER if it is lost. */
uint64_t sim_wire_carry(struct sim_wire *wire, uint64_t *random, uint64_t now_ns, size_t size);

bool sim_chance(uint64_t *random, double probability);

#endif
