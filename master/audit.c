/* A slave that cannot get one of a job's files has the master look at its own copy. The job fails
 * only if that is gone or damaged, since otherwise another slave may do better. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "master/internal.h"
#include "protocol/hash.h"

struct dg_audit {
    struct dg_live_job *live;
    struct dg_errand hashing;
    char hash[DG_HASH_TEXT_SIZE], found[DG_HASH_TEXT_SIZE];
    char path[PATH_MAX];
    int rc;
};

/* A checkpoint may have been replaced since the slave heard of it. */
static bool is_needed(const struct dg_live_job *live, const char *hash)
{
    const struct dg_file *file;

    for (size_t place = 0; (file = dg_spec_file(&live->spec, place)); place++)
        if (file->hash && strcmp(file->hash, hash) == 0)
            return true;
    return dg_file_uses_has(&live->checkpoint_files, hash);
}

static void fail_if_needed(struct dg_live_job *live, const char *hash)
{
    if (!is_needed(live, hash) || dg_job_has_ended(&live->job))
        return;
    dg_cache_doubt(live->master->cache, hash);
    dg_job_fail(&live->job, 1,
                "one of its files is missing or damaged at the master: submit it again");
}

static void hash_copy(void *context)
{
    struct dg_audit *audit = context;
    uint64_t size;

    audit->rc = dg_hash_file(audit->path, audit->found, &size, NULL);
}

static void conclude(void *context)
{
    struct dg_audit *audit = context;
    struct dg_live_job *live = audit->live;

    dg_master_note_event(live->master);
    if (audit->rc == 0 && strcmp(audit->found, audit->hash) == 0)
        dg_log("a file of job %" PRIu64 " is sound here, but a slave has found it damaged",
               live->job.id);
    else if (audit->rc == 0 || audit->rc == -EIO)
        fail_if_needed(live, audit->hash);
    dg_audit_free(live);
}

void dg_audit_begin(struct dg_live_job *live, const char *hash)
{
    char path[PATH_MAX];

    if (!dg_vault_find(&live->master->vault, live->job.id, hash, path)) {
        fail_if_needed(live, hash);
        return;
    }
    /* If it is left undone, the next slave that tries will complain too. */
    if (live->audit || !(live->audit = calloc(1, sizeof *live->audit)))
        return;
    live->audit->live = live;
    snprintf(live->audit->hash, sizeof live->audit->hash, "%s", hash);
    memcpy(live->audit->path, path, sizeof path);
    if (dg_errand_start(&live->audit->hashing, live->master->loop, hash_copy, conclude, live->audit,
                        NULL) < 0)
        dg_audit_free(live);
}

void dg_audit_free(struct dg_live_job *live)
{
    if (live->audit)
        dg_errand_abandon(&live->audit->hashing);
    free(live->audit);
    live->audit = NULL;
}
