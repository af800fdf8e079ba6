#include "client/order.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#include <deskgrid/placement.h>

#include "client/library.h"
#include "client/prose.h"
#include "protocol/array.h"
#include "protocol/rules.h"

#define LINE "{line}"
#define LINES_NAME "deskgrid-lines"

int dg_order_note(struct dg_order *order, struct dg_sources *list, const char *path,
                  struct dg_error *error)
{
    struct dg_source *items =
        dg_arena_extend(&order->bundle.arena, list->items, list->count, sizeof *items);

    if (!items)
        return dg_error_no_memory(error);
    items[list->count++] = (struct dg_source){path, order->origin.line, order->origin.folder};
    list->items = items;
    return 0;
}

int dg_order_blame(const struct dg_order *order, unsigned line, struct dg_error *error)
{
    if (line == 0)
        return error->code;
    if (!order->origin.path)
        return dg_error_wrap(error, error->code, "line %u", line);
    return dg_error_wrap(error, error->code, "%s: line %u", order->origin.path, line);
}

/* The master reads the plan too, but here an error can name the file. */
static int take_plan(struct dg_order *order, struct dg_buffer *text, struct dg_error *error)
{
    struct dg_job_spec *spec = &order->spec;
    struct dg_plan *plan = NULL;
    int rc = dg_prose_decode(text, error);

    if (rc >= 0)
        rc = dg_plan_parse(&plan, text->data, text->size, error);
    if (rc == 0 && spec->mpi.ranks == 0)
        spec->mpi.ranks = (unsigned)dg_plan_ranks(plan);
    if (rc == 0)
        rc = dg_plan_extend(plan, spec->mpi.ranks, error);
    dg_plan_free(plan);
    if (rc == 0 && !(spec->plan = dg_arena_text(&order->bundle.arena, text->data)))
        return dg_error_no_memory(error);
    return rc;
}

/* An array picks lines by their numbers, or with "%4" alone only limits how many run at once. */
static int number_lines(struct dg_order *order, size_t count, struct dg_error *error)
{
    const char **tasks = &order->spec.array.tasks;
    struct dg_array array;

    if (count == 0)
        return dg_error_set(error, -EINVAL, "it has no line to make a task of");
    if (!*tasks || **tasks == '%')
        *tasks = dg_arena_printf(&order->bundle.arena, "1-%zu%s", count, *tasks ? *tasks : "");

    int rc = *tasks ? dg_array_parse(&array, *tasks, error) : dg_error_no_memory(error);
    if (rc < 0)
        return rc;
    if (dg_array_next(&array, 0) == 0 || dg_array_next(&array, (unsigned)count + 1) != DG_NO_TASK)
        rc = dg_error_set(error, -EINVAL, "its lines are the tasks 1-%zu, but the array is %.80s",
                          count, *tasks);
    dg_array_free(&array);
    return rc;
}

/* The copy has no name, so that no way of ending leaves it behind. */
static int take_lines(struct dg_order *order, struct dg_buffer *text, struct dg_error *error)
{
    char path[32];
    size_t count;
    int rc;

    if ((rc = dg_prose_tidy_lines(text, &count, error)) < 0 ||
        (rc = number_lines(order, count, error)) < 0)
        return rc;
    order->tidy_lines = tmpfile();
    if (!order->tidy_lines || fwrite(text->data, text->size, 1, order->tidy_lines) != 1 ||
        fflush(order->tidy_lines) != 0)
        return dg_error_errno(error, "cannot make a temporary copy");
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(order->tidy_lines));
    order->spec.array.lines = LINES_NAME;
    return dg_bundle_add_library(&order->bundle, &order->spec.libraries, path, LINES_NAME, error);
}

static int read_source(struct dg_order *order, const struct dg_source *source, size_t limit,
                       int (*take)(struct dg_order *, struct dg_buffer *, struct dg_error *),
                       struct dg_error *error)
{
    struct dg_buffer text = {0};

    if (!source->path)
        return 0;

    const char *path = dg_source_locate(source, &order->bundle.arena);
    int rc = path ? dg_prose_read(path, limit, &text, error) : dg_error_no_memory(error);
    if (rc == 0 && (rc = take(order, &text, error)) < 0)
        dg_error_wrap(error, rc, "%s", strcmp(path, "-") == 0 ? "the standard input" : path);
    dg_buffer_free(&text);
    return rc < 0 ? dg_order_blame(order, source->line, error) : 0;
}

static void run_lines_in_shell(struct dg_order *order)
{
    static const char *arguments[] = {"-c", LINE};
    struct dg_job_spec *spec = &order->spec;

    spec->command.program = "sh";
    spec->command.arguments = (struct dg_texts){arguments, DG_LENGTH(arguments)};
    if (!spec->name && strcmp(order->lines.path, "-") != 0)
        spec->name = dg_arena_printf(&order->bundle.arena, "%.*s", DG_JOB_NAME_LIMIT,
                                     dg_path_name(order->lines.path));
}

/* As with xargs, a line that has no place among the arguments comes after them. */
static int make_room_for_line(struct dg_command *command, struct dg_arena *arena,
                              struct dg_error *error)
{
    struct dg_texts *arguments = &command->arguments;
    const char **items = dg_arena_array(arena, arguments->count + 1, sizeof *items);

    if (!items)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < arguments->count; i++) {
        if (strstr(arguments->items[i], LINE))
            return 0;
        items[i] = arguments->items[i];
    }
    items[arguments->count++] = LINE;
    arguments->items = items;
    return 0;
}

/* The source as that task sees it. Its path is NULL when memory runs out. */
static struct dg_source for_task(struct dg_order *order, struct dg_source source, unsigned task)
{
    source.path = dg_expand_task(&order->bundle.arena, source.path, task);
    return source;
}

static bool differs_by_task(const struct dg_source *source)
{
    struct dg_arena arena = {0};
    const char *one = dg_expand_task(&arena, source->path, 0);
    const char *other = dg_expand_task(&arena, source->path, 1);
    const bool differs = one && other && strcmp(one, other) != 0;

    dg_arena_free(&arena);
    return differs;
}

static int add_input(struct dg_order *order, struct dg_shelf *shelf, struct dg_source source,
                     struct dg_error *error)
{
    const int rc = source.path ? dg_bundle_add(&order->bundle, shelf, &source, error)
                               : dg_error_no_memory(error);

    return rc < 0 ? dg_order_blame(order, source.line, error) : 0;
}

static int add_inputs_of_task(struct dg_order *order, const struct dg_sources *inputs,
                              unsigned task, struct dg_error *error)
{
    struct dg_shelf shelf = {0};
    int rc = 0;

    for (size_t i = 0; i < inputs->count && rc == 0; i++)
        rc = add_input(order, &shelf, for_task(order, inputs->items[i], task), error);
    for (size_t i = 0; i < shelf.files.count && rc == 0; i++) {
        shelf.files.items[i].rank = task;
        rc =
            dg_bundle_append(&order->bundle, &order->spec.task_files, &shelf.files.items[i], error);
    }
    dg_map_free(&shelf.hashes);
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
        rc = dg_order_blame(order, inputs->items[0].line, error);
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
        if (differs_by_task(&inputs->items[i]))
            inputs->items[inputs->count++] = inputs->items[i];
        else
            rc = add_input(order, &order->bundle.common, for_task(order, inputs->items[i], 0),
                           error);
    }
    return rc;
}

static int add_libraries(struct dg_order *order, struct dg_variant *variant, const char *program,
                         const struct dg_client *client, struct dg_error *error)
{
    struct dg_program_needs needs;
    int rc = dg_program_inspect(&needs, program, &order->bundle.arena, error);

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
            dg_client_notice(client, "warning: %s needs %s, which is not here to be sent along",
                             program, library->name);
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

static int add_program(struct dg_order *order, struct dg_variant *variant, struct dg_shelf *shelf,
                       const struct dg_source *source, const struct dg_client *client,
                       struct dg_error *error)
{
    struct dg_arena *arena = &order->bundle.arena;
    int rc = order->lines.path ? make_room_for_line(&variant->command, arena, error) : 0;

    if (rc < 0 || !strchr(source->path, '/'))
        return rc < 0 ? rc : add_libraries(order, variant, NULL, client, error);

    const char *path = dg_source_locate(source, arena);
    const char *name = dg_source_name(source, arena);
    if (!path || !name || !(variant->command.program = dg_arena_printf(arena, "./%s", name)))
        return dg_error_no_memory(error);
    if ((!has_signature(path) && (rc = dg_check_program(path, error)) < 0) ||
        (rc = dg_bundle_add(&order->bundle, shelf, source, error)) < 0)
        return rc;
    return add_libraries(order, variant, path, client, error);
}

static int add_only_program(struct dg_order *order, const struct dg_client *client,
                            struct dg_error *error)
{
    struct dg_job_spec *spec = &order->spec;
    const struct dg_source source = order->programs.count > 0
                                        ? *order->programs.items
                                        : (struct dg_source){.path = spec->command.program};
    struct dg_variant only = {spec->needs.os, spec->needs.arch, spec->command,
                              .libraries = spec->libraries};

    if (add_program(order, &only, &order->bundle.common, &source, client, error) < 0)
        return dg_order_blame(order, source.line, error);
    spec->needs.os = only.os;
    spec->needs.arch = only.arch;
    spec->command = only.command;
    spec->libraries = only.libraries;
    return 0;
}

static int add_variants(struct dg_order *order, const struct dg_client *client,
                        struct dg_error *error)
{
    for (size_t i = 0; i < order->spec.variants.count; i++) {
        struct dg_variant *variant = &order->spec.variants.items[i];
        struct dg_shelf shelf = {0};
        const int rc =
            add_program(order, variant, &shelf, &order->programs.items[i], client, error);

        variant->files = shelf.files;
        dg_map_free(&shelf.hashes);
        if (rc < 0)
            return dg_order_blame(order, order->programs.items[i].line, error);
    }
    order->spec.command = order->spec.variants.items->command;
    return 0;
}

static int gather_files(struct dg_order *order, const struct dg_client *client,
                        struct dg_error *error)
{
    const bool has_variants = order->spec.variants.count > 0;
    int rc;

    if ((!has_variants && (rc = add_only_program(order, client, error)) < 0) ||
        (rc = add_common_inputs(order, error)) < 0 ||
        (has_variants && (rc = add_variants(order, client, error)) < 0))
        return rc;
    order->spec.files = order->bundle.common.files;
    return order->inputs.count > 0 ? add_inputs_of_tasks(order, &order->inputs, error) : 0;
}

static int check(const struct dg_order *order, struct dg_error *error)
{
    const struct dg_job_spec *spec = &order->spec;
    const bool is_for_ranks = spec->placement || spec->transport != DG_TRANSPORT_AUTO ||
                              spec->compression != DG_COMPRESSION_ADAPTIVE;
    int rc = dg_check_job(spec, error);

    if (rc == 0 && spec->mpi.ranks == 0 && is_for_ranks)
        rc = dg_error_set(error, -EINVAL,
                          "placement, transport and compression are for an MPI job: say how many "
                          "ranks it has");
    if (rc == 0 && spec->mpi.ranks > 0 && (spec->speculate || spec->adaptive_limit))
        rc = dg_error_set(error, -EINVAL,
                          "speculation and an automatic time limit compare the tasks of an array, "
                          "and cannot be had for ranks");
    return rc < 0 ? dg_order_blame(order, order->origin.line, error) : 0;
}

static void make_ticket(struct dg_order *order)
{
    unsigned char bytes[sizeof order->ticket / 2];

    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(order->ticket, sizeof order->ticket, bytes, sizeof bytes);
}

int dg_order_complete(struct dg_order *order, bool is_gang, const struct dg_client *client,
                      struct dg_error *error)
{
    struct dg_job_spec *spec = &order->spec;
    int rc;

    if (sodium_init() < 0)
        return dg_error_set(error, -EIO, "cannot start libsodium");
    if ((rc = read_source(order, &order->plan, DG_PLAN_LIMIT, take_plan, error)) < 0 ||
        (rc = read_source(order, &order->lines, DG_LINES_LIMIT_MIB * DG_MIB, take_lines, error)) <
            0)
        return rc;
    if (!spec->command.program)
        run_lines_in_shell(order);
    if (is_gang && spec->mpi.ranks == 0)
        spec->mpi.ranks = 1;
    if (!spec->name)
        spec->name = dg_arena_printf(&order->bundle.arena, "%.*s", DG_JOB_NAME_LIMIT,
                                     dg_path_name(spec->command.program));
    make_ticket(order);
    /* Checked twice, so that a slip shows before large inputs are hashed. */
    if ((rc = check(order, error)) < 0 || (rc = gather_files(order, client, error)) < 0)
        return rc;
    return check(order, error);
}

void dg_order_free(struct dg_order *order)
{
    if (order->tidy_lines)
        fclose(order->tidy_lines);
    dg_bundle_free(&order->bundle);
}
