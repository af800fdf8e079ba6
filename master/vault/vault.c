#include "vault/vault.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define CHECKPOINTS "/checkpoints"
#define GONE ".gone"

enum {
    MANY_FILES = 256, /* each fsync waits for the disk, which makes seconds of so many */
};

static int sync_path(const struct dg_vault *vault, const char *path, struct dg_error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_synced;

    if (fd >= 0) /* some file systems cannot sync a folder, and need not */
        is_synced = fsync(fd) == 0 || errno == EINVAL;
    else /* a lack of descriptors must not make a sound file count as lost */
        is_synced = (errno == EMFILE || errno == ENFILE) && syncfs(vault->fd) == 0;

    const int rc = is_synced ? 0 : dg_error_errno(error, "the master cannot store %s", path);
    if (fd >= 0)
        close(fd);
    return rc;
}

static void remove_gone_folders(void *context)
{
    const struct dg_vault *vault = context;
    char path[PATH_MAX];

    if (dg_path_join(path, vault->path, GONE, NULL) < 0)
        return;

    DIR *gone = opendir(path);
    for (const struct dirent *item; gone && (item = readdir(gone));) {
        char folder[PATH_MAX];

        if (*item->d_name != '.' && dg_path_join(folder, path, item->d_name, NULL) == 0)
            dg_tree_remove(folder);
    }
    if (gone)
        closedir(gone);
}

static void free_space(void *context)
{
    struct dg_vault *vault = context;

    if (vault->has_rubbish && !dg_errand_is_running(&vault->removal))
        vault->has_rubbish = dg_errand_start(&vault->removal, vault->loop, remove_gone_folders,
                                             free_space, vault, NULL) < 0;
}

int dg_vault_open(struct dg_vault *vault, struct dg_loop *loop, const char *state,
                  struct dg_error *error)
{
    char gone[PATH_MAX];
    int rc;

    *vault = (struct dg_vault){.fd = -1, .loop = loop, .has_rubbish = true};
    if ((rc = dg_path_join(vault->path, state, DG_VAULT_FOLDER, error)) < 0 ||
        (rc = dg_path_join(gone, vault->path, GONE, error)) < 0 ||
        (rc = dg_folder_make(gone, 0700, error)) < 0)
        return rc;
    if ((vault->fd = open(vault->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return dg_error_errno(error, "cannot open %s", vault->path);
    free_space(vault);
    return sync_path(vault, state, error);
}

void dg_vault_close(struct dg_vault *vault)
{
    dg_errand_abandon(&vault->removal);
    if (*vault->path && vault->fd >= 0)
        close(vault->fd);
}

int dg_vault_hold(const char *state, struct dg_error *error)
{
    char folder[PATH_MAX];
    int rc = dg_path_join(folder, state, DG_VAULT_FOLDER, error);

    if (rc < 0)
        return rc;

    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_SH) == 0)
        return fd;
    rc = dg_error_errno(error, "cannot lock %s", folder);
    if (fd >= 0)
        close(fd);
    return rc;
}

bool dg_vault_is_held(const struct dg_vault *vault)
{
    if (!*vault->path)
        return false;
    if (flock(vault->fd, LOCK_EX | LOCK_NB) < 0)
        return errno == EWOULDBLOCK;
    flock(vault->fd, LOCK_UN);
    return false;
}

int dg_vault_path(struct dg_job_folder folder, const char *hash, char path[PATH_MAX],
                  struct dg_error *error)
{
    char name[128];

    if (!*folder.vault->path)
        return dg_error_set(error, -ENOTSUP, "a private pool moves no files");
    snprintf(name, sizeof name, "%" PRIu64 "%s%s%.64s", folder.job,
             folder.is_checkpoint ? CHECKPOINTS : "", hash ? "/" : "", hash ? hash : "");
    return dg_path_join(path, folder.vault->path, name, error);
}

bool dg_vault_has(struct dg_job_folder folder, const struct dg_file *file)
{
    char path[PATH_MAX];
    struct stat status;

    return dg_vault_path(folder, file->hash, path, NULL) == 0 && stat(path, &status) == 0 &&
           (uint64_t)status.st_size == file->size;
}

bool dg_vault_find(const struct dg_vault *vault, uint64_t job, const char *hash,
                   char path[PATH_MAX])
{
    for (int is_checkpoint = 0; is_checkpoint < 2; is_checkpoint++)
        if (dg_vault_path((struct dg_job_folder){vault, job, is_checkpoint}, hash, path, NULL) ==
                0 &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

int dg_vault_make(struct dg_job_folder folder, struct dg_error *error)
{
    char path[PATH_MAX];
    const int rc = dg_vault_path(folder, NULL, path, error);

    return rc < 0 ? rc : dg_folder_make(path, 0700, error);
}

int dg_vault_adopt(struct dg_job_folder folder, const char *from, const char *hash,
                   struct dg_error *error)
{
    char source[PATH_MAX];
    char path[PATH_MAX];
    int rc;

    if ((rc = dg_path_join(source, from, hash, error)) < 0 ||
        (rc = dg_vault_path(folder, hash, path, error)) < 0 || link(source, path) == 0)
        return rc;
    unlink(path); /* what an earlier try has left may be cut short */
    return link(source, path) == 0 ? 0 : dg_file_copy(source, path, 0400, error);
}

int dg_vault_sync(struct dg_job_folder folder, const char *hash, struct dg_error *error)
{
    char path[PATH_MAX];
    int rc = dg_vault_path(folder, hash, path, error);

    if (rc < 0 || (rc = sync_path(folder.vault, path, error)) < 0 || hash)
        return rc;
    if (!folder.is_checkpoint)
        return sync_path(folder.vault, folder.vault->path, error);
    folder.is_checkpoint = false;
    return dg_vault_sync(folder, NULL, error);
}

bool dg_vault_sync_many(struct dg_job_folder folder, const struct dg_files *files)
{
    return files->count >= MANY_FILES && *folder.vault->path && syncfs(folder.vault->fd) == 0;
}

void dg_vault_discard(struct dg_job_folder folder, const char *hash)
{
    char path[PATH_MAX];

    if (dg_vault_path(folder, hash, path, NULL) == 0)
        unlink(path);
}

void dg_vault_remove(struct dg_vault *vault, uint64_t job)
{
    char path[PATH_MAX];
    char gone[PATH_MAX];
    char name[64];

    snprintf(name, sizeof name, GONE "/%" PRIu64 "-%" PRIu64, job, dg_now_ns());
    if (dg_vault_path((struct dg_job_folder){vault, job, false}, NULL, path, NULL) < 0 ||
        dg_path_join(gone, vault->path, name, NULL) < 0)
        return;
    if (rename(path, gone) == 0) {
        vault->has_rubbish = true;
        free_space(vault);
    } else if (errno != ENOENT) { /* as on a disk that has no room even for that */
        dg_tree_remove(path);
    }
}

void dg_vault_sweep(struct dg_vault *vault, bool (*is_wanted)(void *context, uint64_t job),
                    void *context)
{
    DIR *folder = *vault->path ? opendir(vault->path) : NULL;
    uint64_t job;

    if (!folder)
        return;
    for (const struct dirent *item; (item = readdir(folder));)
        if (dg_parse_whole(item->d_name, INT64_MAX, &job) && !is_wanted(context, job))
            dg_vault_remove(vault, job);
    closedir(folder);
}
