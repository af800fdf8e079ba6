#include "base/signals.h"
#include "client/ask.h"
#include "client/submit.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "commands/dry_run.h"
#include "launch/launch.h"
#include "order/settings.h"

struct run {
    struct dg_order order;
    struct dg_sentinel sentinel;
    int status; /* the job's */
};

static int launch(struct dg_client *client, struct run *run, struct dg_error *error)
{
    /* An old master would run the job, but with no heed to its limits and needs. */
    const bool needs_new_master = dg_settings_given(&run->order, DG_UNKNOWN_TO_OLD_MASTERS);
    const int rc = needs_new_master ? dg_client_require_new_master(client, error) : 0;
    const int signal_fd = rc < 0 ? rc : dg_signals_open(0, error);

    if (signal_fd < 0)
        return signal_fd;
    run->status = dg_launch(client, &run->order, &run->sentinel, signal_fd);
    return 0;
}

static int guard_and_launch(struct dg_client *client, void *context, struct dg_error *error)
{
    struct run *run = context;
    int rc = dg_client_prepare(client, &run->order, true, error);

    if (rc < 0)
        return rc;
    if (run->order.is_dry_run)
        return dg_show_dry_run(client, &run->order, error);
    dg_sentinel_post(&run->sentinel, client->home);
    rc = launch(client, run, error);
    dg_sentinel_dismiss(&run->sentinel);
    return rc;
}

int dg_command_run(char **words)
{
    const struct dg_usage usage = {
        "deskgrid run", "[OPTION]... PROGRAM [ARG]...",
        "Runs a program on the pool, shows its output, and exits with its status. A PROGRAM with\n"
        "a '/' in it is sent along; a bare name is looked up on the slave's PATH. In ARG, PATH "
        "and\n"
        "GLOB, {task} becomes the rank's number.",
        .operands = 1, .takes_rest = true};
    struct run run = {0};
    int status = dg_settings_parse(&run.order, DG_FOR_RUN, usage, words);

    if (status == DG_OPTIONS_GO_ON) {
        dg_order_set_command(&run.order, words);
        status = dg_perform(guard_and_launch, &run);
    }
    dg_order_free(&run.order);
    return status == DG_EXIT_SUCCESS ? run.status : status;
}
