/* `deskgrid backup` and `deskgrid restore`, which deskgrid-master carries out. */
#include "base/log.h"
#include "base/options.h"
#include "commands/commands.h"
#include "commands/local_pool.h"

static int hand_over(const char *command, const char *verb, const char *about, char **words)
{
    const char *state = NULL;
    const struct dg_option options[] = {
        {"--state", .value = "DIR",
         .help = "the master's folder (default: that of 'deskgrid up', or of $DESKGRID_HOME)",
         .text = &state},
        {0},
    };
    const struct dg_usage usage = {command, "FILE [OPTION]...", about, options, .operands = 1};
    const int status = dg_options_parse(&usage, words);
    struct dg_error error;

    if (status != DG_OPTIONS_GO_ON)
        return status;

    const char *const with_state[] = {"--state", state, "--", verb, *words, NULL};
    dg_local_master_exec(state ? with_state : with_state + 2, &error);
    return dg_log_error(&error);
}

int dg_command_backup(char **words)
{
    return hand_over(
        "deskgrid backup", "backup",
        "Copies the master's keys, members and jobs into one file, also while it runs.\n"
        "Do this on the master's machine, as its account.",
        words);
}

int dg_command_restore(char **words)
{
    return hand_over(
        "deskgrid restore", "restore",
        "Puts a backup into a master's folder that is new or empty. Stop the old master\n"
        "first, and afterwards start this one with 'deskgrid up' or deskgrid-master.",
        words);
}
