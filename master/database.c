#include "master/database.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "postoffice/xml_reader.h"
#include "protocol/hash.h"

/* Step N takes the schema from version N to N + 1. Released steps never change. */
static const char *const migrations[] = {
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE members (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE,"
    "  role TEXT NOT NULL, name TEXT NOT NULL, slots INTEGER NOT NULL, dedicated INTEGER NOT NULL);"
    "CREATE TABLE tokens (hash TEXT PRIMARY KEY, role TEXT NOT NULL, name TEXT NOT NULL, key TEXT)"
    "  WITHOUT ROWID;"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL,"
    "  ended INTEGER NOT NULL, status TEXT NOT NULL);",
};

struct dg_database {
    sqlite3 *sqlite;
};

struct value {
    const char *text;
    uint64_t number;
    bool is_text;
};

#define TEXT(x) ((struct value){.text = (x), .is_text = true})
#define NUMBER(x) ((struct value){.number = (x)})
#define VALUES(...) ((const struct value[]){__VA_ARGS__})
#define WITH(...) .values = VALUES(__VA_ARGS__), .count = DG_LENGTH(VALUES(__VA_ARGS__))

struct query {
    const char *sql;
    const struct value *values; /* one for each parameter */
    int count;
    int (*row)(sqlite3_stmt *row, void *context, struct dg_error *error);
    void *context;
};

static int complain(struct dg_database *database, struct dg_error *error)
{
    return dg_error_set(error, -EIO, "the master's database fails: %s",
                        sqlite3_errmsg(database->sqlite));
}

/* Returns the number of rows. */
static int run(struct dg_database *database, struct query query, struct dg_error *error)
{
    sqlite3_stmt *statement;
    int status = SQLITE_DONE;
    int rows = 0;
    int rc = 0;

    if (sqlite3_prepare_v2(database->sqlite, query.sql, -1, &statement, NULL) != SQLITE_OK)
        return complain(database, error);
    for (int i = 0; i < query.count; i++) {
        if (query.values[i].is_text)
            sqlite3_bind_text(statement, i + 1, query.values[i].text, -1, SQLITE_STATIC);
        else
            sqlite3_bind_int64(statement, i + 1, (sqlite3_int64)query.values[i].number);
    }
    for (; rc == 0 && (status = sqlite3_step(statement)) == SQLITE_ROW; rows++)
        rc = query.row ? query.row(statement, query.context, error) : 0;
    if (rc == 0 && status != SQLITE_DONE)
        rc = complain(database, error);
    sqlite3_finalize(statement);
    return rc < 0 ? rc : rows;
}

static int run_script(struct dg_database *database, const char *sql, struct dg_error *error)
{
    if (sqlite3_exec(database->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        return complain(database, error);
    return 0;
}

static int end_transaction(struct dg_database *database, int rc, struct dg_error *error)
{
    if (rc == 0)
        rc = run_script(database, "COMMIT", error);
    if (rc < 0)
        run_script(database, "ROLLBACK", NULL);
    return rc;
}

/* Makes all the changes, or none. */
static int change(struct dg_database *database, const struct query *queries, size_t count,
                  struct dg_error *error)
{
    int rc = run_script(database, "BEGIN", error);

    for (size_t i = 0; i < count && rc >= 0; i++)
        rc = run(database, queries[i], error);
    return end_transaction(database, DG_MIN(rc, 0), error);
}

static const char *column_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);

    return text ? (const char *)text : "";
}

static int read_number(sqlite3_stmt *row, void *number, struct dg_error *error)
{
    (void)error;
    *(uint64_t *)number = (uint64_t)sqlite3_column_int64(row, 0);
    return 0;
}

static int migrate(struct dg_database *database, struct dg_error *error)
{
    uint64_t version = 0;
    char stamp[48];
    int rc =
        run(database, (struct query){"PRAGMA user_version", .row = read_number, &version}, error);

    if (rc < 0)
        return rc;
    if (version > DG_LENGTH(migrations))
        return dg_error_set(error, -ENOTSUP, "a newer deskgrid has written it: upgrade this one");
    rc = run_script(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN", error);
    for (; version < DG_LENGTH(migrations) && rc == 0; version++)
        rc = run_script(database, migrations[version], error);
    snprintf(stamp, sizeof stamp, "PRAGMA user_version = %zu", DG_LENGTH(migrations));
    if (rc == 0)
        rc = run_script(database, stamp, error);
    if (rc == 0) /* a job that is `run` ends with its master */
        rc = run_script(database, "UPDATE jobs SET ended = 1 WHERE NOT ended", error);
    return end_transaction(database, rc, error);
}

int dg_database_open(struct dg_database **out, const char *path, struct dg_error *error)
{
    struct dg_database *database = calloc(1, sizeof *database);

    if (!database)
        return dg_error_no_memory(error);
    if (!path)
        path = ":memory:";

    const int rc = sqlite3_open(path, &database->sqlite) == SQLITE_OK ? migrate(database, error)
                                                                      : complain(database, error);
    if (rc < 0) {
        dg_database_close(database);
        return dg_error_wrap(error, rc, "cannot use %s", path);
    }
    *out = database;
    return 0;
}

void dg_database_close(struct dg_database *database)
{
    if (database)
        sqlite3_close(database->sqlite);
    free(database);
}

static int read_setting(sqlite3_stmt *row, void *value, struct dg_error *error)
{
    (void)error;
    snprintf(value, DG_SETTING_SIZE, "%s", column_text(row, 0));
    return 0;
}

int dg_database_get_setting(struct dg_database *database, const char *name,
                            char value[DG_SETTING_SIZE], struct dg_error *error)
{
    char found[DG_SETTING_SIZE] = "";
    const struct query query = {"SELECT value FROM settings WHERE name = ?", WITH(TEXT(name)),
                                read_setting, found};
    const int rc = run(database, query, error);

    memcpy(value, found, sizeof found);

    return DG_MIN(rc, 0);
}

int dg_database_set_setting(struct dg_database *database, const char *name, const char *value,
                            struct dg_error *error)
{
    const struct query query = {"REPLACE INTO settings VALUES (?, ?)",
                                WITH(TEXT(name), TEXT(value))};

    return run(database, query, error);
}

int dg_database_add_token(struct dg_database *database, const char *secret, enum dg_role role,
                          const char *name, struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];
    const struct query query = {"INSERT INTO tokens VALUES (?, ?, ?, NULL)",
                                WITH(TEXT(hash), TEXT(dg_role_names[role]), TEXT(name))};

    dg_hash_text(secret, hash);
    return run(database, query, error);
}

/* From the columns id, role, name, slots and dedicated. */
static int read_member(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    struct dg_member *member = context;
    const int role = dg_text_find(dg_role_names, column_text(row, 1));

    if (role < 0)
        return dg_error_set(error, -EIO, "the master's database holds an unknown role");
    *member = (struct dg_member){
        .id = (uint64_t)sqlite3_column_int64(row, 0),
        .role = (enum dg_role)role,
        .slots = (unsigned)sqlite3_column_int(row, 3),
        .dedicated = sqlite3_column_int(row, 4),
    };
    snprintf(member->name, sizeof member->name, "%s", column_text(row, 2));
    return 0;
}

static int read_token(sqlite3_stmt *row, void *member, struct dg_error *error)
{
    if (sqlite3_column_int(row, 5))
        return dg_error_set(
            error, -EACCES,
            "the token has already been used: get a new one from 'deskgrid invite'");
    return read_member(row, member, error);
}

int dg_database_check_token(struct dg_database *database, const char *secret, const char *key,
                            struct dg_member *member, struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];
    const struct query query = {"SELECT 0, role, name, 0, 0, key <> ? FROM tokens WHERE hash = ?",
                                WITH(TEXT(key), TEXT(hash)), read_token, member};

    dg_hash_text(secret, hash);

    const int rows = run(database, query, error);
    if (rows == 0)
        return dg_error_set(error, -EACCES,
                            "the master does not know that token: get one from 'deskgrid invite'");
    return DG_MIN(rows, 0);
}

int dg_database_find_member(struct dg_database *database, const char *key, struct dg_member *member,
                            struct dg_error *error)
{
    const struct query query = {
        "SELECT id, role, name, slots, dedicated FROM members WHERE key = ?", WITH(TEXT(key)),
        read_member, member};
    const int rows = run(database, query, error);

    return rows == 0 ? -ENOENT : DG_MIN(rows, 0);
}

int dg_database_enrol(struct dg_database *database, const char *key, const char *secret,
                      struct dg_member *member, struct dg_error *error)
{
    const char *role = dg_role_names[member->role];
    char hash[DG_HASH_TEXT_SIZE] = "";
    const struct query queries[] = {
        {"UPDATE tokens SET key = ? WHERE hash = ?", WITH(TEXT(key), TEXT(hash))},
        {"UPDATE members SET name = '' WHERE role = 'slave' AND role = ? AND name = ? AND key <> ?",
         WITH(TEXT(role), TEXT(member->name), TEXT(key))},
        {"INSERT INTO members VALUES (NULL, ?1, ?2, ?3, ?4, ?5) ON CONFLICT (key)"
         "  DO UPDATE SET role = ?2, name = ?3, slots = ?4, dedicated = ?5",
         WITH(TEXT(key), TEXT(role), TEXT(member->name), NUMBER(member->slots),
              NUMBER(member->dedicated))},
        {"SELECT id FROM members WHERE key = ?", WITH(TEXT(key)), read_number, &member->id},
    };

    if (secret)
        dg_hash_text(secret, hash);
    return change(database, queries, DG_LENGTH(queries), error);
}

static int read_slave(sqlite3_stmt *row, void *pool, struct dg_error *error)
{
    struct dg_member member = {0};
    const int rc = read_member(row, &member, error);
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

int dg_database_load_slaves(struct dg_database *database, struct dg_pool *pool,
                            struct dg_error *error)
{
    const struct query query = {"SELECT id, role, name, slots, dedicated FROM members"
                                "  WHERE role = 'slave' AND name <> '' ORDER BY id",
                                .row = read_slave, pool};
    const int rc = run(database, query, error);

    return DG_MIN(rc, 0);
}

int dg_database_save_job(struct dg_database *database, struct dg_job_view *view,
                         struct dg_error *error)
{
    struct dg_buffer xml = {0};

    dg_record_write_xml(&xml, "job", &dg_job_view_schema, NULL, view);

    const struct query queries[] = {
        {"REPLACE INTO jobs VALUES (nullif(?, 0), ?, ?, ?)",
         WITH(NUMBER(view->id), TEXT(view->user), NUMBER(view->state > DG_JOB_RUNNING),
              TEXT(xml.data))},
        {"SELECT last_insert_rowid()", .row = read_number, &view->id},
        {"DELETE FROM jobs WHERE ended AND id <= last_insert_rowid() - ?",
         WITH(NUMBER(DG_JOBS_KEPT))},
    };
    const int rc = xml.failed ? dg_error_no_memory(error)
                              : change(database, queries, DG_LENGTH(queries), error);
    dg_buffer_free(&xml);
    return rc;
}

struct job_list {
    struct dg_arena *arena;
    struct dg_job_views *views;
};

static int read_job(sqlite3_stmt *row, void *context, struct dg_error *error)
{
    const struct job_list *list = context;
    const char *text = column_text(row, 1);
    struct dg_job_view *items =
        dg_arena_extend(list->arena, list->views->items, list->views->count, sizeof *items);
    struct dg_xml *xml;

    if (!items)
        return dg_error_no_memory(error);
    list->views->items = items;

    int rc = dg_xml_parse(&xml, text, strlen(text), error);
    if (rc == 0) {
        rc = dg_record_read(&dg_job_view_schema, xml, &items[list->views->count], list->arena,
                            error);
        dg_xml_free(xml);
    }
    if (rc < 0)
        return dg_error_wrap(error, -EIO, "the master's database holds a damaged job");
    items[list->views->count++].id = (uint64_t)sqlite3_column_int64(row, 0);
    return 0;
}

int dg_database_load_jobs(struct dg_database *database, uint64_t id, const char *user,
                          struct dg_arena *arena, struct dg_job_views *views,
                          struct dg_error *error)
{
    const struct query query = {
        "WITH own AS NOT MATERIALIZED (SELECT * FROM jobs WHERE ?2 IS NULL OR user = ?2)"
        "SELECT id, status FROM own WHERE id = ?1 OR (?1 = 0 AND"
        "  (NOT ended OR id IN (SELECT id FROM own ORDER BY id DESC LIMIT ?3))) ORDER BY id",
        WITH(NUMBER(id), TEXT(user), NUMBER(DG_JOBS_LISTED)), read_job,
        &(struct job_list){arena, views}};
    const int rc = run(database, query, error);

    return DG_MIN(rc, 0);
}
