/* The predefined datatypes. */
#include "minimpi/datatypes/datatype.h"

#include <limits.h>
#include <wchar.h>

/* The ABI puts them all in one range of handles. A handle is no constant expression, so the table
 * is indexed by value. */
enum {
    FIRST_HANDLE = 0x200,
    INT_HANDLE = 0x209,
    BYTE_HANDLE = 0x247,
    END_HANDLE = 0x2ec,
};

#define AT(handle) predefined[(handle)-FIRST_HANDLE]

/* The numbers of each sign are in order of width: 1, 2, 4 and 8 bytes. */
#define WIDTH_STEP(type) (sizeof(type) == 8 ? 3 : sizeof(type) / 2)
#define SIGNED(type) PLAIN(type, MM_INT8 + WIDTH_STEP(type))
#define UNSIGNED(type) PLAIN(type, MM_UINT8 + WIDTH_STEP(type))
#define PLAIN(type, kind)                                                                        \
    .size = sizeof(type), .extent = sizeof(type), .true_extent = sizeof(type), .is_dense = true, \
    .number = (kind), .items = 1, .alignment = _Alignof(type)
#define PAIR(pair, type, type_handle, kind)                                                      \
    .size = sizeof(type) + sizeof(int), .extent = sizeof(struct pair),                           \
    .true_extent = offsetof(struct pair, index) + sizeof(int),                                   \
    .is_dense = sizeof(type) + sizeof(int) == sizeof(struct pair), .number = (kind), .items = 2, \
    .alignment = _Alignof(struct pair), .block_count = 2, .repeats = 1, .field_count = 2,        \
    .blocks = (const struct mm_block[]){{0, 1, &AT(type_handle), 0},                             \
                                        {offsetof(struct pair, index), 1, &AT(INT_HANDLE),       \
                                         sizeof(type)}},                                         \
    .fields = (const struct mm_field[])                                                          \
    {                                                                                            \
        {0, sizeof(type), 0},                                                                    \
        {                                                                                        \
            offsetof(struct pair, index), sizeof(int), sizeof(type)                              \
        }                                                                                        \
    }
#define TWINS(part, type_handle, kind)                                                             \
    .size = 2 * sizeof(part), .extent = 2 * sizeof(part), .true_extent = 2 * sizeof(part),         \
    .is_dense = true, .number = (kind), .items = 2, .alignment = _Alignof(part), .block_count = 1, \
    .repeats = 1, .blocks = &(const struct mm_block)                                               \
    {                                                                                              \
        .length = 2, .type = &AT(type_handle)                                                      \
    }
#define TYPE(value, constant, layout)                                            \
    [(value)-FIRST_HANDLE] = {layout, .is_committed = true, .basic = &AT(value), \
                              .handle = (constant), .name = #constant}

struct wide {
    _Alignas(16) char bytes[16];
};

/* Not const, because the program may give them names and attributes. */
static struct mm_type predefined[END_HANDLE - FIRST_HANDLE] = {
    TYPE(0x201, MPI_AINT, SIGNED(MPI_Aint)),
    TYPE(0x202, MPI_COUNT, SIGNED(MPI_Count)),
    TYPE(0x203, MPI_OFFSET, SIGNED(MPI_Offset)),
    TYPE(0x207, MPI_PACKED, PLAIN(char, MM_NO_NUMBER)),
    TYPE(0x208, MPI_SHORT, SIGNED(short)),
    TYPE(0x209, MPI_INT, SIGNED(int)),
    TYPE(0x20a, MPI_LONG, SIGNED(long)),
    TYPE(0x20b, MPI_LONG_LONG_INT, SIGNED(long long)),
    TYPE(0x20c, MPI_UNSIGNED_SHORT, UNSIGNED(unsigned short)),
    TYPE(0x20d, MPI_UNSIGNED, UNSIGNED(unsigned)),
    TYPE(0x20e, MPI_UNSIGNED_LONG, UNSIGNED(unsigned long)),
    TYPE(0x20f, MPI_UNSIGNED_LONG_LONG, UNSIGNED(unsigned long long)),
    TYPE(0x210, MPI_FLOAT, PLAIN(float, MM_FLOAT)),
    TYPE(0x212, MPI_C_COMPLEX, PLAIN(float _Complex, MM_FLOAT_COMPLEX)),
    TYPE(0x213, MPI_CXX_FLOAT_COMPLEX, PLAIN(float _Complex, MM_FLOAT_COMPLEX)),
    TYPE(0x214, MPI_DOUBLE, PLAIN(double, MM_DOUBLE)),
    TYPE(0x216, MPI_C_DOUBLE_COMPLEX, PLAIN(double _Complex, MM_DOUBLE_COMPLEX)),
    TYPE(0x217, MPI_CXX_DOUBLE_COMPLEX, PLAIN(double _Complex, MM_DOUBLE_COMPLEX)),
    TYPE(0x220, MPI_LONG_DOUBLE, PLAIN(long double, MM_LONG_DOUBLE)),
    TYPE(0x224, MPI_C_LONG_DOUBLE_COMPLEX, PLAIN(long double _Complex, MM_LONG_DOUBLE_COMPLEX)),
    TYPE(0x225, MPI_CXX_LONG_DOUBLE_COMPLEX, PLAIN(long double _Complex, MM_LONG_DOUBLE_COMPLEX)),
    TYPE(0x228, MPI_FLOAT_INT, PAIR(mm_float_int, float, 0x210, MM_FLOAT_INT)),
    TYPE(0x229, MPI_DOUBLE_INT, PAIR(mm_double_int, double, 0x214, MM_DOUBLE_INT)),
    TYPE(0x22a, MPI_LONG_INT, PAIR(mm_long_int, long, 0x20a, MM_LONG_INT)),
    TYPE(0x22b, MPI_2INT, PAIR(mm_int_int, int, 0x209, MM_INT_INT)),
    TYPE(0x22c, MPI_SHORT_INT, PAIR(mm_short_int, short, 0x208, MM_SHORT_INT)),
    TYPE(0x22d, MPI_LONG_DOUBLE_INT,
         PAIR(mm_long_double_int, long double, 0x220, MM_LONG_DOUBLE_INT)),
    TYPE(0x238, MPI_C_BOOL, PLAIN(bool, MM_BOOL)),
    TYPE(0x239, MPI_CXX_BOOL, PLAIN(bool, MM_BOOL)),
    TYPE(0x23c, MPI_WCHAR, PLAIN(wchar_t, MM_NO_NUMBER)),
    TYPE(0x240, MPI_INT8_T, SIGNED(int8_t)),
    TYPE(0x241, MPI_UINT8_T, UNSIGNED(uint8_t)),
    /* The standard has no operations on MPI_CHAR, but programs count on those of other MPIs. */
    TYPE(0x243, MPI_CHAR, PLAIN(char, CHAR_MIN < 0 ? MM_INT8 : MM_UINT8)),
    TYPE(0x244, MPI_SIGNED_CHAR, SIGNED(signed char)),
    TYPE(0x245, MPI_UNSIGNED_CHAR, UNSIGNED(unsigned char)),
    TYPE(0x247, MPI_BYTE, PLAIN(char, MM_BITS)),
    TYPE(0x248, MPI_INT16_T, SIGNED(int16_t)),
    TYPE(0x249, MPI_UINT16_T, UNSIGNED(uint16_t)),
    TYPE(0x250, MPI_INT32_T, SIGNED(int32_t)),
    TYPE(0x251, MPI_UINT32_T, UNSIGNED(uint32_t)),
    TYPE(0x258, MPI_INT64_T, SIGNED(int64_t)),
    TYPE(0x259, MPI_UINT64_T, UNSIGNED(uint64_t)),
    /* Programs in C use these too. They have the usual sizes, as with gfortran. */
    TYPE(0x218, MPI_LOGICAL, SIGNED(int32_t)),
    TYPE(0x219, MPI_INTEGER, SIGNED(int32_t)),
    TYPE(0x21a, MPI_REAL, PLAIN(float, MM_FLOAT)),
    TYPE(0x21b, MPI_COMPLEX, PLAIN(float _Complex, MM_FLOAT_COMPLEX)),
    TYPE(0x21c, MPI_DOUBLE_PRECISION, PLAIN(double, MM_DOUBLE)),
    TYPE(0x21d, MPI_DOUBLE_COMPLEX, PLAIN(double _Complex, MM_DOUBLE_COMPLEX)),
    TYPE(0x21e, MPI_CHARACTER, PLAIN(char, MM_NO_NUMBER)),
    TYPE(0x2c0, MPI_LOGICAL1, SIGNED(int8_t)),
    TYPE(0x2c1, MPI_INTEGER1, SIGNED(int8_t)),
    TYPE(0x2c8, MPI_LOGICAL2, SIGNED(int16_t)),
    TYPE(0x2c9, MPI_INTEGER2, SIGNED(int16_t)),
    TYPE(0x2d0, MPI_LOGICAL4, SIGNED(int32_t)),
    TYPE(0x2d1, MPI_INTEGER4, SIGNED(int32_t)),
    TYPE(0x2d2, MPI_REAL4, PLAIN(float, MM_FLOAT)),
    TYPE(0x2d8, MPI_LOGICAL8, SIGNED(int64_t)),
    TYPE(0x2d9, MPI_INTEGER8, SIGNED(int64_t)),
    TYPE(0x2da, MPI_REAL8, PLAIN(double, MM_DOUBLE)),
    TYPE(0x2db, MPI_COMPLEX8, PLAIN(float _Complex, MM_FLOAT_COMPLEX)),
    TYPE(0x2e3, MPI_COMPLEX16, PLAIN(double _Complex, MM_DOUBLE_COMPLEX)),
    TYPE(0x232, MPI_2INTEGER, PAIR(mm_int_int, int, 0x209, MM_INT_INT)),
    TYPE(0x230, MPI_2REAL, TWINS(float, 0x21a, MM_FLOAT_FLOAT)),
    TYPE(0x231, MPI_2DOUBLE_PRECISION, TWINS(double, 0x21c, MM_DOUBLE_DOUBLE)),
    /* These can be moved, but no predefined operation knows them. */
    TYPE(0x2ca, MPI_REAL2, PLAIN(uint16_t, MM_NO_NUMBER)),
    TYPE(0x2d3, MPI_COMPLEX4, TWINS(uint16_t, 0x2ca, MM_NO_NUMBER)),
    TYPE(0x2e0, MPI_LOGICAL16, PLAIN(struct wide, MM_NO_NUMBER)),
    TYPE(0x2e1, MPI_INTEGER16, PLAIN(struct wide, MM_NO_NUMBER)),
    TYPE(0x2e2, MPI_REAL16, PLAIN(struct wide, MM_NO_NUMBER)),
    TYPE(0x2eb, MPI_COMPLEX32, TWINS(struct wide, 0x2e2, MM_NO_NUMBER)),
};

const struct mm_type *mm_type_find(MPI_Datatype handle)
{
    const uintptr_t index = (uintptr_t)handle - FIRST_HANDLE;

    if (index >= DG_LENGTH(predefined))
        return mm_handle_find(handle, MM_TYPE_HANDLE);
    return predefined[index].name ? &predefined[index] : NULL;
}

struct mm_span mm_span_of_bytes(const void *base, size_t size)
{
    return mm_span_of(base, size, &AT(BYTE_HANDLE));
}

size_t mm_type_reach(const struct mm_type *type, size_t count, ptrdiff_t *lowest)
{
    if (count == 0) {
        *lowest = 0;
        return 0;
    }

    /* Operations may assign whole structs, so the padding within the bounds counts too. */
    const ptrdiff_t last = (ptrdiff_t)(count - 1) * type->extent;
    const ptrdiff_t low = DG_MIN(type->true_lb, type->lb) + DG_MIN(last, 0);
    const ptrdiff_t high =
        DG_MAX(type->true_lb + type->true_extent, type->lb + type->extent) + DG_MAX(last, 0);

    /* This keeps the base as aligned as the memory is. */
    *lowest = low & -(ptrdiff_t) _Alignof(max_align_t);
    return (size_t)(high - *lowest);
}
