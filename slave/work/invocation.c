#include "work/invocation.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "machine/machine.h"
#include "protocol/placeholders.h"
#include "work/layout.h"
#include "work/process.h"

#define TASK_SETTING "DESKGRID_TASK="
#define ATTEMPT_SETTING "DESKGRID_ATTEMPT="
#define LINK_SETTING DG_LINK_VARIABLE "="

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

static void unset(struct builder *builder, const char *setting)
{
    const char **place = find_setting(builder, setting);

    if (place)
        *place = builder->list.items[--builder->list.count];
}

/* NULL if the variable is not set, or is empty. */
static const char *value_of(const struct builder *builder, const char *setting)
{
    const char **own = find_setting(builder, setting);

    return own && (*own)[strlen(setting)] ? *own + strlen(setting) : NULL;
}

/* Nothing of the slave's owner leaks into a job, but for where programs are. */
static void set_fresh_environment(struct builder *builder, const char *workspace, unsigned cores)
{
    struct dg_arena *arena = builder->arena;

    set(builder, dg_arena_printf(arena, "PATH=%s", dg_machine_path()));
    set(builder, dg_arena_printf(arena, "HOME=%s/" DG_WORK_FOLDER, workspace));
    set(builder, dg_arena_printf(arena, "TMPDIR=%s/" DG_TEMPORARY_FOLDER, workspace));
    set(builder, "LANG=C.UTF-8");
    set(builder, dg_arena_printf(arena, "OMP_NUM_THREADS=%u", cores));
}

static void point_to_job_files(struct builder *builder, const struct dg_keeper *keeper,
                               const char *workspace)
{
    struct dg_arena *arena = builder->arena;
    const char *path = value_of(builder, "PATH=");
    const char *libraries = value_of(builder, "LD_LIBRARY_PATH=");

    set(builder, dg_arena_printf(arena, "PATH=%s%s%s/" DG_SHARED_FOLDER, path ? path : "",
                                 path ? ":" : "", keeper->site->folder));
    /* The loader looks here before it follows a program's RUNPATH. */
    if (keeper->spec->libraries.count > (keeper->spec->array.lines ? 1 : 0))
        set(builder, dg_arena_printf(arena, "LD_LIBRARY_PATH=%s/" DG_LIBRARY_FOLDER "%s%s",
                                     keeper->site->folder, libraries ? ":" : "",
                                     libraries ? libraries : ""));
    set(builder, dg_arena_printf(arena, "DESKGRID_CHECKPOINT=%s/" DG_CHECKPOINT_FOLDER, workspace));
    set(builder, dg_arena_printf(arena, "DESKGRID_CORES=%u", dg_spec_cores(keeper->spec)));
}

struct dg_texts dg_invocation_settings(const struct dg_keeper *keeper, const char *workspace,
                                       struct dg_arena *arena)
{
    const struct dg_job_spec *spec = keeper->spec;
    struct builder builder = {.arena = arena};

    if (workspace)
        set_fresh_environment(&builder, workspace, dg_spec_cores(spec));
    for (char **setting = environ; !workspace && *setting; setting++)
        append(&builder, *setting);
    for (size_t i = 0; i < spec->environment.count; i++)
        set(&builder, spec->environment.items[i]);
    if (workspace)
        point_to_job_files(&builder, keeper, workspace);
    set(&builder, dg_arena_printf(arena, "DESKGRID_JOB=%" PRIu64, keeper->order.job));
    set(&builder, dg_arena_printf(arena, "DESKGRID_SLAVE=%s", keeper->site->slave));
    unset(&builder, TASK_SETTING);
    unset(&builder, ATTEMPT_SETTING);
    unset(&builder, LINK_SETTING);
    return builder.list;
}

const char **dg_invocation_environment(const struct dg_texts *settings, struct dg_unit unit,
                                       int link_fd, struct dg_arena *arena)
{
    const char *own[] = {
        dg_arena_printf(arena, TASK_SETTING "%u", unit.task),
        dg_arena_printf(arena, ATTEMPT_SETTING "%u", unit.attempt),
        link_fd < 0 ? NULL : dg_arena_printf(arena, LINK_SETTING "%d", link_fd),
        NULL,
    };
    const char **list = dg_arena_array(arena, settings->count + DG_LENGTH(own), sizeof *list);

    if (list) {
        memcpy(list, settings->items, settings->count * sizeof *list);
        memcpy(list + settings->count, own, sizeof own);
    }
    return list;
}

const char **dg_invocation_expand(struct dg_keeper *keeper, const struct dg_texts *texts,
                                  size_t room, unsigned task, struct dg_arena *arena)
{
    const struct dg_job_spec *spec = keeper->spec;
    const struct dg_excerpt line = dg_lines_find(&keeper->lines, task);
    const char **list = dg_arena_array(arena, room + texts->count + 1, sizeof *list);

    for (size_t i = 0; list && i < texts->count; i++)
        list[room + i] = strchr(texts->items[i], '{')
                             ? dg_expand(arena, texts->items[i], task,
                                         spec->array.lines ? &line : NULL, texts == &spec->outputs)
                             : texts->items[i];
    return list;
}
