/* Ordering hosts or ranks by a score, and then by number, so that no result depends on the sort. */
#ifndef DESKGRID_PLACEMENT_ENTRIES_H
#define DESKGRID_PLACEMENT_ENTRIES_H

#include <stddef.h>
#include <stdint.h>

struct dg_entry {
    double score;
    uint32_t number;
    unsigned slots;
};

void dg_entries_sort(struct dg_entry *entries, size_t count);

/* Quickselect: moves to the front the first entries that have `wanted` slots between them, cuts
 * the last of those down to fit, and returns their number. The highest of them comes last. */
size_t dg_entries_select(struct dg_entry *entries, size_t count, uint64_t wanted);

#endif
