#include "base/map.h"

#include <errno.h>
#include <stdlib.h>

/* Open addressing with linear probing, at most half full. */
struct dg_map_slot {
    uint64_t key;
    void *value;
};

static size_t home_of(const struct dg_map *map, uint64_t key)
{
    return (size_t)(((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static struct dg_map_slot *slot_of(const struct dg_map *map, uint64_t key)
{
    size_t i = home_of(map, key);

    while (map->slots[i].value && map->slots[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

static int grow(struct dg_map *map)
{
    struct dg_map larger = {.capacity = map->capacity ? 2 * map->capacity : 8, .count = map->count};

    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return -ENOMEM;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *slot_of(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return 0;
}

void *dg_map_get(const struct dg_map *map, uint64_t key)
{
    return map->count ? slot_of(map, key)->value : NULL;
}

int dg_map_put(struct dg_map *map, uint64_t key, void *value)
{
    if (!dg_map_get(map, key)) {
        if (2 * map->count >= map->capacity && grow(map) < 0)
            return -ENOMEM;
        map->count++;
    }
    *slot_of(map, key) = (struct dg_map_slot){key, value};
    return 0;
}

void *dg_map_remove(struct dg_map *map, uint64_t key)
{
    void *value = dg_map_get(map, key);

    if (!value)
        return NULL;

    /* Later entries move back into the hole, unless that would put them before their home. */
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot_of(map, key) - map->slots);
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void *dg_map_next(const struct dg_map *map, size_t *cursor)
{
    while (*cursor < map->capacity) {
        void *value = map->slots[(*cursor)++].value;

        if (value)
            return value;
    }
    return NULL;
}

void dg_map_free(struct dg_map *map)
{
    free(map->slots);
    *map = (struct dg_map){0};
}
