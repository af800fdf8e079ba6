/* The least that a library task can do. */
#include <deskgrid/task.h>

int dg_task_run(const struct dg_task *task)
{
    (void)task;
    return 0;
}
