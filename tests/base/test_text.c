#include "base/text.h"
#include "testing.h"

static void numbers_are_whole_and_within_their_limit(void **state)
{
    static const char *const bad[] = {"", "-1", "+1", " 1", "1x", "1.0", "18446744073709551616"};
    uint64_t number = 0;

    (void)state;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(dg_parse_whole(bad[i], UINT64_MAX, &number));
    assert_false(dg_parse_whole("513", 512, &number));
    assert_false(dg_parse_whole("7", 5, &number));
    assert_true(dg_parse_whole("0512", 512, &number));
    assert_int_equal(number, 512);
}

static void nothing_printable_can_steer_a_terminal(void **state)
{
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    char text[] = "é😀\x1b[2J\n\x7f\xc2\x9b\xe2\x80\xae\xff\xe2\x82";

    (void)state;
    dg_text_make_printable(text);
    assert_string_equal(text, "é😀?[2J???????");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_whole_and_within_their_limit),
        cmocka_unit_test(nothing_printable_can_steer_a_terminal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
