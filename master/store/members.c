#include "store/members.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "protocol/hash.h"
#include "store/sql.h"

int dg_store_add_token(struct dg_store *store, const char *secret, const struct dg_invite *invite,
                       uint64_t now_at, struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];

    dg_hash_text(secret, hash);
    dg_store_begin(store);
    CHANGE(store, "INSERT INTO tokens VALUES (?, ?, ?, ?, ?)", TEXT(hash),
           TEXT(dg_role_names[invite->role]), TEXT(invite->name ? invite->name : ""),
           NUMBER(DG_MAX(invite->uses, 1)),
           NUMBER(invite->lifetime_s ? now_at + invite->lifetime_s : 0));
    return dg_store_end(store, false, error);
}

int dg_read_member(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    struct dg_member *member = context;
    const int role = dg_text_find(dg_role_names, dg_column_text(row, 1));

    if (role < 0)
        return dg_error_set(error, -EIO, "the master's database holds an unknown role");
    *member = (struct dg_member){
        .id = dg_column_number(row, 0),
        .role = (enum dg_role)role,
        .slots = (unsigned)dg_column_number(row, 3),
        .dedicated = dg_column_number(row, 4),
    };
    snprintf(member->name, sizeof member->name, "%s", dg_column_text(row, 2));
    return 0;
}

static int read_token(sqlite3_stmt *row, void *member, struct dg_error *error)
{
    const bool has_admitted_key = dg_column_number(row, 5);
    const bool is_used_up = dg_column_number(row, 6);

    if (!has_admitted_key && (is_used_up || dg_column_number(row, 7)))
        return dg_error_set(error, -EACCES,
                            "the token has %s: get a new one from 'deskgrid invite'",
                            is_used_up ? "already been used" : "expired");
    return dg_read_member(row, member, error);
}

int dg_store_check_token(struct dg_store *store, const char *secret, const char *key,
                         uint64_t now_at, struct dg_member *member, struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];
    const struct dg_query query = {
        "SELECT 0, role, name, 0, 0, EXISTS (SELECT 1 FROM admissions WHERE token = ?1 AND key = "
        "?2),"
        "  uses <= (SELECT count(*) FROM admissions WHERE token = ?1), expires_at BETWEEN 1 AND ?3"
        "  FROM tokens WHERE hash = ?1",
        WITH(TEXT(hash), TEXT(key), NUMBER(now_at)), read_token, member};

    dg_hash_text(secret, hash);

    const int rows = dg_sql_read(store, query, error);
    if (rows == 0)
        return dg_error_set(error, -EACCES,
                            "the master does not know that token: get one from 'deskgrid invite'");
    return DG_MIN(rows, 0);
}

static int read_whole_member(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    struct dg_member *member = context;
    const int rc = dg_read_member(row, member, error);

    member->temporary = dg_column_number(row, 5);
    member->predates_restore = dg_column_number(row, 6);
    return rc;
}

int dg_store_find_member(struct dg_store *store, const char *key, struct dg_member *member,
                         struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT id, role, name, slots, dedicated, temporary, predates_restore FROM members"
        "  WHERE key = ? AND NOT has_left",
        WITH(TEXT(key)), read_whole_member, member};

    return dg_sql_find(store, query, error);
}

bool dg_store_has_member(struct dg_store *store, uint64_t id)
{
    const struct dg_query query = {"SELECT 1 FROM members WHERE id = ?", WITH(NUMBER(id))};

    return dg_sql_read(store, query, NULL) != 0; /* in doubt, it has */
}

static bool is_bound(struct dg_store *store, const char *hash, const char *key)
{
    const struct dg_query query = {"SELECT 1 FROM admissions WHERE token = ? AND key = ?",
                                   WITH(TEXT(hash), TEXT(key))};

    return dg_sql_read(store, query, NULL) > 0;
}

int dg_store_enrol(struct dg_store *store, const char *key, const char *secret,
                   struct dg_member *member, struct dg_error *error)
{
    const char *role = dg_role_names[member->role];
    char hash[DG_HASH_TEXT_SIZE] = "";
    struct dg_member known;

    if (secret)
        dg_hash_text(secret, hash);
    /* After a restart all slaves come at once, perhaps to a full disk, and most bring nothing new.
     */
    if (dg_store_find_member(store, key, &known, NULL) == 0 && known.role == member->role &&
        strcmp(known.name, member->name) == 0 && known.slots == member->slots &&
        known.dedicated == member->dedicated && known.temporary == member->temporary &&
        !known.predates_restore && (!secret || is_bound(store, hash, key))) {
        member->id = known.id;
        return 0;
    }

    dg_store_begin(store);
    if (secret)
        CHANGE(store, "REPLACE INTO admissions VALUES (?, ?)", TEXT(hash), TEXT(key));
    if (member->role == DG_ROLE_SLAVE)
        CHANGE(store,
               "UPDATE members SET has_left = temporary, name = iif(temporary, name, '')"
               "  WHERE role = 'slave' AND name = ? AND key <> ? AND NOT has_left",
               TEXT(member->name), TEXT(key));
    CHANGE(store,
           "INSERT INTO members VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, 0, 0) ON CONFLICT (key)"
           "  DO UPDATE SET role = ?2, name = ?3, slots = ?4, dedicated = ?5, temporary = ?6,"
           "  has_left = 0, predates_restore = 0",
           TEXT(key), TEXT(role), TEXT(member->name), NUMBER(member->slots),
           NUMBER(member->dedicated), NUMBER(member->temporary));

    const int rc = dg_store_end(store, false, error);
    return rc < 0 ? rc : dg_store_find_member(store, key, member, error);
}

static int read_key(sqlite3_stmt *row, void *key, struct dg_error *error)
{
    (void)error;
    snprintf(key, DG_KEY_TEXT_SIZE, "%s", dg_column_text(row, 0));
    return 0;
}

bool dg_store_forget_temporary(struct dg_store *store, uint64_t id, char key[DG_KEY_TEXT_SIZE])
{
    const struct dg_query query = {"SELECT key FROM members WHERE id = ? AND temporary",
                                   WITH(NUMBER(id)), read_key, key};

    *key = '\0';
    if (dg_sql_read(store, query, NULL) <= 0)
        return false;
    dg_store_begin(store);
    CHANGE(store, "UPDATE members SET has_left = 1 WHERE id = ?", NUMBER(id));
    return dg_store_end(store, false, NULL) == 0;
}

/* Slaves that have left may share a name, which then stands for the last of them. */
#define REVOKED                                                                        \
    "FROM members WHERE role <> 'admin' AND (key = ?1 OR (role = ?2 AND name = ?3 AND" \
    "  (NOT has_left OR id = (SELECT max(id) FROM members WHERE role = ?2 AND name = ?3))))"

int dg_store_revoke(struct dg_store *store, const struct dg_revoke *revoke, struct dg_error *error)
{
    const char *name = revoke->key ? NULL : revoke->name;
    uint64_t count = 0;
    struct dg_query query = {"SELECT count(*) " REVOKED,
                             WITH(TEXT(revoke->key), TEXT(dg_role_names[revoke->role]), TEXT(name)),
                             dg_read_number, &count};
    int rc = dg_sql_read(store, query, error);

    if (rc < 0)
        return rc;
    query.row = NULL;
    dg_store_begin(store);
    query.sql = "DELETE FROM tokens WHERE (role = 'user' AND role = ?2 AND name = ?3) OR"
                "  hash IN (SELECT token FROM admissions WHERE key IN (SELECT key " REVOKED "))";
    dg_sql_change(store, query);
    query.sql = "DELETE " REVOKED;
    dg_sql_change(store, query);
    rc = dg_store_end(store, true, error);
    return rc < 0 ? rc : (int)count;
}

static int list_member(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct dg_reading *reading = context;
    struct dg_member_view *view =
        DG_ADD_ITEM((struct dg_member_views *)reading->into, reading->arena);
    struct dg_member member = {0};

    if (!view)
        return dg_error_no_memory(error);

    const int rc = dg_read_member(row, &member, error);
    *view = (struct dg_member_view){member.role, dg_column_copy(row, 2, reading->arena),
                                    dg_column_copy(row, 5, reading->arena)};
    return rc;
}

int dg_store_list_members(struct dg_store *store, struct dg_arena *arena,
                          struct dg_member_views *views, struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT id, role, name, slots, dedicated, key FROM members WHERE NOT has_left"
        "  ORDER BY role, name, id",
        .row = list_member, &(struct dg_reading){arena, views}};

    return dg_sql_each(store, query, error);
}

static int read_slave(sqlite3_stmt *row, void *pool, struct dg_error *error)
{
    struct dg_member member = {0};
    const int rc = dg_read_member(row, &member, error);
    if (rc < 0)
        return rc;

    struct dg_pool_slave *slave = dg_pool_get(pool, member.id);
    if (!slave)
        return dg_error_no_memory(error);
    slave->presence = DG_AWAITED;
    slave->slots = member.slots;
    slave->dedicated = member.dedicated;
    memcpy(slave->name, member.name, sizeof slave->name);
    return 0;
}

int dg_store_load_slaves(struct dg_store *store, struct dg_pool *pool, struct dg_error *error)
{
    const struct dg_query query = {
        "SELECT id, role, name, slots, dedicated FROM members"
        "  WHERE role = 'slave' AND name <> '' AND NOT has_left ORDER BY id",
        .row = read_slave, pool};

    return dg_sql_each(store, query, error);
}
