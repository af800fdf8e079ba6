/* Checkpoints share files, so a file goes only with the last one that uses it. */
#ifndef DESKGRID_VAULT_USES_H
#define DESKGRID_VAULT_USES_H

#include "base/map.h"
#include "vault/vault.h"

/* Counts the checkpoints that use each of a job's files. Start from {0}. */
struct dg_file_uses {
    struct dg_map files;
    bool has_unused;
};

/* After a failure, for lack of memory, the files may be removed too early. */
int dg_file_uses_add(struct dg_file_uses *uses, const struct dg_files *files);
void dg_file_uses_remove(struct dg_file_uses *uses, const struct dg_files *files);
bool dg_file_uses_has(const struct dg_file_uses *uses, const char *hash);
/* Removes the files that nothing uses. Call it only once that is on disk. */
void dg_file_uses_collect(struct dg_file_uses *uses, struct dg_job_folder folder);
void dg_file_uses_free(struct dg_file_uses *uses);

#endif
