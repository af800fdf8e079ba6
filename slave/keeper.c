#include "slave/keeper.h"

#include <string.h>

#include "work/tool.h"
#include "work/worker.h"

static bool is_called(char **argv, const char *name)
{
    return argv[0] && strcmp(dg_path_name(argv[0]), name) == 0;
}

bool dg_is_keeper(char **argv)
{
    return is_called(argv, DG_KEEPER_NAME) || is_called(argv, DG_WORKER_NAME) ||
           is_called(argv, DG_TOOL_NAME);
}

int dg_keeper_main(char **argv)
{
    if (is_called(argv, DG_WORKER_NAME))
        dg_worker_run(argv);
    if (is_called(argv, DG_TOOL_NAME))
        dg_tool_run(argv);
    return dg_keeper_run();
}
