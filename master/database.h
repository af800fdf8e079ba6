/* The master's durable state, in SQLite. A change is on disk when its function returns. */
#ifndef DESKGRID_MASTER_DATABASE_H
#define DESKGRID_MASTER_DATABASE_H

#include "master/pool.h"

enum {
    DG_JOBS_KEPT = 1000,
    DG_JOBS_LISTED = 100,
    DG_SETTING_SIZE = 320,
};

struct dg_database;

struct dg_member {
    uint64_t id;
    enum dg_role role;
    char name[DG_NAME_LIMIT + 1];
    unsigned slots;
    bool dedicated;
};

/* A NULL path keeps it in memory. */
int dg_database_open(struct dg_database **out, const char *path, struct dg_error *error);
/* Accepts NULL. */
void dg_database_close(struct dg_database *database);

/* Gives "" if there is no such setting. */
int dg_database_get_setting(struct dg_database *database, const char *name,
                            char value[DG_SETTING_SIZE], struct dg_error *error);
int dg_database_set_setting(struct dg_database *database, const char *name, const char *value,
                            struct dg_error *error);

/* Only the secret's hash is stored. */
int dg_database_add_token(struct dg_database *database, const char *secret, enum dg_role role,
                          const char *name, struct dg_error *error);

/* Gives the role and name that the token would make this key. -EACCES if it is unknown, or if
 * another key has used it. */
int dg_database_check_token(struct dg_database *database, const char *secret, const char *key,
                            struct dg_member *member, struct dg_error *error);

/* -ENOENT for a stranger. */
int dg_database_find_member(struct dg_database *database, const char *key, struct dg_member *member,
                            struct dg_error *error);

/* Adds or updates the key's member and sets its id. In the same step, the token (unless `secret` is
 * NULL) is bound to the key, and any other slave of the same name loses that name. */
int dg_database_enrol(struct dg_database *database, const char *key, const char *secret,
                      struct dg_member *member, struct dg_error *error);

/* Adds every slave that has a name to the pool, as awaited. */
int dg_database_load_slaves(struct dg_database *database, struct dg_pool *pool,
                            struct dg_error *error);

/* With an id of 0 it adds the job, and sets an id that has never been used. */
int dg_database_save_job(struct dg_database *database, struct dg_job_view *view,
                         struct dg_error *error);

/* Lists, oldest first, the job `id` or, for 0, the unended and the last DG_JOBS_LISTED: as they
 * were last saved, and only the user's own unless `user` is NULL. */
int dg_database_load_jobs(struct dg_database *database, uint64_t id, const char *user,
                          struct dg_arena *arena, struct dg_job_views *views,
                          struct dg_error *error);

#endif
