/* Who belongs to the pool, and who may join it. Changes here are on disk when they return. */
#ifndef DESKGRID_STORE_MEMBERS_H
#define DESKGRID_STORE_MEMBERS_H

#include <deskgrid/postoffice.h>

#include "protocol/requests.h"
#include "scheduler/pool.h"
#include "store/store.h"

struct dg_member {
    uint64_t id;
    enum dg_role role;
    char name[DG_NAME_LIMIT + 1];
    unsigned slots;
    bool dedicated;
    bool temporary;        /* a slave that is forgotten once it has gone */
    bool predates_restore; /* a slave that has not been here since */
};

/* Only the secret's hash is stored. `now_at` is in seconds since 1970. */
int dg_store_add_token(struct dg_store *store, const char *secret, const struct dg_invite *invite,
                       uint64_t now_at, struct dg_error *error);

/* Gives the role and name that the token would make this key. -EACCES if it is unknown, or if it
 * has expired or been used up before this key came. */
int dg_store_check_token(struct dg_store *store, const char *secret, const char *key,
                         uint64_t now_at, struct dg_member *member, struct dg_error *error);

/* -ENOENT for a stranger. */
int dg_store_find_member(struct dg_store *store, const char *key, struct dg_member *member,
                         struct dg_error *error);

bool dg_store_has_member(struct dg_store *store, uint64_t id);

/* Adds or updates the key's member and sets its id. In the same step, the token (unless `secret` is
 * NULL) is bound to the key, and any other slave of the same name loses that name or, if it
 * is temporary, has left. */
int dg_store_enrol(struct dg_store *store, const char *key, const char *secret,
                   struct dg_member *member, struct dg_error *error);

/* Makes a stranger of a temporary slave. Its name stays with the tasks that it has run. Returns
 * whether it was one, and then gives its key. */
bool dg_store_forget_temporary(struct dg_store *store, uint64_t id, char key[DG_KEY_TEXT_SIZE]);

/* Removes the members, and every token that could let them in again. Returns how many members. */
int dg_store_revoke(struct dg_store *store, const struct dg_revoke *revoke, struct dg_error *error);

int dg_store_list_members(struct dg_store *store, struct dg_arena *arena,
                          struct dg_member_views *views, struct dg_error *error);

/* Adds every slave that has a name to the pool, as awaited. */
int dg_store_load_slaves(struct dg_store *store, struct dg_pool *pool, struct dg_error *error);

#endif
