/* Datatypes, and spans of typed memory. What travels is the packed form of the elements: their
 * bytes in order, without the holes. */
#ifndef DESKGRID_MINIMPI_DATATYPES_DATATYPE_H
#define DESKGRID_MINIMPI_DATATYPES_DATATYPE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/caches.h"
#include "base/macros.h"
#include "minimpi/handles/handle.h"

/* For the path of every message, where a call would be much of the cost. */
#define MM_INLINE static inline __attribute__((always_inline))

/* What an element is to the built-in operations. */
enum mm_number {
    MM_NO_NUMBER,
    MM_INT8,
    MM_INT16,
    MM_INT32,
    MM_INT64,
    MM_UINT8,
    MM_UINT16,
    MM_UINT32,
    MM_UINT64,
    MM_FLOAT,
    MM_DOUBLE,
    MM_LONG_DOUBLE,
    MM_FLOAT_COMPLEX,
    MM_DOUBLE_COMPLEX,
    MM_LONG_DOUBLE_COMPLEX,
    MM_BOOL,
    MM_BITS,
    MM_SHORT_INT,
    MM_INT_INT,
    MM_LONG_INT,
    MM_FLOAT_INT,
    MM_DOUBLE_INT,
    MM_LONG_DOUBLE_INT,
    MM_FLOAT_FLOAT,
    MM_DOUBLE_DOUBLE,
    MM_NUMBER_COUNT,
};

/* The elements of MPI_MINLOC and MPI_MAXLOC. */
#define MM_PAIR(name, value_type, index_type) \
    struct mm_##name {                        \
        value_type value;                     \
        index_type index;                     \
    }
MM_PAIR(short_int, short, int);
MM_PAIR(int_int, int, int);
MM_PAIR(long_int, long, int);
MM_PAIR(float_int, float, int);
MM_PAIR(double_int, double, int);
MM_PAIR(long_double_int, long double, int);
MM_PAIR(float_float, float, float);
MM_PAIR(double_double, double, double);
#undef MM_PAIR

/* Some consecutive elements of one type, within an element of another. */
struct mm_block {
    ptrdiff_t displacement;
    size_t length;
    const struct mm_type *type;
    size_t packed_offset; /* the size of the blocks before it */
};

/* Adjacent bytes of data within an element. */
struct mm_field {
    ptrdiff_t displacement;
    size_t size;
    size_t packed_offset;
};

struct mm_type {
    size_t size;      /* of one element, packed */
    ptrdiff_t extent; /* from one element to the next in memory; it may be 0 or negative */
    ptrdiff_t lb;
    ptrdiff_t true_lb, true_extent; /* where an element's data lies */
    bool is_dense;                  /* a row of elements is its own packed form, from true_lb on */
    bool is_derived, is_committed;
    bool is_permanent;           /* derived, but predefined to the program */
    bool is_resized;             /* its bounds were set by hand, and carry into types made of it */
    enum mm_number number;       /* MM_NO_NUMBER if it is derived */
    const struct mm_type *basic; /* the predefined type that all its data has, or NULL */
    size_t items;                /* in one element, as MPI_Get_elements counts */
    size_t alignment;
    unsigned depth;

    /* The type map: the blocks, none of them empty, `repeats` times at intervals of `stride`. A
     * predefined type has no blocks unless it is a pair. */
    const struct mm_block *blocks;
    size_t block_count, repeats;
    ptrdiff_t stride;
    /* One round of the blocks as bytes, unless that list would be much longer than theirs. */
    const struct mm_field *fields;
    size_t field_count;

    /* What the program sees. The handle is valid for as long as the type lives. */
    MPI_Datatype handle;
    const char *name; /* of a predefined type, and otherwise "a derived datatype" */
    mm_references references;
    struct mm_recipe *recipe;
    mm_references handles_out;
    char *given_name;
    struct mm_attribute *attributes;
};

/* NULL if the handle is no datatype. */
const struct mm_type *mm_type_find(MPI_Datatype handle);

/* The part of mm_type_release that is for derived types. */
void mm_type_release_derived(const struct mm_type *type);

/* Whatever uses a type after the call that named it has returned must hold it. Any thread may
 * hold and release. */
static inline const struct mm_type *mm_type_hold(const struct mm_type *type)
{
    if (type->is_derived)
        mm_count_up((mm_references *)&type->references);
    return type;
}

static inline void mm_type_release(const struct mm_type *type)
{
    if (type->is_derived)
        mm_type_release_derived(type);
}

/* Address arithmetic that is also defined for MPI_BOTTOM, and outside of any object. */
static inline char *mm_displace(const void *base, ptrdiff_t displacement)
{
    return (char *)((uintptr_t)base + (uintptr_t)displacement); // NOLINT(performance-no-int-to-ptr)
}

/* The bytes that `count` elements reach over, holes included. They begin at *lowest from the
 * elements' base, so in new memory of that size the base is mm_displace(memory, -*lowest). */
size_t mm_type_reach(const struct mm_type *type, size_t count, ptrdiff_t *lowest);

/* A stretch of the packed form of the elements at `base`. It may begin and end inside an element,
 * so ranks that describe the same data by different types can still cut it at the same places. */
struct mm_span {
    char *base;
    const struct mm_type *type;
    size_t offset, size;
};

static inline struct mm_span mm_span_of(const void *base, size_t count, const struct mm_type *type)
{
    return (struct mm_span){(char *)base, type, 0, count * type->size};
}

struct mm_span mm_span_of_bytes(const void *base, size_t size);

static inline struct mm_span mm_span_cut(struct mm_span span, size_t offset, size_t size)
{
    return (struct mm_span){span.base, span.type, span.offset + offset, size};
}

/* Whether the packed form is just what lies in memory. */
static inline bool mm_span_is_dense(const struct mm_span *span)
{
    return span->type->is_dense;
}

/* Where the bytes of a dense span are. */
static inline char *mm_span_bytes(const struct mm_span *span)
{
    return mm_displace(span->base, span->type->true_lb + (ptrdiff_t)span->offset);
}

/* The base of the element that a span starts with, as an operation wants it; NULL if it is empty.
 */
static inline char *mm_span_start(const struct mm_span *span)
{
    if (span->size == 0)
        return NULL;
    if (mm_span_is_dense(span))
        return mm_displace(span->base, (ptrdiff_t)span->offset);
    return mm_displace(span->base,
                       (ptrdiff_t)(span->offset / span->type->size) * span->type->extent);
}

/* How many whole elements it holds. */
static inline size_t mm_span_count(const struct mm_span *span)
{
    return span->size ? span->size / span->type->size : 0;
}

/* Writes the packed form to `out`. */
void mm_span_pack(const struct mm_span *span, void *out);

#define MM_PREFETCH_LIMIT 2048

/* The part of mm_span_store that goes round holes. */
void mm_span_scatter(const struct mm_span *span, size_t offset, const void *packed, size_t size);

/* Stores packed bytes, from `offset` in the span on. Those beyond its end are dropped. */
static inline void mm_span_store(const struct mm_span *span, size_t offset, const void *packed,
                                 size_t size)
{
    if (offset >= span->size || size == 0)
        return;
    size = DG_MIN(size, span->size - offset);
    if (!mm_span_is_dense(span)) {
        mm_span_scatter(span, offset, packed, size);
        return;
    }
    memcpy(mm_span_bytes(span) + offset, packed, size);
    /* The place of the next packet can come from memory while that is being opened. */
    if (size <= MM_PREFETCH_LIMIT)
        dg_prefetch(mm_span_bytes(span) + offset + size, DG_MIN(size, span->size - offset - size));
}

/* Copies as much as fits. */
void mm_span_copy(const struct mm_span *from, const struct mm_span *to);

#endif
