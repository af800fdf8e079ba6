/* The dashboard's login links and sessions. Each is a secret, of which only the hash is stored, and
 * is worth nothing once its member is revoked. Times are in seconds since 1970. */
#ifndef DESKGRID_STORE_LOGINS_H
#define DESKGRID_STORE_LOGINS_H

#include "store/members.h"

enum {
    DG_LOGINS_KEPT = 32, /* of each kind for one key; a further one ends the oldest */
};

/* The numbers are stored. */
enum dg_login_kind {
    DG_LOGIN_LINK,
    DG_LOGIN_SESSION,
};

struct dg_login_secret {
    enum dg_login_kind kind;
    const char *text;
};

/* Changes are on disk when these return. */
int dg_store_add_login(struct dg_store *store, struct dg_login_secret secret, uint64_t member,
                       uint64_t now_at, uint64_t lifetime_s, struct dg_error *error);
int dg_store_drop_login(struct dg_store *store, struct dg_login_secret secret,
                        struct dg_error *error);

/* -ENOENT, with no error written, if it is unknown or has expired. */
int dg_store_find_login(struct dg_store *store, struct dg_login_secret secret, uint64_t now_at,
                        struct dg_member *member, struct dg_error *error);

#endif
