/* The units of a bag that a slave has been granted and has no result for yet, with their files. */
#ifndef DESKGRID_SLAVE_SHARES_UNITS_H
#define DESKGRID_SLAVE_SHARES_UNITS_H

#include "shares/supply.h"
#include "work/batch.h"
#include "work/records.h"

struct dg_granted {
    struct dg_list node; /* in the queue, or among a seat's */
    struct dg_assignment assignment;
    struct dg_unit_download *download; /* NULL if it has no files of its own */
    struct dg_bag_seat *seat;          /* NULL while it is in the queue, or parked */
    bool is_recalled;
    struct dg_batch parked; /* its result, while a checkpoint of its is not yet kept */
};

#define DG_GRANTED(list_node) DG_OWNER(list_node, struct dg_granted, node)

/* Set the first four members. */
struct dg_units_held {
    struct dg_supplier *supplier;
    uint64_t job;
    void (*supplied)(void *context); /* some units' files have come, or never will */
    void *context;
    struct dg_list queue;
    size_t queued;
    struct dg_map all;
};

void dg_units_init(struct dg_units_held *units);

/* Queues those that are new, and starts to fetch their files. Returns 0 or -ENOMEM. */
int dg_units_admit(struct dg_units_held *units, const struct dg_grant *grant);

struct dg_granted *dg_units_find(const struct dg_units_held *units, struct dg_unit unit);

/* Whether its files are there. If they never will be, *problem says why. */
bool dg_granted_is_ready(const struct dg_granted *granted, const char **problem);

/* Takes it off its list, and frees it. */
void dg_units_remove(struct dg_units_held *units, struct dg_granted *granted);

void dg_units_free(struct dg_units_held *units);

#endif
