#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/map.h"
#include "base/tree.h"
#include "store/sql.h"

#define RESERVE_SIZE DG_MIB
#define ROOM_FOR_NEW_WORK (256 * DG_KIB)
/* With less room than this, the write-ahead log may be more than the database could take in. */
#define TIGHT_ROOM (16 * DG_MIB)
#define LARGE_COMMIT (64 * DG_KIB)
/* The gathered changes keep no more memory than this between commits. */
#define SPARE_LIMIT (4 * DG_MIB)

struct dg_store {
    sqlite3 *sqlite;
    struct dg_map statements;
    void (*complete)(void *context);
    void *context;
    /* For each change: a struct dg_query, and then each struct dg_value followed by its bytes. */
    struct dg_buffer changes;
    size_t mark;
    bool has_gap_before_mark;
    struct dg_buffer xml[2];
    bool is_failing, has_reserve;
    char reserve[PATH_MAX]; /* "" in memory */
};

static int complain_of_room(struct dg_error *error)
{
    return dg_error_set(error, -ENOSPC,
                        "the master's disk is full: free some space there, or remove old jobs");
}

static int complain(struct dg_store *store, struct dg_error *error)
{
    const int cause = sqlite3_system_errno(store->sqlite);

    if (sqlite3_errcode(store->sqlite) == SQLITE_FULL ||
        (sqlite3_errcode(store->sqlite) == SQLITE_IOERR &&
         (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)))
        return complain_of_room(error);
    return dg_error_set(error, -EIO, "the master's database fails: %s",
                        sqlite3_errmsg(store->sqlite));
}

static sqlite3_stmt *prepare(struct dg_store *store, const char *sql)
{
    sqlite3_stmt *statement = dg_map_get(&store->statements, (uintptr_t)sql);

    if (statement)
        return statement;
    if (sqlite3_prepare_v3(store->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) ==
            SQLITE_OK &&
        dg_map_put(&store->statements, (uintptr_t)sql, statement) == 0)
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}

static size_t size_of(const struct dg_value *value)
{
    if (value->type == SQLITE_TEXT)
        return value->bytes ? strlen(value->bytes) + 1 : 0;
    return value->type == SQLITE_BLOB ? value->number : 0;
}

static void bind(sqlite3_stmt *statement, int parameter, const struct dg_value *value)
{
    if (value->type == SQLITE_INTEGER)
        sqlite3_bind_int64(statement, parameter, (sqlite3_int64)DG_MIN(value->number, INT64_MAX));
    else if (value->type == SQLITE_TEXT)
        sqlite3_bind_text(statement, parameter, value->bytes, -1, SQLITE_STATIC);
    else
        sqlite3_bind_blob64(statement, parameter, value->bytes, value->number, SQLITE_STATIC);
}

static int step(struct dg_store *store, sqlite3_stmt *statement, const struct dg_query *query,
                struct dg_error *error)
{
    int status = SQLITE_DONE;
    int rows = 0;
    int rc = 0;

    for (; rc == 0 && (status = sqlite3_step(statement)) == SQLITE_ROW; rows++)
        rc = query->row ? query->row(statement, query->context, error) : 0;
    if (rc == 0 && status != SQLITE_DONE)
        rc = complain(store, error);
    sqlite3_reset(statement);
    return rc < 0 ? rc : rows;
}

int dg_sql_read(struct dg_store *store, struct dg_query query, struct dg_error *error)
{
    sqlite3_stmt *statement = prepare(store, query.sql);

    if (!statement)
        return complain(store, error);
    for (int i = 0; i < query.count; i++)
        bind(statement, i + 1, &query.values[i]);
    return step(store, statement, &query, error);
}

int dg_sql_each(struct dg_store *store, struct dg_query query, struct dg_error *error)
{
    const int rows = dg_sql_read(store, query, error);

    return DG_MIN(rows, 0);
}

int dg_sql_find(struct dg_store *store, struct dg_query query, struct dg_error *error)
{
    const int rows = dg_sql_read(store, query, error);

    return rows == 0 ? -ENOENT : DG_MIN(rows, 0);
}

void dg_sql_change(struct dg_store *store, struct dg_query query)
{
    dg_buffer_append(&store->changes, &query, sizeof query);
    for (const struct dg_value *value = query.values; value < query.values + query.count; value++) {
        const size_t size = size_of(value);

        dg_buffer_append(&store->changes, value, sizeof *value);
        if (size > 0)
            dg_buffer_append(&store->changes, value->bytes, size);
    }
}

/* Makes the change at *at, and moves past it. */
static int apply(struct dg_store *store, const char **at, struct dg_error *error)
{
    struct dg_query query;

    memcpy(&query, *at, sizeof query);
    *at += sizeof query;

    sqlite3_stmt *statement = prepare(store, query.sql);
    if (!statement)
        return complain(store, error);
    for (int i = 0; i < query.count; i++) {
        struct dg_value value;

        memcpy(&value, *at, sizeof value);
        *at += sizeof value;
        value.bytes = value.bytes ? *at : NULL;
        *at += size_of(&value);
        bind(statement, i + 1, &value);
    }
    return step(store, statement, &query, error);
}

static int run_script(struct dg_store *store, const char *sql, struct dg_error *error)
{
    if (sqlite3_exec(store->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        return complain(store, error);
    return 0;
}

static int end_transaction(struct dg_store *store, int rc, struct dg_error *error)
{
    if (rc >= 0)
        rc = dg_sql_read(store, (struct dg_query){.sql = "COMMIT"}, error);
    if (rc < 0)
        run_script(store, "ROLLBACK", NULL);
    return rc;
}

static int write_changes(struct dg_store *store, size_t from, struct dg_error *error)
{
    const char *at = store->changes.data + from;
    int rc = dg_sql_read(store, (struct dg_query){.sql = "BEGIN"}, error);

    while (rc >= 0 && at < store->changes.data + store->changes.size)
        rc = apply(store, &at, error);
    return end_transaction(store, rc, error);
}

static uint64_t room_on_disk(const struct dg_store *store)
{
    struct statvfs disk;

    if (!*store->reserve || statvfs(sqlite3_db_filename(store->sqlite, "main"), &disk) < 0 ||
        disk.f_blocks == 0)
        return UINT64_MAX;
    return (uint64_t)disk.f_bavail * disk.f_frsize;
}

/* Once the log is folded into the database, its space serves again. */
static void fold_log(struct dg_store *store)
{
    run_script(store, "PRAGMA wal_checkpoint(RESTART)", NULL);
}

/* Tasks' logs must not take the last of the room, which removing them needs. */
static int write_sparingly(struct dg_store *store, size_t from, bool is_urgent,
                           struct dg_error *error)
{
    const size_t size = store->changes.size - from;

    if (room_on_disk(store) < TIGHT_ROOM + 2 * size) {
        fold_log(store);
        if (!is_urgent && size > LARGE_COMMIT && room_on_disk(store) < RESERVE_SIZE + 2 * size)
            return complain_of_room(error);
    }

    int rc = write_changes(store, from, error);
    if (rc == -ENOSPC && is_urgent && unlink(store->reserve) == 0) {
        store->has_reserve = false;
        rc = write_changes(store, from, error);
    }
    if (rc != -ENOSPC)
        return rc;
    fold_log(store);
    return write_changes(store, from, error);
}

static int commit(struct dg_store *store, bool is_urgent, struct dg_error *error)
{
    if (dg_store_is_settled(store))
        return 0;

    const int rc = store->changes.failed ? dg_error_no_memory(error)
                                         : write_sparingly(store, 0, is_urgent, error);
    store->is_failing = rc < 0;
    if (rc == 0 && store->changes.capacity > SPARE_LIMIT)
        dg_buffer_free(&store->changes);
    else if (rc == 0)
        dg_buffer_consume(&store->changes, store->changes.size);
    return rc;
}

void dg_store_begin(struct dg_store *store)
{
    if (store->complete)
        store->complete(store->context);
    store->mark = store->changes.size;
    store->has_gap_before_mark = store->changes.failed;
}

int dg_store_end(struct dg_store *store, bool is_urgent, struct dg_error *error)
{
    int rc = is_urgent && store->is_failing ? -ENOSPC : commit(store, is_urgent, error);

    if (rc == 0)
        return 0;
    if (rc == -ENOSPC && is_urgent)
        rc = store->changes.failed ? dg_error_no_memory(error)
                                   : write_sparingly(store, store->mark, true, error);
    store->changes.size = store->mark;
    store->changes.failed = store->has_gap_before_mark;
    store->is_failing = !dg_store_is_settled(store);
    return rc;
}

int dg_store_commit(struct dg_store *store, bool is_urgent, struct dg_error *error)
{
    dg_store_begin(store);
    return commit(store, is_urgent, error);
}

bool dg_store_is_settled(const struct dg_store *store)
{
    return store->changes.size == 0 && !store->changes.failed;
}

bool dg_store_is_failing(const struct dg_store *store)
{
    return store->is_failing;
}

bool dg_store_has_lost_changes(const struct dg_store *store)
{
    return store->changes.failed;
}

static bool make_reserve(const char *path)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const bool is_made = fd >= 0 && posix_fallocate(fd, 0, RESERVE_SIZE) == 0;

    if (fd >= 0)
        close(fd);
    if (!is_made)
        unlink(path);
    return is_made;
}

int dg_store_check_room(struct dg_store *store, struct dg_error *error)
{
    if (!*store->reserve)
        return 0;
    if (!store->has_reserve)
        store->has_reserve = make_reserve(store->reserve);
    return store->has_reserve && room_on_disk(store) >= ROOM_FOR_NEW_WORK ? 0
                                                                          : complain_of_room(error);
}

static int migrate(struct dg_store *store, struct dg_error *error)
{
    uint64_t version = 0;
    uint64_t latest = 0;
    char stamp[48];
    int rc = dg_sql_read(
        store, (struct dg_query){"PRAGMA user_version", .row = dg_read_number, &version}, error);

    while (dg_migrations[latest])
        latest++;
    if (rc < 0)
        return rc;
    if (version > latest)
        return dg_error_set(error, -ENOTSUP, "a newer deskgrid has written it: upgrade this one");
    /* It writes even if it changes nothing, and the disk may be full. */
    rc = version <= 1 ? run_script(store, "PRAGMA auto_vacuum = INCREMENTAL", error) : 0;
    if (rc == 0 && version == 1) /* for an existing file, that takes effect only so */
        rc = run_script(store, "VACUUM", error);
    if (rc == 0)
        rc = run_script(store,
                        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                        "PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = FAST",
                        error);
    if (rc < 0 || version == latest)
        return rc;

    rc = run_script(store, "BEGIN", error);
    for (; version < latest && rc == 0; version++)
        rc = run_script(store, dg_migrations[version], error);
    snprintf(stamp, sizeof stamp, "PRAGMA user_version = %u", (unsigned)latest);
    return end_transaction(store, rc < 0 ? rc : run_script(store, stamp, error), error);
}

int dg_store_open(struct dg_store **out, const char *folder, void (*complete)(void *context),
                  void *context, struct dg_error *error)
{
    struct dg_store *store = calloc(1, sizeof *store);
    char path[PATH_MAX] = ":memory:";
    int rc = 0;

    if (!store)
        return dg_error_no_memory(error);
    store->complete = complete;
    store->context = context;
    if (folder && (rc = dg_path_join(path, folder, DG_DATABASE_FILE, error)) == 0)
        rc = dg_path_join(store->reserve, folder, DG_RESERVE_FILE, error);
    if (rc == 0)
        rc = sqlite3_open_v2(path, &store->sqlite,
                             SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                             NULL) == SQLITE_OK
                 ? migrate(store, error)
                 : complain(store, error);
    if (rc < 0) {
        dg_store_close(store);
        return dg_error_wrap(error, rc, "cannot use %s", path);
    }
    dg_store_check_room(store, NULL);
    *out = store;
    return 0;
}

void dg_store_close(struct dg_store *store)
{
    size_t cursor = 0;

    if (!store)
        return;
    for (sqlite3_stmt *statement; (statement = dg_map_next(&store->statements, &cursor));)
        sqlite3_finalize(statement);
    sqlite3_close(store->sqlite);
    dg_map_free(&store->statements);
    dg_buffer_free(&store->changes);
    dg_buffer_free(&store->xml[0]);
    dg_buffer_free(&store->xml[1]);
    free(store);
}

const char *dg_sql_xml(struct dg_store *store, int slot, const char *name,
                       const struct dg_schema *schema, const void *record)
{
    struct dg_buffer *xml = &store->xml[slot];

    if (xml->failed)
        dg_buffer_free(xml);
    dg_buffer_consume(xml, xml->size);
    dg_record_write_xml(xml, name, schema, NULL, record);
    store->changes.failed |= xml->failed;
    return xml->data;
}
