#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/options.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/units.h"
#include "owner/commands.h"
#include "owner/presence.h"
#include "owner/schedule.h"
#include "protocol/cache.h"
#include "protocol/rules.h"
#include "slave/keeper.h"
#include "slave/slave.h"
#include "work/process.h"

#define SYNOPSIS "--state DIR [OPTION]...\n       deskgrid-slave status | pause [TIME] | resume"
#define ABOUT                                                                                   \
    "Lends this machine to a deskgrid pool while its owner is away. Stays in the foreground.\n" \
    "The three commands are for the slave in --state DIR, or else for all that you run."

enum {
    DEFAULT_GRACE_S = 120,
    DEFAULT_IDLE_AFTER_S = 300,
    LONGEST_WAIT_S = 7 * 24 * 3600,
    PROCESS_LIMIT = 1000000,
};

struct settings {
    struct dg_slave_options options;
    struct dg_token token;
    char listen[320];
    struct dg_arena arena;
};

static int parse_token(struct settings *settings, const char *text, struct dg_error *error)
{
    const int rc = dg_token_parse(&settings->token, text, error);

    if (rc < 0)
        return rc;
    if (settings->token.role != DG_ROLE_SLAVE)
        return dg_error_set(
            error, -EINVAL,
            "that token is for 'deskgrid login': get one from 'deskgrid invite slave'");
    settings->options.token = &settings->token;
    return 0;
}

static int parse_name(void *context, const char *text, struct dg_error *error)
{
    struct settings *settings = context;

    settings->options.name = text;
    return dg_check_name(text, error);
}

static int parse_ports(void *context, const char *text, struct dg_error *error)
{
    struct settings *settings = context;
    const char *dash = strchr(text, '-');
    char first_text[8];
    uint64_t first;
    uint64_t last;

    snprintf(first_text, sizeof first_text, "%.*s", (int)strcspn(text, "-"), text);
    if (!dash || !dg_parse_whole(first_text, UINT16_MAX, &first) ||
        !dg_parse_whole(dash + 1, UINT16_MAX, &last) || first == 0 || first > last)
        return dg_error_set(error, -EINVAL, "give two ports in order, such as 7500-7599");
    settings->options.first_port = (unsigned)first;
    settings->options.last_port = (unsigned)last;
    return 0;
}

static int parse_listen(void *context, const char *text, struct dg_error *error)
{
    struct settings *settings = context;
    const char *colon = strchr(text, ':');
    const bool needs_brackets = colon && *text != '[';

    if ((colon && colon == strrchr(text, ':')) || strstr(text, "]:"))
        return dg_error_set(error, -EINVAL, "give the address alone, and the ports with --ports");
    snprintf(settings->listen, sizeof settings->listen, needs_brackets ? "[%s]:0" : "%s:0", text);
    settings->options.listen = settings->listen;
    return 0;
}

static int parse_seconds(void *context, const char *text, struct dg_error *error)
{
    uint64_t ms;
    const int rc = dg_parse_duration(text, &ms, error);

    if (rc < 0)
        return rc;
    if (ms / 1000 > LONGEST_WAIT_S)
        return dg_error_set(error, -EINVAL, "give at most 7 days");
    *(unsigned *)context = (unsigned)((ms + 999) / 1000);
    return 0;
}

static int parse_cap(void *context, const char *text, struct dg_error *error)
{
    uint64_t *bytes = context;
    const int rc = dg_parse_size(text, bytes, error);

    return rc == 0 && *bytes < DG_MIB ? dg_error_set(error, -EINVAL, "give at least 1M") : rc;
}

static int parse_schedule(void *context, const char *text, struct dg_error *error)
{
    struct dg_schedule schedule;

    *(const char **)context = text;
    return dg_schedule_parse(&schedule, text, error);
}

static int parse_ignored(void *context, const char *text, struct dg_error *error)
{
    return dg_parse_signs(text, context, error);
}

static int append(struct settings *settings, struct dg_texts *list, const char *text,
                  struct dg_error *error)
{
    if (!*text)
        return dg_error_set(error, -EINVAL, "it must not be empty");
    if (list->count == DG_LIST_LIMIT)
        return dg_error_set(error, -EINVAL, "there may be at most %d of these", DG_LIST_LIMIT);

    const char **items = dg_arena_extend(&settings->arena, list->items, list->count, sizeof *items);
    if (!items)
        return dg_error_no_memory(error);
    items[list->count++] = text;
    list->items = items;
    return 0;
}

static int parse_label(void *context, const char *text, struct dg_error *error)
{
    struct settings *settings = context;

    if (strlen(text) > DG_NAME_LIMIT)
        return dg_error_set(error, -EINVAL, "a label may have at most %d bytes", DG_NAME_LIMIT);
    return append(settings, &settings->options.machine.labels, text, error);
}

static int parse_readable(void *context, const char *text, struct dg_error *error)
{
    struct settings *settings = context;

    return append(settings, &settings->options.sandbox.readable, text, error);
}

static int parse_writable(void *context, const char *text, struct dg_error *error)
{
    struct settings *settings = context;

    return append(settings, &settings->options.sandbox.writable, text, error);
}

/* The idle command is the owner's, so it keeps the PATH that the sandbox is about to trim. */
static char *const *copy_environment(struct dg_arena *arena)
{
    size_t count = 0;

    while (environ[count])
        count++;

    char **copy = dg_arena_array(arena, count + 1, sizeof *copy);
    return copy ? memcpy(copy, environ, count * sizeof *copy) : NULL;
}

static int check_settings(struct settings *settings, const struct dg_usage *usage, char *token)
{
    struct dg_slave_options *options = &settings->options;
    struct dg_error error;

    if (!options->state)
        return dg_usage_error(usage, "--state DIR is needed");
    if (options->dedicated && options->owner.idle_command)
        return dg_usage_error(usage, "a --dedicated slave has no owner for --idle-command to ask "
                                     "about: give only one of them");
    if (options->first_port && options->last_port - options->first_port < options->slots)
        return dg_usage_error(usage, "--ports must hold %u ports: one, and one for each slot",
                              options->slots + 1);
    if (token && parse_token(settings, token, &error) < 0)
        return dg_log_error(&error);
    if (token)
        memset(token, '*', strlen(token)); /* anyone, and any task, can read a command line */
    options->owner.environment = copy_environment(&settings->arena);
    return DG_OPTIONS_GO_ON;
}

/* An option may follow the command, as in "pause 2h --state DIR". */
static int parse_words(const struct dg_usage *usage, char **words)
{
    int status;

    while ((status = dg_options_parse(usage, words)) == DG_OPTIONS_GO_ON && *words)
        words++;
    return status;
}

static int read_settings(struct settings *settings, char **words)
{
    struct dg_slave_options *options = &settings->options;
    const char *token = NULL;
    const struct dg_option table[] = {
        {"--state", .value = "DIR", .help = "the folder for its key, cache and jobs",
         .text = &options->state},
        {"--join", .value = "TOKEN", .help = "from 'deskgrid invite slave'; needed once",
         .text = &token},
        {"--name", .value = "NAME", .help = "its name in the pool (default: the host's)",
         .parse = parse_name, .context = settings},
        {"--label", .value = "WORD", .help = "something that jobs can ask for; repeatable",
         .parse = parse_label, .context = settings},
        {"--slots", "--cores", "N", "how many cores it lends (default: all)",
         .number = &options->slots, .limit = DG_SLOT_LIMIT},
        {"--memory", .value = "SIZE", .help = "how much it lends (default: half; dedicated, all)",
         .parse = parse_cap, .context = &options->machine.memory},
        {"--disk", .value = "SIZE", .help = "how much it lends (default: what is free)",
         .parse = parse_cap, .context = &options->machine.disk},
        {"--processes", .value = "N", .help = "processes and threads of a task (default: 1024)",
         .number = &options->sandbox.processes, .limit = PROCESS_LIMIT},
        dg_cache_option(&options->cache_mib),
        {"--dedicated", .help = "it has no owner to give way to: run work at normal priority",
         .flag = &options->dedicated},
        {"--idle-after", .value = "TIME", .help = "lend it so long after a key press (default: 5m)",
         .parse = parse_seconds, .context = &options->owner.idle_after_s},
        {"--ignore", .value = "SIGNS", .help = "any of battery, input, terminal, desktop, load",
         .parse = parse_ignored, .context = &options->owner.ignored},
        {"--idle-command", .value = "COMMAND", .help = "ask this instead; exit 0 means away",
         .text = &options->owner.idle_command},
        {"--schedule", .value = "HOURS", .help = "lend it only then: \"Mon-Fri 18-8; Sat,Sun\"",
         .parse = parse_schedule, .context = &options->owner.schedule},
        {"--grace", .value = "SECONDS", .help = "move work that is frozen so long (default: 120)",
         .parse = parse_seconds, .context = &options->grace_s},
        {"--allow-read", .value = "PATH", .help = "let tasks read this too; repeatable",
         .parse = parse_readable, .context = settings},
        {"--allow-write", .value = "PATH", .help = "let tasks change this too; repeatable",
         .parse = parse_writable, .context = settings},
        {"--allow-unix-sockets", .help = "even where tasks could reach yours with them",
         .flag = &options->sandbox.allows_unix_sockets},
        {"--no-sandbox", .help = "let tasks do all that this account can",
         .flag = &options->sandbox.is_off},
        {"--listen", .value = "ADDRESS", .help = "use only this address, also for ranks",
         .parse = parse_listen, .context = settings},
        {"--ports", .value = "FIRST-LAST", .help = "use only these: one, and one for each slot",
         .parse = parse_ports, .context = settings},
        {0},
    };
    const struct dg_usage usage = {"deskgrid-slave", SYNOPSIS, ABOUT, table, .takes_rest = true};
    const int status = parse_words(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    return *words ? dg_owner_command(&usage, words, options->state)
                  : check_settings(settings, &usage, (char *)token);
}

static int serve(const struct dg_slave_options *options, struct dg_error *error)
{
    const int signal_fd = dg_signals_open(0, error);
    struct dg_slave *slave = NULL;
    struct dg_loop loop;

    if (signal_fd < 0)
        return signal_fd;
    dg_loop_init(&loop);

    int rc = dg_slave_open(&slave, &loop, options, error);
    if (rc == 0)
        rc = dg_loop_run_until(&loop, signal_fd, error);
    if (rc == 0 && dg_slave_failure(slave)) {
        *error = *dg_slave_failure(slave);
        rc = error->code;
    }
    dg_slave_close(slave);
    dg_loop_free(&loop);
    return rc;
}

int main(int argc, char **argv)
{
    struct settings settings = {.options = {.cache_mib = DG_DEFAULT_CACHE_MIB,
                                            .grace_s = DEFAULT_GRACE_S,
                                            .owner = {.idle_after_s = DEFAULT_IDLE_AFTER_S}}};
    struct dg_error error;

    if (dg_is_keeper(argv))
        return dg_keeper_main(argv);
    dg_process_prepare();
    settings.options.slots = DG_MIN(dg_core_count(), DG_SLOT_LIMIT);

    int status = read_settings(&settings, argv + (argc > 0));
    if (status == DG_OPTIONS_GO_ON)
        status = serve(&settings.options, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
    dg_arena_free(&settings.arena);
    return status;
}
