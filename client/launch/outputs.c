#include "launch/outputs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/tree.h"
#include "protocol/hash.h"
#include "protocol/placeholders.h"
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

struct layout {
    struct dg_map files, folders; /* the paths that outputs have, as sets */
    struct dg_download *download;
    struct dg_console *console;
    mode_t mask;
    bool has_told_of_ranks;
};

static bool has(const struct dg_map *set, const char *path)
{
    return dg_map_get(set, dg_hash_key(path)) != NULL;
}

static int put(struct dg_map *set, const char *path, struct dg_error *error)
{
    return dg_map_put(set, dg_hash_key(path), set) < 0 ? dg_error_no_memory(error) : 0;
}

static int reserve(struct layout *layout, const char *path, struct dg_error *error)
{
    char folder[PATH_MAX];
    int rc = put(&layout->files, path, error);

    snprintf(folder, sizeof folder, "%s", path);
    for (char *slash; rc == 0 && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        rc = put(&layout->folders, folder, error);
    }
    return rc;
}

static bool is_blocked(const struct layout *layout, const char *path, bool is_folder)
{
    struct stat status;

    if (is_folder)
        return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    return has(&layout->folders, path) || (lstat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool is_free(const struct layout *layout, const char *path, bool is_folder)
{
    return !has(&layout->files, path) && !has(&layout->folders, path) &&
           !is_blocked(layout, path, is_folder);
}

/* Goes through the file's path, and lengthens each name that cannot be had until it is free. */
static int choose_path(const struct layout *layout, const struct dg_file *file, bool is_taken,
                       struct dg_buffer *path)
{
    for (const char *name = file->path;; name++) {
        const size_t size = strcspn(name, "/");
        const bool is_folder = name[size] == '/';

        if (dg_buffer_printf(path, "%s%.*s", path->size > 0 ? "/" : "", (int)size, name) < 0)
            return -ENOMEM;
        if ((is_taken && !is_folder) || is_blocked(layout, path->data, is_folder)) {
            do {
                if (dg_buffer_printf(path, ".rank%u", file->rank) < 0)
                    return -ENOMEM;
            } while (!is_free(layout, path->data, is_folder));
        }
        if (!is_folder)
            return 0;
        name += size;
    }
}

static void tell_of_new_name(struct layout *layout, const struct dg_file *file, bool is_taken,
                             const char *path)
{
    if (!is_taken)
        dg_console_log(layout->console, "something is in the way of %s, so it is kept as %s",
                       file->path, path);
    else if (!layout->has_told_of_ranks)
        dg_console_log(layout->console,
                       "where ranks wrote different files of one name, the others are kept like %s",
                       path);
    layout->has_told_of_ranks |= is_taken;
}

static int add(struct layout *layout, const struct dg_file *file, bool is_taken,
               struct dg_error *error)
{
    const mode_t mode = (file->executable ? 0777 : 0666) & ~layout->mask;
    struct dg_buffer path = {0};
    struct dg_error why;
    int rc = choose_path(layout, file, is_taken, &path);

    if (rc == 0 && dg_folder_make_parents(path.data, 0777, &why) < 0) {
        dg_error_wrap(&why, why.code, "cannot write %s", file->path);
        dg_download_skip(layout->download, &why);
    } else if (rc == 0 && (rc = put(&layout->files, path.data, NULL)) == 0) {
        if (strcmp(path.data, file->path) != 0)
            tell_of_new_name(layout, file, is_taken, path.data);
        rc = dg_download_add(layout->download, file, path.data, mode);
    }
    dg_buffer_free(&path);
    return rc < 0 ? dg_error_no_memory(error) : 0;
}

static void log_skipped(void *console, const struct dg_error *why)
{
    dg_console_log(console, "%s", why->text);
}

int dg_outputs_arrange(struct dg_files *outputs, const struct dg_texts *globs,
                       const struct dg_bundle *inputs, struct dg_download *download,
                       struct dg_console *console, struct dg_error *error)
{
    struct layout layout = {.download = download, .console = console, .mask = umask(0)};
    const struct dg_file *holder = NULL; /* of the plain path */
    int rc = dg_check_files(outputs, error);

    umask(layout.mask);
    dg_download_skip_failures(download, log_skipped, console);
    if (outputs->count > 0)
        qsort(outputs->items, outputs->count, sizeof *outputs->items, by_path_and_rank);
    for (size_t i = 0; i < outputs->count && rc == 0; i++) {
        const struct dg_file *file = &outputs->items[i];

        if (file->hash && was_asked_for(globs, file))
            rc = reserve(&layout, file->path, error);
        else
            rc = dg_error_set(error, -EPROTO, "the pool has sent %s, which was not asked for",
                              file->path);
    }
    for (size_t i = 0; i < outputs->count && rc == 0; i++) {
        const struct dg_file *file = &outputs->items[i];
        const bool is_taken = holder && strcmp(holder->path, file->path) == 0;

        if (dg_bundle_has(inputs, file) || (is_taken && strcmp(holder->hash, file->hash) == 0))
            continue;
        if (!is_taken)
            holder = file;
        rc = add(&layout, file, is_taken, error);
    }
    dg_map_free(&layout.files);
    dg_map_free(&layout.folders);
    return rc;
}

void dg_outputs_warn_of_unmatched(const struct dg_files *outputs, const struct dg_texts *globs,
                                  struct dg_console *console)
{
    for (size_t i = 0; i < globs->count; i++) {
        size_t at = 0;

        while (at < outputs->count && !matches(globs->items[i], &outputs->items[at]))
            at++;
        if (at == outputs->count)
            dg_console_log(console, "no file matches --output %s", globs->items[i]);
    }
}
