#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "backup/archive.h"
#include "backup/backup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "store/snapshot.h"
#include "vault/vault.h"

/* It is there from before the first file until after the last. */
#define MARKER "restoring"

enum {
    /* Users may hold the numbers of jobs that came after the backup, and must not get other jobs by
     * them. So this many are skipped, and one more for each second of the backup's age. */
    SKIPPED_JOBS = 100000,
};

int dg_restore_check_finished(const char *state, struct dg_error *error)
{
    return dg_folder_has(state, MARKER)
               ? dg_error_set(error, -EIO, "a restore into %s was interrupted: run it again", state)
               : 0;
}

static bool is_expected(const char *name)
{
    return dg_text_find((const char *[]){"key", DG_ADMIN_KEY_FILE, DG_DATABASE_FILE, NULL}, name) >=
               0 ||
           (strstr(name, DG_VAULT_FOLDER "/") == name && dg_hash_is_valid(dg_path_name(name)));
}

static void clear(const char *state)
{
    static const char *const made[] = {"key",
                                       "admin",
                                       DG_DATABASE_FILE,
                                       DG_DATABASE_FILE "-wal",
                                       DG_DATABASE_FILE "-shm",
                                       DG_VAULT_FOLDER,
                                       DG_RESERVE_FILE,
                                       MARKER};
    char path[PATH_MAX];

    for (size_t i = 0; i < DG_LENGTH(made); i++)
        if (dg_path_join(path, state, made[i], NULL) == 0)
            dg_tree_remove(path);
}

static int check_folder(const char *state, struct dg_error *error)
{
    static const char *const harmless[] = {".", "..", "lock", "lost+found", "log", "pid", NULL};
    DIR *folder = opendir(state);
    struct stat status;
    bool is_empty = true;

    if (!folder)
        return errno == ENOENT ? 0 : dg_error_errno(error, "cannot use %s", state);
    for (const struct dirent *item; is_empty && (item = readdir(folder));)
        is_empty = dg_text_find(harmless, item->d_name) >= 0;
    closedir(folder);
    if (!is_empty && !dg_folder_has(state, MARKER))
        return dg_error_set(
            error, -EEXIST,
            "%s is not empty, and a restore overwrites nothing: %smove it aside, "
            "or give another --state DIR",
            state,
            dg_folder_has(state, DG_DATABASE_FILE) ? "see that its master is stopped and " : "");
    if (stat(state, &status) == 0 && status.st_uid != geteuid())
        return dg_error_set(error, -EPERM,
                            "%s is another account's, which could not read the files: run this as "
                            "that account",
                            state);
    return 0;
}

static int adapt_database(const char *state, uint64_t age_s, uint64_t *next_job,
                          struct dg_error *error)
{
    struct dg_store *store = NULL;
    int rc = dg_folder_has(state, "key") && dg_folder_has(state, DG_DATABASE_FILE)
                 ? dg_store_open(&store, state, NULL, NULL, error)
                 : dg_error_set(error, -EINVAL, "the backup lacks the key or the database");

    if (rc == 0)
        rc = dg_store_mark_restored(store, SKIPPED_JOBS + age_s, next_job, error);
    dg_store_close(store);
    return rc;
}

static int fill(struct dg_archive *archive, const char *state, int lock_fd, struct dg_error *error)
{
    const uint64_t now_at = (uint64_t)time(NULL);
    const uint64_t age_s = now_at - DG_MIN(archive->made_at, now_at);
    char marker[PATH_MAX];
    uint64_t next_job = 0;
    int rc;

    if ((rc = dg_path_join(marker, state, MARKER, error)) < 0 ||
        (rc = dg_file_create(marker, "", 0, 0600, error)) < 0 ||
        (rc = dg_archive_unpack(archive, state, is_expected, error)) < 0 ||
        (rc = adapt_database(state, age_s, &next_job, error)) < 0)
        return rc;
    if (syncfs(lock_fd) < 0 || unlink(marker) < 0)
        return dg_error_errno(error, "cannot write %s", state);
    dg_log("%s has the pool as it was %s ago; new jobs start at number %" PRIu64, state,
           dg_duration_text(DG_MAX(age_s, 1) * 1000).text, next_job);
    dg_log("keep the old master stopped, start this one, and repeat any 'deskgrid revoke' since");
    return 0;
}

static int restore_from(struct dg_archive *archive, const char *state, struct dg_error *error)
{
    int lock_fd;
    int rc;

    /* The second look is for a master that has started and ended while the lock was awaited. */
    if ((rc = dg_archive_begin_reading(archive, error)) < 0 ||
        (rc = check_folder(state, error)) < 0 || (rc = dg_folder_claim(state, &lock_fd, error)) < 0)
        return rc;
    if ((rc = check_folder(state, error)) == 0) {
        clear(state);
        rc = fill(archive, state, lock_fd, error);
        if (rc < 0)
            clear(state);
    }
    close(lock_fd);
    return rc;
}

int dg_restore(const char *state, const char *path, struct dg_error *error)
{
    struct dg_archive archive = {.file = fopen(path, "re"), .path = path};

    if (!archive.file) {
        dg_error_errno(error, "cannot open %s", path);
        return dg_error_set(error, -EINVAL, "%s", error->text);
    }

    const int rc = restore_from(&archive, state, error);
    fclose(archive.file);
    return rc;
}
