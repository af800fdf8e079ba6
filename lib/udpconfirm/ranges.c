#include "udpconfirm/ranges.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

size_t dg_ranges_search(const struct dg_ranges *set, uint64_t value)
{
    size_t low = 0, high = set->count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;

        if (set->items[middle].end <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool dg_ranges_contain(const struct dg_ranges *set, uint64_t value)
{
    const size_t i = dg_ranges_search(set, value);

    return i < set->count && set->items[i].start <= value;
}

/* Replaces the items from `first` up to `last` with `count` others, of which at most one more. */
static int splice(struct dg_ranges *set, size_t first, size_t last, const struct dg_range *others,
                  size_t count)
{
    const size_t total = set->count - (last - first) + count;

    if (total > set->capacity) {
        const size_t capacity = DG_MAX(4, 2 * set->capacity);
        struct dg_range *items = realloc(set->items, capacity * sizeof *items);

        if (!items)
            return -ENOMEM;
        set->items = items;
        set->capacity = capacity;
    }
    memmove(set->items + first + count, set->items + last, (set->count - last) * sizeof *others);
    memcpy(set->items + first, others, count * sizeof *others);
    set->count = total;
    return 0;
}

int dg_ranges_add(struct dg_ranges *set, uint64_t start, uint64_t end)
{
    struct dg_range merged = {start, end};

    if (start == end)
        return 0;
    if (set->count > 0 && set->items[set->count - 1].end == start) {
        set->items[set->count - 1].end = end;
        return 0;
    }

    const size_t first = start > 0 ? dg_ranges_search(set, start - 1) : 0;
    size_t last = first;
    for (; last < set->count && set->items[last].start <= end; last++) {
        merged.start = DG_MIN(merged.start, set->items[last].start);
        merged.end = DG_MAX(merged.end, set->items[last].end);
    }
    return splice(set, first, last, &merged, 1);
}

int dg_ranges_remove(struct dg_ranges *set, uint64_t start, uint64_t end)
{
    const size_t first = dg_ranges_search(set, start);
    struct dg_range rests[2];
    size_t last = first, count = 0;

    while (last < set->count && set->items[last].start < end)
        last++;
    if (last == first || start == end)
        return 0;
    if (set->items[first].start < start)
        rests[count++] = (struct dg_range){set->items[first].start, start};
    if (set->items[last - 1].end > end)
        rests[count++] = (struct dg_range){end, set->items[last - 1].end};
    return splice(set, first, last, rests, count);
}

void dg_ranges_remove_below(struct dg_ranges *set, uint64_t end)
{
    dg_ranges_remove(set, 0, end); /* splits nothing, so it cannot fail */
}

void dg_ranges_free(struct dg_ranges *set)
{
    free(set->items);
    *set = (struct dg_ranges){0};
}
