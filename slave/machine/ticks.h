/* The time that processors have spent since the machine started. All is 0 if it is unknown. */
#ifndef DESKGRID_SLAVE_MACHINE_TICKS_H
#define DESKGRID_SLAVE_MACHINE_TICKS_H

#include <stdint.h>

struct dg_ticks {
    uint64_t all;
    uint64_t busy;        /* neither idle nor waiting for a disk */
    uint64_t of_programs; /* of that, what is charged to a process, unlike interrupts */
};

/* `root` is "" but for tests. */
struct dg_ticks dg_ticks_of_machine(const char *root);

/* Of the cores that this process may use, whose number is left in *cores. */
struct dg_ticks dg_ticks_of_own_cores(unsigned *cores);

#endif
