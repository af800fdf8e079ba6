#include "work/tool.h"

#include <deskgrid/checkpoint.h>

#include "base/log.h"
#include "base/options.h"
#include "work/process.h"

static int run(char **words)
{
    bool asks_for_warning = false;
    const struct dg_option table[] = {
        {"--warned", .help = "commit nothing; succeed only if the task is about to be evicted",
         .flag = &asks_for_warning},
        {0},
    };
    const struct dg_usage usage = {DG_TOOL_NAME, "[--warned]",
                                   "In a task or rank: has the files in $DESKGRID_CHECKPOINT "
                                   "stored for its next attempt, and\n"
                                   "waits for that. Outside the grid it does nothing.",
                                   .options = table};
    const int status = dg_options_parse(&usage, words);
    struct dg_error error;

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (asks_for_warning)
        return dg_eviction_is_near() ? DG_EXIT_SUCCESS : DG_EXIT_FAILURE;
    return dg_checkpoint_commit(&error) < 0 ? dg_log_error(&error) : DG_EXIT_SUCCESS;
}

/* By _exit, since a sanitizer's exit handler cannot work in the sandbox. */
_Noreturn void dg_tool_run(char **argv)
{
    const int status = run(argv + (argv[0] != NULL));

    fflush(NULL);
    _exit(status);
}
