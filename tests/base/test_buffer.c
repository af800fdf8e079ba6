#include "testing.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"

static void stays_a_string_while_it_grows_and_shrinks(void **state)
{
    struct dg_buffer buffer = {0};

    (void)state;
    dg_buffer_consume(&buffer, 0);
    assert_int_equal(dg_buffer_append(&buffer, NULL, 0), 0);
    assert_string_equal(buffer.data, "");
    for (int i = 0; i < 1000; i++) {
        assert_int_equal(dg_buffer_printf(&buffer, "%03d,", i), 0);
        assert_int_equal(strlen(buffer.data), buffer.size);
    }
    dg_buffer_consume(&buffer, 998 * 4);
    memset(dg_buffer_reserve(&buffer, 10), '!', 10);
    dg_buffer_commit(&buffer, 2);
    assert_string_equal(buffer.data, "998,999,!!");
    dg_buffer_free(&buffer);
}

static void a_failure_sticks_until_it_is_freed(void **state)
{
    struct dg_buffer buffer = {0};

    (void)state;
    dg_buffer_printf(&buffer, "kept");
    assert_null(dg_buffer_reserve(&buffer, SIZE_MAX));
    assert_int_equal(dg_buffer_append(&buffer, "x", 1), -ENOMEM);
    assert_int_equal(dg_buffer_printf(&buffer, "x"), -ENOMEM);
    assert_true(buffer.failed);
    assert_string_equal(buffer.data, "kept");
    dg_buffer_free(&buffer);
    assert_int_equal(dg_buffer_append(&buffer, "x", 1), 0);
    dg_buffer_free(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stays_a_string_while_it_grows_and_shrinks),
        cmocka_unit_test(a_failure_sticks_until_it_is_freed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
