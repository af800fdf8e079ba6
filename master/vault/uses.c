#include "vault/uses.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/hash.h"

struct use {
    size_t count;
    char hash[DG_HASH_TEXT_SIZE];
};

int dg_file_uses_add(struct dg_file_uses *uses, const struct dg_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *hash = files->items[i].hash;

        if (!hash)
            continue;

        struct use *use = dg_map_get(&uses->files, dg_hash_key(hash));
        if (!use && (!(use = calloc(1, sizeof *use)) ||
                     dg_map_put(&uses->files, dg_hash_key(hash), use) < 0)) {
            free(use);
            return -ENOMEM;
        }
        snprintf(use->hash, sizeof use->hash, "%s", hash);
        use->count++;
    }
    return 0;
}

void dg_file_uses_remove(struct dg_file_uses *uses, const struct dg_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *hash = files->items[i].hash;
        struct use *use = hash ? dg_map_get(&uses->files, dg_hash_key(hash)) : NULL;

        if (use && use->count > 0 && --use->count == 0)
            uses->has_unused = true;
    }
}

bool dg_file_uses_has(const struct dg_file_uses *uses, const char *hash)
{
    const struct use *use = dg_map_get(&uses->files, dg_hash_key(hash));

    return use && use->count > 0;
}

void dg_file_uses_collect(struct dg_file_uses *uses, struct dg_job_folder folder)
{
    struct dg_buffer unused = {0};
    size_t cursor = 0;

    if (!uses->has_unused || dg_vault_is_held(folder.vault))
        return;
    for (struct use *use; (use = dg_map_next(&uses->files, &cursor));)
        if (use->count == 0)
            dg_buffer_append(&unused, use->hash, sizeof use->hash);
    for (size_t at = 0; at < unused.size; at += DG_HASH_TEXT_SIZE) {
        dg_vault_discard(folder, unused.data + at);
        free(dg_map_remove(&uses->files, dg_hash_key(unused.data + at)));
    }
    uses->has_unused = false;
    dg_buffer_free(&unused);
}

void dg_file_uses_free(struct dg_file_uses *uses)
{
    size_t cursor = 0;

    for (struct use *use; (use = dg_map_next(&uses->files, &cursor));)
        free(use);
    dg_map_free(&uses->files);
}
