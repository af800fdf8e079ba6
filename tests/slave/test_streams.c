#include <string.h>

#include "work/streams.h"
#include "testing.h"

static void output_leaves_in_whole_lines(void **state)
{
    (void)state;
    assert_int_equal(dg_output_ready("one\ntwo\nthr", 11, 9, DG_HOLD_LINES), 8);
    assert_int_equal(dg_output_ready("name? ", 6, 6, DG_HOLD_LINES), 0);
    assert_int_equal(dg_output_ready("name? ", 6, 6, DG_HOLD_BLOCKS), 6);
    assert_int_equal(dg_output_ready("a\nb", 3, 3, DG_HOLD_NOTHING), 3);
}

static void an_endless_line_is_held_only_up_to_the_limit(void **state)
{
    char *line = memset(test_malloc(DG_LINE_LIMIT + 1), 'x', DG_LINE_LIMIT + 1);

    (void)state;
    assert_int_equal(dg_output_ready(line, DG_LINE_LIMIT, 8192, DG_HOLD_BLOCKS), 0);
    assert_int_equal(dg_output_ready(line, DG_LINE_LIMIT + 1, 1, DG_HOLD_LINES), DG_LINE_LIMIT + 1);
    test_free(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_leaves_in_whole_lines),
        cmocka_unit_test(an_endless_line_is_held_only_up_to_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
