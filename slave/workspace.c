#include "slave/workspace.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tree.h"
#include "protocol/hash.h"
#include "protocol/rules.h"

char *dg_workspace_path(const struct dg_assignment *assignment, unsigned rank, const char *part,
                        struct dg_arena *arena)
{
    return dg_arena_printf(arena, "%s/%u/%s", assignment->site->folder, rank, part);
}

/* Links to `twin` if there is one, and otherwise copies from the cache. */
static int place_file(const struct dg_assignment *assignment, const struct dg_file *file,
                      const char *folder, const char *twin, struct dg_error *error)
{
    char cached[PATH_MAX];
    char path[PATH_MAX];
    int rc = dg_path_join(path, folder, file->path, error);

    if (rc < 0)
        return rc;
    if (!file->hash)
        return dg_folder_make(path, 0777, error);
    if ((rc = dg_path_join(cached, assignment->site->cache, file->hash, error)) < 0 ||
        (rc = dg_folder_make_parents(path, 0777, error)) < 0)
        return rc;
    if (twin && link(twin, path) == 0)
        return 0;
    return dg_file_copy(cached, path, file->executable ? 0777 : 0666, error);
}

static int place_libraries(const struct dg_assignment *assignment, struct dg_arena *arena,
                           struct dg_error *error)
{
    const struct dg_files *libraries = &assignment->launch->spec.libraries;
    const char *folder = dg_arena_printf(arena, "%s/lib", assignment->site->folder);
    int rc = 0;

    /* Copies, since a job could change the cache through a link. */
    for (size_t i = 0; i < libraries->count && rc == 0; i++)
        rc = folder ? place_file(assignment, &libraries->items[i], folder, NULL, error)
                    : dg_error_no_memory(error);
    return rc;
}

static int make_folders(const struct dg_assignment *assignment, struct dg_arena *arena,
                        struct dg_error *error)
{
    static const char *const parts[] = {"work", "tmp", "checkpoint"};
    const struct dg_rank_views *ranks = &assignment->launch->ranks;
    int rc = place_libraries(assignment, arena, error);

    for (size_t i = 0; i < ranks->count * DG_LENGTH(parts) && rc == 0; i++) {
        const char *path = dg_workspace_path(assignment, ranks->items[i / DG_LENGTH(parts)].rank,
                                             parts[i % DG_LENGTH(parts)], arena);

        rc = path ? dg_folder_make(path, 0700, error) : dg_error_no_memory(error);
    }
    return rc;
}

/* Each rank may change its inputs, so it gets copies; but all share the program's pages. */
static int place_input(const struct dg_assignment *assignment, size_t seat,
                       const struct dg_file *file, struct dg_arena *arena, struct dg_error *error)
{
    const struct dg_rank_view *ranks = assignment->launch->ranks.items;
    const char *program = assignment->launch->spec.command.program;
    const char *folder = dg_workspace_path(assignment, ranks[seat].rank, "work", arena);
    const char *first = dg_workspace_path(assignment, ranks[0].rank, "work", arena);
    const bool is_program = strncmp(program, "./", 2) == 0 && strcmp(program + 2, file->path) == 0;

    if (!folder || !first)
        return dg_error_no_memory(error);
    return place_file(
        assignment, file, folder,
        is_program && seat > 0 ? dg_arena_printf(arena, "%s/%s", first, file->path) : NULL, error);
}

int dg_workspace_prepare(const struct dg_assignment *assignment, size_t *step,
                         struct dg_error *error)
{
    const struct dg_files *files = &assignment->launch->spec.files;
    const size_t seats = assignment->launch->ranks.count;
    struct dg_arena arena = {0};
    int rc;

    if (!assignment->site->folder)
        return 0;
    if (*step == 0)
        rc = make_folders(assignment, &arena, error);
    else
        rc = place_input(assignment, (*step - 1) % seats, &files->items[(*step - 1) / seats],
                         &arena, error);
    dg_arena_free(&arena);
    if (rc < 0)
        return rc;
    return (*step)++ < seats * files->count ? -EINPROGRESS : 0;
}

enum {
    NAMED_SKIP_LIMIT = 100,
};

struct harvest {
    struct dg_channel *slave;
    unsigned skipped;
    const struct dg_assignment *assignment;
    struct dg_arena *arena;
    struct dg_files *outputs;
    char folder[PATH_MAX];
    unsigned rank;
    const char **globs; /* with this rank's number in them */
};

static bool is_wanted(const struct harvest *harvest, const char *path)
{
    for (size_t i = 0; i < harvest->assignment->launch->spec.outputs.count; i++)
        if (dg_output_matches(harvest->globs[i], path))
            return true;
    return false;
}

/* Whether a glob goes down through the folder. */
static bool may_hold_outputs(const struct harvest *harvest, const char *folder)
{
    char start[PATH_MAX];

    for (size_t i = 0; i < harvest->assignment->launch->spec.outputs.count; i++) {
        snprintf(start, sizeof start, "%s", harvest->globs[i]);
        for (char *slash; (slash = strrchr(start, '/'));) {
            *slash = '\0';
            if (fnmatch(start, folder, FNM_PATHNAME | FNM_PERIOD) == 0)
                return true;
        }
    }
    return !*folder || is_wanted(harvest, folder);
}

static void skip(struct harvest *harvest, const char *path, int code)
{
    struct dg_error why;

    if (code == -ENAMETOOLONG)
        dg_error_set(&why, code, "the path %.100s... is longer than %d bytes", path,
                     DG_JOB_PATH_LIMIT);
    else
        dg_error_set(&why, code, "cannot read %.200s: %s", *path ? path : ".", strerror(-code));
    if (harvest->skipped++ < NAMED_SKIP_LIMIT)
        dg_channel_send(harvest->slave, &(struct dg_message){.type = DG_MSG_SKIPPED,
                                                             .rank = harvest->rank,
                                                             .skipped = {why.text}});
}

/* Moves the file to out/. */
static int keep_file(const struct harvest *harvest, const char *source,
                     char hash[DG_HASH_TEXT_SIZE], uint64_t *size)
{
    char kept[PATH_MAX];
    int rc;

    if ((rc = dg_hash_file(source, hash, size, NULL)) < 0 ||
        (rc = dg_path_join(kept, harvest->folder, hash, NULL)) < 0)
        return rc;
    if (rename(source, kept) == 0 || access(kept, F_OK) == 0)
        return 0;
    return dg_file_copy(source, kept, 0400, NULL);
}

static int collect_file(struct harvest *harvest, const FTSENT *entry, const char *path,
                        struct dg_error *error)
{
    struct dg_files *outputs = harvest->outputs;
    struct dg_file file = {.executable = entry->fts_statp->st_mode & S_IXUSR,
                           .rank = harvest->rank};
    char hash[DG_HASH_TEXT_SIZE];

    if (outputs->count == DG_FILE_LIMIT)
        return dg_error_set(error, -E2BIG,
                            "there are more than %d outputs: pack them in an archive",
                            DG_FILE_LIMIT);

    const int rc = strlen(path) > DG_JOB_PATH_LIMIT
                       ? -ENAMETOOLONG
                       : keep_file(harvest, entry->fts_path, hash, &file.size);
    if (rc < 0) {
        skip(harvest, path, rc);
        return 0;
    }

    struct dg_file *items =
        dg_arena_extend(harvest->arena, outputs->items, outputs->count, sizeof *items);
    file.path = dg_arena_text(harvest->arena, path);
    file.hash = dg_arena_text(harvest->arena, hash);
    if (harvest->arena->failed)
        return dg_error_no_memory(error);
    outputs->items = items;
    items[outputs->count++] = file;
    return 0;
}

static int collect_rank(struct harvest *harvest, struct dg_error *error)
{
    const struct dg_texts *globs = &harvest->assignment->launch->spec.outputs;
    char *roots[] = {dg_workspace_path(harvest->assignment, harvest->rank, "work", harvest->arena),
                     NULL};
    int rc = 0;

    harvest->globs = dg_arena_array(harvest->arena, globs->count, sizeof *harvest->globs);
    for (size_t i = 0; harvest->globs && i < globs->count; i++)
        harvest->globs[i] = dg_expand_task(harvest->arena, globs->items[i], harvest->rank);
    if (!roots[0] || !harvest->globs || harvest->arena->failed)
        return dg_error_no_memory(error);

    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return dg_error_errno(error, "cannot read %s", roots[0]);
    for (const FTSENT *entry; rc == 0 && (entry = fts_read(walk));) {
        const char *path = entry->fts_level > 0 ? entry->fts_path + strlen(roots[0]) + 1 : "";
        const bool is_closed =
            entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR;

        if (entry->fts_info == FTS_F && entry->fts_level > 0 && is_wanted(harvest, path))
            rc = collect_file(harvest, entry, path, error);
        else if (is_closed && entry->fts_errno != ENOENT && may_hold_outputs(harvest, path))
            skip(harvest, path, -entry->fts_errno);
    }
    fts_close(walk);
    return rc;
}

int dg_workspace_collect(const struct dg_assignment *assignment, struct dg_channel *slave,
                         struct dg_arena *arena, struct dg_files *outputs, struct dg_error *error)
{
    const struct dg_rank_views *ranks = &assignment->launch->ranks;
    struct harvest harvest = {
        .slave = slave, .assignment = assignment, .arena = arena, .outputs = outputs};

    if (!assignment->site->folder || assignment->launch->spec.outputs.count == 0)
        return 0;

    int rc = dg_path_join(harvest.folder, assignment->site->folder, DG_OUTPUT_FOLDER, error);
    if (rc == 0)
        rc = dg_folder_make(harvest.folder, 0700, error);
    for (size_t i = 0; i < ranks->count && rc == 0; i++) {
        harvest.rank = ranks->items[i].rank;
        rc = collect_rank(&harvest, error);
    }
    return rc;
}
