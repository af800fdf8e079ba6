/* A mailroom is shared memory in which the offices of one machine have an inbox each. One process
 * makes it, and its children inherit the descriptors and take their seats. */
#ifndef DESKGRID_POSTOFFICE_MAILROOM_MAILROOM_H
#define DESKGRID_POSTOFFICE_MAILROOM_MAILROOM_H

#include <deskgrid/error.h>

enum {
    DG_MAILROOM_SEAT_LIMIT = 512,
};

/* Makes the memory, and one bell for each seat to wake its sleeper. All are close-on-exec, and
 * the caller's to close. */
int dg_mailroom_create(unsigned seats, int *memory_fd, int *bell_fds, struct dg_error *error);

#endif
