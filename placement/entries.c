#include "placement/entries.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/prng.h"

static bool precedes(const struct dg_entry *a, const struct dg_entry *b)
{
    return a->score != b->score ? a->score < b->score : a->number < b->number;
}

static int compare_entries(const void *a, const void *b)
{
    return precedes(b, a) - precedes(a, b);
}

void dg_entries_sort(struct dg_entry *entries, size_t count)
{
    qsort(entries, count, sizeof *entries, compare_entries);
}

static void swap(struct dg_entry *a, struct dg_entry *b)
{
    const struct dg_entry kept = *a;

    *a = *b;
    *b = kept;
}

size_t dg_entries_select(struct dg_entry *entries, size_t count, uint64_t wanted)
{
    size_t low = 0;
    uint64_t state = 0;

    for (size_t high = count; wanted > 0 && low < high;) {
        size_t middle = low;
        uint64_t slots_before = 0;

        swap(&entries[low + dg_prng_below(&state, high - low)], &entries[high - 1]);
        for (size_t i = low; i < high - 1; i++) {
            if (precedes(&entries[i], &entries[high - 1])) {
                slots_before += entries[i].slots;
                swap(&entries[i], &entries[middle++]);
            }
        }
        swap(&entries[middle], &entries[high - 1]);
        if (slots_before >= wanted) {
            high = middle;
            continue;
        }
        wanted -= slots_before;
        entries[middle].slots = (unsigned)DG_MIN(entries[middle].slots, wanted);
        wanted -= entries[middle].slots;
        low = middle + 1;
    }
    return low;
}
