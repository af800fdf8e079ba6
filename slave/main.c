#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/options.h"
#include "base/signals.h"
#include "base/text.h"
#include "protocol/cache.h"
#include "protocol/rules.h"
#include "slave/keeper.h"
#include "slave/process.h"
#include "slave/slave.h"

#define NO_OWNER_DETECTION "cannot tell when the machine's owner is using it"

struct settings {
    struct dg_slave_options options;
    struct dg_token token;
    char listen[320];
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
        {"--slots", .value = "N", .help = "how many ranks it runs at once (default: one a core)",
         .number = &options->slots, .limit = DG_SLOT_LIMIT},
        {"--dedicated", .help = "it has no owner to give way to: run work at normal priority",
         .flag = &options->dedicated},
        {"--listen", .value = "ADDRESS", .help = "use only this address, also for ranks",
         .parse = parse_listen, .context = settings},
        {"--ports", .value = "FIRST-LAST", .help = "use only these: one, and one for each slot",
         .parse = parse_ports, .context = settings},
        dg_cache_option(&options->cache_mib),
        {"--idle-command", .missing = NO_OWNER_DETECTION},
        {"--grace", .missing = NO_OWNER_DETECTION},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid-slave", "--state DIR [OPTION]...",
        "Lends this machine to a deskgrid pool. Stays in the foreground.", .options = table};
    const int status = dg_options_parse(&usage, words);
    struct dg_error error;

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (!options->state)
        return dg_usage_error(&usage, "--state DIR is needed");
    if (options->first_port && options->last_port - options->first_port < options->slots)
        return dg_usage_error(&usage, "--ports must hold %u ports: one, and one for each slot",
                              options->slots + 1);
    if (token && parse_token(settings, token, &error) < 0)
        return dg_log_error(&error);
    return DG_OPTIONS_GO_ON;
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
    struct settings settings = {.options = {.cache_mib = DG_DEFAULT_CACHE_MIB}};
    struct dg_error error;

    if (dg_is_keeper(argv))
        return dg_keeper_main();
    dg_process_prepare();
    settings.options.slots = DG_MIN(dg_core_count(), DG_SLOT_LIMIT);

    const int status = read_settings(&settings, argv + (argc > 0));
    if (status != DG_OPTIONS_GO_ON)
        return status;
    return serve(&settings.options, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}
