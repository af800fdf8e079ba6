/* Getting a list of files into the cache, and keeping them there. Supplies take turns where they
 * are of one job or want the same file, and go on where they were after a lost connection. */
#ifndef DESKGRID_SLAVE_SHARES_SUPPLY_H
#define DESKGRID_SLAVE_SHARES_SUPPLY_H

#include "base/loop.h"
#include "protocol/cache.h"

/* Set the first three members. */
struct dg_supplier {
    struct dg_loop *loop;
    struct dg_outlet master;
    struct dg_cache *cache; /* NULL on a private slave */
    bool is_connected;
    struct dg_list unfinished;
    struct dg_timer timer;
};

/* Start from {0}, and add to `files` with dg_files_add and `arena`. */
struct dg_supply {
    struct dg_files files;
    struct dg_arena arena;
    bool is_complete;
    /* Its own: */
    struct dg_supplier *supplier;
    struct dg_list node;
    uint64_t job;
    void (*done)(void *context, const struct dg_error *failure);
    void *context;
    size_t check_step;
    struct dg_holding holding;
    struct dg_download *download;
    struct dg_buffer asked; /* the extents whose chunks are due, in order */
};

void dg_supplier_init(struct dg_supplier *supplier);
void dg_supplier_connect(struct dg_supplier *supplier, bool is_connected);
void dg_supplier_take_chunk(struct dg_supplier *supplier, const struct dg_message *chunk);

/* `done` is called once, in a later turn, with NULL for success. It may free any supply. */
void dg_supply_start(struct dg_supply *supply, struct dg_supplier *supplier, uint64_t job,
                     void (*done)(void *, const struct dg_error *), void *context);

/* Lets go of the files, and leaves {0}. */
void dg_supply_free(struct dg_supply *supply);

#endif
