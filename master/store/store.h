/* The master's durable state, in SQLite.
 *
 * Changes are gathered, and reach the disk together in the next commit. If that fails, as on a full
 * disk, they stay gathered for the one after. Reading sees only what is committed. */
#ifndef DESKGRID_STORE_STORE_H
#define DESKGRID_STORE_STORE_H

#include <stdbool.h>

#include "base/error.h"

#define DG_DATABASE_FILE "master.db"
#define DG_RESERVE_FILE "reserve"

enum {
    DG_SETTING_SIZE = 320,
};

struct dg_store;

/* A NULL folder keeps it in memory. `complete`, unless it is NULL, is called before each commit, to
 * add the changes without which those gathered would be inconsistent. */
int dg_store_open(struct dg_store **out, const char *folder, void (*complete)(void *context),
                  void *context, struct dg_error *error);
/* Drops what is not committed. Accepts NULL. */
void dg_store_close(struct dg_store *store);

/* Whether all changes are committed; and whether the last commit has failed. */
bool dg_store_is_settled(const struct dg_store *store);
bool dg_store_is_failing(const struct dg_store *store);
/* Whether memory has run out for a change outside dg_store_begin and _end. Then no commit can
 * succeed again: only what is on disk is consistent. */
bool dg_store_has_lost_changes(const struct dg_store *store);

/* What ends work `is_urgent`, and may use disk space that is kept in reserve for that. */
int dg_store_commit(struct dg_store *store, bool is_urgent, struct dg_error *error);

/* Commits too, but the changes between these two calls are dropped if that fails. Urgent ones
 * overtake earlier changes that find no room, so they must not depend on those. */
void dg_store_begin(struct dg_store *store);
int dg_store_end(struct dg_store *store, bool is_urgent, struct dg_error *error);

/* -ENOSPC unless the disk has room for new work, and for the reserve. */
int dg_store_check_room(struct dg_store *store, struct dg_error *error);

/* Gives "" if there is no such setting. */
int dg_store_get_setting(struct dg_store *store, const char *name, char value[DG_SETTING_SIZE],
                         struct dg_error *error);
void dg_store_set_setting(struct dg_store *store, const char *name, const char *value);

#endif
