/* The messages of a slave's life in the pool. */
#ifndef DESKGRID_PROTOCOL_MEMBERSHIP_H
#define DESKGRID_PROTOCOL_MEMBERSHIP_H

#include "protocol/work.h"

enum {
    /* Goes up for what a slave and its master can do without. 1 has `temporary` and `afresh`, and
     * a master that overlooks the token of a slave that it knows. */
    DG_REVISION = 1,
};

/* What does not change while a slave runs. */
struct dg_machine {
    const char *os, *arch; /* "linux", "x86_64" */
    const char *release;   /* of deskgrid */
    const char *sandbox;   /* how well work is confined, in a word */
    uint64_t memory;       /* that work may use, in bytes */
    unsigned speed;        /* of one core, by a short benchmark */
    bool examinable;       /* it knows <try> */
    struct dg_texts labels;
};

/* What does. */
struct dg_condition {
    const char *owner_sign; /* why the owner is taken to be there, or NULL */
    uint64_t disk;          /* that work may use: what is free, and what it uses now */
    const char *software;   /* the programs on its PATH, with '/' between them; NULL: as before */
    unsigned load;          /* the percentage of its processors that other programs use */
};

/* A job that the slave has kept from an earlier connection. */
struct dg_held_job {
    uint64_t job;
    unsigned attempt;      /* of a gang; 0 for a bag */
    unsigned seats;        /* of a bag: as last granted */
    struct dg_units units; /* of a bag: all whose results are not yet <stored> */
};

struct dg_held_jobs {
    DG_ITEMS(struct dg_held_job);
};

struct dg_hello {
    const char *secret; /* of a token, to join */
    const char *name;   /* if the owner chose one */
    const char *host, *card;
    unsigned slots;
    bool dedicated;
    unsigned level;
    unsigned revision;
    bool temporary; /* it is to be forgotten once it has gone */
    bool returning; /* this process has been welcomed before, so it has forgotten nothing */
    struct dg_machine machine;
    struct dg_condition condition;
    struct dg_held_jobs held;
};

struct dg_welcome {
    const char *name, *relay_pass;
    unsigned level, revision;
    bool afresh; /* the work that the slave holds is from a past that this master does not share */
};

struct dg_measure {
    uint64_t slave;
    const char *card;
    bool lead;
    bool ballast; /* the leader is to measure the bandwidth too, if it is idle */
};

struct dg_measured {
    uint64_t slave, rtt_ns;
    unsigned samples;
    bool done;
    uint64_t kb_per_s;
};

struct dg_probe {
    unsigned step; /* 1, 2 or 3 */
    uint64_t round;
    uint64_t held_ns; /* from the arrival of the previous step to the sending of this one */
    bool warm_up;
};

/* With a payload, bytes whose journey is timed; without one, the answer that they have arrived. */
struct dg_ballast {
    unsigned size;
};

extern const struct dg_schema dg_ballast_schema, dg_machine_schema, dg_condition_schema,
    dg_hello_schema, dg_welcome_schema, dg_measure_schema, dg_measured_schema, dg_probe_schema;

#endif
