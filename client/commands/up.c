/* `deskgrid up` and `deskgrid down`: a pool with nothing to set up. */
#include <deskgrid/udpsocket.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/config.h"
#include "base/daemon.h"
#include "base/places.h"
#include "base/shell.h"
#include "base/text.h"
#include "client/ask.h"
#include "client/local_login.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "commands/local_pool.h"
#include "protocol/cards.h"
#include "protocol/reach.h"
#include "protocol/token.h"

enum {
    DEFAULT_USES = 1000,
    DEFAULT_LIFETIME_MS = 24 * 3600 * 1000,
    SETTING_LIMIT = 4,
};

/* An option for a part, which is kept in its config file once it has started with it. */
struct setting {
    const char *option, *value;
};

struct setup {
    const char *folder;
    const char *listen, *http, *advertise, *slots, *name;
    bool is_dedicated, is_when_idle;
    uint64_t lifetime_ms;
    struct dg_local_pool pool;
    bool is_master_new, is_logged_in;
    struct dg_error login_failure;
};

/* The options go on the command line first, so that a bad one is never kept. */
static int start_part(const struct dg_local_part *part, const struct setting *settings,
                      struct dg_error *error)
{
    const char *words[2 * SETTING_LIMIT + 1] = {0};
    size_t count = 0;

    for (const struct setting *each = settings; each->option; each++) {
        if (each->value) {
            words[count++] = each->option;
            words[count++] = each->value;
        }
    }

    const bool was_running = dg_daemon_find(part->state, NULL) > 0;
    int rc = dg_config_set(part->config, "version", "1", error);
    const int started = rc < 0 ? rc : dg_local_part_start(part, words, error);
    if (started < 0 && was_running && count > 0 &&
        dg_local_part_start(part, words + count, NULL) >= 0)
        dg_error_set(error, started, "%s, and goes on with its earlier settings", error->text);
    for (const struct setting *each = settings; each->option && started >= 0 && rc >= 0; each++)
        if (each->value)
            rc = dg_config_set(part->config, each->option + strlen("--"), each->value, error);
    return rc < 0 ? rc : started;
}

/* A second pool on a machine takes a free port, and keeps it. Its tokens tell the members. */
static const char *choose_listen(const struct setup *setup)
{
    const struct dg_local_part *master = &setup->pool.master;
    struct dg_socket *probe = NULL;
    char kept[8];

    if (setup->listen || dg_folder_has(master->state, "master.db") ||
        dg_config_get(master->config, "listen", kept, sizeof kept, NULL) != 0)
        return setup->listen;

    const int rc = dg_socket_open(&probe, &(struct dg_address){.port = DG_MASTER_PORT}, NULL);
    dg_socket_close(probe);
    if (rc != -EADDRINUSE)
        return NULL;
    dg_log("port %d is taken, perhaps by another pool, so this one gets another", DG_MASTER_PORT);
    return ":0";
}

static int start_master(struct setup *setup, struct dg_error *error)
{
    const struct setting settings[] = {{"--listen", choose_listen(setup)},
                                       {"--http", setup->http},
                                       {"--advertise", setup->advertise},
                                       {0}};
    const int rc = start_part(&setup->pool.master, settings, error);

    setup->is_master_new = rc > 0;
    return rc;
}

static int get_token(struct dg_client *admin, struct dg_invite invite,
                     char token[DG_TOKEN_TEXT_SIZE], struct dg_error *error)
{
    struct dg_message reply;
    const int rc = dg_client_ask(
        admin, &(struct dg_message){.type = DG_MSG_INVITE, .invite = invite}, &reply, error);

    if (rc < 0)
        return rc;
    snprintf(token, DG_TOKEN_TEXT_SIZE, "%s", reply.reply.token ? reply.reply.token : "");
    dg_arena_free(&reply.arena);
    return 0;
}

/* Whoever types `up` is using this machine, and still expects a job to run at once. */
static int choose_dedication(struct setup *setup, struct dg_error *error)
{
    const char *config = setup->pool.slave.config;
    char kept[8];
    const int rc = dg_config_get(config, "dedicated", kept, sizeof kept, error);

    if (rc < 0 || (rc > 0 && !setup->is_dedicated && !setup->is_when_idle))
        return rc;
    return dg_config_set(config, "dedicated", setup->is_when_idle ? "no" : "yes", error);
}

/* Each start has a token of its own, with the master's present addresses. */
static int start_slave(struct setup *setup, struct dg_client *admin, struct dg_error *error)
{
    const struct dg_local_part *slave = &setup->pool.slave;
    const struct setting settings[] = {{"--slots", setup->slots}, {"--name", setup->name}, {0}};
    const struct dg_invite invite = {.role = DG_ROLE_SLAVE, .lifetime_s = 3600};
    char token[DG_TOKEN_TEXT_SIZE];
    int rc = 0;

    if (setup->is_master_new && setup->listen)
        rc = dg_daemon_stop(slave->state, error);
    if (rc < 0 || (rc = choose_dedication(setup, error)) < 0 ||
        (rc = get_token(admin, invite, token, error)) < 0 ||
        (rc = dg_config_set(slave->config, "join", token, error)) < 0)
        return rc;
    return start_part(slave, settings, error);
}

static void describe_slave(const struct setup *setup, const struct dg_slave_views *slaves)
{
    char dedicated[8];
    unsigned slots = 0;
    size_t count = 0;

    for (size_t i = 0; i < slaves->count; i++) {
        const bool is_there = slaves->items[i].state != DG_SLAVE_LOST;

        slots += is_there ? slaves->items[i].slots : 0;
        count += is_there;
    }
    fprintf(stderr, "  Slaves:  %zu so far, with %u slot%s\n", count, slots, dg_plural(slots));
    dg_config_get(setup->pool.slave.config, "dedicated", dedicated, sizeof dedicated, NULL);
    fprintf(stderr, "  Here:    %s\n",
            dg_config_is_yes(dedicated)
                ? "jobs run at once, even while you work (--when-idle makes them give way)"
                : "jobs run only while you are away (--dedicated lets them run at once)");
}

/* A line to paste, which ends with the path unless that is NULL. */
static void advise(const char *text, const char *path)
{
    struct dg_buffer word = {0};

    if (path)
        dg_append_shell_word(&word, path);
    fprintf(stderr, "%s%s\n", text, word.data ? word.data : "");
    dg_buffer_free(&word);
}

static int describe_pool(const struct setup *setup, struct dg_client *admin, struct dg_error *error)
{
    const struct dg_local_pool *pool = &setup->pool;
    struct dg_message reply;
    const int rc = dg_client_ask(admin, &(struct dg_message){.type = DG_MSG_SLAVES}, &reply, error);

    if (rc < 0)
        return rc;
    fprintf(stderr, "The pool is %s.\n", setup->is_master_new ? "up" : "up already");
    fprintf(stderr, "  Master:  %s\n", dg_card_addresses(admin->card));
    describe_slave(setup, &reply.reply.slaves);
    fprintf(stderr, "  Logs:    %s/log\n           %s/log\n", pool->master.state,
            pool->slave.state);
    fprintf(stderr, "  Try:     deskgrid run -n 1 hostname\n");
    advise(setup->folder ? "  End:     deskgrid down --state " : "  End:     deskgrid down",
           setup->folder ? pool->folder : NULL);
    if (setup->login_failure.code < 0)
        fprintf(stderr, "\nYou are not logged in: %s.", setup->login_failure.text);
    else if (!setup->is_logged_in)
        fprintf(stderr, "\nYour login to another pool stays as it is.");
    if (!setup->is_logged_in)
        advise(" To use this pool:\n  export DESKGRID_HOME=", pool->admin_home);
    dg_arena_free(&reply.arena);
    return 0;
}

static int print_invitation(const struct setup *setup, struct dg_client *admin,
                            struct dg_error *error)
{
    const struct dg_invite invite = {.role = DG_ROLE_SLAVE,
                                     .uses = DEFAULT_USES,
                                     .lifetime_s = (setup->lifetime_ms + 999) / 1000};
    const time_t expiry = time(NULL) + (time_t)DG_MIN(invite.lifetime_s, INT32_MAX);
    struct dg_buffer line = {0};
    char until[64];
    char text[DG_TOKEN_TEXT_SIZE];
    struct dg_token token;
    int rc;

    if ((rc = get_token(admin, invite, text, error)) < 0 ||
        (rc = dg_token_parse(&token, text, error)) < 0)
        return rc;
    if (dg_card_listen_address(token.card))
        fprintf(stderr,
                "\nNo other machine can reach this master: it has only a loopback address.");
    strftime(until, sizeof until, "%a %d %b %H:%M", localtime_r(&expiry, &(struct tm){0}));
    fprintf(stderr,
            "\nPaste this line on each further desktop, before %s. That one will\n"
            "work while its owner is away; or at once, if you add --dedicated.\n\n",
            until);
    dg_local_slave_command(&line);
    dg_buffer_printf(&line, " --background --join %s\n", text);
    return dg_print(&line, error);
}

/* The pool is of use even to someone without a home that can be written. */
static void log_in(struct setup *setup)
{
    struct dg_client *user = NULL;
    struct dg_error error;
    int rc = dg_client_new(&user, NULL, &error);

    if (rc == 0)
        rc = dg_local_log_in(user->home, setup->pool.admin_home, setup->pool.master.state, &error);
    if (rc < 0)
        setup->login_failure = error;
    setup->is_logged_in = rc > 0;
    dg_client_free(user);
}

static int start_pool(struct setup *setup, struct dg_error *error)
{
    struct dg_client *admin = NULL;
    int rc = start_master(setup, error);

    if (rc < 0)
        return rc;
    log_in(setup);
    if ((rc = dg_client_new(&admin, setup->pool.admin_home, error)) == 0 &&
        (rc = start_slave(setup, admin, error)) >= 0 &&
        (rc = describe_pool(setup, admin, error)) == 0)
        rc = print_invitation(setup, admin, error);
    else if (dg_daemon_find(setup->pool.slave.state, NULL) == 0)
        dg_log("the master runs, but not its slave: try again, or use 'deskgrid down'");
    dg_client_free(admin);
    return rc;
}

static int choose_folder(const struct setup *setup, char folder[PATH_MAX], struct dg_error *error)
{
    if (!setup->folder)
        return dg_default_pool(folder, error);
    snprintf(folder, PATH_MAX, "%s", setup->folder);
    return 0;
}

/* A new pool inside it would hide that one's members and jobs. */
static int refuse_bare_master(const char *folder, struct dg_error *error)
{
    if (!dg_folder_has(folder, "key"))
        return 0;
    return dg_error_set(error, -EINVAL,
                        "%s has the key of a master, slave or user: give 'up' a folder of its own",
                        folder);
}

static int up(struct setup *setup, struct dg_error *error)
{
    char folder[PATH_MAX];
    int lock_fd;
    int rc;

    if ((rc = choose_folder(setup, folder, error)) < 0 ||
        (rc = refuse_bare_master(folder, error)) < 0 ||
        (rc = dg_state_folder_make(folder, error)) < 0 ||
        (rc = dg_folder_claim(folder, &lock_fd, error)) < 0)
        return rc;
    rc = dg_local_pool_locate(&setup->pool, folder, error);
    if (rc == 0)
        rc = start_pool(setup, error);
    close(lock_fd);
    return rc;
}

static struct dg_option state_option(struct setup *setup)
{
    return (struct dg_option){"--state", .value = "DIR",
                              .help =
                                  "default: ~/.local/state/deskgrid/pool, or $DESKGRID_HOME/pool",
                              .text = &setup->folder};
}

int dg_command_up(char **words)
{
    struct setup setup = {.lifetime_ms = DEFAULT_LIFETIME_MS};
    const struct dg_option options[] = {
        state_option(&setup),
        {"--listen", .value = "ADDRESS:PORT", .help = "the master's (default: :7411)",
         .text = &setup.listen},
        {"--http", .value = "ADDRESS:PORT", .help = "its dashboard's (default: 127.0.0.1:7412)",
         .text = &setup.http},
        {"--advertise", .value = "HOST:PORT", .help = "a name or forwarded port that reaches it",
         .text = &setup.advertise},
        {"--slots", .value = "N", .help = "how many cores this machine lends (default: all)",
         .text = &setup.slots},
        {"--name", .value = "NAME", .help = "its name in the pool (default: the host's)",
         .text = &setup.name},
        {"--dedicated", .help = "run jobs here at once (the default)", .flag = &setup.is_dedicated},
        {"--when-idle", .help = "run jobs here only while you are away",
         .flag = &setup.is_when_idle},
        dg_duration_option("--expires", "how long the line to paste works (default: 24h)",
                           &setup.lifetime_ms),
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid up", "[OPTION]...",
        "Starts a master and a slave in the background, logs you in as the admin, and prints the\n"
        "line that adds a desktop. It is safe to repeat, and remembers its options.",
        .options = options};
    const int status = dg_options_parse(&usage, words);
    struct dg_error error;

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (setup.is_dedicated && setup.is_when_idle)
        return dg_usage_error(&usage, "give only one of --dedicated and --when-idle");
    return up(&setup, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}

/* The slave goes first, so that the master learns that its work is to be done again. */
static int down(struct setup *setup, struct dg_error *error)
{
    char folder[PATH_MAX];
    int rc = choose_folder(setup, folder, error);
    int slaves = 0;

    if (rc == 0 && (rc = dg_local_pool_locate(&setup->pool, folder, error)) == 0 &&
        (rc = slaves = dg_daemon_stop(setup->pool.slave.state, error)) >= 0)
        rc = dg_daemon_stop(setup->pool.master.state, error);
    if (rc < 0 && rc != -ENOENT)
        return rc;
    if (rc > 0 || slaves > 0)
        dg_log("the pool in %s is down; 'deskgrid up'%s resumes it", setup->pool.folder,
               setup->folder ? " with the same --state" : "");
    else
        dg_log("nothing of 'deskgrid up' runs in %s; to end a slave that has joined another "
               "machine's pool, use 'deskgrid-slave stop'",
               folder);
    return 0;
}

int dg_command_down(char **words)
{
    struct setup setup = {0};
    const struct dg_option options[] = {state_option(&setup), {0}};
    const struct dg_usage usage = {
        "deskgrid down", "[OPTION]...",
        "Ends the master and the slave that 'deskgrid up' has started. Members, jobs and results\n"
        "stay, and other slaves wait for the next 'deskgrid up'.",
        .options = options};
    const int status = dg_options_parse(&usage, words);
    struct dg_error error;

    if (status != DG_OPTIONS_GO_ON)
        return status;
    return down(&setup, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}
