#include "minimpi/datatypes/external.h"

#include <float.h>

#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
__extension__ typedef __float128 quadruple;
#endif

/* Any basic value, at the width that it has outside. */
union value {
    quadruple real;
    int32_t integer;
    uint16_t character;
    char bytes[16];
};

struct stream {
    char *at;
    bool is_packing;
};

static bool is_long_double(const struct mm_type *type)
{
    return type->number == MM_LONG_DOUBLE || type->number == MM_LONG_DOUBLE_COMPLEX;
}

static bool is_long(const struct mm_type *type)
{
    return type->handle == MPI_LONG || type->handle == MPI_UNSIGNED_LONG;
}

static size_t values_in(const struct mm_type *basic)
{
    return basic->number >= MM_FLOAT_COMPLEX && basic->number <= MM_LONG_DOUBLE_COMPLEX ? 2 : 1;
}

static size_t outer_width(const struct mm_type *basic)
{
    if (is_long_double(basic))
        return sizeof(quadruple);
    if (is_long(basic))
        return sizeof(int32_t);
    return basic->handle == MPI_WCHAR ? sizeof(uint16_t) : basic->size / values_in(basic);
}

static void copy_big_endian(char *to, const char *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = from[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? i : size - 1 - i];
}

/* A value as the program has it, maybe not aligned. */
union native {
    long double real;
    long integer;
    wchar_t character;
    char bytes[16];
};

static void pack_value(const struct mm_type *type, const char *memory, char *out)
{
    union native native = {0};
    union value value;

    memcpy(&native, memory, type->size / values_in(type));
    if (is_long_double(type))
        value.real = native.real;
    else if (is_long(type))
        value.integer = (int32_t)native.integer;
    else if (type->handle == MPI_WCHAR)
        value.character = (uint16_t)native.character;
    else
        memcpy(&value, &native, sizeof value);
    copy_big_endian(out, value.bytes, outer_width(type));
}

static void unpack_value(const struct mm_type *type, char *memory, const char *in)
{
    union native native = {.bytes = {0}};
    union value value = {0};

    copy_big_endian(value.bytes, in, outer_width(type));
    if (is_long_double(type))
        native.real = (long double)value.real;
    else if (is_long(type))
        native.integer = type->handle == MPI_LONG ? value.integer : (long)(uint32_t)value.integer;
    else if (type->handle == MPI_WCHAR)
        native.character = value.character;
    else
        memcpy(&native, &value, sizeof value);
    memcpy(memory, &native, type->size / values_in(type));
}

// NOLINTBEGIN(misc-no-recursion): types nest, to a limited depth
size_t mm_external_size(const struct mm_type *type)
{
    size_t size = 0;

    if (!type->blocks)
        return outer_width(type) * values_in(type);
    for (size_t i = 0; i < type->block_count; i++)
        size += type->blocks[i].length * mm_external_size(type->blocks[i].type);
    return size * type->repeats;
}

static void convert(struct stream *stream, const struct mm_type *type, char *base, size_t count)
{
    for (size_t i = 0; !type->blocks && i < count * values_in(type); i++) {
        char *memory = base + i * (type->size / values_in(type));

        if (stream->is_packing)
            pack_value(type, memory, stream->at);
        else
            unpack_value(type, memory, stream->at);
        stream->at += outer_width(type);
    }
    for (size_t round = 0; type->blocks && round < count * type->repeats; round++) {
        char *start = mm_displace(base, (ptrdiff_t)(round / type->repeats) * type->extent +
                                            (ptrdiff_t)(round % type->repeats) * type->stride);

        for (const struct mm_block *block = type->blocks; block < type->blocks + type->block_count;
             block++)
            convert(stream, block->type, mm_displace(start, block->displacement), block->length);
    }
}
// NOLINTEND(misc-no-recursion)

void mm_external_pack(const struct mm_span *span, void *out)
{
    convert(&(struct stream){out, true}, span->type, span->base, mm_span_count(span));
}

void mm_external_unpack(const struct mm_span *span, const void *in)
{
    convert(&(struct stream){(char *)in, false}, span->type, span->base, mm_span_count(span));
}
