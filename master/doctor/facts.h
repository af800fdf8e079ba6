/* What an examination has found out about a pool. */
#ifndef DESKGRID_DOCTOR_FACTS_H
#define DESKGRID_DOCTOR_FACTS_H

#include "protocol/doctor.h"

enum dg_standing {
    DG_HOST_LOST,
    DG_HOST_TOO_OLD, /* to be examined */
    DG_HOST_WAITING, /* its turn did not come in time */
    DG_HOST_SILENT,  /* it was asked, and has not reported */
    DG_HOST_EXAMINED,
};

/* The master's machine, or a slave's. */
struct dg_host_facts {
    const char *name;
    enum dg_standing standing;
    const char *release, *sandbox; /* NULL if unknown */
    unsigned slots;
    bool is_busy;
    struct dg_vitals vitals; /* of one that was not examined: only the disk */
    /* Of an examined slave: */
    bool is_behind_nat, nat_changes_port;
    bool reaches_master_by_udp;
    int64_t ahead_ms;        /* its clock, against the master's */
    unsigned clock_doubt_ms; /* half the round trip */
};

struct dg_tried_link {
    unsigned ends[2]; /* indices of hosts */
    struct dg_link_facts facts;
};

enum {
    DG_MASTER_HOST = 0,
};

struct dg_facts {
    struct dg_host_facts *hosts; /* the master, and then the slaves by name */
    size_t host_count;
    struct dg_tried_link *links; /* each pair at most once */
    size_t link_count;
};

#endif
