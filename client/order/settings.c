#include "order/settings.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include <deskgrid/placement.h>

#include "base/text.h"
#include "base/units.h"
#include "postoffice/names.h"
#include "protocol/rules.h"

static int set_number(unsigned *number, const char *value, unsigned least, unsigned most,
                      struct dg_error *error)
{
    uint64_t whole;

    if (!dg_parse_whole(value, most, &whole) || whole < least)
        return dg_error_set(error, -EINVAL, "give a whole number from %u to %u", least, most);
    *number = (unsigned)whole;
    return 0;
}

static int refuse_empty(const char *value, struct dg_error *error)
{
    return *value ? 0 : dg_error_set(error, -EINVAL, "it must not be empty");
}

static int set_text(const char **text, const char *value, struct dg_error *error)
{
    *text = value;
    return refuse_empty(value, error);
}

static int set_source(const struct dg_order *order, struct dg_source *source, const char *value,
                      struct dg_error *error)
{
    *source = order->origin;
    return set_text(&source->path, value, error);
}

/* Returns the word's index. */
static int choose(const char *const *words, const char *value, struct dg_error *error)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(words[i], value) == 0)
            return i;
    dg_error_set(error, -EINVAL, "choose %s", words[0]);
    for (const char *const *word = words + 1; *word; word++)
        dg_error_set(error, -EINVAL, "%s%s%s", error->text, word[1] ? ", " : " or ", *word);
    return -EINVAL;
}

/* Accepts a NULL text, as the result of running out of memory. */
static int append(struct dg_order *order, struct dg_texts *list, const char *text,
                  struct dg_error *error)
{
    if (!dg_texts_add(list, &order->bundle.arena, text))
        return dg_error_no_memory(error);
    return refuse_empty(text, error);
}

/* Has the rules look at one part of a job, so that the error can say where that was written. */
static int check_alone(struct dg_job_spec part, struct dg_error *error)
{
    part.command.program = "true";
    return dg_check_job(&part, error);
}

static int set_ranks(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_number(&order->spec.mpi.ranks, value, 1, DG_RANK_LIMIT, error);
}

static int set_array(struct dg_order *order, const char *value, struct dg_error *error)
{
    order->spec.array.tasks = value;
    if (*value == '%') /* the tasks may be those of a file's lines */
        return 0;
    return check_alone((struct dg_job_spec){.array = {.tasks = value}}, error);
}

static int set_lines(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_source(order, &order->lines, value, error);
}

static int add_input(struct dg_order *order, const char *value, struct dg_error *error)
{
    const int rc = refuse_empty(value, error);

    return rc < 0 ? rc : dg_order_add_source(order, &order->inputs, value, error);
}

static int add_output(struct dg_order *order, const char *value, struct dg_error *error)
{
    const char *glob = dg_path_tidy(&order->bundle.arena, value);

    if (*value && glob && !*glob)
        glob = DG_EVERYTHING;

    const int rc = append(order, &order->spec.outputs, glob, error);
    return rc < 0 ? rc : check_alone((struct dg_job_spec){.outputs = {&glob, 1}}, error);
}

static int add_variable(struct dg_order *order, const char *value, struct dg_error *error)
{
    const int rc = check_alone((struct dg_job_spec){.environment = {&value, 1}}, error);

    return rc < 0 ? rc : append(order, &order->spec.environment, value, error);
}

static int set_name(struct dg_order *order, const char *value, struct dg_error *error)
{
    const int rc = check_alone((struct dg_job_spec){.name = value}, error);

    return rc < 0 ? rc : set_text(&order->spec.name, value, error);
}

static int add_dependencies(struct dg_order *order, const char *value, struct dg_error *error)
{
    char *list = dg_arena_text(&order->bundle.arena, value);

    do {
        struct dg_dependency *after = DG_ADD_ITEM(&order->spec.after, &order->bundle.arena);

        if (!list || !after)
            return dg_error_no_memory(error);
        if (!dg_parse_whole(strsep(&list, ","), INT64_MAX, &after->job) || after->job == 0)
            return dg_error_set(error, -EINVAL, "give a job's number, or several with commas");
    } while (list);
    return 0;
}

static int set_retries(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_number(&order->spec.retries, value, 0, DG_RETRY_LIMIT, error);
}

static int set_time_limit(struct dg_order *order, const char *value, struct dg_error *error)
{
    order->spec.time_limit_ms = 0;
    order->spec.adaptive_limit = strcasecmp(value, "auto") == 0;
    return order->spec.adaptive_limit ? 0
                                      : dg_parse_duration(value, &order->spec.time_limit_ms, error);
}

static int set_priority(struct dg_order *order, const char *value, struct dg_error *error)
{
    uint64_t size;

    if (!dg_parse_whole(value + (*value == '-' || *value == '+'), DG_PRIORITY_LIMIT, &size))
        return dg_error_set(error, -EINVAL, "give a whole number from -%d to %d", DG_PRIORITY_LIMIT,
                            DG_PRIORITY_LIMIT);
    order->spec.priority = *value == '-' ? -(int)size : (int)size;
    return 0;
}

static int set_warning(struct dg_order *order, const char *value, struct dg_error *error)
{
    uint64_t ms;
    const int rc = dg_parse_duration(value, &ms, error);

    if (rc < 0)
        return rc;
    if (ms > DG_WARNING_LIMIT_S * UINT64_C(1000))
        return dg_error_set(
            error, -EINVAL,
            "an owner waits for at most %d s: ask for less, and commit checkpoints as it runs",
            DG_WARNING_LIMIT_S);
    order->spec.warning_s = (unsigned)((ms + 999) / 1000);
    return 0;
}

static int set_cores(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_number(&order->spec.needs.cores, value, 1, DG_SLOT_LIMIT, error);
}

static int set_memory(struct dg_order *order, const char *value, struct dg_error *error)
{
    return dg_parse_size(value, &order->spec.needs.memory, error);
}

static int set_disk(struct dg_order *order, const char *value, struct dg_error *error)
{
    return dg_parse_size(value, &order->spec.needs.disk, error);
}

static int set_speed(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_number(&order->spec.needs.speed, value, 1, DG_SPEED_LIMIT, error);
}

static int set_bandwidth(struct dg_order *order, const char *value, struct dg_error *error)
{
    return dg_parse_bandwidth(value, &order->spec.needs.kb_per_s, error);
}

static int set_expiry(struct dg_order *order, const char *value, struct dg_error *error)
{
    const int rc = dg_parse_duration(value, &order->spec.expiry_ms, error);

    return rc == 0 && order->spec.expiry_ms == 0
               ? dg_error_set(error, -EINVAL, "give a time above 0")
               : rc;
}

const char *dg_platform_name(struct dg_arena *arena, const char *name)
{
    char *own = dg_arena_text(arena, name);

    if (!own)
        return name;
    for (char *letter = own; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (dg_text_find((const char *[]){"amd64", "x86-64", "x64", NULL}, own) >= 0)
        return "x86_64";
    return strcmp(own, "arm64") == 0 ? "aarch64" : own;
}

static int set_os(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_text(&order->spec.needs.os, dg_platform_name(&order->bundle.arena, value), error);
}

static int set_arch(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_text(&order->spec.needs.arch, dg_platform_name(&order->bundle.arena, value), error);
}

static int add_software(struct dg_order *order, const char *value, struct dg_error *error)
{
    return append(order, &order->spec.needs.software, value, error);
}

static int add_label(struct dg_order *order, const char *value, struct dg_error *error)
{
    return append(order, &order->spec.needs.labels, value, error);
}

static int set_plan(struct dg_order *order, const char *value, struct dg_error *error)
{
    return set_source(order, &order->plan, value, error);
}

static int set_placement(struct dg_order *order, const char *value, struct dg_error *error)
{
    order->spec.placement = value;
    return dg_place_check_method(value, error);
}

static int set_transport(struct dg_order *order, const char *value, struct dg_error *error)
{
    const int index = choose(dg_transport_names, value, error);

    order->spec.transport = (enum dg_transport)DG_MAX(index, 0);
    return DG_MIN(index, 0);
}

static int set_compression(struct dg_order *order, const char *value, struct dg_error *error)
{
    const int index = choose(dg_compression_names, value, error);

    order->spec.compression = (enum dg_compression)DG_MAX(index, 0);
    return DG_MIN(index, 0);
}

#define RUN DG_FOR_RUN
#define SUBMIT DG_FOR_SUBMIT
#define BOTH (DG_FOR_RUN | DG_FOR_SUBMIT)
#define MANY DG_REPEATABLE
#define NEW DG_UNKNOWN_TO_OLD_MASTERS
#define FLAG(member) NULL, offsetof(struct dg_order, member)

/* clang-format off */
const struct dg_setting dg_settings[] = {
    {"-n", "N", "run N ranks together, as one MPI job",
     "mpi", "ranks", BOTH, set_ranks, 0},
    {"--array", "TASKS", "run a task for each of 1-100, 0-10:2 or 1,5,9; with %4, four at a time",
     "array", "tasks", SUBMIT, set_array, 0},
    {"--lines", "FILE", "run a task for each line of the file (- for standard input)",
     "array", "lines", SUBMIT, set_lines, 0},
    {"--input", "PATH", "send this file or folder; with {task}, one for each task; repeatable",
     "input", NULL, BOTH | MANY, add_input, 0},
    {"--output", "GLOB", "bring these files or folders back; repeatable",
     "output", NULL, BOTH | MANY, add_output, 0},
    {"--env", "NAME=VALUE", "set a variable; repeatable",
     "env", NULL, BOTH | MANY, add_variable, 0},
    {"--name", "TEXT", "what listings call the job",
     "job", "name", BOTH, set_name, 0},
    {"--after", "JOB", "start only once that job is done; repeatable",
     "after", "job", BOTH | MANY | NEW, add_dependencies, 0},
    {"--retries", "K", "run what fails up to K more times (default 0)",
     "job", "retries", BOTH | NEW, set_retries, 0},
    {"--restart", NULL, "start again, from the last checkpoint, if a slave is lost or taken back",
     NULL, NULL, RUN | NEW, FLAG(spec.restart)},
    {"--time-limit", "TIME", "fail an attempt after 90s, 10m, 1h30m, ...; for an array also auto",
     "job", "time-limit", BOTH | NEW, set_time_limit, 0},
    {"--expire", "TIME", "fail the job if it has not started after this long",
     "job", "expire", BOTH | NEW, set_expiry, 0},
    {"--priority", "P", "among your own jobs, higher goes first (default 0)",
     "job", "priority", BOTH | NEW, set_priority, 0},
    {"--speculate", NULL, "at the end of an array, run slow tasks a second time elsewhere",
     "job", "speculate", SUBMIT, FLAG(spec.speculate)},
    {"--warning", "TIME", "warn the program this long before it is evicted, at most 60s",
     "job", "warning", BOTH | NEW, set_warning, 0},
    {"--library", NULL, "PROGRAM is a shared library for <deskgrid/task.h>",
     NULL, NULL, SUBMIT, FLAG(spec.command.library)},
    {"--cores", "N", "cores for each task or rank (default 1)",
     "needs", "cores", BOTH | NEW, set_cores, 0},
    {"--memory", "SIZE", "memory for each, such as 512M or 2G",
     "needs", "memory", BOTH | NEW, set_memory, 0},
    {"--disk", "SIZE", "disk space for each",
     "needs", "disk", BOTH | NEW, set_disk, 0},
    {"--speed", "N", "only on cores this fast, as 'deskgrid slaves' shows it; ranks get a slave each",
     "needs", "speed", BOTH | NEW, set_speed, 0},
    {"--bandwidth", "RATE", "reserve 100M, 1G, ... bits a second for each task, or from each rank to each",
     "needs", "bandwidth", BOTH | NEW, set_bandwidth, 0},
    {"--os", "NAME", "only on this system (default: that of a PROGRAM that is sent)",
     "needs", "os", BOTH | NEW, set_os, 0},
    {"--arch", "NAME", "only on this kind of processor (default: likewise)",
     "needs", "arch", BOTH | NEW, set_arch, 0},
    {"--software", "NAME", "only where this program is on the PATH; repeatable",
     "software", NULL, BOTH | MANY | NEW, add_software, 0},
    {"--label", "TEXT", "only on slaves with this label; repeatable",
     "label", NULL, BOTH | MANY | NEW, add_label, 0},
    {"--plan", "FILE", "which ranks talk to which, in lines like \"0 -> 1\"",
     "mpi", "plan", BOTH, set_plan, 0},
    {"--placement", "METHOD", "how to choose slaves for ranks: best (the default), cid, mutate or random",
     "mpi", "placement", BOTH, set_placement, 0},
    {"--transport", "KIND", "between ranks: auto (the default), udp or tcp",
     "mpi", "transport", BOTH, set_transport, 0},
    {"--compression", "KIND", "between ranks: adaptive (the default), none, lz4 or zstd",
     "mpi", "compression", BOTH, set_compression, 0},
    {"--dry-run", NULL, "only show where the ranks would go, and at what cost",
     NULL, NULL, BOTH | NEW, FLAG(is_dry_run)},
    {"--verbose", NULL, "(or -v) say where each rank runs",
     NULL, NULL, RUN, FLAG(is_verbose)},
    {0},
};
/* clang-format on */

_Static_assert(DG_LENGTH(dg_settings) <= DG_SETTING_LIMIT, "each has a bit in options_given");

int dg_parse_flag(const char *text, bool *flag, struct dg_error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1", NULL};
    const int index = choose(words, text, error);

    *flag = index % 2 == 1;
    return index < 0 ? dg_error_set(error, -EINVAL, "choose true or false") : 0;
}
