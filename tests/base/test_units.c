#include <errno.h>

#include "base/spelling.h"
#include "base/units.h"
#include "testing.h"

#define REFUSED UINT64_MAX

static uint64_t size(const char *text)
{
    uint64_t bytes = 0;

    return dg_parse_size(text, &bytes, NULL) == -EINVAL ? REFUSED : bytes;
}

static uint64_t duration(const char *text)
{
    uint64_t ms = 0;

    return dg_parse_duration(text, &ms, NULL) == -EINVAL ? REFUSED : ms;
}

static void sizes_are_read(void **state)
{
    static const char *const bad[] = {"", "G", "512", "-1G", "1,5G", "1e3M", "2X", "9999999999T"};

    (void)state;
    assert_int_equal(size("512M"), 512 << 20);
    assert_int_equal(size(" 1.5 gib "), 3U << 29);
    assert_int_equal(size("100B"), 100);
    assert_int_equal(size("2097152"), 2 << 20);
    assert_int_equal(size("0"), 0);
    for (size_t i = 0; i < DG_LENGTH(bad); i++)
        assert_int_equal(size(bad[i]), REFUSED);
}

static void durations_are_read(void **state)
{
    static const char *const bad[] = {"", "h", "1h30", "1m1h", "1:30", "1:2:", "-5", "nan", "5x"};

    (void)state;
    assert_int_equal(duration("90"), 90000);
    assert_int_equal(duration("0.3s"), 300);
    assert_int_equal(duration("0.0001"), 1);
    assert_int_equal(duration("1H 30 min"), 5400000);
    assert_int_equal(duration("1:30:00"), 5400000);
    assert_int_equal(duration("1-00:00:01"), 86401000);
    for (size_t i = 0; i < DG_LENGTH(bad); i++)
        assert_int_equal(duration(bad[i]), REFUSED);
}

static void amounts_are_written(void **state)
{
    (void)state;
    assert_string_equal(dg_size_text(1023).text, "1023 B");
    assert_string_equal(dg_size_text((1 << 20) - 1).text, "1.0 MiB");
    assert_string_equal(dg_size_text(UINT64_MAX).text, "16 EiB");
    assert_string_equal(dg_duration_text(0).text, "0 s");
    assert_string_equal(dg_duration_text(40).text, "40 ms");
    assert_string_equal(dg_duration_text(2500).text, "2.5 s");
    assert_string_equal(dg_duration_text(200000).text, "3 min 20 s");
    assert_string_equal(dg_duration_text(7200000).text, "2 h");
}

static const char *guess(const char *typed)
{
    static const char *const words[] = {"--memory", "--time-limit", "-n", "status", "run", "arg"};
    struct dg_guess guess = {.typed = typed};

    for (size_t i = 0; i < DG_LENGTH(words); i++)
        dg_guess_offer(&guess, words[i]);
    return guess.best ? guess.best : "";
}

static void only_close_words_are_suggested(void **state)
{
    (void)state;
    assert_string_equal(guess("--mem=2G"), "--memory");
    assert_string_equal(guess("-Time_limit"), "--time-limit");
    assert_string_equal(guess("stauts"), "status");
    assert_string_equal(guess("argument"), "arg");
    assert_string_equal(guess("rnu"), "run");
    assert_string_equal(guess("-x"), "");
    assert_string_equal(guess("banana"), "");
}

static unsigned kb_per_s(const char *text)
{
    unsigned value = 0;

    return dg_parse_bandwidth(text, &value, NULL) == 0 ? value : 0;
}

static void bandwidths_are_read_as_bits_and_never_as_bytes(void **state)
{
    static const char *const refused[] = {"",     "0",   "-1M", "100MB/s", "100 MBps",
                                          "1,5G", "1e3", "M",   "1k",      "99999G"};

    (void)state;
    assert_int_equal(kb_per_s("100"), 12500);
    assert_int_equal(kb_per_s("100 Mbit/s"), 12500);
    assert_int_equal(kb_per_s("2.5gbps"), 312500);
    assert_int_equal(kb_per_s("800k"), 100);
    for (size_t i = 0; i < DG_LENGTH(refused); i++)
        assert_int_equal(kb_per_s(refused[i]), 0);
}

static void a_rate_has_the_unit_in_which_it_is_at_least_one(void **state)
{
    (void)state;
    assert_string_equal(dg_rate_text(250.4).text, "250/s");
    assert_string_equal(dg_rate_text(0.025).text, "1.5/min");
    assert_string_equal(dg_rate_text(0.0001).text, "0.4/h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_has_the_unit_in_which_it_is_at_least_one),
        cmocka_unit_test(sizes_are_read),
        cmocka_unit_test(durations_are_read),
        cmocka_unit_test(bandwidths_are_read_as_bits_and_never_as_bytes),
        cmocka_unit_test(amounts_are_written),
        cmocka_unit_test(only_close_words_are_suggested),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
