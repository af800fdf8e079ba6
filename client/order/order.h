/* A job on its way from what a user wrote to what the master is sent. */
#ifndef DESKGRID_ORDER_ORDER_H
#define DESKGRID_ORDER_ORDER_H

#include <stdio.h>

#include "order/bundle.h"
#include "protocol/placeholders.h"
#include "protocol/token.h"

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
    /* A bit for each of dg_settings, which the job file then leaves alone. */
    uint64_t options_given;

    char ticket[DG_SECRET_TEXT_SIZE];
    bool is_dry_run, is_verbose;
    struct dg_texts warnings;
    FILE *tidy_lines;
    struct dg_texts line_texts; /* only if they are needed for the paths of inputs */
};

/* `words` are the program and its arguments, and end with NULL. They must outlive the order. */
void dg_order_set_command(struct dg_order *order, char **words);

/* Adds a path that starts where the order's `origin` says. Returns 0 or -ENOMEM. */
int dg_order_add_source(struct dg_order *order, struct dg_sources *list, const char *path,
                        struct dg_error *error);

/* Reads and hashes the files, fills in the defaults, and checks the job. A job that `is_gang` gets
 * ranks even if none were asked for. */
int dg_order_complete(struct dg_order *order, bool is_gang, struct dg_error *error);

/* The part of that which fills the spec's lists of files. */
int dg_order_gather_files(struct dg_order *order, struct dg_error *error);

/* Puts the job file, if there is one, and that line of it before the error's text. */
int dg_order_locate_error(const struct dg_order *order, unsigned line, struct dg_error *error);

void dg_order_free(struct dg_order *order);

#endif
