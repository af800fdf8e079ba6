#include <sys/stat.h>

#include "base/log.h"
#include "base/options.h"
#include "base/signals.h"
#include "dashboard/dashboard.h"
#include "master/master.h"
#include "protocol/cache.h"
#include "protocol/home.h"

static int serve(const struct dg_master_options *options, const char *http, struct dg_error *error)
{
    const int signal_fd = dg_signals_open(0, error);
    struct dg_master *master = NULL;
    struct dg_dashboard *dashboard = NULL;
    char card[DG_CARD_SIZE];
    struct dg_loop loop;

    if (signal_fd < 0)
        return signal_fd;
    dg_loop_init(&loop);

    int rc = dg_master_open(&master, &loop, options, error);
    if (rc == 0)
        rc = dg_dashboard_open(&dashboard, master, options->state, http, error);
    if (rc == 0) {
        dg_master_card(master, card);
        dg_log("listening on %s", dg_card_addresses(card));
        dg_log("to add a slave, get a token: DESKGRID_HOME=%s/admin deskgrid invite slave",
               options->state);
        rc = dg_loop_run_until(&loop, signal_fd, error);
    }
    dg_dashboard_close(dashboard);
    dg_master_close(master);
    dg_loop_free(&loop);
    return rc;
}

int main(int argc, char **argv)
{
    struct dg_master_options options = {.cache_mib = DG_DEFAULT_CACHE_MIB};
    const char *http = NULL;
    unsigned policy = DG_POLICY_SPREAD;
    const struct dg_option table[] = {
        {"--state", .value = "DIR", .help = "the folder for its keys, members and jobs",
         .text = &options.state},
        {"--listen", .value = "ADDRESS:PORT",
         .help = "default: as last time, else :7411; port 0 picks one and keeps it",
         .text = &options.listen},
        dg_cache_option(&options.cache_mib),
        {"--matchmaking", .value = "POLICY",
         .help = "which slave gets a task: spread (the default), first, least-difference, "
                 "least-distance or batch",
         .choice = &policy, .words = dg_policy_names},
        {"--http", .value = "ADDRESS:PORT",
         .help = "for the dashboard and /metrics (default 127.0.0.1:7412), or none", .text = &http},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid-master", "--state DIR [OPTION]...",
        "Runs a deskgrid pool. Stays in the foreground. The first start makes the keys, and\n"
        "DIR/admin: a home for 'deskgrid' that is already logged in.",
        .options = table};
    struct dg_error error;

    dg_process_prepare();

    const int status = dg_options_parse(&usage, argv + (argc > 0));
    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (!options.state)
        return dg_usage_error(&usage, "--state DIR is needed");
    options.matchmaking = (enum dg_policy)policy;
    umask(077); /* the state folder may be one that others can read */
    return serve(&options, http, &error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}
