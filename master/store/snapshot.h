/* The database's part in a backup. */
#ifndef DESKGRID_STORE_SNAPSHOT_H
#define DESKGRID_STORE_SNAPSHOT_H

#include <stdint.h>

#include "store/store.h"

/* Copies the database in `folder`, as of its last commit, to a new file. It only reads, so a master
 * that runs there goes on committing. */
int dg_store_snapshot(const char *folder, const char *path, struct dg_error *error);

/* Readies a database that has come out of a backup for a pool that has lived on since: skips at
 * least that many job numbers, gives the next, and marks the slaves. */
int dg_store_mark_restored(struct dg_store *store, uint64_t skipped_jobs, uint64_t *next_job,
                           struct dg_error *error);

#endif
