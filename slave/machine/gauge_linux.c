#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/gauge.h"

/* The columns of /proc/stat. Those after them are part of the first two. */
enum {
    IDLE = 3,
    WAITING = 4,
    COLUMNS = 8,
};

bool dg_processor_ticks(uint64_t *busy, uint64_t *all)
{
    FILE *file = fopen("/proc/stat", "re");
    char line[256];
    const bool is_read = file && fgets(line, sizeof line, file) && strncmp(line, "cpu ", 4) == 0;

    if (file)
        fclose(file);
    if (!is_read)
        return false;
    *busy = *all = 0;

    char *at = line + strlen("cpu ");
    for (int column = 0; column < COLUMNS; column++) {
        const uint64_t ticks = strtoull(at, &at, 10);

        *all += ticks;
        *busy += column == IDLE || column == WAITING ? 0 : ticks;
    }
    return true;
}
