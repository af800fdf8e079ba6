/* Datatypes, and spans of typed memory. What travels is the packed form of the elements: their
 * bytes in order, without the holes. */
#ifndef DESKGRID_MINIMPI_DATATYPE_H
#define DESKGRID_MINIMPI_DATATYPE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/macros.h"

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
    MM_NUMBER_COUNT,
};

/* The elements of MPI_MINLOC and MPI_MAXLOC. */
#define MM_PAIR(name, type) \
    struct mm_##name {      \
        type value;         \
        int index;          \
    }
MM_PAIR(short_int, short);
MM_PAIR(int_int, int);
MM_PAIR(long_int, long);
MM_PAIR(float_int, float);
MM_PAIR(double_int, double);
MM_PAIR(long_double_int, long double);
#undef MM_PAIR

/* Adjacent bytes of data within an element. */
struct mm_field {
    size_t offset, size;
};

struct mm_type {
    size_t size;                   /* of one element, packed */
    size_t extent;                 /* from one element to the next in memory */
    const struct mm_field *fields; /* their sizes add up to `size`; unused if there are no holes */
    enum mm_number number;
    const char *name;
};

/* NULL if the handle is no datatype that we have. */
const struct mm_type *mm_type_find(MPI_Datatype handle);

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
    return span->type->size == span->type->extent;
}

/* Where a span begins that is dense or starts with a whole element; NULL if it is empty. */
static inline char *mm_span_start(const struct mm_span *span)
{
    if (span->size == 0)
        return NULL;
    if (mm_span_is_dense(span))
        return span->base + span->offset;
    return span->base + span->offset / span->type->size * span->type->extent;
}

/* How many whole elements it holds. */
static inline size_t mm_span_count(const struct mm_span *span)
{
    return span->size ? span->size / span->type->size : 0;
}

/* Writes the packed form to `out`. */
void mm_span_pack(const struct mm_span *span, void *out);

/* The part of mm_span_store that goes round holes. */
void mm_span_scatter(const struct mm_span *span, size_t offset, const void *packed, size_t size);

/* Stores packed bytes, from `offset` in the span on. Those beyond its end are dropped. */
static inline void mm_span_store(const struct mm_span *span, size_t offset, const void *packed,
                                 size_t size)
{
    if (offset >= span->size || size == 0)
        return;
    size = DG_MIN(size, span->size - offset);
    if (mm_span_is_dense(span))
        memcpy(span->base + span->offset + offset, packed, size);
    else
        mm_span_scatter(span, offset, packed, size);
}

/* Copies as much as fits. */
void mm_span_copy(const struct mm_span *from, const struct mm_span *to);

#endif
