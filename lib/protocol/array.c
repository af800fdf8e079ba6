#include "protocol/array.h"

#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

static const char *skip_space(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool take_number(const char **text, unsigned *number)
{
    const char *at = skip_space(*text);
    uint64_t value = 0;

    if (!isdigit((unsigned char)*at))
        return false;
    for (; isdigit((unsigned char)*at); at++)
        if ((value = 10 * value + (uint64_t)(*at - '0')) > INT_MAX)
            return false;
    *number = (unsigned)value;
    *text = skip_space(at);
    return true;
}

static bool take(const char **text, char mark)
{
    return **text == mark && ++*text;
}

static unsigned size_of(struct dg_range range)
{
    return (range.last - range.first) / range.step + 1;
}

/* These return what is wrong, or NULL. */

static const char *take_range(const char **text, struct dg_range *range)
{
    static const char no_index[] = "an index from 0 to 2147483647 is missing, or is larger";

    range->step = 1;
    if (!take_number(text, &range->first))
        return no_index;
    range->last = range->first;
    if (!take(text, '-'))
        return NULL;
    if (!take_number(text, &range->last))
        return no_index;
    if (range->last < range->first)
        return "a range ends before it starts";
    if (take(text, ':') && (!take_number(text, &range->step) || range->step == 0))
        return "a step is 1 or more";
    range->last -= (range->last - range->first) % range->step;
    return NULL;
}

static const char *take_all(const char *text, struct dg_buffer *ranges, unsigned *at_once)
{
    do {
        struct dg_range range;
        const char *fault = take_range(&text, &range);

        if (fault)
            return fault;
        if (ranges->size == DG_RANGE_LIMIT * sizeof range)
            return "it has more than 100,000 ranges: split it, or use --lines";
        dg_buffer_append(ranges, &range, sizeof range);
    } while (take(&text, ','));
    if (take(&text, '%') && (!take_number(&text, at_once) || *at_once == 0))
        return "the number after '%' is 1 or more";
    return *text ? "it has a stray character" : NULL;
}

static int by_first(const void *one, const void *other)
{
    const unsigned a = ((const struct dg_range *)one)->first;
    const unsigned b = ((const struct dg_range *)other)->first;

    return (a > b) - (a < b);
}

static size_t sort(struct dg_buffer *ranges)
{
    const size_t count = ranges->size / sizeof(struct dg_range);

    if (count > 0)
        qsort(ranges->data, count, sizeof(struct dg_range), by_first);
    return count;
}

/* Replaces each stepped range that shares a stretch with another by its single indices. */
static const char *untangle(struct dg_buffer *ranges)
{
    const size_t count = sort(ranges);
    size_t spread = 0;
    int64_t reach = -1;

    for (size_t i = 0; i < count; i++) {
        struct dg_range *at = (struct dg_range *)(void *)ranges->data + i;
        const struct dg_range range = *at;
        const bool overlaps = range.first <= reach || (i + 1 < count && at[1].first <= range.last);

        reach = DG_MAX(reach, (int64_t)range.last);
        if (range.step == 1 || !overlaps)
            continue;
        if ((spread += size_of(range)) > DG_RANGE_LIMIT)
            return "ranges with a step overlap others in more than 100,000 tasks: name each task "
                   "once";
        *at = (struct dg_range){range.first, range.first, 1};
        for (unsigned index = range.first + range.step; index <= range.last; index += range.step)
            dg_buffer_append(ranges, &(struct dg_range){index, index, 1}, sizeof range);
    }
    return NULL;
}

static const char *merge(struct dg_array *array, struct dg_buffer *ranges)
{
    const size_t count = sort(ranges);
    uint64_t total = 0;

    array->ranges = (void *)ranges->data;
    for (size_t i = 0; i < count; i++) {
        struct dg_range *last = array->range_count ? &array->ranges[array->range_count - 1] : NULL;

        if (last && array->ranges[i].first <= last->last)
            last->last = DG_MAX(last->last, array->ranges[i].last);
        else
            array->ranges[array->range_count++] = array->ranges[i];
    }
    for (size_t i = 0; i < array->range_count; i++)
        total += size_of(array->ranges[i]);
    array->count = (unsigned)total;
    return total > DG_TASK_LIMIT ? "it has more than 100,000,000 tasks: split it" : NULL;
}

int dg_array_parse(struct dg_array *array, const char *text, struct dg_error *error)
{
    struct dg_buffer ranges = {0};

    *array = (struct dg_array){0};

    const char *fault = take_all(text, &ranges, &array->at_once);
    if (!fault)
        fault = untangle(&ranges);
    if (!fault)
        fault = merge(array, &ranges);
    if (!fault && !ranges.failed)
        return 0;
    dg_buffer_free(&ranges);
    *array = (struct dg_array){0};
    if (!fault)
        return dg_error_no_memory(error);
    return dg_error_set(
        error, -EINVAL,
        "the array \"%.40s%s\" is faulty: %s; write it like 1-100, 0-10:2, 1,5,9 or "
        "1-100%%4",
        text, strlen(text) > 40 ? "..." : "", fault);
}

void dg_array_free(struct dg_array *array)
{
    free(array->ranges);
    *array = (struct dg_array){0};
}

/* The first range that ends at or after the index. */
static size_t find(const struct dg_array *array, unsigned index)
{
    size_t low = 0;

    for (size_t high = array->range_count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (array->ranges[middle].last < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

unsigned dg_array_next(const struct dg_array *array, unsigned from)
{
    const size_t at = find(array, from);

    if (at == array->range_count)
        return DG_NO_TASK;

    const struct dg_range range = array->ranges[at];
    return from <= range.first ? range.first : from + (range.last - from) % range.step;
}

unsigned dg_array_count_from(const struct dg_array *array, unsigned from)
{
    unsigned count = 0;

    for (size_t at = find(array, from); at < array->range_count; at++) {
        const struct dg_range range = array->ranges[at];

        count += (range.last - DG_MAX(from, range.first)) / range.step + 1;
    }
    return count;
}
