#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "owner/presence.h"
#include "owner/schedule.h"
#include "testing.h"

enum {
    SUNDAY,
    MONDAY,
    FRIDAY = 5,
    SATURDAY,
};

static void any_sign_wins_until_the_last_has_run_out(void **state)
{
    struct dg_presence presence = {0};

    (void)state;
    assert_int_equal(dg_presence_sign(&presence, 1), DG_SIGN_NONE);
    dg_presence_hold(&presence, DG_SIGN_LOAD, 50, "load");
    dg_presence_hold(&presence, DG_SIGN_TERMINAL, 20, "new");
    dg_presence_hold(&presence, DG_SIGN_TERMINAL, 10, "old");
    dg_presence_set(&presence, DG_SIGN_LOAD, NULL); /* ends no hold */
    assert_int_equal(dg_presence_sign(&presence, 19), DG_SIGN_TERMINAL);
    assert_string_equal(presence.signs[DG_SIGN_TERMINAL].text, "new");
    assert_int_equal(dg_presence_sign(&presence, 20), DG_SIGN_LOAD);
    assert_int_equal(dg_presence_sign(&presence, 50), DG_SIGN_NONE);

    dg_presence_set(&presence, DG_SIGN_PAUSE, "paused");
    assert_int_equal(dg_presence_sign(&presence, 19), DG_SIGN_PAUSE);
    dg_presence_set(&presence, DG_SIGN_PAUSE, NULL);
    assert_int_equal(dg_presence_sign(&presence, 50), DG_SIGN_NONE);
}

static void signs_are_named_in_any_case_and_with_any_separator(void **state)
{
    unsigned bits = 0;

    (void)state;
    assert_int_equal(dg_parse_signs(" Load, battery;", &bits, NULL), 0);
    assert_int_equal(bits, 1 << DG_SIGN_LOAD | 1 << DG_SIGN_BATTERY);
    assert_int_equal(dg_parse_signs("loa", &bits, NULL), -EINVAL);
    assert_int_equal(dg_parse_signs("", &bits, NULL), -EINVAL);
}

/* A quarter of a second later: 25 ticks for each core. */
static bool step(struct dg_load *load, int busy, int ours)
{
    const struct dg_load_sample sample = {load->last.at_ns + 250 * DG_MS, load->last.busy + busy,
                                          load->last.ours + ours, true};

    return dg_load_is_foreign(load, &sample);
}

static void only_lasting_load_that_is_not_ours_counts(void **state)
{
    struct dg_load load = {.ticks_per_s = 100, .cores = 4};

    (void)state;
    assert_false(step(&load, 90000, 5000)); /* since the boot */
    for (int i = 0; i < 4; i++)
        assert_false(step(&load, 100, 95));
    assert_false(step(&load, 100, 70)); /* a blip */
    assert_false(step(&load, 100, 100));
    assert_false(step(&load, 100, -900)); /* a process was missed as it ended */
    assert_false(step(&load, 100, 1100));
    assert_false(step(&load, 100, 75));
    assert_true(step(&load, 100, 75));
    assert_false(step(&load, 100, 100));
}

/* "" if the machine is lent then. */
static const char *opening(const char *text, int day, int hour, int minute)
{
    static char when[16];
    struct dg_schedule schedule;

    assert_int_equal(dg_schedule_parse(&schedule, text, NULL), 0);
    return dg_schedule_is_closed(
               &schedule, &(struct tm){.tm_wday = day, .tm_hour = hour, .tm_min = minute}, when)
               ? when
               : "";
}

static void nights_run_on_into_the_next_day(void **state)
{
    const char *text = "Mon-Fri 18:00-08:30; Sun";

    (void)state;
    assert_string_equal(opening(text, MONDAY, 0, 0), "Mon 18:00");
    assert_string_equal(opening(text, FRIDAY, 17, 59), "Fri 18:00");
    assert_string_equal(opening(text, FRIDAY, 18, 0), "");
    assert_string_equal(opening(text, SATURDAY, 8, 29), "");
    assert_string_equal(opening(text, SATURDAY, 8, 30), "Sun 00:00");
    assert_string_equal(opening("22-6", SUNDAY, 5, 59), "");
    assert_string_equal(opening("Fri-Mon 12-13 20-24", MONDAY, 13, 0), "Mon 20:00");
}

static void schedules_read_alike_however_they_are_spelt(void **state)
{
    static const char *const spellings[] = {
        "monday - FRIDAY 18-8, sat, sun",
        "\xef\xbb\xbf\r\nSa-Su\r\nMo,Tue,Wed,Thurs,Fri\t18:00\u20138:00\r\n\r\n",
        "Sat,Sun 0-24;Mon-Fri 18-8;",
    };
    struct dg_schedule plain;
    struct dg_schedule other;

    (void)state;
    assert_int_equal(dg_schedule_parse(&plain, "Mon-Fri 18:00-08:00; Sat,Sun", NULL), 0);
    for (size_t i = 0; i < DG_LENGTH(spellings); i++) {
        assert_int_equal(dg_schedule_parse(&other, spellings[i], NULL), 0);
        assert_memory_equal(&plain, &other, sizeof plain);
    }
}

static void faulty_schedules_are_refused(void **state)
{
    static const char *const texts[] = {"",      " ; ",     "Mon-",        "M",      "Mondays",
                                        "18",    "18-25",   "8:60-9",      "8:5-9",  "24-3",
                                        "180-8", "6pm-8am", "Mon 8-9:000", "Mon -8", "\xff"};
    struct dg_schedule schedule;

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(texts); i++)
        assert_int_equal(dg_schedule_parse(&schedule, texts[i], NULL), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_sign_wins_until_the_last_has_run_out),
        cmocka_unit_test(signs_are_named_in_any_case_and_with_any_separator),
        cmocka_unit_test(only_lasting_load_that_is_not_ours_counts),
        cmocka_unit_test(nights_run_on_into_the_next_day),
        cmocka_unit_test(schedules_read_alike_however_they_are_spelt),
        cmocka_unit_test(faulty_schedules_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
