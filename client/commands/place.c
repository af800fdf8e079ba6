/* deskgrid place: maps a plan to a table of hosts, with no master. */
#include "commands/commands.h"

#include <errno.h>
#include <stdlib.h>

#include <deskgrid/placement.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/options.h"
#include "base/text.h"
#include "commands/common.h"

#define MAX_FILE_SIZE (2048 * DG_MIB)
#define MAX_SECONDS 86400

struct request {
    const char *latency_path, *bandwidth_path, *plan_path;
    unsigned slots;
    double seconds;
    uint64_t start_ns;
    struct dg_place_options options;
    struct dg_hosts *hosts;
    struct dg_plan *plan;
};

static int parse_method(void *method, const char *value, struct dg_error *error)
{
    *(const char **)method = value;
    return dg_place_check_method(value, error);
}

static int parse_seconds(void *context, const char *value, struct dg_error *error)
{
    double *seconds = context;
    char *end;

    *seconds = strtod(value, &end);
    if (*end == '\0' && *seconds > 0 && *seconds <= MAX_SECONDS)
        return 0;
    return dg_error_set(error, -EINVAL, "give seconds, such as 1 or 0.05: above 0, and at most %d",
                        MAX_SECONDS);
}

static int parse_seed(void *seed, const char *value, struct dg_error *error)
{
    return dg_parse_whole(value, UINT64_MAX, seed)
               ? 0
               : dg_error_set(error, -EINVAL, "give a whole number of 0 or more");
}

static int parse_iterations(void *context, const char *value, struct dg_error *error)
{
    uint64_t *iterations = context;

    return dg_parse_whole(value, DG_PLACE_UNLIMITED - 1, iterations) && *iterations > 0
               ? 0
               : dg_error_set(error, -EINVAL, "give a whole number of 1 or more");
}

static int parse_latencies(struct request *request, const char *text, size_t size,
                           struct dg_error *error)
{
    return dg_hosts_parse(&request->hosts, text, size, error);
}

static int parse_bandwidths(struct request *request, const char *text, size_t size,
                            struct dg_error *error)
{
    return dg_hosts_parse_bandwidths(request->hosts, text, size, error);
}

static int parse_plan(struct request *request, const char *text, size_t size,
                      struct dg_error *error)
{
    return dg_plan_parse(&request->plan, text, size, error);
}

static int load(struct request *request, const char *path,
                int (*parse)(struct request *, const char *, size_t, struct dg_error *),
                struct dg_error *error)
{
    struct dg_buffer text = {0};
    int rc = dg_file_read(path, MAX_FILE_SIZE, &text, error);

    if (rc == 0 && (rc = parse(request, text.data, text.size, error)) < 0)
        dg_error_wrap(error, rc, "%s", path);
    dg_buffer_free(&text);
    return rc;
}

static double share_of_time(void *context)
{
    const struct request *request = context;

    return (double)(dg_now_ns() - request->start_ns) / DG_SECOND / request->seconds;
}

static int print(const struct request *request, const size_t *host_of, struct dg_error *error)
{
    struct dg_buffer text = {0};

    for (size_t rank = 0; rank < dg_plan_ranks(request->plan); rank++)
        dg_buffer_printf(&text, "%zu %s\n", rank, dg_hosts_name(request->hosts, host_of[rank]));

    const int rc = dg_print(&text, error);
    if (rc == 0)
        dg_log("cost %.15g", dg_place_cost(request->hosts, request->plan, host_of));
    return rc;
}

static int place(struct request *request, struct dg_error *error)
{
    const size_t ranks = dg_plan_ranks(request->plan), hosts = dg_hosts_count(request->hosts);

    if (ranks > hosts * request->slots)
        return dg_error_set(error, -EINVAL,
                            "the plan's %zu ranks do not fit on %zu host%s: give --slots %zu",
                            ranks, hosts, dg_plural(hosts), (ranks + hosts - 1) / hosts);
    for (size_t host = 0; host < hosts; host++)
        dg_hosts_set_slots(request->hosts, host, request->slots);
    if (request->seconds == 0 && request->options.iterations == 0)
        request->seconds = 1;
    if (request->seconds > 0)
        request->options.progress = share_of_time;
    if (request->options.iterations == 0)
        request->options.iterations = DG_PLACE_UNLIMITED;

    size_t *host_of = calloc(ranks + 1, sizeof *host_of);
    if (!host_of)
        return dg_error_no_memory(error);
    request->start_ns = dg_now_ns();
    int rc = dg_place(request->hosts, request->plan, &request->options, host_of, error);
    if (rc == 0)
        rc = print(request, host_of, error);
    free(host_of);
    return rc;
}

static int run(struct request *request)
{
    struct dg_error error;

    if (load(request, request->latency_path, parse_latencies, &error) < 0 ||
        load(request, request->plan_path, parse_plan, &error) < 0 ||
        (request->bandwidth_path &&
         load(request, request->bandwidth_path, parse_bandwidths, &error) < 0)) {
        dg_log_error(&error);
        return DG_EXIT_BAD_INPUT;
    }
    return place(request, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}

int dg_command_place(char **words)
{
    struct request request = {.slots = 1, .options.context = &request};
    const struct dg_option options[] = {
        {"--latency", NULL, "TABLE.csv", "microseconds from each host to each",
         .text = &request.latency_path},
        {"--plan", NULL, "PLAN", "who talks to whom: lines 'SRC -> DST [WEIGHT] [bytes=N]'",
         .text = &request.plan_path},
        {"--bandwidth", NULL, "TABLE.csv", "Mbit/s from each host to each (default 1000)",
         .text = &request.bandwidth_path},
        {"--slots", NULL, "N", "how many ranks a host takes (default 1)", .number = &request.slots,
         .limit = 1 << 20},
        {"--method", NULL, "METHOD", "best (the default), cid, mutate, mutate-random or random",
         .parse = parse_method, .context = &request.options.method},
        {"--time", NULL, "SECONDS", "how long best and mutate search (default 1)",
         .parse = parse_seconds, .context = &request.seconds},
        {"--iterations", NULL, "N", "a repeatable budget instead: best does 30 million a second",
         .parse = parse_iterations, .context = &request.options.iterations},
        {"--seed", NULL, "N", "for the random choices (default 0)", .parse = parse_seed,
         .context = &request.options.seed},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid place", "--latency TABLE.csv --plan PLAN [OPTION]...",
        "Chooses a host for each rank, so that ranks which talk are close. Prints lines 'RANK "
        "HOST',\nand the cost on standard error. Needs no master.",
        .options = options};
    int status = dg_options_parse(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (!request.latency_path || !request.plan_path)
        return dg_usage_error(&usage, "give both --latency and --plan");
    status = run(&request);
    dg_plan_free(request.plan);
    dg_hosts_free(request.hosts);
    return status;
}
