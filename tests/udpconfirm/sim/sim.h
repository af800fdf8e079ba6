/* Links on a simulated network, in virtual time. All chance comes from one seed, so a run repeats
 * exactly. Each message is checked as it arrives, and anything wrong fails the cmocka test. */
#ifndef DESKGRID_TESTS_SIM_H
#define DESKGRID_TESTS_SIM_H

#include "testing.h"

#include "base/list.h"
#include "sim/wire.h"
#include "udpconfirm/format.h"
#include "udpconfirm/link.h"

enum {
    SIM_END_LIMIT = 200,
    SIM_ETHERNET = 1472,
    SIM_JUMBO = 8972,
    SIM_STOCK_BUFFER = 180, /* packets in a socket buffer of 208 KiB */
    SIM_BODY_LIMIT = 4 * DG_MIB,
};

/* The machine that an end runs on. All zero: infinitely fast, and never late. */
struct sim_host {
    uint64_t packet_ns;                /* to send or to receive one */
    uint64_t wake_ns;                  /* how late it wakes, at most */
    uint64_t stall_every_ns, stall_ns; /* both are averages */
    size_t buffer_packets;             /* of its socket */
};

/* A network whose two directions are alike, and the hosts on it. */
struct sim_network {
    const char *name;
    struct sim_wire wire;
    struct sim_host host;
};

struct sim_message {
    unsigned lane;
    size_t head_size, size;
    bool is_lent;
};

/* What has come in on a lane. */
struct sim_inbox {
    uint64_t messages, bytes, gaps;
    uint64_t latency_ns, worst_latency_ns; /* from sending to the last piece */
    uint64_t offset;                       /* in the message under way */
    struct dg_list expected;
};

struct sim_end {
    struct sim *sim;
    struct sim_end *peer;
    struct dg_link *link;
    struct sim_wire *wire; /* to the peer */
    struct sim_host host;

    /* Optional: the program at this end. It runs whenever the end wakes, after the input. */
    void (*program)(struct sim_end *end);
    void *context;

    struct sim_inbox inboxes[DG_LANES];
    uint64_t sent_messages;
    size_t lent; /* messages whose completion has not been called */
    uint64_t buffer_drops;

    struct dg_list socket;
    size_t socket_packets;
    uint64_t due_ns, busy_until_ns, next_stall_ns;
};

struct sim_arrival;

struct sim {
    uint64_t now_ns, random;
    struct sim_wire forward, back;
    struct sim_host host;
    struct sim_end *a, *b; /* the first pair */
    struct sim_end *ends[SIM_END_LIMIT];
    size_t end_count;
    bool links_may_end;

    struct sim_arrival *heap;
    size_t heap_count, heap_capacity;
    uint64_t serial;
};

/* With no links yet. */
struct sim *sim_create(const struct sim_network *network, uint64_t seed);

/* Adds two linked ends, and returns the one that sends on the forward wire. The options, apart from
 * their receiver, are for the other one. NULL means the defaults, and Ethernet. */
struct sim_end *sim_connect(struct sim *sim, const struct dg_link_path *path,
                            const struct dg_link_options *options);

/* Both of the above, with the defaults. */
struct sim *sim_create_pair(const struct sim_network *network, uint64_t seed);

/* Checks that every completion has been called. */
void sim_free(struct sim *sim);

/* Sends a message with content of its own. Returns what dg_link_post did. */
int sim_post(struct sim_end *end, struct sim_message message);

/* Sends a copied message, which must be accepted. */
void sim_send(struct sim_end *end, unsigned lane, size_t size);

/* Call it after using an end's link directly. */
void sim_wake(struct sim_end *end);

/* Runs the next event. Returns false, and leaves the time alone, if none is due by `limit_ns`. */
bool sim_step(struct sim *sim, uint64_t limit_ns);

void sim_run_for(struct sim *sim, uint64_t duration_ns);

/* Runs until no packet is under way and no timer is set, which must be within an hour. */
void sim_run_until_quiet(struct sim *sim);

/* Whether all that was sent on reliable lanes has arrived, and has been confirmed. */
bool sim_is_settled(const struct sim *sim);

struct dg_link_stats sim_stats(const struct sim_end *end);

/* Zeroed memory that a test of failing allocations leaves alone. */
void *sim_allocate(size_t size);

#endif
