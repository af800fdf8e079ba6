/* A job on its way from what a user wrote to what the master is sent. */
#ifndef DESKGRID_CLIENT_ORDER_H
#define DESKGRID_CLIENT_ORDER_H

#include <stdio.h>

#include "client/bundle.h"
#include "client/client.h"
#include "client/sentinel.h"

#define DG_LINE_MARK "{line}"

struct dg_sources {
    DG_ITEMS(struct dg_source);
};

/* Start from {0}. */
struct dg_order {
    struct dg_job_spec spec;
    struct dg_bundle bundle; /* its arena holds all the order's lists and texts */

    /* What dg_order_complete has yet to read. */
    struct dg_source origin; /* the job file, and the line that is being read or is at fault */
    struct dg_sources inputs;
    struct dg_sources programs; /* of the variants, or the one of the command */
    struct dg_source plan, lines;
    uint64_t
        options_given; /* a bit for each of dg_settings, which the job file then leaves alone */

    char ticket[33];
    bool is_dry_run;
    FILE *tidy_lines;
    struct dg_texts line_texts; /* only if they are needed for the paths of inputs */

    /* For a job that is run. */
    struct dg_sentinel sentinel;
    bool is_verbose;
    bool is_private; /* the pool is this process's own, so its job ids mean nothing to the user */
};

/* Adds a path that starts where the order's `origin` says. Returns 0 or -ENOMEM. */
int dg_order_note(struct dg_order *order, struct dg_sources *list, const char *path,
                  struct dg_error *error);

/* Reads and hashes the files, fills in the defaults, and checks the job. Warnings become the
 * client's notices. A job that `is_gang` gets ranks even if none were asked for. */
int dg_order_complete(struct dg_order *order, bool is_gang, const struct dg_client *client,
                      struct dg_error *error);

/* The part of that which fills the spec's lists of files. */
int dg_order_gather_files(struct dg_order *order, const struct dg_client *client,
                          struct dg_error *error);

/* Puts the job file, if there is one, and that line of it before the error's text. */
int dg_order_blame(const struct dg_order *order, unsigned line, struct dg_error *error);

void dg_order_free(struct dg_order *order);

#endif
