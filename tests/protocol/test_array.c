#include <errno.h>
#include <string.h>

#include "base/buffer.h"
#include "base/prng.h"
#include "protocol/array.h"
#include "testing.h"

static void random_ranges_name_the_same_tasks_as_a_plain_set(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        bool is_named[100] = {0};
        struct dg_buffer text = {0};
        struct dg_array array;
        unsigned next = DG_NO_TASK, count = 0;

        for (uint64_t left = 1 + dg_prng_below(&seed, 4); left > 0; left--) {
            const unsigned first = (unsigned)dg_prng_below(&seed, 70);
            const unsigned last = first + (unsigned)dg_prng_below(&seed, 30);
            const unsigned step = 1 + (unsigned)dg_prng_below(&seed, 4);

            dg_buffer_printf(&text, "%u-%u:%u%s", first, last, step, left > 1 ? ", " : "%3");
            for (unsigned i = first; i <= last; i += step)
                is_named[i] = true;
        }
        assert_int_equal(dg_array_parse(&array, text.data, NULL), 0);
        for (unsigned i = DG_LENGTH(is_named); i-- > 0;) {
            next = is_named[i] ? i : next;
            count += is_named[i];
            assert_int_equal(dg_array_next(&array, i), next);
            assert_int_equal(dg_array_count_from(&array, i), count);
        }
        assert_int_equal(array.count, count);
        assert_int_equal(array.at_once, 3);
        dg_array_free(&array);
        dg_buffer_free(&text);
    }
}

static void faults_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"", "is missing"},
        {"1-", "is missing"},
        {"1,,2", "is missing"},
        {"2147483648", "is missing"},
        {"5-1", "ends before"},
        {"1-9:0", "a step"},
        {"1-9%0", "after '%'"},
        {"1..9", "stray"},
        {"0-100000000", "100,000,000"},
        {"0-999999:2,1-999999:2", "overlap"},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_array array;
        struct dg_error error;

        assert_int_equal(dg_array_parse(&array, cases[i][0], &error), -EINVAL);
        assert_non_null(strstr(error.text, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_ranges_name_the_same_tasks_as_a_plain_set),
        cmocka_unit_test(faults_are_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
