#include "testing.h"

#include <string.h>

#include "base/macros.h"
#include "minimpi/datatypes/datatype.h"

#define PLAIN(handle, type) handle, #handle, sizeof(type), sizeof(type)
#define PAIR(handle, type, pair) handle, #handle, sizeof(type) + sizeof(int), sizeof(struct pair)

static void every_c_datatype_has_its_size_and_extent(void **state)
{
    const struct {
        MPI_Datatype handle;
        const char *name;
        size_t size, extent;
    } expected[] = {
        {PLAIN(MPI_AINT, MPI_Aint)},
        {PLAIN(MPI_COUNT, MPI_Count)},
        {PLAIN(MPI_OFFSET, MPI_Offset)},
        {PLAIN(MPI_PACKED, char)},
        {PLAIN(MPI_BYTE, char)},
        {PLAIN(MPI_CHAR, char)},
        {PLAIN(MPI_SIGNED_CHAR, char)},
        {PLAIN(MPI_UNSIGNED_CHAR, char)},
        {PLAIN(MPI_WCHAR, wchar_t)},
        {PLAIN(MPI_C_BOOL, bool)},
        {PLAIN(MPI_CXX_BOOL, bool)},
        {PLAIN(MPI_SHORT, short)},
        {PLAIN(MPI_INT, int)},
        {PLAIN(MPI_LONG, long)},
        {PLAIN(MPI_LONG_LONG_INT, long long)},
        {PLAIN(MPI_UNSIGNED_SHORT, short)},
        {PLAIN(MPI_UNSIGNED, int)},
        {PLAIN(MPI_UNSIGNED_LONG, long)},
        {PLAIN(MPI_UNSIGNED_LONG_LONG, long long)},
        {PLAIN(MPI_INT8_T, int8_t)},
        {PLAIN(MPI_INT16_T, int16_t)},
        {PLAIN(MPI_INT32_T, int32_t)},
        {PLAIN(MPI_INT64_T, int64_t)},
        {PLAIN(MPI_UINT8_T, int8_t)},
        {PLAIN(MPI_UINT16_T, int16_t)},
        {PLAIN(MPI_UINT32_T, int32_t)},
        {PLAIN(MPI_UINT64_T, int64_t)},
        {PLAIN(MPI_FLOAT, float)},
        {PLAIN(MPI_DOUBLE, double)},
        {PLAIN(MPI_LONG_DOUBLE, long double)},
        {PLAIN(MPI_C_COMPLEX, float[2])},
        {PLAIN(MPI_C_DOUBLE_COMPLEX, double[2])},
        {PLAIN(MPI_C_LONG_DOUBLE_COMPLEX, long double[2])},
        {PLAIN(MPI_CXX_FLOAT_COMPLEX, float[2])},
        {PLAIN(MPI_CXX_DOUBLE_COMPLEX, double[2])},
        {PLAIN(MPI_CXX_LONG_DOUBLE_COMPLEX, long double[2])},
        {PLAIN(MPI_REAL, float)},
        {PLAIN(MPI_2DOUBLE_PRECISION, double[2])},
        {PLAIN(MPI_COMPLEX32, char[32])},
        {PAIR(MPI_SHORT_INT, short, mm_short_int)},
        {PAIR(MPI_2INT, int, mm_int_int)},
        {PAIR(MPI_LONG_INT, long, mm_long_int)},
        {PAIR(MPI_FLOAT_INT, float, mm_float_int)},
        {PAIR(MPI_DOUBLE_INT, double, mm_double_int)},
        {PAIR(MPI_LONG_DOUBLE_INT, long double, mm_long_double_int)},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(expected); i++) {
        const struct mm_type *type = mm_type_find(expected[i].handle);

        assert_non_null(type);
        assert_string_equal(type->name, expected[i].name);
        assert_int_equal(type->size, expected[i].size);
        assert_int_equal(type->extent, expected[i].extent);
    }
}

static void other_handles_are_no_datatypes(void **state)
{
    assert_null(mm_type_find(NULL));
    assert_null(mm_type_find(MPI_DATATYPE_NULL));
    assert_null(mm_type_find((MPI_Datatype)MPI_SUM));
    assert_null(mm_type_find((MPI_Datatype)state));
}

/* MPI_SHORT_INT has its hole in the middle. */
static size_t place_of(size_t packed_offset)
{
    const size_t size = sizeof(short) + sizeof(int), within = packed_offset % size;

    return packed_offset / size * sizeof(struct mm_short_int) +
           (within < sizeof(short) ? within
                                   : within - sizeof(short) + offsetof(struct mm_short_int, index));
}

static void any_cut_is_stored_and_packed_around_the_holes(void **state)
{
    const char packed[] = "abcdefghijklmnopqrstuvwx";
    const size_t total = sizeof packed - 1;

    (void)state;
    for (size_t offset = 0; offset <= total; offset++) {
        for (size_t size = 0; offset + size <= total; size++) {
            char memory[4 * sizeof(struct mm_short_int)] = {0}, expected[sizeof memory] = {0},
                                          again[sizeof packed] = {0};
            const struct mm_span span =
                mm_span_cut(mm_span_of(memory, 4, mm_type_find(MPI_SHORT_INT)), offset, size);

            for (size_t i = 0; i < size; i++)
                expected[place_of(offset + i)] = packed[i];
            mm_span_store(&span, 0, packed, size / 2);
            mm_span_store(&span, size / 2, packed + size / 2, total - size / 2); /* too much */
            assert_memory_equal(memory, expected, sizeof memory);

            mm_span_pack(&span, again);
            assert_int_equal(strlen(again), size);
            assert_memory_equal(again, packed, size);
        }
    }
}

static void a_long_copy_between_padded_spans_leaves_the_padding(void **state)
{
    enum {
        COUNT = 2000
    };
    static struct mm_double_int from[COUNT], to[COUNT], expected[COUNT];
    const struct mm_type *type = mm_type_find(MPI_DOUBLE_INT);
    const struct mm_span source = mm_span_of(from, COUNT, type),
                         target = mm_span_of(to, COUNT - 1, type);

    (void)state;
    memset(from, 0xff, sizeof from);
    for (int i = 0; i < COUNT - 1; i++) {
        from[i].value = expected[i].value = i / 3.0;
        from[i].index = expected[i].index = -i;
    }
    mm_span_copy(&source, &target);
    assert_memory_equal(to, expected, sizeof to);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_c_datatype_has_its_size_and_extent),
        cmocka_unit_test(other_handles_are_no_datatypes),
        cmocka_unit_test(any_cut_is_stored_and_packed_around_the_holes),
        cmocka_unit_test(a_long_copy_between_padded_spans_leaves_the_padding),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
