/* The worker for library tasks. A static program cannot load libraries, so it carries this one. */
#include <gnu/libc-version.h>
#include <stdio.h>

#include "work/worker.h"

/* With no arguments, it shows that it runs here, and on which release of glibc. */
int main(int argc, char **argv)
{
    if (argc > 1)
        dg_worker_run(argv);
    return fputs(gnu_get_libc_version(), stdout) < 0;
}
