#include "testing.h"

#include <complex.h>
#include <string.h>

#include "base/macros.h"
#include "minimpi/datatypes/op.h"

static mm_kernel *kernel_of(MPI_Op op, MPI_Datatype datatype)
{
    return mm_op_find(op)->kernels[mm_type_find(datatype)->number];
}

/* Combines one element of the type's width. The numbers are its low bytes. */
static uint64_t combine_bits(MPI_Op op, MPI_Datatype datatype, uint64_t a, uint64_t b)
{
    union integer {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } in, inout;

    switch (mm_type_find(datatype)->size) {
#define WIDTH(bits)                              \
    case (bits) / 8:                             \
        in.u##bits = (uint##bits##_t)a;          \
        inout.u##bits = (uint##bits##_t)b;       \
        kernel_of(op, datatype)(&in, &inout, 1); \
        return inout.u##bits;
        WIDTH(8)
        WIDTH(16)
        WIDTH(32)
    default:
        WIDTH(64)
    }
}

static void check_integers(MPI_Datatype type, bool is_signed)
{
    const uint64_t ones = UINT64_MAX >> (64 - 8 * mm_type_find(type)->size), top = ones / 2 + 1;

    assert_int_equal(combine_bits(MPI_MAX, type, ones, 1), is_signed ? 1 : ones);
    assert_int_equal(combine_bits(MPI_MIN, type, ones, 1), is_signed ? ones : 1);
    assert_int_equal(combine_bits(MPI_SUM, type, top - 1, 2), top + 1);
    assert_int_equal(combine_bits(MPI_PROD, type, ones, ones - 2), 3);
    assert_int_equal(combine_bits(MPI_BAND, type, top | 6, top | 3), top | 2);
    assert_int_equal(combine_bits(MPI_BOR, type, top | 6, 3), top | 7);
    assert_int_equal(combine_bits(MPI_BXOR, type, top | 6, 3), top | 5);
    for (int a = 0; a < 2; a++) {
        for (int b = 0; b < 2; b++) {
            assert_int_equal(combine_bits(MPI_LAND, type, a * top, b * UINT64_C(2)), a & b);
            assert_int_equal(combine_bits(MPI_LOR, type, a * top, b * UINT64_C(2)), a | b);
            assert_int_equal(combine_bits(MPI_LXOR, type, a * top, b * UINT64_C(2)), a ^ b);
        }
    }
}

static void integers_compare_by_their_sign_and_wrap(void **state)
{
    const MPI_Datatype with_sign[] = {MPI_SIGNED_CHAR, MPI_SHORT,  MPI_INT,     MPI_LONG,
                                      MPI_LONG_LONG,   MPI_INT8_T, MPI_INT16_T, MPI_INT32_T,
                                      MPI_INT64_T,     MPI_AINT,   MPI_COUNT,   MPI_OFFSET};
    const MPI_Datatype without[] = {MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT,     MPI_UNSIGNED,
                                    MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT8_T,
                                    MPI_UINT16_T,      MPI_UINT32_T,           MPI_UINT64_T};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(with_sign); i++)
        check_integers(with_sign[i], true);
    for (size_t i = 0; i < DG_LENGTH(without); i++)
        check_integers(without[i], false);
}

#define CHECK_RESULT(op, datatype, type, a, b, expected) \
    do {                                                 \
        type in[2] = {0, a}, inout[2] = {0, b};          \
        kernel_of(op, datatype)(in, inout, 2);           \
        assert_true(inout[1] == (expected));             \
    } while (0)

#define CHECK_REAL(datatype, type)                        \
    CHECK_RESULT(MPI_SUM, datatype, type, 1.5, -4, -2.5); \
    CHECK_RESULT(MPI_PROD, datatype, type, 1.5, -4, -6);  \
    CHECK_RESULT(MPI_MAX, datatype, type, 1.5, -4, 1.5);  \
    CHECK_RESULT(MPI_MIN, datatype, type, -4, 1.5, -4)

#define CHECK_COMPLEX(datatype, type)                               \
    CHECK_RESULT(MPI_SUM, datatype, type, 1 + 2 * I, 3 - I, 4 + I); \
    CHECK_RESULT(MPI_PROD, datatype, type, 1 + 2 * I, 3 - I, 5 + 5 * I)

static void real_numbers_have_arithmetic_and_order(void **state)
{
    (void)state;
    CHECK_REAL(MPI_FLOAT, float);
    CHECK_REAL(MPI_DOUBLE, double);
    CHECK_REAL(MPI_LONG_DOUBLE, long double);
}

static void complex_numbers_have_arithmetic(void **state)
{
    (void)state;
    CHECK_COMPLEX(MPI_C_FLOAT_COMPLEX, float complex);
    CHECK_COMPLEX(MPI_C_DOUBLE_COMPLEX, double complex);
    CHECK_COMPLEX(MPI_CXX_LONG_DOUBLE_COMPLEX, long double complex);
}

#define CHECK_PAIR(datatype, pair)                                      \
    do {                                                                \
        const struct pair in[4] = {{-1, 9}, {5, 8}, {3, 1}, {3, 7}};    \
        struct pair low[4] = {{2, 4}, {2, 4}, {3, 4}, {3, 4}}, high[4]; \
        memcpy(high, low, sizeof low);                                  \
        kernel_of(MPI_MINLOC, datatype)(in, low, 4);                    \
        kernel_of(MPI_MAXLOC, datatype)(in, high, 4);                   \
        assert_true(low[0].value == -1 && high[1].value == 5);          \
        for (int i = 0; i < 4; i++) {                                   \
            assert_int_equal(low[i].index, "9414"[i] - '0');            \
            assert_int_equal(high[i].index, "4814"[i] - '0');           \
        }                                                               \
    } while (0)

static void ties_go_to_the_lower_index(void **state)
{
    (void)state;
    CHECK_PAIR(MPI_SHORT_INT, mm_short_int);
    CHECK_PAIR(MPI_2INT, mm_int_int);
    CHECK_PAIR(MPI_LONG_INT, mm_long_int);
    CHECK_PAIR(MPI_FLOAT_INT, mm_float_int);
    CHECK_PAIR(MPI_DOUBLE_INT, mm_double_int);
    CHECK_PAIR(MPI_LONG_DOUBLE_INT, mm_long_double_int);
}

static void operations_apply_only_where_the_standard_defines_them(void **state)
{
    (void)state;
    assert_int_equal(combine_bits(MPI_LXOR, MPI_C_BOOL, true, true), false);
    assert_int_equal(combine_bits(MPI_BXOR, MPI_BYTE, 0xf0, 0x3c), 0xcc);
    assert_true(!kernel_of(MPI_SUM, MPI_BYTE) && !kernel_of(MPI_SUM, MPI_C_BOOL) &&
                !kernel_of(MPI_SUM, MPI_2INT));
    assert_true(!kernel_of(MPI_BAND, MPI_DOUBLE) && !kernel_of(MPI_LAND, MPI_FLOAT));
    assert_true(!kernel_of(MPI_MAX, MPI_C_COMPLEX) && !kernel_of(MPI_MAXLOC, MPI_INT));
    assert_true(!mm_op_find(MPI_OP_NULL) && !mm_op_find(MPI_REPLACE) && !mm_op_find(MPI_NO_OP));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_compare_by_their_sign_and_wrap),
        cmocka_unit_test(real_numbers_have_arithmetic_and_order),
        cmocka_unit_test(complex_numbers_have_arithmetic),
        cmocka_unit_test(ties_go_to_the_lower_index),
        cmocka_unit_test(operations_apply_only_where_the_standard_defines_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
