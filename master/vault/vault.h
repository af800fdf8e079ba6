/* A folder for each job, with its inputs, outputs and checkpoints by their hashes. */
#ifndef DESKGRID_VAULT_VAULT_H
#define DESKGRID_VAULT_VAULT_H

#include "base/errand.h"
#include "base/tree.h"
#include "protocol/spec.h"

/* The name has the version of the layout in it. */
#define DG_VAULT_FOLDER "jobs-1"

/* A private master's stays zeroed, and has room for no file. */
struct dg_vault {
    char path[PATH_MAX];
    int fd; /* of that, so that syncing and locking need no descriptor to spare */
    struct dg_loop *loop;
    struct dg_errand removal;
    bool has_rubbish;
};

/* A job's folder. Checkpoints have one of their own in it, since their files go while the job runs.
 */
struct dg_job_folder {
    const struct dg_vault *vault;
    uint64_t job;
    bool is_checkpoint;
};

int dg_vault_open(struct dg_vault *vault, struct dg_loop *loop, const char *state,
                  struct dg_error *error);
void dg_vault_close(struct dg_vault *vault);

/* For a backup, in another process: until the descriptor is closed, the master keeps the files
 * that its database no longer names. Returns that, or -errno. */
int dg_vault_hold(const char *state, struct dg_error *error);
bool dg_vault_is_held(const struct dg_vault *vault);

/* Of the file with that valid hash or, for NULL, of the folder. */
int dg_vault_path(struct dg_job_folder folder, const char *hash, char path[PATH_MAX],
                  struct dg_error *error);
bool dg_vault_has(struct dg_job_folder folder, const struct dg_file *file);
/* Looks in both of the job's folders. */
bool dg_vault_find(const struct dg_vault *vault, uint64_t job, const char *hash,
                   char path[PATH_MAX]);

/* These are slow, and safe on any thread. */
int dg_vault_make(struct dg_job_folder folder, struct dg_error *error);
/* Links or copies a file from a folder where it is named by its hash. */
int dg_vault_adopt(struct dg_job_folder folder, const char *from, const char *hash,
                   struct dg_error *error);
/* Makes the file durable or, for NULL, the folder's list of files. */
int dg_vault_sync(struct dg_job_folder folder, const char *hash, struct dg_error *error);
/* If the files are many, makes all that is on their disk durable in one go. Returns whether it has;
 * if not, sync each. */
bool dg_vault_sync_many(struct dg_job_folder folder, const struct dg_files *files);
void dg_vault_discard(struct dg_job_folder folder, const char *hash);

/* The job's folder is gone at once, and its space is freed in the background. */
void dg_vault_remove(struct dg_vault *vault, uint64_t job);

/* Removes the folders of the jobs that are not wanted. */
void dg_vault_sweep(struct dg_vault *vault, bool (*is_wanted)(void *context, uint64_t job),
                    void *context);

#endif
