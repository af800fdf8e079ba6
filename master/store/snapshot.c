#include "store/snapshot.h"

#include <errno.h>

#include "base/tree.h"
#include "store/jobs.h"
#include "store/sql.h"

enum {
    PATIENCE_MS = 10000, /* for a master that is just starting or stopping */
    ROUND_NUMBER = 1000,
};

int dg_store_snapshot(const char *folder, const char *path, struct dg_error *error)
{
    char source[PATH_MAX];
    sqlite3 *sqlite = NULL;
    int rc = dg_path_join(source, folder, DG_DATABASE_FILE, error);

    if (rc < 0)
        return rc;

    /* The "./" keeps a name from being taken for a URI. */
    char *sql = sqlite3_mprintf("VACUUM INTO '%q%q'", *path == '/' ? "" : "./", path);
    if (!sql)
        return dg_error_no_memory(error);
    if (sqlite3_open_v2(source, &sqlite, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK ||
        sqlite3_busy_timeout(sqlite, PATIENCE_MS) != SQLITE_OK ||
        sqlite3_exec(sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        rc = dg_error_set(error, -EIO, "cannot copy %s to %s: %s", source, path,
                          sqlite3_errmsg(sqlite));
    sqlite3_close(sqlite);
    sqlite3_free(sql);
    return rc;
}

int dg_store_mark_restored(struct dg_store *store, uint64_t skipped_jobs, uint64_t *next_job,
                           struct dg_error *error)
{
    uint64_t last;
    const int rc = dg_store_last_job(store, &last, error);

    if (rc < 0)
        return rc;
    last = (last + skipped_jobs + ROUND_NUMBER - 1) / ROUND_NUMBER * ROUND_NUMBER;
    *next_job = last + 1;
    CHANGE(store, "DELETE FROM sqlite_sequence WHERE name = ?", TEXT("jobs"));
    CHANGE(store, "INSERT INTO sqlite_sequence VALUES (?, ?)", TEXT("jobs"), NUMBER(last));
    CHANGE(store, "UPDATE members SET predates_restore = 1 WHERE role = ?", TEXT("slave"));
    return dg_store_commit(store, false, error);
}
