#include "order/order.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/placement.h>

#include "base/prose.h"
#include "base/tree.h"
#include "protocol/array.h"
#include "protocol/rules.h"

#define LINES_NAME "deskgrid-lines"

void dg_order_set_command(struct dg_order *order, char **words)
{
    struct dg_command *command = &order->spec.command;

    command->program = words[0];
    command->arguments = (struct dg_texts){(const char **)words + 1, 0};
    while (command->arguments.items[command->arguments.count])
        command->arguments.count++;
}

int dg_order_add_source(struct dg_order *order, struct dg_sources *list, const char *path,
                        struct dg_error *error)
{
    struct dg_source *source = DG_ADD_ITEM(list, &order->bundle.arena);

    if (!source)
        return dg_error_no_memory(error);
    *source = (struct dg_source){path, order->origin.line, order->origin.folder};
    return 0;
}

int dg_order_locate_error(const struct dg_order *order, unsigned line, struct dg_error *error)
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

static bool names_inputs_by_line(const struct dg_order *order)
{
    for (size_t i = 0; i < order->inputs.count; i++)
        if (dg_takes_line(order->inputs.items[i].path))
            return true;
    return false;
}

static int split_lines(struct dg_order *order, const char *text, size_t count,
                       struct dg_error *error)
{
    struct dg_texts *lines = &order->line_texts;
    char *rest = dg_arena_text(&order->bundle.arena, text);

    lines->items = dg_arena_array(&order->bundle.arena, count, sizeof *lines->items);
    if (!rest || !lines->items)
        return dg_error_no_memory(error);
    while (lines->count < count)
        lines->items[lines->count++] = strsep(&rest, "\n");
    return 0;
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
    if (names_inputs_by_line(order) && (rc = split_lines(order, text->data, count, error)) < 0)
        return rc;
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
    return rc < 0 ? dg_order_locate_error(order, source->line, error) : 0;
}

static void run_lines_in_shell(struct dg_order *order)
{
    static const char *arguments[] = {"-c", DG_LINE_MARK};
    struct dg_job_spec *spec = &order->spec;

    spec->command.program = "sh";
    spec->command.arguments = (struct dg_texts){arguments, DG_LENGTH(arguments)};
    if (!spec->name && strcmp(order->lines.path, "-") != 0)
        spec->name = dg_arena_printf(&order->bundle.arena, "%.*s", DG_JOB_NAME_LIMIT,
                                     dg_path_name(order->lines.path));
}

/* As with xargs, a line that has no place among the arguments comes after them. */
static void make_room_for_line(struct dg_texts *arguments, struct dg_arena *arena)
{
    const char **items = dg_arena_array(arena, arguments->count + 1, sizeof *items);

    if (!items)
        return;
    for (size_t i = 0; i < arguments->count; i++) {
        if (dg_takes_line(arguments->items[i]))
            return;
        items[i] = arguments->items[i];
    }
    items[arguments->count++] = DG_LINE_MARK;
    arguments->items = items;
}

static void hand_lines_to_commands(struct dg_order *order)
{
    struct dg_job_spec *spec = &order->spec;

    if (!spec->command.program)
        run_lines_in_shell(order);
    make_room_for_line(&spec->command.arguments, &order->bundle.arena);
    for (size_t i = 0; i < spec->variants.count; i++)
        make_room_for_line(&spec->variants.items[i].command.arguments, &order->bundle.arena);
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
    return rc < 0 ? dg_order_locate_error(order, order->origin.line, error) : 0;
}

static const char *own_host(struct dg_arena *arena)
{
    char host[DG_NAME_LIMIT + 1] = "";

    return gethostname(host, sizeof host - 1) == 0 ? dg_arena_text(arena, host) : NULL;
}

int dg_order_complete(struct dg_order *order, bool is_gang, struct dg_error *error)
{
    struct dg_job_spec *spec = &order->spec;
    int rc;

    if (sodium_init() < 0)
        return dg_error_set(error, -EIO, "cannot start libsodium");
    if ((rc = read_source(order, &order->plan, DG_PLAN_LIMIT, take_plan, error)) < 0 ||
        (rc = read_source(order, &order->lines, DG_LINES_LIMIT_MIB * DG_MIB, take_lines, error)) <
            0)
        return rc;
    if (order->lines.path)
        hand_lines_to_commands(order);
    if (is_gang && spec->mpi.ranks == 0)
        spec->mpi.ranks = 1;
    if (!spec->name)
        spec->name = dg_arena_printf(&order->bundle.arena, "%.*s", DG_JOB_NAME_LIMIT,
                                     dg_path_name(spec->command.program));
    spec->origin = own_host(&order->bundle.arena);
    if (order->bundle.arena.failed)
        return dg_error_no_memory(error);
    dg_secret_make(order->ticket);
    /* Checked twice, so that a slip shows before large inputs are hashed. */
    if ((rc = check(order, error)) < 0 || (rc = dg_order_gather_files(order, error)) < 0)
        return rc;
    return check(order, error);
}

void dg_order_free(struct dg_order *order)
{
    if (order->tidy_lines)
        fclose(order->tidy_lines);
    dg_bundle_free(&order->bundle);
}
