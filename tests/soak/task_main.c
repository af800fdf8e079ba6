/* Makes a plain program of the library task. */
#include <stdlib.h>

#include <deskgrid/task.h>

#include "work.h"

int main(int argc, char **argv)
{
    return dg_task_run(&(struct dg_task){.index = number_in(getenv("DESKGRID_TASK")),
                                         .attempt = number_in(getenv("DESKGRID_ATTEMPT")),
                                         .argc = argc,
                                         .argv = argv});
}
