#include "slave/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/daemon.h"
#include "base/log.h"
#include "base/places.h"
#include "base/text.h"
#include "base/units.h"
#include "owner/commands.h"
#include "owner/presence.h"
#include "owner/schedule.h"
#include "protocol/cache.h"
#include "protocol/home.h"
#include "protocol/rules.h"
#include "work/process.h"

#define SYNOPSIS "[OPTION]...\n       deskgrid-slave status | pause [TIME] | resume | stop"
#define ABOUT                                                                                      \
    "Lends this machine to a deskgrid pool while its owner is away. Status, pause and resume "     \
    "are\n"                                                                                        \
    "for the slave in --state DIR, or else for all that you run. Stop ends one that was started\n" \
    "with --background."

enum {
    DEFAULT_GRACE_S = 120,
    DEFAULT_IDLE_AFTER_S = 300,
    LONGEST_WAIT_S = 7 * 24 * 3600,
    PROCESS_LIMIT = 1000000,
};

static int parse_token(void *context, const char *text, struct dg_error *error)
{
    struct dg_slave_settings *settings = context;
    const int rc = dg_token_parse(&settings->token, text, error);

    memset((char *)text, '*', strlen(text)); /* anyone, and any task, can read a command line */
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
    struct dg_slave_settings *settings = context;

    settings->options.name = text;
    return dg_check_name(text, error);
}

static int parse_ports(void *context, const char *text, struct dg_error *error)
{
    struct dg_slave_settings *settings = context;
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
    struct dg_slave_settings *settings = context;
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

static int parse_patience(void *context, const char *text, struct dg_error *error)
{
    const int rc = parse_seconds(context, text, error);

    return rc == 0 && *(unsigned *)context == 0 ? dg_error_set(error, -EINVAL, "give at least 1 s")
                                                : rc;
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

static int append(struct dg_slave_settings *settings, struct dg_texts *list, const char *text,
                  struct dg_error *error)
{
    if (!*text)
        return dg_error_set(error, -EINVAL, "it must not be empty");
    if (list->count == DG_LIST_LIMIT)
        return dg_error_set(error, -EINVAL, "give at most %d of these", DG_LIST_LIMIT);

    const char **items = dg_arena_extend(&settings->arena, list->items, list->count, sizeof *items);
    if (!items)
        return dg_error_no_memory(error);
    items[list->count++] = text;
    list->items = items;
    return 0;
}

static int parse_label(void *context, const char *text, struct dg_error *error)
{
    struct dg_slave_settings *settings = context;

    if (strlen(text) > DG_NAME_LIMIT)
        return dg_error_set(error, -EINVAL, "give a label of at most %d bytes", DG_NAME_LIMIT);
    return append(settings, &settings->options.machine.labels, text, error);
}

static int parse_readable(void *context, const char *text, struct dg_error *error)
{
    struct dg_slave_settings *settings = context;

    return append(settings, &settings->options.sandbox.readable, text, error);
}

static int parse_writable(void *context, const char *text, struct dg_error *error)
{
    struct dg_slave_settings *settings = context;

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

/* The desktops of a lab often share their users' homes, so the host is part of the name. */
static int choose_state(struct dg_slave_settings *settings, struct dg_error *error)
{
    char name[sizeof "slave-" + HOST_NAME_MAX];

    if (settings->options.state)
        return 0;
    snprintf(name, sizeof name, "slave-%s", dg_host_name().text);
    settings->options.state = settings->default_state;
    return dg_state_path(settings->default_state, name, error);
}

static int check_settings(struct dg_slave_settings *settings, const struct dg_usage *usage)
{
    struct dg_slave_options *options = &settings->options;

    if (options->dedicated && options->owner.idle_command)
        return dg_usage_error(usage, "a --dedicated slave has no owner for --idle-command to ask "
                                     "about: give only one of them, or add --no-dedicated");
    if (options->first_port && options->last_port - options->first_port < options->slots)
        return dg_usage_error(usage, "--ports must hold %u ports: one, and one for each slot",
                              options->slots + 1);
    if (options->leave_after_s > 0 && !options->token)
        return dg_usage_error(usage, "a slave that leaves when idle is forgotten, so it needs "
                                     "--join TOKEN at each start; the same token will do");
    if (!options->token &&
        dg_home_read_master(options->state, settings->token.card, NULL) == -ENOENT)
        return dg_usage_error(usage,
                              "the slave in %s has not joined a pool yet: add --join TOKEN, with a "
                              "token from 'deskgrid invite slave'",
                              options->state);
    options->owner.environment = copy_environment(&settings->arena);
    return DG_OPTIONS_GO_ON;
}

static int act_on(struct dg_slave_settings *settings, const struct dg_usage *usage, char **words)
{
    const bool is_stop = *words && strcmp(*words, "stop") == 0;
    const bool is_owners = *words && !is_stop;
    struct dg_error error;

    /* A default file's --state must not hide the other slaves from their owner. */
    if ((!is_owners || settings->config.path) &&
        dg_config_load(&settings->config, usage, &error) < 0)
        return dg_log_error(&error);
    if (is_owners)
        return dg_owner_command(usage, words, settings->options.state);
    if (is_stop && words[1])
        return dg_usage_error(usage, "\"%.80s\" is one word too many", words[1]);
    if (choose_state(settings, &error) < 0)
        return dg_log_error(&error);
    return is_stop ? dg_daemon_obey_stop(settings->options.state) : check_settings(settings, usage);
}

static int read_words(struct dg_slave_settings *settings, char **words)
{
    struct dg_slave_options *options = &settings->options;
    const struct dg_option table[] = {
        {"--state", .value = "DIR",
         .help = "for its key, cache and jobs (default: in ~/.local/state/deskgrid)",
         .text = &options->state, .is_path = true},
        {"--join", .value = "TOKEN", .help = "from 'deskgrid invite slave'; needed once",
         .parse = parse_token, .context = settings, .is_secret = true},
        dg_config_option(&settings->config),
        dg_background_option(&settings->in_background),
        {"--name", .value = "NAME", .help = "its name in the pool (default: the host's)",
         .parse = parse_name, .context = settings},
        {"--label", .value = "WORD", .help = "something that jobs can ask for; repeatable",
         .parse = parse_label, .context = settings, .repeats = true},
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
        {"--leave-when-idle", .value = "TIME",
         .help = "end after so long without work, and be forgotten", .parse = parse_patience,
         .context = &options->leave_after_s},
        {"--allow-read", .value = "PATH", .help = "let tasks read this too; repeatable",
         .parse = parse_readable, .context = settings, .is_path = true, .repeats = true},
        {"--allow-write", .value = "PATH", .help = "let tasks change this too; repeatable",
         .parse = parse_writable, .context = settings, .is_path = true, .repeats = true},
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
    const struct dg_usage usage = {"deskgrid-slave",
                                   SYNOPSIS,
                                   ABOUT,
                                   table,
                                   .takes_rest = true,
                                   .choices = &settings->config.choices};
    const int status = dg_parse_anywhere(&usage, words);

    return status == DG_OPTIONS_GO_ON ? act_on(settings, &usage, words) : status;
}

int dg_slave_settings_read(struct dg_slave_settings *settings, char **words)
{
    *settings = (struct dg_slave_settings){
        .options = {.slots = DG_MIN(dg_core_count(), DG_SLOT_LIMIT),
                    .cache_mib = DG_DEFAULT_CACHE_MIB,
                    .grace_s = DEFAULT_GRACE_S,
                    .owner = {.idle_after_s = DEFAULT_IDLE_AFTER_S}},
        .config = {.role = "slave"},
    };
    return read_words(settings, words);
}

void dg_slave_settings_free(struct dg_slave_settings *settings)
{
    dg_config_free(&settings->config);
    dg_arena_free(&settings->arena);
}
