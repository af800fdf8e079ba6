/* Moving data between typed memory and its packed form. Any stretch of it can be moved by itself,
 * in time that does not depend on where it begins. */
#include "minimpi/datatypes/datatype.h"

/* The packed side of a move. */
struct stream {
    char *at;
    bool is_packing;
};

/* Most fields are a few bytes, for which a call of memcpy would be the main cost. */
MM_INLINE void copy(char *to, const char *from, size_t size)
{
    if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4 && size < 8) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size == 1) {
        *to = *from;
    } else if (size > 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else {
        memcpy(to, from, size);
    }
}

MM_INLINE void copy_each(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                         size_t size, size_t count)
{
#pragma GCC unroll 4
    for (; count > 0; count--) {
        copy(to, from, size);
        to = mm_displace(to, to_step);
        from = mm_displace(from, from_step);
    }
}

static void copy_strided(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                         size_t size, size_t count)
{
    if (size == 8)
        copy_each(to, to_step, from, from_step, 8, count);
    else if (size == 4)
        copy_each(to, to_step, from, from_step, 4, count);
    else if (size == 16)
        copy_each(to, to_step, from, from_step, 16, count);
    else
        copy_each(to, to_step, from, from_step, size, count);
}

/* A row of equal items: the elements of a type, or the rounds of its blocks in one element. */
struct row {
    const struct mm_type *type;
    char *base;
    ptrdiff_t step;
    size_t item_size;
};

/* Goes field by field through a few items at a time, so that the inner loop has a fixed size and
 * the items stay in the cache. */
static void move_whole_rounds(struct stream *stream, struct row row, size_t count)
{
    const struct mm_field *end = row.type->fields + row.type->field_count;
    const ptrdiff_t packed_step = (ptrdiff_t)row.item_size;
    const size_t batch_limit = row.type->field_count == 1 ? count : 64;

    while (count > 0) {
        const size_t batch = DG_MIN(count, batch_limit);

        for (const struct mm_field *field = row.type->fields; field < end; field++) {
            char *memory = mm_displace(row.base, field->displacement);
            char *packed = stream->at + field->packed_offset;

            if (stream->is_packing)
                copy_strided(packed, packed_step, memory, row.step, field->size, batch);
            else
                copy_strided(memory, row.step, packed, packed_step, field->size, batch);
        }
        stream->at += batch * row.item_size;
        row.base = mm_displace(row.base, (ptrdiff_t)batch * row.step);
        count -= batch;
    }
}

/* The last of the entries whose packed offset is at most `offset`. They are `step` bytes apart. */
static size_t search(const size_t *first, size_t step, size_t count, size_t offset)
{
    size_t low = 0;

    while (offset > 0 && count > 1) {
        const size_t half = count / 2;

        if (*(const size_t *)((const char *)first + (low + half) * step) <= offset)
            low += half;
        count -= half;
    }
    return low;
}

MM_INLINE void move_bytes(bool is_packing, char *packed, char *memory, size_t size)
{
    copy(is_packing ? packed : memory, is_packing ? memory : packed, size);
}

MM_INLINE void move_from_field(bool is_packing, char *packed, const struct mm_field *field,
                               const char *base, size_t offset, size_t size)
{
    const size_t first = DG_MIN(size, field->size - offset);
    const char *end = packed + size;

    move_bytes(is_packing, packed, mm_displace(base, field->displacement + (ptrdiff_t)offset),
               first);
    for (packed += first; packed < end; packed += size) {
        field++;
        size = field->size;
        if (__builtin_expect(size > (size_t)(end - packed), false))
            size = end - packed;
        if (__builtin_expect(size == sizeof(double), true))
            move_bytes(is_packing, packed, mm_displace(base, field->displacement), sizeof(double));
        else
            move_bytes(is_packing, packed, mm_displace(base, field->displacement), size);
    }
}

static void move_fields(struct stream *stream, const struct mm_type *type, const char *base,
                        size_t offset, size_t size)
{
    const struct mm_field *field = type->fields;

    field += search(&field->packed_offset, sizeof *field, type->field_count, offset);
    if (stream->is_packing)
        move_from_field(true, stream->at, field, base, offset - field->packed_offset, size);
    else
        move_from_field(false, stream->at, field, base, offset - field->packed_offset, size);
    stream->at += size;
}

// NOLINTBEGIN(misc-no-recursion): types nest, to a limited depth
static void move_elements(struct stream *stream, const struct mm_type *type, char *base,
                          size_t offset, size_t size);

static void move_blocks(struct stream *stream, const struct mm_type *type, const char *base,
                        size_t offset, size_t size)
{
    const struct mm_block *block = type->blocks;

    block += search(&block->packed_offset, sizeof *block, type->block_count, offset);
    for (offset -= block->packed_offset; size > 0; block++, offset = 0) {
        const size_t part = DG_MIN(size, block->length * block->type->size - offset);

        move_elements(stream, block->type, mm_displace(base, block->displacement), offset, part);
        size -= part;
    }
}

static void move_row(struct stream *stream, struct row row, size_t offset, size_t size)
{
    const struct mm_type *type = row.type;
    const bool has_rounds_within = row.item_size == type->size && type->repeats > 1;

    row.base = mm_displace(row.base, (ptrdiff_t)(offset / row.item_size) * row.step);
    for (offset %= row.item_size; size > 0; offset = 0) {
        size_t count = 1, part = DG_MIN(size, row.item_size - offset);

        if (has_rounds_within) {
            move_row(stream, (struct row){type, row.base, type->stride, type->size / type->repeats},
                     offset, part);
        } else if (!type->fields) {
            move_blocks(stream, type, row.base, offset, part);
        } else if (offset > 0 || size / 4 < row.item_size) {
            move_fields(stream, type, row.base, offset, part);
        } else {
            count = size / row.item_size;
            part = count * row.item_size;
            move_whole_rounds(stream, row, count);
        }
        row.base = mm_displace(row.base, (ptrdiff_t)count * row.step);
        size -= part;
    }
}

static void move_elements(struct stream *stream, const struct mm_type *type, char *base,
                          size_t offset, size_t size)
{
    if (!type->is_dense) {
        move_row(stream, (struct row){type, base, type->extent, type->size}, offset, size);
        return;
    }

    char *memory = mm_displace(base, type->true_lb + (ptrdiff_t)offset);
    memcpy(stream->is_packing ? stream->at : memory, stream->is_packing ? memory : stream->at,
           size);
    stream->at += size;
}
// NOLINTEND(misc-no-recursion)

void mm_span_pack(const struct mm_span *span, void *out)
{
    if (span->size > 0)
        move_elements(&(struct stream){out, true}, span->type, span->base, span->offset,
                      span->size);
}

void mm_span_scatter(const struct mm_span *span, size_t offset, const void *packed, size_t size)
{
    move_elements(&(struct stream){(char *)packed, false}, span->type, span->base,
                  span->offset + offset, size);
}

void mm_span_copy(const struct mm_span *from, const struct mm_span *to)
{
    const size_t size = DG_MIN(from->size, to->size);
    char packed[8 * DG_KIB];

    if (mm_span_is_dense(from)) {
        mm_span_store(to, 0, mm_span_bytes(from), size);
    } else if (mm_span_is_dense(to)) {
        mm_span_pack(&(struct mm_span){from->base, from->type, from->offset, size},
                     mm_span_bytes(to));
    } else {
        for (size_t done = 0; done < size; done += sizeof packed) {
            const struct mm_span part =
                mm_span_cut(*from, done, DG_MIN(sizeof packed, size - done));

            mm_span_pack(&part, packed);
            mm_span_store(to, done, packed, part.size);
        }
    }
}
