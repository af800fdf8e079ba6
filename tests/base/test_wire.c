#include "testing.h"

#include "base/wire.h"

static void the_bytes_are_as_documented(void **state)
{
    uint8_t bytes[16];
    uint8_t *end = dg_put_bytes(dg_put_varint(dg_put_fixed(bytes, 0x010203, 3), 300), "hi", 2);
    struct dg_reader reader = dg_reader_of(bytes, (size_t)(end - bytes));

    (void)state;
    assert_memory_equal(bytes, "\x03\x02\x01\xac\x02hi", 7);
    assert_int_equal(dg_get_fixed(&reader, 3), 0x010203);
    assert_int_equal(dg_get_varint(&reader), 300);
    assert_memory_equal(dg_get_bytes(&reader, 2), "hi", 2);
    assert_int_equal(dg_reader_left(&reader), 0);
    assert_false(reader.failed);
}

static void varints_of_every_length_come_back_unless_cut_short(void **state)
{
    (void)state;
    for (unsigned bits = 1; bits <= 64; bits++) {
        const uint64_t value = UINT64_MAX >> (64 - bits);
        uint8_t bytes[DG_VARINT_MAX_SIZE];
        const size_t size = (size_t)(dg_put_varint(bytes, value) - bytes);
        struct dg_reader whole = dg_reader_of(bytes, size), cut = dg_reader_of(bytes, size - 1);

        assert_int_equal(size, (bits + 6) / 7);
        assert_int_equal(dg_get_varint(&whole), value);
        assert_false(whole.failed);
        assert_int_equal(dg_get_varint(&cut), 0);
        assert_true(cut.failed);
    }
}

static void a_reader_never_passes_the_end(void **state)
{
    uint8_t endless[2 * DG_VARINT_MAX_SIZE];
    struct dg_reader reader = dg_reader_of("abc", 3);

    (void)state;
    assert_null(dg_get_bytes(&reader, UINT64_MAX));
    assert_int_equal(dg_get_fixed(&reader, 4), 0);
    assert_true(reader.failed);

    memset(endless, 0x80, sizeof endless);
    reader = dg_reader_of(endless, sizeof endless);
    assert_int_equal(dg_get_varint(&reader), 0);
    assert_true(reader.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(varints_of_every_length_come_back_unless_cut_short),
        cmocka_unit_test(a_reader_never_passes_the_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
