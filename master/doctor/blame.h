/* Who is behind a symptom that some links show: the whole network, single hosts, or whatever lies
 * between two groups of them. */
#ifndef DESKGRID_DOCTOR_BLAME_H
#define DESKGRID_DOCTOR_BLAME_H

#include "doctor/facts.h"

enum dg_link_verdict {
    DG_UNTOLD, /* the link says nothing either way */
    DG_SOUND,
    DG_FAULTY,
};

typedef enum dg_link_verdict dg_symptom(const struct dg_facts *facts,
                                        const struct dg_tried_link *link);

enum dg_scope {
    DG_EVERYWHERE, /* nearly all links between slaves */
    DG_AT_HOSTS,   /* nearly all links of each of these */
    DG_BETWEEN,    /* links from one side to the other */
    DG_AMONG,      /* some links between these, in no pattern */
};

enum dg_side {
    DG_UNINVOLVED,
    DG_THIS_SIDE,
    DG_OTHER_SIDE,
};

struct dg_blame {
    enum dg_scope scope;
    unsigned char *sides; /* of each host; only DG_BETWEEN has two */
    /* Of the faulty links that this explains: */
    size_t links, relayed_links, busy_links;
    uint64_t packets, lost;
    unsigned least_mtu;
};

enum {
    DG_BLAME_LIMIT = 3,
};

/* Explains each faulty link once, and returns how many explanations that takes. */
size_t dg_blame(const struct dg_facts *facts, dg_symptom *symptom,
                struct dg_blame blames[DG_BLAME_LIMIT], struct dg_arena *arena);

#endif
