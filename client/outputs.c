#include "client/outputs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/tree.h"
#include "protocol/rules.h"

static bool matches(const char *glob, const struct dg_file *file)
{
    struct dg_arena arena = {0};
    const char *own = dg_expand_task(&arena, glob, file->rank);
    const bool result = own && dg_output_matches(own, file->path);

    dg_arena_free(&arena);
    return result;
}

static bool was_asked_for(const struct dg_texts *globs, const struct dg_file *file)
{
    for (size_t i = 0; i < globs->count; i++)
        if (matches(globs->items[i], file))
            return true;
    return false;
}

static int by_path_and_rank(const void *one, const void *other)
{
    const struct dg_file *a = one;
    const struct dg_file *b = other;
    const int order = strcmp(a->path, b->path);

    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static int add(const struct dg_file *file, bool needs_suffix, mode_t mask,
               struct dg_download *download, struct dg_error *error)
{
    const mode_t mode = (file->executable ? 0777 : 0666) & ~mask;
    char path[PATH_MAX];
    const int rc = dg_folder_make_parents(file->path, 0777, error);

    if (rc < 0)
        return rc;
    snprintf(path, sizeof path, "%s.rank%u", file->path, file->rank);
    if (dg_download_add(download, file, needs_suffix ? path : file->path, mode) < 0)
        return dg_error_no_memory(error);
    return 0;
}

int dg_outputs_arrange(struct dg_files *outputs, const struct dg_texts *globs,
                       const struct dg_bundle *inputs, struct dg_download *download,
                       struct dg_error *error)
{
    const mode_t mask = umask(0);
    const struct dg_file *holder = NULL; /* of the plain path */
    const struct dg_file *clash = NULL;
    int rc = dg_check_files(outputs, error);

    umask(mask);
    if (outputs->count > 0)
        qsort(outputs->items, outputs->count, sizeof *outputs->items, by_path_and_rank);
    for (size_t i = 0; i < outputs->count && rc == 0; i++) {
        const struct dg_file *file = &outputs->items[i];
        const bool is_taken = holder && strcmp(holder->path, file->path) == 0;

        if (!file->hash || !was_asked_for(globs, file))
            return dg_error_set(error, -EPROTO, "the pool has sent %s, which was not asked for",
                                file->path);
        if (dg_bundle_has(inputs, file) || (is_taken && strcmp(holder->hash, file->hash) == 0))
            continue;
        if (is_taken)
            clash = file;
        else
            holder = file;
        rc = add(file, is_taken, mask, download, error);
    }
    if (rc == 0 && clash)
        dg_log("where ranks wrote different files of one name, the others are kept like %s.rank%u",
               clash->path, clash->rank);
    return rc;
}

void dg_outputs_warn_of_unmatched(const struct dg_files *outputs, const struct dg_texts *globs)
{
    for (size_t i = 0; i < globs->count; i++) {
        size_t at = 0;

        while (at < outputs->count && !matches(globs->items[i], &outputs->items[at]))
            at++;
        if (at == outputs->count)
            dg_log("no file matches --output %s", globs->items[i]);
    }
}
