#include "sandbox/permits.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/tree.h"
#include "machine/machine.h"

static const char *const system_paths[] = {
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/proc", "/sys",
    /* Where other systems keep programs, and where programs keep parts of themselves. */
    "/nix/store", "/gnu/store", "/run/current-system", "/var/cache/fontconfig", "/var/lib/gems",
    "/var/lib/ghc", "/var/lib/ghostscript", "/var/lib/texmf",
    /* Often a link into /run. */
    "/etc/resolv.conf"};

static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
                                      "/dev/random", "/dev/urandom", "/dev/tty"};

struct lister {
    struct dg_permits permits;
    struct dg_arena *arena;
    const char *hidden[4];
    enum dg_access access;
};

bool dg_path_is_within(const char *path, const char *folder)
{
    const size_t size = folder && strcmp(folder, "/") != 0 ? strlen(folder) : 0;

    return folder && strncmp(path, folder, size) == 0 && (path[size] == '/' || path[size] == '\0');
}

static bool is_covered(const struct dg_permits *permits, const char *path, enum dg_access access)
{
    for (size_t i = 0; i < permits->count; i++) {
        const struct dg_permit *permit = &permits->items[i];
        const bool suffices = access != DG_ACCESS_WRITE || permit->access == DG_ACCESS_WRITE;

        if (permit->access != DG_ACCESS_LINK && suffices && dg_path_is_within(path, permit->path))
            return true;
    }
    return false;
}

static void append(struct lister *lister, const char *path, enum dg_access access)
{
    struct dg_permits *permits = &lister->permits;

    if (is_covered(permits, path, access))
        return;

    struct dg_permit *items =
        dg_arena_extend(lister->arena, permits->items, permits->count, sizeof *items);
    if (!items)
        return;
    items[permits->count] = (struct dg_permit){dg_arena_text(lister->arena, path), access};
    permits->items = items;
    permits->count += items[permits->count].path != NULL;
}

static void add_real(struct lister *lister, const char *path);

static void add_entries(struct lister *lister, const char *folder)
{
    DIR *entries = opendir(folder);
    char path[PATH_MAX];
    struct stat status;

    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (!dg_path_is_confined(entry->d_name) ||
            dg_path_join(path, folder[1] ? folder : "", entry->d_name, NULL) < 0 ||
            lstat(path, &status) < 0)
            continue;
        if (S_ISLNK(status.st_mode))
            append(lister, path, DG_ACCESS_LINK);
        else
            add_real(lister, path);
    }
    closedir(entries);
}

static void add_real(struct lister *lister, const char *path)
{
    bool holds_hidden = false;

    for (size_t i = 0; i < DG_LENGTH(lister->hidden); i++) {
        if (dg_path_is_within(path, lister->hidden[i]))
            return;
        holds_hidden |= lister->hidden[i] && dg_path_is_within(lister->hidden[i], path);
    }
    if (holds_hidden)
        add_entries(lister, path);
    else
        append(lister, path, lister->access);
}

/* Adds the links that the path passes through, each by the real path of its folder. */
static void add_links(struct lister *lister, const char *path)
{
    char folder[PATH_MAX] = "";
    char step[PATH_MAX];
    struct stat status;

    while (*(path += strspn(path, "/"))) {
        const int size = (int)strcspn(path, "/");

        if (snprintf(step, sizeof step, "%s/%.*s", folder[1] ? folder : "", size, path) >=
                PATH_MAX ||
            lstat(step, &status) < 0 || !realpath(step, folder))
            return;
        if (S_ISLNK(status.st_mode))
            append(lister, step, DG_ACCESS_LINK);
        path += size;
    }
}

static void add(struct lister *lister, const char *path)
{
    char real[PATH_MAX];

    if (*path != '/' || !realpath(path, real))
        return;
    add_real(lister, real);
    if (strcmp(real, path) != 0 && is_covered(&lister->permits, real, DG_ACCESS_READ))
        add_links(lister, path);
}

static void add_all(struct lister *lister, const char *const *paths, size_t count,
                    enum dg_access access)
{
    lister->access = access;
    for (size_t i = 0; i < count; i++)
        add(lister, paths[i]);
}

static const char *within(const char *folder, const char *name, struct dg_arena *arena)
{
    return folder ? dg_arena_printf(arena, "%s/%s", folder, name) : NULL;
}

struct dg_permits dg_permits_list(const struct dg_policy *policy, struct dg_arena *arena)
{
    struct lister lister = {.arena = arena,
                            .hidden = {policy->home, policy->state,
                                       within(policy->pool, "master", arena),
                                       within(policy->pool, "slave.conf", arena)}};
    char folder[PATH_MAX];

    add_all(&lister, system_paths, DG_LENGTH(system_paths), DG_ACCESS_READ);
    for (const char *path = policy->path; dg_path_next_folder(&path, folder);)
        add(&lister, folder);
    add_all(&lister, devices, DG_LENGTH(devices), DG_ACCESS_WRITE);

    lister.hidden[0] = NULL; /* the owner may open the home, but not the state */
    add_all(&lister, policy->readable.items, policy->readable.count, DG_ACCESS_READ);
    add_all(&lister, policy->writable.items, policy->writable.count, DG_ACCESS_WRITE);
    return lister.permits;
}

void dg_permits_add(struct dg_permits *permits, const char *path, enum dg_access access,
                    struct dg_arena *arena)
{
    struct lister lister = {.permits = *permits, .arena = arena, .access = access};

    add(&lister, path);
    *permits = lister.permits;
}

char *dg_permits_trim_path(const struct dg_policy *policy, struct dg_arena *arena)
{
    const struct dg_permits permits = dg_permits_list(policy, arena);
    char *trimmed = dg_arena_text(arena, "");
    char folder[PATH_MAX];
    char real[PATH_MAX];

    for (const char *path = policy->path; trimmed && dg_path_next_folder(&path, folder);) {
        /* One that is missing may be made later. */
        const bool stays = realpath(folder, real) ? is_covered(&permits, real, DG_ACCESS_READ)
                                                  : !dg_path_is_within(folder, policy->home);

        if (*folder == '/' && stays)
            trimmed = dg_arena_printf(arena, "%s%s%s", trimmed, *trimmed ? ":" : "", folder);
    }
    return trimmed;
}
