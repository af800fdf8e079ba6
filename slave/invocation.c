#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/frame.h"
#include "protocol/rules.h"
#include "slave/workspace.h"

#define LIBRARY_PATH "LD_LIBRARY_PATH="

struct builder {
    struct dg_arena *arena;
    struct dg_texts list;
};

static void append(struct builder *builder, const char *text)
{
    const char **items =
        dg_arena_extend(builder->arena, builder->list.items, builder->list.count, sizeof *items);

    if (!items)
        return;
    items[builder->list.count++] = text;
    builder->list.items = items;
}

/* The entry that sets the same variable as "NAME=..." does, or NULL. */
static const char **find_setting(const struct builder *builder, const char *setting)
{
    const size_t size = strcspn(setting, "=") + 1;

    for (size_t i = 0; i < builder->list.count; i++)
        if (strncmp(builder->list.items[i], setting, size) == 0)
            return &builder->list.items[i];
    return NULL;
}

/* Accepts NULL, which has marked the arena as failed. */
static void set(struct builder *builder, const char *setting)
{
    const char **earlier = setting ? find_setting(builder, setting) : NULL;

    if (earlier)
        *earlier = setting;
    else if (setting)
        append(builder, setting);
}

/* Nothing of the slave's owner leaks into a job, but for where programs are. */
static void set_fresh_environment(struct builder *builder, const struct dg_assignment *assignment,
                                  unsigned rank, const char *folder)
{
    struct dg_arena *arena = builder->arena;
    const char *path = getenv("PATH");
    const char *temporary = dg_workspace_path(assignment, rank, "tmp", arena);
    const char *checkpoint = dg_workspace_path(assignment, rank, "checkpoint", arena);

    if (!temporary || !checkpoint)
        return;
    set(builder, dg_arena_printf(arena, "PATH=%s", path ? path : "/usr/local/bin:/usr/bin:/bin"));
    set(builder, dg_arena_printf(arena, "HOME=%s", folder));
    set(builder, dg_arena_printf(arena, "TMPDIR=%s", temporary));
    set(builder, dg_arena_printf(arena, "DESKGRID_CHECKPOINT=%s", checkpoint));
    set(builder, "LANG=C.UTF-8");
}

/* The loader looks here before it follows a program's RUNPATH. */
static void prefer_shipped_libraries(struct builder *builder, const char *job_folder)
{
    const char **own = find_setting(builder, LIBRARY_PATH);

    set(builder, dg_arena_printf(builder->arena, LIBRARY_PATH "%s/lib%s%s", job_folder,
                                 own ? ":" : "", own ? *own + strlen(LIBRARY_PATH) : ""));
}

static const char **build_environment(const struct dg_assignment *assignment, unsigned rank,
                                      const char *folder, int link_fd, struct dg_arena *arena)
{
    const struct dg_job_spec *spec = &assignment->launch->spec;
    struct builder builder = {.arena = arena};

    if (folder)
        set_fresh_environment(&builder, assignment, rank, folder);
    for (char **setting = environ; !folder && *setting; setting++)
        append(&builder, *setting);
    for (size_t i = 0; i < spec->environment.count; i++)
        set(&builder, spec->environment.items[i]);
    if (folder && spec->libraries.count > 0)
        prefer_shipped_libraries(&builder, assignment->site->folder);
    set(&builder, dg_arena_printf(arena, "DESKGRID_JOB=%" PRIu64, assignment->job));
    set(&builder, dg_arena_printf(arena, "DESKGRID_TASK=%u", rank));
    set(&builder, dg_arena_printf(arena, "DESKGRID_ATTEMPT=%u", assignment->attempt));
    set(&builder, dg_arena_printf(arena, "DESKGRID_SLAVE=%s", assignment->site->slave));
    set(&builder, dg_arena_printf(arena, DG_LINK_VARIABLE "=%d", link_fd));
    append(&builder, NULL);
    return builder.list.items;
}

static const char **build_arguments(const struct dg_command *command, unsigned rank,
                                    struct dg_arena *arena)
{
    struct builder builder = {.arena = arena};

    append(&builder, command->program);
    for (size_t i = 0; i < command->arguments.count; i++)
        append(&builder, dg_expand_task(arena, command->arguments.items[i], rank));
    append(&builder, NULL);
    return builder.list.items;
}

int dg_invocation_build(const struct dg_assignment *assignment, unsigned rank, int link_fd,
                        struct dg_arena *arena, struct dg_invocation *invocation)
{
    const char *folder =
        assignment->site->folder ? dg_workspace_path(assignment, rank, "work", arena) : NULL;

    *invocation = (struct dg_invocation){
        .arguments = build_arguments(&assignment->launch->spec.command, rank, arena),
        .environment = build_environment(assignment, rank, folder, link_fd, arena),
        .folder = folder,
    };
    return arena->failed ? -ENOMEM : 0;
}
