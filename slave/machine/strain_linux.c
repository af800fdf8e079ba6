#include "machine/strain.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "machine/processes.h"

/* Of a core's line in /proc/stat. Those after the eighth are counted in the first two as well. */
enum {
    IDLE_COLUMN = 3,
    IO_WAIT_COLUMN = 4,
    COLUMNS = 8,
};

static void add_core(struct dg_strain *strain, char *figures)
{
    strain->cores++;
    for (unsigned column = 0; column < COLUMNS; column++) {
        const uint64_t ticks = strtoull(figures, &figures, 10);

        strain->all_ticks += ticks;
        strain->busy_ticks += column == IDLE_COLUMN || column == IO_WAIT_COLUMN ? 0 : ticks;
    }
}

static void count_ticks(struct dg_strain *strain)
{
    static char text[64 * DG_KIB];
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 ||
        !dg_kernel_read(text, sizeof text, "/proc/stat"))
        return;
    for (char *line = text; (line = strstr(line, "\ncpu"));) {
        const unsigned long core = strtoul(line + strlen("\ncpu"), &line, 10);

        if (core < CPU_SETSIZE && CPU_ISSET(core, &allowed))
            add_core(strain, line);
    }
}

static unsigned memory_percent(void)
{
    char text[512];

    if (!dg_kernel_read(text, sizeof text, "/proc/meminfo"))
        return 0;

    const uint64_t total = dg_number_after(text, "MemTotal:");
    const uint64_t available = DG_MIN(dg_number_after(text, "MemAvailable:"), total);
    return total > 0 ? (unsigned)(100 * (total - available) / total) : 0;
}

bool dg_strain_measure(struct dg_strain *strain)
{
    const struct dg_strain before = *strain;

    *strain = (struct dg_strain){.memory_percent = memory_percent()};
    count_ticks(strain);
    if (strain->cores != before.cores || strain->all_ticks <= before.all_ticks ||
        strain->busy_ticks < before.busy_ticks)
        return false;
    strain->busy_cores = strain->cores * (double)(strain->busy_ticks - before.busy_ticks) /
                         (double)(strain->all_ticks - before.all_ticks);
    return true;
}
