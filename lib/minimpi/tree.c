#include "minimpi/tree.h"

#include "base/macros.h"

/* A round costs 2 to 20 ms on the networks that we are made for. A rank may spend about as long
 * on sending to save one: this much takes 5 ms at 200 Mbit/s. */
#define ROUND_BYTES (128 * DG_KIB)

enum {
    FAN_OUT_LIMIT = 15, /* each peer costs a connection */
};

int mm_fan_out(size_t bytes)
{
    if (bytes <= ROUND_BYTES / FAN_OUT_LIMIT)
        return FAN_OUT_LIMIT;
    return (int)DG_MAX(ROUND_BYTES / bytes, (size_t)1);
}

static int rounds_for(int size, int radix)
{
    int rounds = 0;

    for (int64_t reached = 1; reached < size; reached *= radix)
        rounds++;
    return rounds;
}

/* The smallest radix that needs no more rounds than the largest. */
static int radix_for(int size, size_t bytes)
{
    int radix = mm_fan_out(bytes) + 1;

    if (size <= radix)
        return size;

    const int rounds = rounds_for(size, radix);
    while (radix > 2 && rounds_for(size, radix - 1) == rounds)
        radix--;
    return radix;
}

void mm_tree_init(struct mm_tree *tree, const struct mm_schedule *schedule, size_t bytes)
{
    const int radix = radix_for(schedule->size, bytes);
    struct mm_range range = {0, schedule->size};

    for (tree->depth = 0; range.size > 1; tree->depth++) {
        const int parts = DG_MIN(radix, range.size);
        const int64_t position = schedule->rank - range.first;
        struct mm_level *level = &tree->levels[tree->depth];

        *level = (struct mm_level){range, parts, (int)(((position + 1) * parts - 1) / range.size)};
        range = mm_level_part(level, level->own_part);
    }
}

struct mm_range mm_level_part(const struct mm_level *level, int part)
{
    const int64_t size = level->range.size;

    if (level->parts == size)
        return (struct mm_range){level->range.first + part, 1};

    const int start = (int)(size * part / level->parts),
              end = (int)(size * (part + 1) / level->parts);
    return (struct mm_range){level->range.first + start, end - start};
}

int mm_range_head(struct mm_range range, int root)
{
    return root >= range.first && root - range.first < range.size ? root : range.first;
}

int mm_level_source(const struct mm_schedule *schedule, const struct mm_level *level, int part,
                    int root)
{
    const struct mm_range other = mm_level_part(level, part);

    if (root != MM_EVERYONE)
        return mm_range_head(other, root);

    const int position = schedule->rank - mm_level_part(level, level->own_part).first;
    return other.first + (position + level->own_part) % other.size;
}

void mm_level_share(struct mm_schedule *schedule, const struct mm_level *level, struct mm_span data)
{
    const struct mm_range own = mm_level_part(level, level->own_part);

    /* Each part starts with its neighbour, so that no receiver is everyone's first. */
    for (int step = 1; step < level->parts; step++) {
        const int part = (level->own_part + step) % level->parts;
        const struct mm_range other = mm_level_part(level, part);
        const int first = (schedule->rank - own.first + own.size - part % own.size) % own.size;

        for (int at = first; at < other.size; at += own.size)
            mm_schedule_send(schedule, other.first + at, data);
    }
}
