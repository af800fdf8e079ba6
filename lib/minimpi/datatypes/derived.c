#include "minimpi/datatypes/derived.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* Spelling a type out as fields may take this many for each block, and a few more. */
    FIELDS_PER_BLOCK = 4,
    SPARE_FIELDS = 32,
};

/* Arithmetic that notes an overflow, so that it is looked for once. */
static ptrdiff_t add(bool *overflow, ptrdiff_t a, ptrdiff_t b)
{
    *overflow |= __builtin_add_overflow(a, b, &a);
    return a;
}

static ptrdiff_t subtract(bool *overflow, ptrdiff_t a, ptrdiff_t b)
{
    *overflow |= __builtin_sub_overflow(a, b, &a);
    return a;
}

static ptrdiff_t multiply(bool *overflow, ptrdiff_t a, ptrdiff_t b)
{
    *overflow |= __builtin_mul_overflow(a, b, &a);
    return a;
}

struct bounds {
    bool are_set;
    ptrdiff_t low, high;
};

/* Widens the bounds to a stretch of a block's element, in all its elements and rounds. */
static void cover(bool *overflow, struct bounds *bounds, const struct mm_type_map *map,
                  const struct mm_block *block, ptrdiff_t from, ptrdiff_t length)
{
    const ptrdiff_t along = multiply(overflow, (ptrdiff_t)block->length - 1, block->type->extent);
    const ptrdiff_t across = multiply(overflow, (ptrdiff_t)map->repeats - 1, map->stride);
    const ptrdiff_t start = add(overflow, block->displacement, from);
    const ptrdiff_t low = add(overflow, start, add(overflow, DG_MIN(along, 0), DG_MIN(across, 0)));
    const ptrdiff_t high = add(overflow, add(overflow, start, length),
                               add(overflow, DG_MAX(along, 0), DG_MAX(across, 0)));

    bounds->low = bounds->are_set ? DG_MIN(bounds->low, low) : low;
    bounds->high = bounds->are_set ? DG_MAX(bounds->high, high) : high;
    bounds->are_set = true;
}

/* Returns whether the bounds fit. */
static bool set_bounds(struct mm_type *type, const struct mm_type_map *map)
{
    struct bounds data = {0}, natural = {0}, marked = {0};
    bool overflow = false;

    for (size_t i = 0; i < map->block_count && map->repeats > 0; i++) {
        const struct mm_block *block = &map->blocks[i];
        const struct mm_type *part = block->type;

        if (block->length > 0 && part->size > 0)
            cover(&overflow, &data, map, block, part->true_lb, part->true_extent);
        if (block->length > 0 && (part->size > 0 || part->is_resized))
            cover(&overflow, part->is_resized ? &marked : &natural, map, block, part->lb,
                  part->extent);
    }

    const struct bounds *bounds = marked.are_set ? &marked : &natural;
    type->true_lb = data.low;
    type->true_extent = subtract(&overflow, data.high, data.low);
    type->is_resized = map->is_resized || marked.are_set;
    type->lb = map->is_resized ? map->lb : bounds->low;
    type->extent = map->is_resized ? map->extent : subtract(&overflow, bounds->high, bounds->low);
    if (map->is_padded && !type->is_resized)
        type->extent =
            add(&overflow, type->extent, (ptrdiff_t)(-(size_t)type->extent % type->alignment));
    add(&overflow, type->lb, type->extent);
    return !overflow;
}

/* Copies the blocks that have data, and sums them up. Returns whether the size fits. */
static bool take_blocks(struct mm_type *type, struct mm_block *blocks,
                        const struct mm_type_map *map)
{
    ptrdiff_t size = 0;
    bool overflow = false;

    for (size_t i = 0; i < map->block_count && map->repeats > 0; i++) {
        struct mm_block block = map->blocks[i];

        type->depth = DG_MAX(type->depth, block.type->depth + 1);
        if (block.length == 0 || block.type->size == 0)
            continue;
        block.packed_offset = size;
        size = add(&overflow, size,
                   multiply(&overflow, (ptrdiff_t)block.length, (ptrdiff_t)block.type->size));
        type->items += map->repeats * block.length * block.type->items;
        type->alignment = DG_MAX(type->alignment, block.type->alignment);
        type->basic =
            type->block_count == 0 || type->basic == block.type->basic ? block.type->basic : NULL;
        mm_type_hold(block.type);
        blocks[type->block_count++] = block;
    }
    type->size = multiply(&overflow, size, (ptrdiff_t)map->repeats);
    return !overflow;
}

struct field_list {
    struct mm_field *fields;
    size_t count, limit, size;
};

static void add_field(struct field_list *list, ptrdiff_t displacement, size_t size)
{
    struct mm_field *next = &list->fields[list->count];

    if (list->count > 0 && next[-1].displacement + (ptrdiff_t)next[-1].size == displacement)
        next[-1].size += size;
    else
        list->fields[list->count++] = (struct mm_field){displacement, size, list->size};
    list->size += size;
}

/* Returns false if there may be too many. */
static bool add_fields_of(struct field_list *list, const struct mm_block *block)
{
    const struct mm_type *type = block->type;

    if (type->is_dense && list->count < list->limit) {
        add_field(list, block->displacement + type->true_lb, block->length * type->size);
        return true;
    }
    if (!type->fields ||
        block->length * type->repeats * type->field_count > list->limit - list->count)
        return false;
    for (size_t round = 0; round < block->length * type->repeats; round++) {
        const ptrdiff_t base = block->displacement +
                               (ptrdiff_t)(round / type->repeats) * type->extent +
                               (ptrdiff_t)(round % type->repeats) * type->stride;

        for (size_t i = 0; i < type->field_count; i++)
            add_field(list, base + type->fields[i].displacement, type->fields[i].size);
    }
    return true;
}

/* Only a shortcut, so a lack of memory is no error. */
static void list_fields(struct mm_type *type)
{
    struct field_list list = {.limit = SPARE_FIELDS};

    for (size_t i = 0; i < type->block_count; i++)
        list.limit += type->blocks[i].type->is_dense ? 1 : FIELDS_PER_BLOCK;
    list.fields = malloc(list.limit * sizeof *list.fields);

    bool fits = list.fields;
    for (size_t i = 0; fits && i < type->block_count; i++)
        fits = add_fields_of(&list, &type->blocks[i]);
    if (!fits || list.count == 0) {
        free(list.fields);
        return;
    }

    const struct mm_field *trimmed = realloc(list.fields, list.count * sizeof *list.fields);
    type->fields = trimmed ? trimmed : list.fields;
    type->field_count = list.count;
}

/* Rounds that continue each other are one longer block. */
static void join_rounds(struct mm_type *type, struct mm_block *block)
{
    ptrdiff_t reach;

    if (type->block_count == 1 &&
        !__builtin_mul_overflow(block->length, block->type->extent, &reach) &&
        reach == type->stride) {
        block->length *= type->repeats;
        type->repeats = 1;
    }
}

static bool is_dense(const struct mm_type *type)
{
    return type->size == 0 ||
           (type->field_count == 1 && type->extent == (ptrdiff_t)type->size &&
            (type->repeats == 1 || type->stride == (ptrdiff_t)type->fields->size));
}

int mm_type_derive(const struct mm_type_map *map, struct mm_type **out)
{
    struct mm_type *type = malloc(sizeof *type + map->block_count * sizeof(struct mm_block));

    if (!type)
        return -ENOMEM;

    struct mm_block *blocks = (struct mm_block *)(type + 1);
    *type = (struct mm_type){
        .is_derived = true,
        .alignment = 1,
        .blocks = blocks,
        .repeats = map->repeats,
        .stride = map->stride,
        .name = "a derived datatype",
        .references = 1,
    };

    const bool fits = take_blocks(type, blocks, map) && set_bounds(type, map);
    if (!fits || type->depth > MM_NESTING_LIMIT) {
        mm_type_release(type);
        return fits ? -ELOOP : -EOVERFLOW;
    }
    join_rounds(type, blocks);
    list_fields(type);
    type->is_dense = is_dense(type);
    *out = type;
    return 0;
}

// NOLINTBEGIN(misc-no-recursion): types nest, to a limited depth
static void free_recipe(struct mm_recipe *recipe)
{
    for (size_t i = 0; recipe && i < recipe->type_count; i++)
        mm_type_release(mm_type_find(recipe->types[i]));
    free(recipe);
}

void mm_type_release_derived(const struct mm_type *type)
{
    struct mm_type *own = (struct mm_type *)type;

    if (!mm_count_down(&own->references))
        return;
    if (own->handle)
        mm_handle_free(own->handle);
    for (size_t i = 0; i < own->block_count; i++)
        mm_type_release(own->blocks[i].type);
    free_recipe(own->recipe);
    free((void *)own->fields);
    free(own->given_name);
    free(own);
}
// NOLINTEND(misc-no-recursion)

/* The whole periods of a selection, and then what there is of one more. */
static int select_along(const struct mm_type *element, const struct mm_selection *selection,
                        struct mm_type **out)
{
    const ptrdiff_t reach = DG_MAX(selection->end - selection->start, 0);
    const ptrdiff_t periods = reach / selection->period, covered = periods * selection->period;
    const ptrdiff_t step = element->extent;
    struct mm_type *rounds;
    ptrdiff_t extent;

    if (__builtin_mul_overflow(selection->size, step, &extent))
        return -EOVERFLOW;

    const struct mm_block first = {0, selection->length, element, 0};
    int rc = mm_type_derive(&(struct mm_type_map){.blocks = &first,
                                                  .block_count = 1,
                                                  .repeats = periods,
                                                  .stride = periods ? selection->period * step : 0},
                            &rounds);
    if (rc < 0)
        return rc;

    const ptrdiff_t start = reach ? selection->start : 0;
    const struct mm_block blocks[] = {
        {start * step, 1, rounds, 0},
        {(start + covered) * step, DG_MIN(reach - covered, selection->length), element, 0},
    };
    rc = mm_type_derive(
        &(struct mm_type_map){
            .blocks = blocks, .block_count = 2, .repeats = 1, .is_resized = true, .extent = extent},
        out);
    mm_type_release(rounds);
    return rc;
}

int mm_type_select(const struct mm_type *element, const struct mm_selection *dimensions,
                   size_t count, struct mm_type **out)
{
    mm_type_hold(element);
    for (size_t i = 0; i < count; i++) {
        const int rc = select_along(element, &dimensions[i], out);

        mm_type_release(element);
        if (rc < 0)
            return rc;
        element = *out;
    }
    return 0;
}

/* A place in a row of elements, in both units. */
enum unit {
    BYTES,
    ITEMS,
};

/* Passes as many as fit of `limit` equal things, and returns whether that was all of them. */
static bool pass(uint64_t place[2], enum unit unit, uint64_t goal, uint64_t bytes, uint64_t items,
                 uint64_t limit)
{
    const uint64_t count = DG_MIN(limit, (goal - place[unit]) / (unit == BYTES ? bytes : items));

    place[BYTES] += count * bytes;
    place[ITEMS] += count * items;
    return count == limit;
}

/* Goes to the last boundary between items that is not beyond the goal. */
static void seek(const struct mm_type *type, uint64_t place[2], enum unit unit, uint64_t goal)
{
    if (type->size == 0)
        return;
    pass(place, unit, goal, type->size, type->items, UINT64_MAX);
    while (type->block_count > 0) {
        const struct mm_block *block = type->blocks;

        pass(place, unit, goal, type->size / type->repeats, type->items / type->repeats,
             UINT64_MAX);
        while (pass(place, unit, goal, block->type->size, block->type->items, block->length))
            block++;
        type = block->type;
    }
}

MPI_Count mm_type_count_items(const struct mm_type *type, uint64_t bytes)
{
    uint64_t place[2] = {0};

    seek(type, place, BYTES, bytes);
    return place[BYTES] == bytes ? (MPI_Count)place[ITEMS] : -1;
}

uint64_t mm_type_measure_items(const struct mm_type *type, uint64_t items)
{
    uint64_t place[2] = {0};

    seek(type, place, ITEMS, items);
    return place[BYTES];
}
