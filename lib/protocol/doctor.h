/* The messages of an examination of the pool, and what comes of it: see docs/doctor.md. */
#ifndef DESKGRID_PROTOCOL_DOCTOR_H
#define DESKGRID_PROTOCOL_DOCTOR_H

#include <deskgrid/postoffice.h>

#include "protocol/schema.h"

enum {
    /* A path that takes IP packets of this size is as good as Ethernet. PPPoE takes 1,492. */
    DG_FULL_MTU = 1480,
    DG_DOCTOR_DEFAULT_MS = 30 * 1000,
    DG_DOCTOR_LIMIT_MS = 10 * 60 * 1000,
    /* A slave that leads a trial reports within this time. */
    DG_TRIAL_LIMIT_MS = 8000,
};

struct dg_doctor {
    unsigned time_ms; /* after which no more pairs are begun; 0 for the default */
    bool progress;    /* the client wants <examining> meanwhile */
};

/* Counts links: those of slaves to the master, and those between slaves. */
struct dg_examining {
    uint64_t done, total;
};

/* To a slave: take part in a trial of the link to another. Without a card, that is the master. */
struct dg_link_trial {
    uint64_t serial, slave;
    const char *card;
    unsigned pings; /* 0 for the follower, which only answers */
};

/* How one end sees a connection. */
struct dg_link_end {
    enum dg_route route;
    unsigned mtu; /* of IP packets; 0 if they are not UDP */
    uint64_t lost_packets;
};

struct dg_ping {
    unsigned number; /* 0 until one has been answered */
    uint64_t sent_ns;
    bool wants_filler;
};

struct dg_pong {
    unsigned number;
    uint64_t sent_ns, clock_us;
    struct dg_link_end end;
};

/* What a trial has found, for the worse of the two directions. */
struct dg_link_facts {
    enum dg_route route;
    unsigned mtu; /* 0 if unknown */
    unsigned rtt_us, packets, lost;
    bool unsettled; /* the route is no UDP, but might have become that in more time */
};

/* What a machine knows of itself. */
struct dg_vitals {
    uint64_t free_disk;
    unsigned socket_buffer; /* the bytes that a socket is granted; 0 if unknown */
    unsigned interface_mtu; /* towards the master */
    unsigned first_port, last_port;
};

/* The leader's report. The last three members come only from a trial with the master. */
struct dg_tried {
    uint64_t serial, slave;
    struct dg_link_facts link;
    uint64_t ahead_ms, behind_ms; /* its clock, against the master's */
    struct dg_vitals vitals;
};

enum dg_ailment {
    DG_NO_LOGIN,
    DG_NO_MASTER,
    DG_NO_SLAVES,
    DG_LOST_SLAVE,
    DG_SILENT_SLAVE,
    DG_NO_ROUTE,
    DG_BLOCKED_UDP,
    DG_NAT_RELAYED,
    DG_NAT_PUNCHED,
    DG_SMALL_MTU,
    DG_LOSS,
    DG_SMALL_BUFFERS,
    DG_CLOCK_SKEW,
    DG_LOW_DISK,
    DG_OLD_VERSION,
    DG_WEAK_SANDBOX,
};

enum dg_severity {
    DG_WARNING,
    DG_PROBLEM,
};

extern const char *const dg_ailment_names[];
extern const char *const dg_severity_names[];

struct dg_pool_finding {
    enum dg_ailment kind;
    enum dg_severity severity;
    const char *text, *remedy;
    bool master;              /* the master's machine is among those concerned */
    struct dg_texts slaves;   /* all of them, though the text may name only some */
    struct dg_texts commands; /* for a shell, as the remedy says */
};

struct dg_pool_findings {
    DG_ITEMS(struct dg_pool_finding);
};

struct dg_diagnosis {
    unsigned problems, warnings;
    unsigned slaves, examined_slaves;
    uint64_t pairs, tried_pairs; /* of the examined slaves */
    unsigned took_ms;
    struct dg_pool_findings findings; /* problems first */
};

extern const struct dg_schema dg_doctor_schema, dg_examining_schema, dg_link_trial_schema,
    dg_ping_schema, dg_pong_schema, dg_tried_schema, dg_diagnosis_schema;

static inline bool dg_route_is_udp(enum dg_route route)
{
    return route == DG_ROUTE_UDP || route == DG_ROUTE_PUNCHED;
}

/* Keeps problems before warnings, and counts them. */
void dg_diagnosis_add(struct dg_diagnosis *diagnosis, const struct dg_pool_finding *finding,
                      struct dg_arena *arena);

#endif
