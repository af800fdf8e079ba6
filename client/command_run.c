#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <deskgrid/placement.h>

#include "base/file.h"
#include "base/log.h"
#include "base/signals.h"
#include "client/commands.h"
#include "client/launch.h"
#include "client/library.h"
#include "protocol/rules.h"

struct request {
    struct dg_order order;
    struct dg_texts inputs;
    const char *plan_file;
    struct dg_buffer plan;
};

/* Accepts a NULL text, as the result of running out of memory. */
static int append(struct request *request, struct dg_texts *list, const char *text,
                  struct dg_error *error)
{
    const char **items =
        dg_arena_extend(&request->order.bundle.arena, list->items, list->count, sizeof *items);

    if (!items || !text)
        return dg_error_no_memory(error);
    items[list->count++] = text;
    list->items = items;
    return 0;
}

static int parse_input(void *context, const char *path, struct dg_error *error)
{
    struct request *request = context;

    return append(request, &request->inputs, path, error);
}

static int parse_output(void *context, const char *glob, struct dg_error *error)
{
    struct request *request = context;
    const char *tidy = dg_path_tidy(&request->order.bundle.arena, glob);
    const bool is_whole_folder = *glob && tidy && !*tidy;

    return append(request, &request->order.spec.outputs, is_whole_folder ? DG_EVERYTHING : tidy,
                  error);
}

static int parse_setting(void *context, const char *setting, struct dg_error *error)
{
    struct request *request = context;

    return append(request, &request->order.spec.environment, setting, error);
}

static int parse_placement(void *context, const char *method, struct dg_error *error)
{
    struct request *request = context;

    request->order.spec.placement = method;
    return dg_place_check_method(method, error);
}

static int read_options(struct request *request, char **words)
{
    struct dg_order *order = &request->order;
    const struct dg_option table[] = {
        dg_ranks_option(order, DG_RANK_LIMIT),
        {"--input", .value = "PATH", .help = "send this file or folder to each rank; repeatable",
         .parse = parse_input, .context = request},
        {"--output", .value = "GLOB", .help = "bring these files or folders back; repeatable",
         .parse = parse_output, .context = request},
        {"--env", .value = "NAME=VALUE", .help = "set a variable for the ranks; repeatable",
         .parse = parse_setting, .context = request},
        {"--name", .value = "TEXT", .help = "what listings call the job",
         .text = &order->spec.name},
        {"--placement", .value = "METHOD",
         .help = "how to choose slaves: cid (the default) or random", .parse = parse_placement,
         .context = request},
        {"--plan", .value = "FILE", .help = "which ranks talk to which, in lines like \"0 -> 1\"",
         .text = &request->plan_file},
        dg_transport_option(order),
        dg_compression_option(order),
        {"--verbose", "-v", .help = "(or -v) say where each rank runs", .flag = &order->is_verbose},
        {"--retries", .missing = "does not run a job again"},
        {"--array", .missing = "has no job arrays"},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid run",
        "[OPTION]... PROGRAM [ARG]...",
        "Runs a program on the pool, shows its output, and exits with its status. A PROGRAM with "
        "a\n"
        "'/' in it is sent along; a bare name is looked up on the slave's PATH. In ARG and GLOB,\n"
        "{task} becomes the rank's number.",
        table,
        .operands = 1,
        .takes_rest = true};

    return dg_options_parse(&usage, words);
}

/* The master reads the plan too, but here an error can name the file. */
static int read_plan(struct request *request, struct dg_error *error)
{
    struct dg_job_spec *spec = &request->order.spec;
    struct dg_plan *plan = NULL;

    if (dg_file_read(request->plan_file, DG_PLAN_LIMIT, &request->plan, error) < 0)
        return error->code = -EINVAL;
    spec->plan = request->plan.data;

    int rc = dg_plan_parse(&plan, request->plan.data, request->plan.size, error);
    if (rc == 0 && spec->mpi.ranks == 0)
        spec->mpi.ranks = (unsigned)dg_plan_ranks(plan);
    if (rc == 0)
        rc = dg_plan_extend(plan, spec->mpi.ranks, error);
    dg_plan_free(plan);
    return rc < 0 ? dg_error_wrap(error, rc, "%s", request->plan_file) : 0;
}

static int gather_files(struct request *request, struct dg_error *error)
{
    struct dg_job_spec *spec = &request->order.spec;
    struct dg_bundle *bundle = &request->order.bundle;
    const char *program = strchr(spec->command.program, '/') ? spec->command.program : NULL;
    char library[PATH_MAX];
    int rc = program ? dg_bundle_add_program(bundle, program, &spec->command.program, error) : 0;

    for (size_t i = 0; i < request->inputs.count && rc == 0; i++)
        rc = dg_bundle_add(bundle, request->inputs.items[i], error);
    if (rc < 0)
        return rc;
    rc = dg_find_mpi_library(program, library, error);
    if (rc == 0)
        rc = dg_bundle_add_library(bundle, library, DG_MPI_LIBRARY, error);
    spec->files = bundle->files;
    spec->libraries = bundle->libraries;
    return rc == -ENOENT ? 0 : rc;
}

static int complete(struct request *request, struct dg_error *error)
{
    struct dg_job_spec *spec = &request->order.spec;
    int rc = request->plan_file ? read_plan(request, error) : 0;

    if (spec->mpi.ranks == 0)
        spec->mpi.ranks = 1;
    if (!spec->name)
        spec->name = dg_arena_printf(&request->order.bundle.arena, "%.*s", DG_JOB_NAME_LIMIT,
                                     dg_path_name(spec->command.program));
    /* Checked twice, so that a slip shows before large inputs are hashed. */
    if (rc < 0 || (rc = dg_check_job(spec, error)) < 0 || (rc = gather_files(request, error)) < 0)
        return rc;
    return dg_check_job(spec, error);
}

static int run(struct dg_order *order, const char *home)
{
    struct dg_client client;
    struct dg_error error;
    const int signal_fd = dg_signals_open(0, &error);

    if (signal_fd < 0)
        return dg_log_error(&error);

    const int status = dg_client_open(&client, home, NULL, &error) < 0
                           ? dg_log_error(&error)
                           : dg_launch(&client, order, signal_fd);
    dg_client_close(&client);
    return status;
}

int dg_command_run(char **words)
{
    struct request request = {0};
    struct dg_error error;
    char home[PATH_MAX];
    int status = read_options(&request, words);

    if (status == DG_OPTIONS_GO_ON) {
        dg_order_set_command(&request.order, words);
        if (dg_client_find_home(home, &error) < 0 || complete(&request, &error) < 0)
            status = dg_log_error(&error);
    }
    if (status == DG_OPTIONS_GO_ON) {
        dg_sentinel_post(&request.order.sentinel, home);
        status = run(&request.order, home);
        dg_sentinel_dismiss(&request.order.sentinel);
    }
    dg_bundle_free(&request.order.bundle);
    dg_buffer_free(&request.plan);
    return status;
}
