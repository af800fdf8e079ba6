/* A library task: a shared library with one entry point, which a worker process loads once and
 * calls for one task after another. It links to nothing of deskgrid's. See docs/tasks.md.
 *
 *     cc -O2 -shared -fPIC work.c -o libwork.so */
#ifndef DESKGRID_TASK_H
#define DESKGRID_TASK_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It lives until the call returns. Fields are only ever added, and `size` covers those that the
 * slave knows. */
struct dg_task {
    size_t size;
    unsigned index;   /* in the job's array, as {task} */
    unsigned attempt; /* from 1 */
    int argc;         /* as for main: argv[0] is the library */
    char **argv;
};

/* The library defines this. It returns what main would: 0 for success, or 1 to 255. */
__attribute__((visibility("default"))) int dg_task_run(const struct dg_task *task);

#ifdef __cplusplus
}
#endif

#endif
