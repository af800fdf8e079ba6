/* The order of the search is that of ld.so(8). */
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/binary.h"
#include "base/list.h"
#include "order/library_index.h"
#include "order/shared_libraries.h"
#include "protocol/rules.h"

#define DEFAULT_FOLDERS "/lib64:/usr/lib64:/lib:/usr/lib"
/* Once installed, and in a build folder. */
#define OWN_FOLDERS "$ORIGIN/../lib/deskgrid/lib:$ORIGIN/../lib"

/* These work only with the loader, or the kernel's driver, that they were installed with. */
static const char *const machines_own[] = {
    "libc.so*",    "ld-linux*",          "libm.so*",         "libpthread.so*",
    "libdl.so*",   "librt.so*",          "libutil.so*",      "libresolv.so*",
    "libanl.so*",  "libmvec.so*",        "libnsl.so.1",      "libnss_*",
    "ld.so*",      "ld64.so*",           "libthread_db.so*", "libBrokenLocale.so*",
    "libc.musl-*", "libc_malloc_debug*", "libcuda.so*",      "libnvidia-*",
};

/* The program, or a library that has been found. */
struct object {
    struct dg_list node;
    const struct object *loader; /* the first that needed it */
    const char *path;
    const char *origin; /* its folder */
    struct dg_binary binary;
};

struct search {
    struct dg_program_needs *needs;
    struct dg_arena *arena;
    struct object program;
    bool is_binary;
    struct dg_list unread; /* objects whose libraries are still to be found */
    struct dg_buffer index;
};

static bool is_machines_own(const char *name)
{
    for (size_t i = 0; i < DG_LENGTH(machines_own); i++)
        if (fnmatch(machines_own[i], dg_path_name(name), 0) == 0)
            return true;
    return false;
}

static const char *folder_of(struct dg_arena *arena, const char *path)
{
    char *copy = dg_arena_text(arena, path);

    return copy ? dirname(copy) : ".";
}

/* For a program, unlike a library, the loader follows links first. */
static const char *origin_of_program(struct dg_arena *arena, const char *program)
{
    char real[PATH_MAX];

    return program && realpath(program, real) ? folder_of(arena, real) : ".";
}

static struct object *try_path(struct search *search, const char *path)
{
    struct dg_binary binary;

    if (!dg_binary_read(&binary, path, search->arena) ||
        (search->is_binary && binary.kind != search->program.binary.kind))
        return NULL;

    struct object *object = dg_arena_array(search->arena, 1, sizeof *object);
    if (object)
        *object = (struct object){.path = dg_arena_text(search->arena, path),
                                  .origin = folder_of(search->arena, path),
                                  .binary = binary};
    return object;
}

/* The length of the $ORIGIN or ${ORIGIN} that the text starts with, or 0. */
static size_t match_origin(const char *text)
{
    static const char *const spellings[] = {"$ORIGIN", "${ORIGIN}"};

    for (size_t i = 0; i < DG_LENGTH(spellings); i++)
        if (strncmp(text, spellings[i], strlen(spellings[i])) == 0)
            return strlen(spellings[i]);
    return 0;
}

/* `folders` may be NULL. An empty one among them is the current folder. */
static struct object *try_folders(struct search *search, const char *folders,
                                  const char *separators, const char *origin, const char *name)
{
    struct object *found = NULL;
    char path[PATH_MAX];

    for (const char *at = folders && *folders ? folders : NULL; at && !found;) {
        const size_t size = strcspn(at, separators);
        const size_t skip = match_origin(at);
        const char *start = size == 0 ? "." : "";

        if (snprintf(path, sizeof path, "%s%.*s/%s", skip ? origin : start, (int)(size - skip),
                     at + skip, name) < (int)sizeof path)
            found = try_path(search, path);
        at = at[size] ? at + size + 1 : NULL;
    }
    return found;
}

static struct object *try_installed(struct search *search, const char *name)
{
    struct object *found = NULL;
    size_t cursor = 0;

    if (!search->index.data)
        dg_library_index_load(&search->index);
    for (const char *path; !found && (path = dg_library_index_next(&search->index, name, &cursor));)
        found = try_path(search, path);
    return found ? found : try_folders(search, DEFAULT_FOLDERS, ":", NULL, name);
}

static struct object *find_own_mpi(struct search *search)
{
    return try_folders(search, OWN_FOLDERS, ":", origin_of_program(search->arena, "/proc/self/exe"),
                       DG_MPI_LIBRARY);
}

static struct object *find_as_loader(struct search *search, const struct object *asker,
                                     const char *name)
{
    struct object *found = NULL;

    /* An RPATH also serves all that its object loads, unless they have a RUNPATH. */
    for (const struct object *object = asker->binary.runpath ? NULL : asker; object && !found;
         object = object->loader)
        if (!object->binary.runpath)
            found = try_folders(search, object->binary.rpath, ":", object->origin, name);
    if (!found)
        found = try_folders(search, getenv("LD_LIBRARY_PATH"), ":;", search->program.origin, name);
    if (!found)
        found = try_folders(search, asker->binary.runpath, ":", asker->origin, name);
    return found ? found : try_installed(search, name);
}

static struct object *find(struct search *search, const struct object *asker, const char *name)
{
    struct object *own = strcmp(name, DG_MPI_LIBRARY) == 0 ? find_own_mpi(search) : NULL;

    return own ? own : find_as_loader(search, asker, name);
}

static const struct dg_shared_library *listed(const struct dg_program_needs *needs,
                                              const char *name)
{
    for (size_t i = 0; i < needs->library_count; i++)
        if (strcmp(needs->libraries[i].name, name) == 0)
            return &needs->libraries[i];
    return NULL;
}

static void list(struct search *search, const char *name, const struct object *object)
{
    struct dg_program_needs *needs = search->needs;
    struct dg_shared_library *libraries =
        dg_arena_extend(search->arena, needs->libraries, needs->library_count, sizeof *libraries);

    if (!libraries)
        return;
    libraries[needs->library_count++] =
        (struct dg_shared_library){name, object ? object->path : NULL};
    needs->libraries = libraries;
}

static void find_libraries_of(struct search *search, const struct object *asker)
{
    for (size_t i = 0; i < asker->binary.needed_count; i++) {
        const char *name = asker->binary.needed[i];

        /* The loader takes a name with a slash as it stands, so a copy would not be used. */
        if (strchr(name, '/') || is_machines_own(name) || listed(search->needs, name))
            continue;

        struct object *found = find(search, asker, name);
        list(search, name, found);
        if (found) {
            found->loader = asker;
            dg_list_append(&search->unread, &found->node);
        }
    }
}

static struct search begin_search(const char *program, struct dg_arena *arena)
{
    struct search search = {.arena = arena,
                            .program = {.origin = origin_of_program(arena, program)}};

    search.is_binary = program && dg_binary_read(&search.program.binary, program, arena);
    return search;
}

const char *dg_program_lost_mpi_folder(const char *program, struct dg_arena *arena)
{
    struct search search = begin_search(program, arena);
    const struct dg_binary *binary = &search.program.binary;
    const struct object *own = NULL;

    for (size_t i = 0; i < binary->needed_count; i++)
        if (strcmp(binary->needed[i], DG_MPI_LIBRARY) == 0 &&
            !find_as_loader(&search, &search.program, DG_MPI_LIBRARY))
            own = find_own_mpi(&search);
    dg_buffer_free(&search.index);
    return own ? own->origin : NULL;
}

int dg_program_inspect(struct dg_program_needs *needs, const char *program, struct dg_arena *arena,
                       struct dg_error *error)
{
    struct search search = begin_search(program, arena);

    search.needs = needs;
    *needs = (struct dg_program_needs){.os = search.is_binary ? "linux" : NULL,
                                       .arch = search.program.binary.arch};
    dg_list_init(&search.unread);
    find_libraries_of(&search, &search.program);
    for (struct dg_list *node; (node = dg_list_pop(&search.unread));)
        find_libraries_of(&search, DG_OWNER(node, struct object, node));

    const struct dg_shared_library *mpi = listed(needs, DG_MPI_LIBRARY);
    const bool lacks_mpi = mpi && !mpi->path;
    const struct object *spare = mpi ? NULL : find(&search, &search.program, DG_MPI_LIBRARY);
    if (spare)
        list(&search, DG_MPI_LIBRARY, spare);
    dg_buffer_free(&search.index);
    if (lacks_mpi)
        return dg_error_set(
            error, -EINVAL,
            "cannot find " DG_MPI_LIBRARY " for %s: add its folder to LD_LIBRARY_PATH", program);
    return arena->failed ? dg_error_no_memory(error) : 0;
}
