#include "testing.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"

static void each_layer_adds_its_context(void **state)
{
    struct dg_error error;

    (void)state;
    errno = ENOENT;
    assert_int_equal(dg_error_errno(&error, "cannot open %s", "100%s"), -ENOENT);
    assert_int_equal(dg_error_wrap(&error, -EINVAL, "job %d", 7), -EINVAL);
    assert_int_equal(error.code, -EINVAL);
    assert_string_equal(error.text, "job 7: cannot open 100%s: No such file or directory");
}

static void an_error_may_quote_itself(void **state)
{
    struct dg_error error;

    (void)state;
    dg_error_no_memory(&error);
    dg_error_set(&error, -EIO, "(%s)", error.text);
    assert_string_equal(error.text, "(out of memory)");
}

static void long_text_is_cut(void **state)
{
    struct dg_error error;

    (void)state;
    for (int width = 495; width < 520; width++) {
        dg_error_set(&error, -EIO, "%600s", "cause");
        dg_error_wrap(&error, -EIO, "%*s", width, "context");
        assert_in_range(strlen(error.text), sizeof error.text - 3, sizeof error.text - 1);
    }
}

static void the_code_comes_back_without_a_struct(void **state)
{
    (void)state;
    assert_int_equal(dg_error_set(NULL, -EIO, "text"), -EIO);
    assert_int_equal(dg_error_wrap(NULL, -EIO, "text"), -EIO);
    errno = 0;
    assert_int_equal(dg_error_errno(NULL, "a failure is never 0"), -EIO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_layer_adds_its_context),
        cmocka_unit_test(an_error_may_quote_itself),
        cmocka_unit_test(long_text_is_cut),
        cmocka_unit_test(the_code_comes_back_without_a_struct),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
