#include "machine/strain.h"

#include "machine/kernel_files.h"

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
    strain->ticks = dg_ticks_of_own_cores(&strain->cores);
    if (strain->cores != before.cores || strain->ticks.all <= before.ticks.all ||
        strain->ticks.busy < before.ticks.busy)
        return false;
    strain->busy_cores = strain->cores * (double)(strain->ticks.busy - before.ticks.busy) /
                         (double)(strain->ticks.all - before.ticks.all);
    return true;
}
