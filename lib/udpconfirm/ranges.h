/* A set of integers, kept as sorted ranges that do not touch. Start from {0}. */
#ifndef DESKGRID_UDPCONFIRM_RANGES_H
#define DESKGRID_UDPCONFIRM_RANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dg_range {
    uint64_t start, end; /* the end is not part of it */
};

struct dg_ranges {
    struct dg_range *items;
    size_t count, capacity;
};

/* These return 0, or -ENOMEM with the set unchanged. */
int dg_ranges_add(struct dg_ranges *set, uint64_t start, uint64_t end);
int dg_ranges_remove(struct dg_ranges *set, uint64_t start, uint64_t end);

void dg_ranges_remove_below(struct dg_ranges *set, uint64_t end);

/* The index of the first range that ends after `value`; `count` if there is none. */
size_t dg_ranges_search(const struct dg_ranges *set, uint64_t value);

bool dg_ranges_contain(const struct dg_ranges *set, uint64_t value);

void dg_ranges_free(struct dg_ranges *set);

#endif
