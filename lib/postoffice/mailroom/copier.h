/* Copies large pieces into memory that another core will read. Between cores that share a cache an
 * ordinary copy is fastest. Between others, taking each line away from the reader costs twice as
 * much as writing past the caches. Processes move, so it keeps timing both ways. Start from {0}. */
#ifndef DESKGRID_POSTOFFICE_MAILROOM_COPIER_H
#define DESKGRID_POSTOFFICE_MAILROOM_COPIER_H

#include <stddef.h>
#include <stdint.h>

struct dg_copier {
    unsigned copies;
    double ordinary_ns, bypassing_ns; /* per byte; 0 until measured */
};

/* For a few KiB or more. */
void dg_copier_copy(struct dg_copier *copier, uint8_t *to, const uint8_t *from, size_t size);

#endif
