/* deskgrid-checkpoint on its own, so that a task's script also runs outside the grid. */
#include "work/tool.h"

int main(int argc, char **argv)
{
    (void)argc;
    dg_tool_run(argv);
}
