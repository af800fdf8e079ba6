#include <string.h>

#include "testing.h"
#include "work/input.h"
#include "work/output.h"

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
    char *line = memset(test_malloc(DG_OUTPUT_LINE_LIMIT + 1), 'x', DG_OUTPUT_LINE_LIMIT + 1);

    (void)state;
    assert_int_equal(dg_output_ready(line, DG_OUTPUT_LINE_LIMIT, 8192, DG_HOLD_BLOCKS), 0);
    assert_int_equal(dg_output_ready(line, DG_OUTPUT_LINE_LIMIT + 1, 1, DG_HOLD_LINES),
                     DG_OUTPUT_LINE_LIMIT + 1);
    test_free(line);
}

static void offer(struct dg_input_pipe *pipe, const char *text, uint64_t end)
{
    dg_input_pipe_add(
        pipe, &(struct dg_message){.input = {end}, .payload = text, .payload_size = strlen(text)});
}

static void input_is_taken_once_and_never_after_a_gap(void **state)
{
    static struct dg_channel closed;
    struct dg_input_pipe pipe = {.slave = &closed};

    (void)state;
    offer(&pipe, "abc", 3);
    offer(&pipe, "abc", 3);
    offer(&pipe, "ghi", 9);
    offer(&pipe, "", 9);
    offer(&pipe, "bcdef", 6);
    offer(&pipe, "g", 0); /* from a client that does not count */
    assert_string_equal(pipe.pending.data, "abcdefg");
    assert_false(pipe.has_ended);
    offer(&pipe, "", 7);
    assert_true(pipe.has_ended);
    dg_input_pipe_close(&pipe);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_leaves_in_whole_lines),
        cmocka_unit_test(an_endless_line_is_held_only_up_to_the_limit),
        cmocka_unit_test(input_is_taken_once_and_never_after_a_gap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
