/* How busy the cores are that this process may use, and how full the memory is. Start from {0}. */
#ifndef DESKGRID_SLAVE_MACHINE_STRAIN_H
#define DESKGRID_SLAVE_MACHINE_STRAIN_H

#include <stdbool.h>
#include <stdint.h>

#include "machine/ticks.h"

struct dg_strain {
    unsigned cores;
    double busy_cores; /* since the last measurement */
    unsigned memory_percent;
    struct dg_ticks ticks;
};

/* False the first time, and if the kernel does not tell. */
bool dg_strain_measure(struct dg_strain *strain);

#endif
