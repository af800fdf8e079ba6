#include <string.h>

#include "base/base64.h"
#include "testing.h"

static void known_texts_are_written_and_read(void **state)
{
    static const char *const pairs[][2] = {
        {"f", "Zg=="}, {"fo", "Zm8="}, {"foo", "Zm9v"}, {"foob", "Zm9vYg=="}, {"\xfb\xff", "+/8="}};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(pairs); i++) {
        struct dg_buffer text = {0};
        size_t size;

        dg_base64_append(&text, pairs[i][0], strlen(pairs[i][0]));
        assert_string_equal(text.data, pairs[i][1]);
        assert_true(dg_base64_decode(text.data, &size));
        assert_string_equal(text.data, pairs[i][0]);
        assert_int_equal(size, strlen(pairs[i][0]));
        dg_buffer_free(&text);
    }
}

static void white_space_is_skipped_and_all_else_is_refused(void **state)
{
    char spaced[] = "\n Zm9v\r\n\tAA= = ";
    char faulty[][8] = {"Z", "Zg", "Zg=", "Zg===", "Zh==", "Zm9v=", "Zg==Zg", "Zm-v", "Z==="};
    size_t size;

    (void)state;
    assert_true(dg_base64_decode(spaced, &size));
    assert_int_equal(size, 4);
    assert_memory_equal(spaced, "foo\0", 5);
    for (size_t i = 0; i < DG_LENGTH(faulty); i++)
        assert_false(dg_base64_decode(faulty[i], &size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_texts_are_written_and_read),
        cmocka_unit_test(white_space_is_skipped_and_all_else_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
