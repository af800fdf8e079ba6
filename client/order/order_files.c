/* Finding and hashing the files that an order sends: programs, their libraries, and inputs. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "order/order.h"
#include "order/shared_libraries.h"
#include "protocol/array.h"
#include "protocol/rules.h"

/* The source as that task sees it. Its path is NULL when memory runs out. */
static struct dg_source for_task(struct dg_order *order, struct dg_source source, unsigned task)
{
    const bool has_line = task > 0 && task <= order->line_texts.count;
    const char *text = has_line ? order->line_texts.items[task - 1] : "";
    const struct dg_excerpt line = {.data = text, .size = strlen(text)};

    source.path =
        dg_expand(&order->bundle.arena, source.path, task, order->lines.path ? &line : NULL, false);
    return source;
}

static bool differs_by_task(const struct dg_order *order, const struct dg_source *source)
{
    struct dg_arena arena = {0};
    const char *one = dg_expand_task(&arena, source->path, 0);
    const char *other = dg_expand_task(&arena, source->path, 1);
    const bool differs = one && other && strcmp(one, other) != 0;

    dg_arena_free(&arena);
    return differs || (order->lines.path && dg_takes_line(source->path));
}

static int add_input(struct dg_order *order, struct dg_file_set *set, struct dg_source source,
                     struct dg_error *error)
{
    const int rc = source.path ? dg_bundle_add(&order->bundle, set, &source, error)
                               : dg_error_no_memory(error);

    return rc < 0 ? dg_order_locate_error(order, source.line, error) : 0;
}

static int add_inputs_of_task(struct dg_order *order, const struct dg_sources *inputs,
                              unsigned task, struct dg_error *error)
{
    struct dg_file_set set = {0};
    int rc = 0;

    for (size_t i = 0; i < inputs->count && rc == 0; i++)
        rc = add_input(order, &set, for_task(order, inputs->items[i], task), error);
    for (size_t i = 0; i < set.files.count && rc == 0; i++) {
        set.files.items[i].rank = task;
        rc = dg_bundle_append(&order->bundle, &order->spec.task_files, &set.files.items[i], error);
    }
    dg_map_free(&set.hashes);
    return rc;
}

static int add_inputs_of_tasks(struct dg_order *order, const struct dg_sources *inputs,
                               struct dg_error *error)
{
    const struct dg_job_spec *spec = &order->spec;
    struct dg_array array;
    char ranks[32];

    snprintf(ranks, sizeof ranks, "0-%u", DG_MAX(spec->mpi.ranks, 1) - 1);

    int rc = dg_array_parse(&array, spec->array.tasks ? spec->array.tasks : ranks, error);
    if (rc < 0)
        return rc;
    if (array.count > DG_FILE_LIMIT / inputs->count) {
        dg_error_set(error, -EINVAL, "%s makes more than %d files of single tasks: split the array",
                     inputs->items[0].path, DG_FILE_LIMIT);
        rc = dg_order_locate_error(order, inputs->items[0].line, error);
    }
    for (unsigned task = dg_array_next(&array, 0); task != DG_NO_TASK && rc == 0;
         task = dg_array_next(&array, task + 1))
        rc = add_inputs_of_task(order, inputs, task, error);
    dg_array_free(&array);
    return rc;
}

/* Leaves in the order's list only those that differ from task to task. */
static int add_common_inputs(struct dg_order *order, struct dg_error *error)
{
    struct dg_sources *inputs = &order->inputs;
    const size_t count = inputs->count;
    int rc = 0;

    inputs->count = 0;
    for (size_t i = 0; i < count && rc == 0; i++) {
        if (differs_by_task(order, &inputs->items[i]))
            inputs->items[inputs->count++] = inputs->items[i];
        else
            rc = add_input(order, &order->bundle.common, for_task(order, inputs->items[i], 0),
                           error);
    }
    return rc;
}

static int add_libraries(struct dg_order *order, struct dg_variant *variant, const char *program,
                         struct dg_error *error)
{
    struct dg_arena *arena = &order->bundle.arena;
    struct dg_program_needs needs;
    int rc = dg_program_inspect(&needs, program, arena, error);

    if (rc < 0)
        return rc;
    variant->os = variant->os ? variant->os : needs.os;
    variant->arch = variant->arch ? variant->arch : needs.arch;
    for (size_t i = 0; i < needs.library_count && rc == 0; i++) {
        const struct dg_shared_library *library = &needs.libraries[i];

        if (library->path)
            rc = dg_bundle_add_library(&order->bundle, &variant->libraries, library->path,
                                       library->name, error);
        else
            dg_texts_add(&order->warnings, arena,
                         dg_arena_printf(arena, "%s needs %s, which is not here to be sent along",
                                         program, library->name));
    }
    return rc;
}

/* A script or a binary runs on a slave even if it has lost its execute bit on the way here. */
static bool has_signature(const char *path)
{
    struct stat status;
    char head[8] = "";
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;

    if (!file)
        return false;
    head[fread(head, 1, sizeof head - 1, file)] = '\0';
    fclose(file);
    return strstr(head, "#!") == head || strstr(head, "\xef\xbb\xbf#!") == head ||
           strstr(head, "\177ELF") == head;
}

static int add_program(struct dg_order *order, struct dg_variant *variant, struct dg_file_set *set,
                       const struct dg_source *source, struct dg_error *error)
{
    struct dg_arena *arena = &order->bundle.arena;
    int rc;

    if (!strchr(source->path, '/'))
        return add_libraries(order, variant, NULL, error);

    const char *path = dg_source_locate(source, arena);
    const char *name = dg_source_name(source, arena);
    if (!path || !name || !(variant->command.program = dg_arena_printf(arena, "./%s", name)))
        return dg_error_no_memory(error);
    if ((!has_signature(path) && (rc = dg_check_executable(path, error)) < 0) ||
        (rc = dg_bundle_add(&order->bundle, set, source, error)) < 0)
        return rc;
    return add_libraries(order, variant, path, error);
}

static int add_only_program(struct dg_order *order, struct dg_error *error)
{
    struct dg_job_spec *spec = &order->spec;
    const struct dg_source source = order->programs.count > 0
                                        ? *order->programs.items
                                        : (struct dg_source){.path = spec->command.program};
    struct dg_variant only = {spec->needs.os, spec->needs.arch, spec->command,
                              .libraries = spec->libraries};

    if (add_program(order, &only, &order->bundle.common, &source, error) < 0)
        return dg_order_locate_error(order, source.line, error);
    spec->needs.os = only.os;
    spec->needs.arch = only.arch;
    spec->command = only.command;
    spec->libraries = only.libraries;
    return 0;
}

static int add_variants(struct dg_order *order, struct dg_error *error)
{
    for (size_t i = 0; i < order->spec.variants.count; i++) {
        struct dg_variant *variant = &order->spec.variants.items[i];
        struct dg_file_set set = {0};
        const int rc = add_program(order, variant, &set, &order->programs.items[i], error);

        variant->files = set.files;
        dg_map_free(&set.hashes);
        if (rc < 0)
            return dg_order_locate_error(order, order->programs.items[i].line, error);
    }
    order->spec.command = order->spec.variants.items->command;
    return 0;
}

int dg_order_gather_files(struct dg_order *order, struct dg_error *error)
{
    const bool has_variants = order->spec.variants.count > 0;
    int rc;

    if ((!has_variants && (rc = add_only_program(order, error)) < 0) ||
        (rc = add_common_inputs(order, error)) < 0 ||
        (has_variants && (rc = add_variants(order, error)) < 0))
        return rc;
    order->spec.files = order->bundle.common.files;
    return order->inputs.count > 0 ? add_inputs_of_tasks(order, &order->inputs, error) : 0;
}
