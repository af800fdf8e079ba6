/* What `run` does with repeats, and how replies are shown. */
#include <fcntl.h>

#include "base/file.h"
#include "launch/console.h"
#include "launch/feed.h"
#include "scratch.h"
#include "views/progress.h"
#include "views/table.h"

struct master {
    struct dg_loop loop;
    struct dg_buffer heard;
};

static void note(void *context, const struct dg_message *message)
{
    struct master *master = context;

    if (message->type == DG_MSG_OUTPUT_RECEIPT) {
        dg_buffer_printf(&master->heard, "%u ", (unsigned)message->receipt.end);
        return;
    }
    dg_buffer_append(&master->heard, message->payload, message->payload_size);
    dg_buffer_printf(&master->heard, "@%u ", (unsigned)message->input.end);
    master->loop.is_stopping = message->payload_size == 0;
}

/* Returns a copy of the descriptor that was there. */
static int redirect(int fd, const char *path)
{
    const int saved = dup(fd);
    const int file = open(path, O_RDWR | O_CREAT, 0600);

    assert_int_equal(dup2(file, fd), fd);
    close(file);
    return saved;
}

static void show(struct dg_console *console, uint64_t offset, const char *text)
{
    const struct dg_message output = {
        .output = {.offset = offset, .receipt = 1}, .payload = text, .payload_size = strlen(text)};

    dg_console_show(console, &output, NULL);
}

static void output_is_shown_once_and_in_order(void **state)
{
    struct master master = {0};
    struct dg_console console = {{note, &master}, .ranks = 1};
    struct dg_buffer shown = {0};
    const int saved = redirect(STDOUT_FILENO, "out");

    (void)state;
    dg_console_open(&console, 1, NULL);
    show(&console, 0, "ab");
    dg_console_open(&console, 1, NULL);
    show(&console, 0, "a");
    show(&console, 3, "early");
    show(&console, 1, "bc");
    dg_console_open(&console, 2, NULL);
    show(&console, 0, "d");
    dg_console_open(&console, 0, NULL); /* as with slaves that count nothing */
    show(&console, 0, "e");
    show(&console, 0, "e");
    dup2(saved, STDOUT_FILENO);

    assert_int_equal(dg_file_read("out", 100, &shown, NULL), 0);
    assert_string_equal(shown.data, "abcdee");
    assert_string_equal(master.heard.data, "2 1 3 1 1 1 ");
    dg_buffer_free(&shown);
    dg_buffer_free(&master.heard);
}

static void unconfirmed_input_is_repeated_and_a_file_starts_again(void **state)
{
    struct master master = {0};
    struct dg_feed feed = {&master.loop, .master = {note, &master}};

    (void)state;
    assert_int_equal(dg_file_replace("in", "hello", 5, 0600, NULL), 0);
    close(redirect(STDIN_FILENO, "in"));
    dg_loop_init(&master.loop);
    dg_feed_start(&feed, 7, 1);
    dg_loop_run(&master.loop);
    dg_feed_confirm(&feed, &(struct dg_message){.receipt = {.bytes = 2, .end = 2}});
    dg_feed_confirm(&feed, &(struct dg_message){.receipt = {.bytes = 2, .end = 2}});
    dg_feed_start(&feed, 7, 1);
    dg_loop_run(&master.loop);
    assert_true(dg_feed_rewind(&feed));
    dg_feed_start(&feed, 7, 2);
    dg_loop_run(&master.loop);

    assert_string_equal(master.heard.data, "hello@5 @5 llo@5 @5 hello@5 @5 ");
    dg_feed_free(&feed);
    dg_loop_free(&master.loop);
    dg_buffer_free(&master.heard);
}

static void tables_line_up_and_cannot_steer_a_terminal(void **state)
{
    struct dg_table table = dg_table_of("NAME,?EMPTY,>N");
    struct dg_buffer out = {0};

    (void)state;
    setenv("NO_COLOR", "1", 1);
    dg_table_word(&table, DG_RED, "日本語");
    dg_table_word(&table, DG_PLAIN, NULL);
    dg_table_cell(&table, "%d", 100);
    dg_table_word(&table, DG_PLAIN, "\033[H\xe2\x80\xa8");
    dg_table_word(&table, DG_PLAIN, "");
    dg_table_cell(&table, "%d", 5);
    dg_table_write(&table, &out);
    assert_string_equal(out.data, "NAME      N\n日本語  100\n?[H?      5\n");
    dg_buffer_free(&out);
}

static void progress_estimates_the_rest(void **state)
{
    struct dg_job_view job = {.id = 7, .tasks = {.total = 100, .running = 2, .done = 10}};
    struct dg_progress progress = {0};
    struct dg_buffer line = {0};

    (void)state;
    dg_progress_write(&progress, &job, DG_SECOND, &line);
    assert_string_equal(line.data, "job 7 [##......................] 10/100, 2 running");
    dg_buffer_free(&line);
    job.tasks.done = 49;
    job.tasks.failed = 1;
    dg_progress_write(&progress, &job, 41 * DG_SECOND, &line);
    assert_string_equal(
        line.data, "job 7 [############............] 50/100, 1 failed, 2 running, about 51 s left");
    dg_buffer_free(&line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(output_is_shown_once_and_in_order),
        scratch_test(unconfirmed_input_is_repeated_and_a_file_starts_again),
        cmocka_unit_test(tables_line_up_and_cannot_steer_a_terminal),
        cmocka_unit_test(progress_estimates_the_rest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
