#include "order/bundle.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tree.h"
#include "protocol/hash.h"
#include "protocol/rules.h"

char *dg_path_tidy(struct dg_arena *arena, const char *path)
{
    char *tidy = dg_arena_array(arena, strlen(path) + 1, 1);
    char *end = tidy;

    if (!tidy)
        return NULL;
    if (*path == '/')
        *end++ = '/';
    while (*(path += strspn(path, "/"))) {
        const size_t size = strcspn(path, "/");

        if (size != 1 || *path != '.') {
            if (end > tidy && end[-1] != '/')
                *end++ = '/';
            end = mempcpy(end, path, size);
        }
        path += size;
    }
    return tidy;
}

const char *dg_source_locate(const struct dg_source *source, struct dg_arena *arena)
{
    if (!source->folder || *source->path == '/')
        return source->path;
    return dg_arena_printf(arena, "%s%s", source->folder, source->path);
}

const char *dg_source_name(const struct dg_source *source, struct dg_arena *arena)
{
    const char *tidy = dg_path_tidy(arena, source->path);
    char real[PATH_MAX];

    if (!tidy || dg_path_is_confined(tidy))
        return tidy;
    if (strcmp(dg_path_name(tidy), "..") == 0 && realpath(dg_source_locate(source, arena), real))
        return dg_arena_text(arena, dg_path_name(real));
    return dg_path_name(tidy);
}

static int describe(struct dg_bundle *bundle, const char *source, struct dg_file *file,
                    struct dg_error *error)
{
    char *kept = dg_arena_text(&bundle->arena, source);
    char *hash = dg_arena_array(&bundle->arena, DG_HASH_TEXT_SIZE, 1);

    if (!kept || !hash)
        return dg_error_no_memory(error);
    if (dg_hash_file(source, hash, &file->size, error) < 0)
        return error->code = -EINVAL;
    file->hash = hash;
    return dg_map_put(&bundle->sources, dg_hash_key(hash), kept) < 0 ? dg_error_no_memory(error)
                                                                     : 0;
}

int dg_bundle_append(struct dg_bundle *bundle, struct dg_files *files, const struct dg_file *file,
                     struct dg_error *error)
{
    struct dg_file *item = DG_ADD_ITEM(files, &bundle->arena);

    if (!item)
        return dg_error_no_memory(error);
    *item = *file;
    return files->count > DG_FILE_LIMIT ? dg_check_files(files, error) : 0;
}

static const char *hash_in(const struct dg_file_set *set, const char *path)
{
    return dg_map_get(&set->hashes, dg_hash_key(path));
}

bool dg_bundle_has(const struct dg_bundle *bundle, const struct dg_file *file)
{
    const char *hash = hash_in(&bundle->common, file->path);

    return hash && strcmp(hash, file->hash ? file->hash : "") == 0;
}

/* Returns 1 if the path is new, and 0 if it has that content already. */
static int claim_path(const struct dg_bundle *bundle, struct dg_file_set *set, const char *path,
                      const char *hash, struct dg_error *error)
{
    const char *known = hash_in(&bundle->common, path);

    if (!known)
        known = hash_in(set, path);
    if (known && strcmp(known, hash) == 0)
        return 0;
    if (known)
        return dg_error_set(error, -EINVAL,
                            "two different inputs would both be %s in the job's folder: rename one",
                            path);
    return dg_map_put(&set->hashes, dg_hash_key(path), (char *)hash) < 0 ? dg_error_no_memory(error)
                                                                         : 1;
}

/* The folders above it are claimed too, so that no file can have the name of one. */
static int add_file(struct dg_bundle *bundle, struct dg_file_set *set, const struct dg_file *file,
                    struct dg_error *error)
{
    char folder[PATH_MAX];
    int rc = claim_path(bundle, set, file->path, file->hash ? file->hash : "", error);

    if (rc <= 0)
        return rc;
    snprintf(folder, sizeof folder, "%s", file->path);
    for (char *slash; rc == 1 && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        rc = claim_path(bundle, set, folder, "", error);
    }
    return rc < 0 ? rc : dg_bundle_append(bundle, &set->files, file, error);
}

static const char *why_unfit(const FTSENT *entry)
{
    switch (entry->fts_info) {
    case FTS_F:
    case FTS_D:
    case FTS_DP:
        return NULL;
    case FTS_DC:
        return "it is a link to a folder that it is in";
    case FTS_SLNONE:
        return "it is a link that leads nowhere";
    case FTS_DEFAULT:
        return "it is neither a file nor a folder";
    default:
        return strerror(entry->fts_errno);
    }
}

static int add_entry(struct dg_bundle *bundle, struct dg_file_set *set, const FTSENT *entry,
                     const char *base, const char *below, struct dg_error *error)
{
    struct dg_file file = {0};
    int rc;

    if (why_unfit(entry))
        return dg_error_set(error, -EINVAL, "cannot send %s: %s", entry->fts_path,
                            why_unfit(entry));
    below += strspn(below, "/");
    if (entry->fts_info == FTS_DP || (!*base && !*below))
        return 0;
    file.path = dg_arena_printf(&bundle->arena, "%s%s%s", base, *base && *below ? "/" : "", below);
    if (!file.path)
        return dg_error_no_memory(error);
    if (entry->fts_info == FTS_F) {
        file.executable = entry->fts_statp->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
        if ((rc = describe(bundle, entry->fts_path, &file, error)) < 0)
            return rc;
    }
    return add_file(bundle, set, &file, error);
}

int dg_bundle_add(struct dg_bundle *bundle, struct dg_file_set *set, const struct dg_source *source,
                  struct dg_error *error)
{
    const char *path = dg_source_locate(source, &bundle->arena);
    char *roots[] = {path ? dg_arena_text(&bundle->arena, path) : NULL, NULL};
    const char *base = path ? dg_source_name(source, &bundle->arena) : NULL;
    int rc = 0;

    if (!roots[0] || !base)
        return dg_error_no_memory(error);
    for (size_t size = strlen(path); size > 1 && roots[0][size - 1] == '/'; size--)
        roots[0][size - 1] = '\0';

    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return dg_error_set(error, -EINVAL, "cannot send \"%s\": %s", path, strerror(errno));
    for (const FTSENT *entry; rc == 0 && (entry = fts_read(walk));)
        rc = add_entry(bundle, set, entry, base, entry->fts_path + strlen(roots[0]), error);
    if (rc == 0 && errno != 0) /* fts_read clears it at the true end */
        rc = dg_error_set(error, -EINVAL, "cannot send all of %s: %s", path, strerror(errno));
    fts_close(walk);
    return rc;
}

int dg_check_executable(const char *path, struct dg_error *error)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return dg_error_set(error, -EINVAL, "cannot run %s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return dg_error_set(error, -EINVAL, "cannot run %s: it is not a file", path);
    if (access(path, X_OK) < 0)
        return dg_error_set(error, -EINVAL, "cannot run %s: it is not executable (try chmod +x)",
                            path);
    return 0;
}

int dg_bundle_add_library(struct dg_bundle *bundle, struct dg_files *libraries, const char *path,
                          const char *name, struct dg_error *error)
{
    struct dg_file file = {.path = name};
    const int rc = describe(bundle, path, &file, error);

    return rc < 0 ? rc : dg_bundle_append(bundle, libraries, &file, error);
}

const char *dg_bundle_source(const struct dg_bundle *bundle, const char *hash)
{
    return dg_map_get(&bundle->sources, dg_hash_key(hash));
}

void dg_bundle_free(struct dg_bundle *bundle)
{
    dg_map_free(&bundle->common.hashes);
    dg_map_free(&bundle->sources);
    dg_arena_free(&bundle->arena);
}
