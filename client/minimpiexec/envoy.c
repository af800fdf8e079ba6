#include "minimpiexec/envoy.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "protocol/cards.h"
#include "protocol/rules.h"
#include "slave/slave.h"

#define TICK_NS (250 * DG_MS)

enum {
    FIRST_CONTACT_TICKS = 40,
    /* ssh may not notice for hours that the launcher's machine has gone. */
    LOST_CONTACT_TICKS = 120,
};

struct envoy {
    struct dg_loop loop;
    struct dg_slave *slave;
    struct dg_token token;
    struct dg_buffer bytes;
    const char *orders[DG_ENVOY_ORDER_COUNT];
    struct dg_timer tick;
    unsigned lonely_ticks;
    bool is_ready;
    struct dg_error failure;
};

static void say(const char *word, const char *text)
{
    dprintf(STDOUT_FILENO, "\n" DG_ENVOY_MARK "%s%s%s\n", word, *text ? " " : "", text);
}

static void greet(void)
{
    char host[DG_NAME_LIMIT + 1] = "";

    gethostname(host, sizeof host - 1);
    say("hello " DG_VERSION, host);
}

static bool split_orders(struct envoy *envoy)
{
    size_t at = 0;

    for (size_t i = 0; i < DG_ENVOY_ORDER_COUNT; i++) {
        if (at >= envoy->bytes.size)
            return false;
        envoy->orders[i] = envoy->bytes.data + at;
        at += strlen(envoy->orders[i]) + 1;
    }
    return at <= envoy->bytes.size;
}

static int read_orders(struct envoy *envoy, struct dg_error *error)
{
    do {
        char *room = dg_buffer_reserve(&envoy->bytes, 4 * DG_KIB);

        if (!room)
            return dg_error_no_memory(error);

        const ssize_t size = read(STDIN_FILENO, room, 4 * DG_KIB);
        if (size <= 0)
            return dg_error_set(error, -EPIPE,
                                "the ssh command passes no standard input: remove any -n from it");
        dg_buffer_commit(&envoy->bytes, (size_t)size);
    } while (!split_orders(envoy));
    return 0;
}

static int open_slave(struct envoy *envoy, struct dg_error *error)
{
    const char *const *orders = envoy->orders;
    uint64_t slots = 0;
    const int rc = dg_token_parse(&envoy->token, orders[DG_ENVOY_TOKEN], error);

    if (rc < 0)
        return rc;
    if (chdir(orders[DG_ENVOY_FOLDER]) < 0)
        return dg_error_errno(error, "cannot enter %s (-wdir chooses another folder)",
                              orders[DG_ENVOY_FOLDER]);
    if (*orders[DG_ENVOY_SEARCH_PATH])
        setenv("PATH", orders[DG_ENVOY_SEARCH_PATH], 1);
    dg_parse_whole(orders[DG_ENVOY_SLOTS], DG_SLOT_LIMIT, &slots);
    return dg_slave_open(&envoy->slave, &envoy->loop,
                         &(struct dg_slave_options){.token = &envoy->token,
                                                    .name = orders[DG_ENVOY_NAME],
                                                    .slots = (unsigned)slots,
                                                    .dedicated = true,
                                                    .spans_hosts = true},
                         error);
}

/* Counts ticks, not time, so that being suspended is not mistaken for silence. */
static void on_tick(void *context)
{
    struct envoy *envoy = context;

    if (dg_slave_is_welcome(envoy->slave)) {
        if (!envoy->is_ready)
            say("ready", "");
        envoy->is_ready = true;
        envoy->lonely_ticks = 0;
    } else if (++envoy->lonely_ticks >=
               (envoy->is_ready ? LOST_CONTACT_TICKS : FIRST_CONTACT_TICKS)) {
        dg_error_set(&envoy->failure, -EHOSTUNREACH,
                     "it cannot reach minimpiexec at %s: open a port in the firewall, and name it "
                     "with --listen",
                     dg_card_addresses(envoy->token.card));
        dg_loop_stop(&envoy->loop);
    }
    dg_timer_start(&envoy->loop, &envoy->tick, TICK_NS, on_tick, envoy);
}

static void stop(void *loop)
{
    dg_loop_stop(loop);
}

static int serve(struct envoy *envoy, struct dg_error *error)
{
    struct dg_watch signals = {0};
    const int signal_fd = dg_signals_open(0, error);
    int rc = signal_fd < 0 ? signal_fd : open_slave(envoy, error);

    if (rc < 0)
        return rc;
    dg_watch_start(&envoy->loop, &signals, signal_fd, stop, &envoy->loop);
    dg_timer_start(&envoy->loop, &envoy->tick, TICK_NS, on_tick, envoy);
    rc = dg_loop_run_until(&envoy->loop, STDIN_FILENO, error);
    dg_timer_stop(&envoy->tick);
    dg_watch_close(&signals);
    if (rc == 0 && dg_slave_failure(envoy->slave))
        envoy->failure = *dg_slave_failure(envoy->slave);
    return rc < 0 ? rc : envoy->failure.code;
}

int dg_envoy_main(void)
{
    struct envoy envoy = {0};

    /* On the launcher's own machine, the terminal's signals are for the launcher to pass on. */
    setsid();
    signal(SIGINT, SIG_DFL);
    dg_loop_init(&envoy.loop);
    greet();

    const bool has_failed =
        read_orders(&envoy, &envoy.failure) < 0 || serve(&envoy, &envoy.failure) < 0;
    if (has_failed)
        say("error", envoy.failure.text);
    dg_slave_close(envoy.slave);
    dg_loop_free(&envoy.loop);
    dg_buffer_free(&envoy.bytes);
    return has_failed ? DG_EXIT_FAILURE : DG_EXIT_SUCCESS;
}
