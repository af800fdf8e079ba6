#include <string.h>

#include "base/clock.h"
#include "testing.h"
#include "views/table.h"
#include "views/top.h"

enum {
    MOST = 500,
};

static struct dg_slave_view slaves[MOST];
static struct dg_job_view jobs[MOST];

static size_t count(const char *text, char character)
{
    size_t found = 0;

    for (; *text; text++)
        found += *text == character;
    return found;
}

static struct dg_buffer draw(size_t slave_count, size_t job_count, struct dg_screen_size size)
{
    const struct dg_rates rates = {0};
    struct dg_buffer text = {0};

    for (unsigned i = 0; i < MOST; i++) {
        slaves[i] = (struct dg_slave_view){"Z", i % 4, 8, .used = i % 9};
        jobs[i] = (struct dg_job_view){i + 1, i % 5, "a-job-with-a-very-long-name", "someone",
                                       .tasks = {100000, 50000, 500, 49000, 500, 0}};
    }
    dg_write_top(
        &text, &(struct dg_top_scene){"title", {slaves, slave_count}, {jobs, job_count}, &rates, 0},
        size);
    assert_non_null(text.data);
    return text;
}

static void any_pool_fits_any_window(void **state)
{
    static const size_t counts[] = {0, 1, 7, 60, MOST};

    (void)state;
    for (size_t rows = 7; rows < 60; rows += 1 + rows / 10) {
        for (size_t i = 0; i < DG_LENGTH(counts) * DG_LENGTH(counts); i++) {
            struct dg_buffer text =
                draw(counts[i % DG_LENGTH(counts)], counts[i / DG_LENGTH(counts)],
                     (struct dg_screen_size){rows, 1 + i * rows % 200});

            assert_in_range(count(text.data, '\n'), 4, rows);
            dg_buffer_free(&text);
        }
    }
}

static void slaves_are_named_while_there_is_room_and_then_mapped(void **state)
{
    const struct dg_screen_size usual = {24, 80};
    struct dg_buffer some = draw(40, MOST, usual);
    struct dg_buffer all = draw(MOST, MOST, usual);
    struct dg_buffer piped = draw(MOST, MOST, (struct dg_screen_size){SIZE_MAX, SIZE_MAX});

    (void)state;
    assert_int_equal(count(some.data, 'Z'), 40);
    assert_int_equal(count(all.data, 'X'), MOST / 4 + 1);
    assert_non_null(strstr(all.data, "\nand 193 more\n"));
    assert_int_equal(count(piped.data, 'Z'), MOST);
    dg_buffer_free(&some);
    dg_buffer_free(&all);
    dg_buffer_free(&piped);
}

static void clipping_counts_columns_and_ends_colours(void **state)
{
    struct dg_buffer text = {0};

    (void)state;
    dg_write_clipped(&text, "e\xcc\x81\033[31m日本語x\033[0m!\nmore", 6);
    assert_string_equal(text.data, "e\xcc\x81\033[31m日本\033[0m");
    dg_buffer_free(&text);
}

static void a_rate_follows_a_change_of_pace(void **state)
{
    struct dg_job_view job = {7, DG_JOB_RUNNING, .started_at = 100,
                              .tasks = {.total = 9000, .done = 50}};
    struct dg_rates rates = {0};

    (void)state;
    dg_rates_update(&rates, &(struct dg_job_views){&job, 1}, DG_SECOND);
    assert_int_equal((int)dg_rates_get(&rates, &job, 110), 5);
    for (uint64_t second = 2; second < 30; second++) {
        job.tasks.done += second < 18 ? 100 : 20;
        dg_rates_update(&rates, &(struct dg_job_views){&job, 1}, second * DG_SECOND);
    }
    assert_int_equal((int)dg_rates_get(&rates, &job, 140), 20);
    dg_rates_free(&rates);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_pool_fits_any_window),
        cmocka_unit_test(slaves_are_named_while_there_is_room_and_then_mapped),
        cmocka_unit_test(clipping_counts_columns_and_ends_colours),
        cmocka_unit_test(a_rate_follows_a_change_of_pace),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
