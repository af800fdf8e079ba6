#include <deskgrid/udpsocket.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "backup/backup.h"
#include "base/config.h"
#include "base/daemon.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/places.h"
#include "base/signals.h"
#include "base/text.h"
#include "dashboard/dashboard.h"
#include "master/advertise.h"
#include "master/master.h"
#include "protocol/cache.h"
#include "protocol/cards.h"

#define SYNOPSIS "--state DIR [OPTION]...\n       deskgrid-master backup FILE | restore FILE | stop"
#define ABOUT                                                                                      \
    "Runs a deskgrid pool. The first start makes the keys, and DIR/admin: a home for 'deskgrid'\n" \
    "that is already logged in. Backup copies a master's state, also while it runs; restore\n"     \
    "puts that into a new folder; and stop ends one that was started with --background. Without\n" \
    "--state, these three are for the master of DESKGRID_HOME=DIR/admin, or of 'deskgrid up'."

struct settings {
    struct dg_master_options options;
    const char *http;
    unsigned policy;
    bool in_background;
    struct dg_config config;
};

/* A master that has been restarted unattended should not stay away for a passing lack of room. */
static int open_when_there_is_room(struct dg_master **master, struct dg_loop *loop,
                                   const struct settings *settings, int signal_fd,
                                   struct dg_error *error)
{
    const int pause_ms = 1000;
    int rc = dg_master_open(master, loop, &settings->options, error);

    if (rc != -ENOSPC || settings->in_background)
        return rc;
    dg_log("%s; waiting for that", error->text);
    while (rc == -ENOSPC && poll(&(struct pollfd){signal_fd, POLLIN, 0}, 1, pause_ms) <= 0)
        rc = dg_master_open(master, loop, &settings->options, error);
    return rc;
}

static int serve(const struct settings *settings, struct dg_error *error)
{
    const struct dg_master_options *options = &settings->options;
    const int signal_fd = dg_signals_open(0, error);
    struct dg_master *master = NULL;
    struct dg_dashboard *dashboard = NULL;
    char card[DG_CARD_SIZE];
    struct dg_loop loop;

    if (signal_fd < 0)
        return signal_fd;
    dg_heap_share_among_threads();
    dg_loop_init(&loop);

    int rc = open_when_there_is_room(&master, &loop, settings, signal_fd, error);
    if (rc == 0)
        rc = dg_dashboard_open(&dashboard, master, options->state, settings->http, error);
    if (rc == 0) {
        dg_master_card(master, card);
        dg_log("listening on %s", dg_card_addresses(card));
        dg_log("to add a slave, get a token: DESKGRID_HOME=%s/admin deskgrid invite slave",
               options->state);
        dg_daemon_announce();
        rc = dg_loop_run_until(&loop, signal_fd, error);
    }
    if (rc == 0)
        rc = dg_master_check(master, error);
    dg_dashboard_close(dashboard);
    dg_master_close(master);
    dg_loop_free(&loop);
    return rc;
}

static int start(struct settings *settings, const struct dg_usage *usage)
{
    char setup[DG_SETUP_SIZE];
    struct dg_error error;

    if (!settings->options.state)
        return dg_usage_error(usage, "--state DIR is needed");
    settings->options.matchmaking = (enum dg_policy)settings->policy;
    snprintf(setup, sizeof setup, "%" PRIx64, settings->config.choices.digest);

    const int status = settings->in_background ? dg_daemon_start(settings->options.state, setup)
                                               : DG_OPTIONS_GO_ON;
    if (status != DG_OPTIONS_GO_ON)
        return status;
    return serve(settings, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}

static int obey(const char *state, const struct dg_usage *usage, char **words)
{
    enum {
        BACKUP,
        RESTORE,
        STOP
    };
    const int verb = dg_text_find((const char *[]){"backup", "restore", "stop", NULL}, words[0]);
    char usual[PATH_MAX];
    struct dg_error error;

    if (verb < 0)
        return dg_usage_error(usage, "\"%.80s\" is no command: choose backup, restore or stop",
                              words[0]);
    if (verb == STOP ? words[1] != NULL : !words[1] || words[2])
        return dg_usage_error(usage, "say '%s%s'", words[0], verb == STOP ? "" : " FILE");
    if (verb != STOP && strcmp(words[1], "-") == 0)
        return dg_usage_error(usage, "give a file's name in place of '-'");
    if (!state && dg_default_master(usual, &error) < 0)
        return dg_log_error(&error);
    state = state ? state : usual;
    if (verb == STOP)
        return dg_daemon_obey_stop(state);
    return (verb == BACKUP ? dg_backup : dg_restore)(state, words[1], &error) < 0
               ? dg_log_error(&error)
               : DG_EXIT_SUCCESS;
}

static int parse_advertised(void *context, const char *text, struct dg_error *error)
{
    char addresses[DG_CARD_SIZE];

    *(const char **)context = text;
    return dg_advertise(addresses, text, UINT16_MAX, error);
}

/* A mistyped address must come to light before a master in the background is stopped for it. */
static int parse_address(void *context, const char *text, struct dg_error *error)
{
    struct dg_address address;

    *(const char **)context = text;
    return dg_address_parse(&address, text, NULL) == -EINVAL
               ? dg_error_set(error, -EINVAL, "give ADDRESS:PORT, [IPV6]:PORT or :PORT")
               : 0;
}

static int parse_http(void *context, const char *text, struct dg_error *error)
{
    *(const char **)context = text;
    return strcasecmp(text, "none") == 0 ? 0 : parse_address(context, text, error);
}

static int run(struct settings *settings, char **words)
{
    struct dg_master_options *options = &settings->options;
    const struct dg_option table[] = {
        {"--state", .value = "DIR", .help = "the folder for its keys, members and jobs",
         .text = &options->state, .is_path = true},
        dg_config_option(&settings->config),
        dg_background_option(&settings->in_background),
        {"--listen", .value = "ADDRESS:PORT",
         .help = "default: as last time, else :7411; port 0 picks one and keeps it",
         .parse = parse_address, .context = &options->listen},
        {"--advertise", .value = "HOST:PORT",
         .help = "a name or forwarded port that reaches it, for its tokens",
         .parse = parse_advertised, .context = &options->advertise},
        dg_cache_option(&options->cache_mib),
        {"--matchmaking", .value = "POLICY",
         .help = "which slave gets a task: spread (the default), first, least-difference, "
                 "least-distance or batch",
         .choice = &settings->policy, .words = dg_policy_names},
        {"--http", .value = "ADDRESS:PORT",
         .help = "for the dashboard and /metrics (default 127.0.0.1:7412), or none",
         .parse = parse_http, .context = &settings->http},
        {0},
    };
    const struct dg_usage usage = {"deskgrid-master",
                                   SYNOPSIS,
                                   ABOUT,
                                   table,
                                   .takes_rest = true,
                                   .choices = &settings->config.choices};
    const int status = dg_parse_anywhere(&usage, words);
    struct dg_error error;

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (dg_config_load(&settings->config, &usage, &error) < 0)
        return dg_log_error(&error);
    return *words ? obey(options->state, &usage, words) : start(settings, &usage);
}

int main(int argc, char **argv)
{
    struct settings settings = {.options = {.cache_mib = DG_DEFAULT_CACHE_MIB},
                                .policy = DG_POLICY_SPREAD,
                                .config = {.role = "master"}};

    dg_process_prepare();
    umask(077); /* the state folder may be one that others can read */

    const int status = run(&settings, argv + (argc > 0));
    dg_config_free(&settings.config);
    return status;
}
