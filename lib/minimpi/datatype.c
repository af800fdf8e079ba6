#include "minimpi/datatype.h"

#include <limits.h>
#include <string.h>
#include <wchar.h>

#include "base/macros.h"

/* The ABI puts all predefined datatypes in one range of handles, C's at its start. A handle is no
 * constant expression, so the table is indexed by value. */
enum {
    FIRST_HANDLE = 0x200,
    BYTE_HANDLE = 0x247,
};

/* The numbers of each sign are in order of width: 1, 2, 4 and 8 bytes. */
#define WIDTH_STEP(type) (sizeof(type) == 8 ? 3 : sizeof(type) / 2)
#define SIGNED(type) PLAIN(type, MM_INT8 + WIDTH_STEP(type))
#define UNSIGNED(type) PLAIN(type, MM_UINT8 + WIDTH_STEP(type))
#define PLAIN(type, number) sizeof(type), sizeof(type), NULL, number
#define PAIR(pair, type, number)                                                                   \
    sizeof(type) + sizeof(int), sizeof(struct pair),                                               \
        (const struct mm_field[]){{0, sizeof(type)}, {offsetof(struct pair, index), sizeof(int)}}, \
        number
#define TYPE(handle, name, layout) [(handle)-FIRST_HANDLE] = {layout, #name}

static const struct mm_type predefined[] = {
    TYPE(0x201, MPI_AINT, SIGNED(MPI_Aint)),
    TYPE(0x202, MPI_COUNT, SIGNED(MPI_Count)),
    TYPE(0x203, MPI_OFFSET, SIGNED(MPI_Offset)),
    TYPE(0x207, MPI_PACKED, PLAIN(char, MM_NO_NUMBER)),
    TYPE(0x208, MPI_SHORT, SIGNED(short)),
    TYPE(0x209, MPI_INT, SIGNED(int)),
    TYPE(0x20a, MPI_LONG, SIGNED(long)),
    TYPE(0x20b, MPI_LONG_LONG, SIGNED(long long)),
    TYPE(0x20c, MPI_UNSIGNED_SHORT, UNSIGNED(unsigned short)),
    TYPE(0x20d, MPI_UNSIGNED, UNSIGNED(unsigned)),
    TYPE(0x20e, MPI_UNSIGNED_LONG, UNSIGNED(unsigned long)),
    TYPE(0x20f, MPI_UNSIGNED_LONG_LONG, UNSIGNED(unsigned long long)),
    TYPE(0x210, MPI_FLOAT, PLAIN(float, MM_FLOAT)),
    TYPE(0x212, MPI_C_FLOAT_COMPLEX, PLAIN(float _Complex, MM_FLOAT_COMPLEX)),
    TYPE(0x213, MPI_CXX_FLOAT_COMPLEX, PLAIN(float _Complex, MM_FLOAT_COMPLEX)),
    TYPE(0x214, MPI_DOUBLE, PLAIN(double, MM_DOUBLE)),
    TYPE(0x216, MPI_C_DOUBLE_COMPLEX, PLAIN(double _Complex, MM_DOUBLE_COMPLEX)),
    TYPE(0x217, MPI_CXX_DOUBLE_COMPLEX, PLAIN(double _Complex, MM_DOUBLE_COMPLEX)),
    TYPE(0x220, MPI_LONG_DOUBLE, PLAIN(long double, MM_LONG_DOUBLE)),
    TYPE(0x224, MPI_C_LONG_DOUBLE_COMPLEX, PLAIN(long double _Complex, MM_LONG_DOUBLE_COMPLEX)),
    TYPE(0x225, MPI_CXX_LONG_DOUBLE_COMPLEX, PLAIN(long double _Complex, MM_LONG_DOUBLE_COMPLEX)),
    TYPE(0x228, MPI_FLOAT_INT, PAIR(mm_float_int, float, MM_FLOAT_INT)),
    TYPE(0x229, MPI_DOUBLE_INT, PAIR(mm_double_int, double, MM_DOUBLE_INT)),
    TYPE(0x22a, MPI_LONG_INT, PAIR(mm_long_int, long, MM_LONG_INT)),
    TYPE(0x22b, MPI_2INT, PAIR(mm_int_int, int, MM_INT_INT)),
    TYPE(0x22c, MPI_SHORT_INT, PAIR(mm_short_int, short, MM_SHORT_INT)),
    TYPE(0x22d, MPI_LONG_DOUBLE_INT, PAIR(mm_long_double_int, long double, MM_LONG_DOUBLE_INT)),
    TYPE(0x238, MPI_C_BOOL, PLAIN(bool, MM_BOOL)),
    TYPE(0x239, MPI_CXX_BOOL, PLAIN(bool, MM_BOOL)),
    TYPE(0x23c, MPI_WCHAR, PLAIN(wchar_t, MM_NO_NUMBER)),
    TYPE(0x240, MPI_INT8_T, SIGNED(int8_t)),
    TYPE(0x241, MPI_UINT8_T, UNSIGNED(uint8_t)),
    /* The standard has no operations on MPI_CHAR, but programs count on those of other MPIs. */
    TYPE(0x243, MPI_CHAR, PLAIN(char, CHAR_MIN < 0 ? MM_INT8 : MM_UINT8)),
    TYPE(0x244, MPI_SIGNED_CHAR, SIGNED(signed char)),
    TYPE(0x245, MPI_UNSIGNED_CHAR, UNSIGNED(unsigned char)),
    TYPE(BYTE_HANDLE, MPI_BYTE, PLAIN(char, MM_BITS)),
    TYPE(0x248, MPI_INT16_T, SIGNED(int16_t)),
    TYPE(0x249, MPI_UINT16_T, UNSIGNED(uint16_t)),
    TYPE(0x250, MPI_INT32_T, SIGNED(int32_t)),
    TYPE(0x251, MPI_UINT32_T, UNSIGNED(uint32_t)),
    TYPE(0x258, MPI_INT64_T, SIGNED(int64_t)),
    TYPE(0x259, MPI_UINT64_T, UNSIGNED(uint64_t)),
};

const struct mm_type *mm_type_find(MPI_Datatype handle)
{
    const uintptr_t index = (uintptr_t)handle - FIRST_HANDLE;

    return index < DG_LENGTH(predefined) && predefined[index].name ? &predefined[index] : NULL;
}

struct mm_span mm_span_of_bytes(const void *base, size_t size)
{
    return mm_span_of(base, size, &predefined[BYTE_HANDLE - FIRST_HANDLE]);
}

/* Walks through the memory of a span that is not empty. */
struct cursor {
    const struct mm_type *type;
    char *element;
    const struct mm_field *field;
    size_t in_element, in_field; /* packed bytes already passed */
};

static struct cursor cursor_at(const struct mm_span *span, size_t offset)
{
    const struct mm_type *type = span->type;
    const size_t at = span->offset + offset;
    struct cursor cursor = {type, span->base + at / type->size * type->extent, type->fields,
                            at % type->size, at % type->size};

    while (cursor.in_field >= cursor.field->size)
        cursor.in_field -= cursor.field++->size;
    return cursor;
}

/* Returns the next adjacent bytes, and shortens *size to their number. */
static char *cursor_next(struct cursor *cursor, size_t *size)
{
    if (cursor->in_element == cursor->type->size) {
        cursor->element += cursor->type->extent;
        cursor->field = cursor->type->fields;
        cursor->in_element = cursor->in_field = 0;
    } else if (cursor->in_field == cursor->field->size) {
        cursor->field++;
        cursor->in_field = 0;
    }

    char *bytes = cursor->element + cursor->field->offset + cursor->in_field;
    *size = DG_MIN(*size, cursor->field->size - cursor->in_field);
    cursor->in_field += *size;
    cursor->in_element += *size;
    return bytes;
}

void mm_span_pack(const struct mm_span *span, void *out)
{
    if (span->size == 0)
        return;
    if (mm_span_is_dense(span)) {
        memcpy(out, span->base + span->offset, span->size);
        return;
    }

    struct cursor cursor = cursor_at(span, 0);
    for (size_t done = 0; done < span->size;) {
        size_t step = span->size - done;
        const char *bytes = cursor_next(&cursor, &step);

        memcpy((char *)out + done, bytes, step);
        done += step;
    }
}

void mm_span_scatter(const struct mm_span *span, size_t offset, const void *packed, size_t size)
{

    struct cursor cursor = cursor_at(span, offset);
    for (size_t done = 0; done < size;) {
        size_t step = size - done;
        char *bytes = cursor_next(&cursor, &step);

        memcpy(bytes, (const char *)packed + done, step);
        done += step;
    }
}

void mm_span_copy(const struct mm_span *from, const struct mm_span *to)
{
    if (mm_span_is_dense(from)) {
        mm_span_store(to, 0, mm_span_start(from), from->size);
        return;
    }

    char packed[4 * DG_KIB];
    for (size_t done = 0; done < from->size; done += sizeof packed) {
        const struct mm_span part =
            mm_span_cut(*from, done, DG_MIN(sizeof packed, from->size - done));

        mm_span_pack(&part, packed);
        mm_span_store(to, done, packed, part.size);
    }
}
