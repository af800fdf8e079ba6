/* A job's files are on disk before the commit that names them, and stay while the vault is held. So
 * the vault, read after the snapshot, has all that the snapshot needs. */
#include "backup/backup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "backup/archive.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "store/snapshot.h"
#include "vault/vault.h"

struct backup {
    struct dg_archive archive;
    const char *state, *path;
    char draft[PATH_MAX], snapshot[PATH_MAX];
};

static int add_file(struct backup *backup, const char *name, struct dg_error *error)
{
    char source[PATH_MAX];
    const int rc = dg_path_join(source, backup->state, name, error);

    return rc < 0 ? rc : dg_archive_add(&backup->archive, name, source, error);
}

/* What vanishes meanwhile belongs to a job that was `run`, or was refused. Downloads that are under
 * way, and what is being removed, have names that start with a dot. */
static int add_folder(struct backup *backup, const char *name, unsigned depth,
                      struct dg_error *error)
{
    char path[PATH_MAX];
    int rc = dg_path_join(path, backup->state, name, error);
    DIR *folder = rc == 0 ? opendir(path) : NULL;

    if (!folder)
        return rc < 0 || errno == ENOENT || errno == ENOTDIR
                   ? rc
                   : dg_error_errno(error, "cannot read %s", path);
    for (const struct dirent *item; rc == 0 && (item = readdir(folder));) {
        uint64_t job;

        rc = dg_path_join(path, name, item->d_name, error);
        if (rc == 0 && dg_hash_is_valid(item->d_name))
            rc = add_file(backup, path, error);
        else if (rc == 0 && (depth == 0 ? dg_parse_whole(item->d_name, INT64_MAX, &job)
                                        : depth == 1 && strcmp(item->d_name, "checkpoints") == 0))
            rc = add_folder(backup, path, depth + 1, error);
        rc = rc == -ENOENT ? 0 : rc;
    }
    closedir(folder);
    return rc;
}

static int write_contents(struct backup *backup, struct dg_error *error)
{
    struct dg_archive *archive = &backup->archive;
    int rc;

    unlink(backup->snapshot); /* of a backup that was killed */
    if ((rc = dg_archive_begin_writing(archive, error)) < 0 ||
        (rc = add_file(backup, "key", error)) < 0 ||
        ((rc = add_file(backup, DG_ADMIN_KEY_FILE, error)) < 0 && rc != -ENOENT))
        return rc;
    if ((rc = dg_store_snapshot(backup->state, backup->snapshot, error)) == 0)
        rc = dg_archive_add(archive, DG_DATABASE_FILE, backup->snapshot, error);
    unlink(backup->snapshot);
    if (rc < 0 || (rc = add_folder(backup, DG_VAULT_FOLDER, 0, error)) < 0)
        return rc;
    return dg_archive_finish(archive, error);
}

/* The draft's name is fixed, so that the next backup clears up after one that was killed. */
static int open_draft(struct backup *backup, struct dg_error *error)
{
    const int fd = open(backup->draft, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    struct stat held;
    struct stat named;
    int rc = 0;

    if (fd < 0)
        return dg_error_errno(error, "cannot write %s", backup->path);
    if ((flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) || fstat(fd, &held) < 0 ||
        stat(backup->draft, &named) < 0 || held.st_ino != named.st_ino)
        rc = dg_error_set(error, -EBUSY, "another backup is writing %s: wait for it", backup->path);
    else if (held.st_uid != geteuid())
        rc = dg_error_set(error, -EEXIST, "%s is another account's: remove it", backup->draft);
    else if (fchmod(fd, 0600) < 0 || ftruncate(fd, 0) < 0 ||
             !(backup->archive.file = fdopen(fd, "w")))
        rc = dg_error_errno(error, "cannot write %s", backup->draft);
    if (rc < 0)
        close(fd);
    return rc;
}

static void sync_folder_of(char *path)
{
    const int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static int write_through_draft(struct backup *backup, struct dg_error *error)
{
    int rc = open_draft(backup, error);

    if (rc < 0)
        return rc;
    rc = write_contents(backup, error);
    if (rc == 0 && rename(backup->draft, backup->path) < 0)
        rc = dg_error_errno(error, "cannot write %s", backup->path);
    if (rc < 0)
        unlink(backup->draft);
    else
        sync_folder_of(backup->draft);
    fclose(backup->archive.file);
    return rc;
}

static int check_paths(struct backup *backup, struct dg_error *error)
{
    char database[PATH_MAX];
    struct stat status;
    const int rc = dg_path_join(database, backup->state, DG_DATABASE_FILE, error);

    if (rc < 0)
        return rc;
    if (access(database, R_OK) < 0)
        return errno == EACCES
                   ? dg_error_errno(error, "run this as the master's account: cannot read %s",
                                    database)
                   : dg_error_set(error, -EINVAL, "%s holds no master: give its --state DIR",
                                  backup->state);
    if (lstat(backup->path, &status) == 0 && !dg_is_archive(backup->path) &&
        !(S_ISREG(status.st_mode) && status.st_size == 0))
        return dg_error_set(error, -EINVAL, "%s is there, and is no backup: choose another name",
                            backup->path);
    if (snprintf(backup->snapshot, PATH_MAX, "%s.part.db", backup->path) >= PATH_MAX)
        return dg_error_set(error, -EINVAL, "the backup's path is too long");
    snprintf(backup->draft, PATH_MAX, "%s.part", backup->path);
    return 0;
}

int dg_backup(const char *state, const char *path, struct dg_error *error)
{
    struct backup backup = {{.path = path, .made_at = (uint64_t)time(NULL)}, state, .path = path};
    int rc = check_paths(&backup, error);
    const int hold_fd = rc < 0 ? rc : dg_vault_hold(state, error);

    if (hold_fd < 0)
        return hold_fd;
    rc = write_through_draft(&backup, error);
    close(hold_fd);
    if (rc == 0)
        dg_log("%s has %s in %" PRIu64 " files, and the pool's secret keys: keep it private", path,
               dg_size_text(backup.archive.bytes).text, backup.archive.files);
    return rc;
}
