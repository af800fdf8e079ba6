#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/daemon.h"
#include "base/heap.h"
#include "base/log.h"
#include "base/signals.h"
#include "slave/keeper.h"
#include "slave/settings.h"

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

/* A token for another pool is a reason to start anew, and one for the same pool is none. */
static int go_to_background(const struct dg_slave_settings *settings)
{
    const char *card = settings->token.card;
    char setup[DG_SETUP_SIZE];

    snprintf(setup, sizeof setup, "%" PRIx64 "-%.*s", settings->config.choices.digest,
             (int)DG_MIN(strcspn(card, "@"), DG_KEY_TEXT_SIZE), card);
    return dg_daemon_start(settings->options.state, setup);
}

int main(int argc, char **argv)
{
    struct dg_slave_settings settings;
    struct dg_error error;

    if (dg_is_keeper(argv))
        return dg_keeper_main(argv);
    dg_process_prepare();
    dg_heap_share_among_threads();

    int status = dg_slave_settings_read(&settings, argv + (argc > 0));
    if (status == DG_OPTIONS_GO_ON && settings.in_background)
        status = go_to_background(&settings);
    settings.options.has_started = dg_daemon_announce;
    if (status == DG_OPTIONS_GO_ON)
        status = serve(&settings.options, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
    dg_slave_settings_free(&settings);
    return status;
}
