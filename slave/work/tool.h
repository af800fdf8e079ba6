/* deskgrid-checkpoint: <deskgrid/checkpoint.h> for scripts. */
#ifndef DESKGRID_SLAVE_WORK_TOOL_H
#define DESKGRID_SLAVE_WORK_TOOL_H

_Noreturn void dg_tool_run(char **argv);

#endif
