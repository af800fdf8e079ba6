#include "machine/ticks.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "machine/kernel_files.h"

/* Of a line in /proc/stat. Those after the eighth are counted in the first two as well. */
enum {
    PROGRAM_COLUMNS = 3, /* user, nice and system */
    IDLE_COLUMN = 3,
    IO_WAIT_COLUMN = 4,
    COLUMNS = 8,
};

static void add_line(struct dg_ticks *sum, char *figures)
{
    for (unsigned column = 0; column < COLUMNS; column++) {
        const uint64_t ticks = strtoull(figures, &figures, 10);

        sum->all += ticks;
        sum->busy += column == IDLE_COLUMN || column == IO_WAIT_COLUMN ? 0 : ticks;
        sum->of_programs += column < PROGRAM_COLUMNS ? ticks : 0;
    }
}

struct dg_ticks dg_ticks_of_machine(const char *root)
{
    struct dg_ticks sum = {0};
    char text[256];

    if (dg_kernel_read(text, sizeof text, "%s/proc/stat", root) &&
        strncmp(text, "cpu ", strlen("cpu ")) == 0)
        add_line(&sum, text + strlen("cpu "));
    return sum;
}

struct dg_ticks dg_ticks_of_own_cores(unsigned *cores)
{
    static char text[64 * DG_KIB];
    struct dg_ticks sum = {0};
    cpu_set_t allowed;

    *cores = 0;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 ||
        !dg_kernel_read(text, sizeof text, "/proc/stat"))
        return sum;
    for (char *line = text; (line = strstr(line, "\ncpu"));) {
        const unsigned long core = strtoul(line + strlen("\ncpu"), &line, 10);

        if (core < CPU_SETSIZE && CPU_ISSET(core, &allowed)) {
            add_line(&sum, line);
            ++*cores;
        }
    }
    return sum;
}
