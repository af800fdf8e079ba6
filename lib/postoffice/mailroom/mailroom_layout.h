/* The shared memory of a mailroom. Its maker and its users may be of different releases, so the
 * maker only sets aside DG_SEAT_BYTES of zeroed memory for each seat after a first page, and writes
 * a random number at the start. The rest is agreed among the users, who all run one library. */
#ifndef DESKGRID_POSTOFFICE_MAILROOM_MAILROOM_LAYOUT_H
#define DESKGRID_POSTOFFICE_MAILROOM_MAILROOM_LAYOUT_H

#include "base/macros.h"

#define DG_MAILROOM_HEADER_BYTES (4 * DG_KIB)
#define DG_SEAT_BYTES (4 * DG_MIB) /* pages that are never touched cost nothing */

static inline size_t dg_mailroom_size(unsigned seats)
{
    return DG_MAILROOM_HEADER_BYTES + seats * DG_SEAT_BYTES;
}

#endif
