/* A hash table from 64-bit keys to pointers that are not NULL. Start from {0}. Keys that a
 * stranger can choose must go through a keyed hash first. */
#ifndef DESKGRID_BASE_MAP_H
#define DESKGRID_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct dg_map {
    struct dg_map_slot *slots;
    size_t capacity, count;
};

/* NULL if the key is absent. */
void *dg_map_get(const struct dg_map *map, uint64_t key);

/* Adds or replaces. Returns 0 or, only when adding, -ENOMEM. */
int dg_map_put(struct dg_map *map, uint64_t key, void *value);

/* Returns the value that was removed, or NULL. */
void *dg_map_remove(struct dg_map *map, uint64_t key);

/* Returns each value in turn and then NULL. *cursor starts at 0; the map must not change. */
void *dg_map_next(const struct dg_map *map, size_t *cursor);

/* Frees the table, not the values. */
void dg_map_free(struct dg_map *map);

#endif
