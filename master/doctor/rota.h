/* Which link to try next. First each slave tries its link to the master. Those that have reported
 * then sit in a ring, in random order, and each leads trials with the next, the next but one, and
 * so on: so whenever time runs out, all have had about as many partners. It does no I/O. */
#ifndef DESKGRID_DOCTOR_ROTA_H
#define DESKGRID_DOCTOR_ROTA_H

#include "doctor/facts.h"

enum {
    DG_TRIALS_AT_ONCE = 256,
    DG_TRIED_LINK_LIMIT = 262144,
};

struct dg_appointment {
    unsigned leader, follower; /* indices of hosts; the master only follows */
    unsigned pings;
    uint64_t due_ns;
};

struct dg_rota {
    struct dg_facts facts;
    uint64_t seed, end_ns;

    size_t next_host, called; /* of the trials with the master */
    struct dg_rota_seat *ring;
    size_t ring_size, cursor;
    bool has_ring;
    unsigned *loads; /* of each host */
    struct dg_appointment running[DG_TRIALS_AT_ONCE];
    size_t running_count, link_limit;
};

/* Examines the hosts that are DG_HOST_WAITING, and begins no trial after end_ns. False if memory
 * has run out. */
bool dg_rota_init(struct dg_rota *rota, struct dg_host_facts *hosts, size_t host_count,
                  uint64_t seed, uint64_t end_ns, struct dg_arena *arena);

/* A trial to begin now, or NULL. */
const struct dg_appointment *dg_rota_next(struct dg_rota *rota, uint64_t now_ns);

/* Takes a leader's report. False if none was awaited. An unsettled link counts as not tried. */
bool dg_rota_record(struct dg_rota *rota, unsigned leader, unsigned follower,
                    const struct dg_tried *tried);

/* Gives up the trials that are overdue. */
void dg_rota_expire(struct dg_rota *rota, uint64_t now_ns);

/* Forgets all about the links of a slave that has gone. */
void dg_rota_lose(struct dg_rota *rota, unsigned host);

/* Once dg_rota_next has returned NULL. */
bool dg_rota_is_over(const struct dg_rota *rota);

struct dg_examining dg_rota_progress(const struct dg_rota *rota);

#endif
