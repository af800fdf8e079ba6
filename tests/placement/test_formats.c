#include "testing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/placement.h>

#include "base/macros.h"
#include "base/prng.h"

static const char clean_table[] = ",a,b,c\na,0,1,20\nb,300,0,\nc,,0.5,0\n";
static const char clean_plan[] = "ranks 3\n0 -> 1\n1 -> 2 8\n2 -> 0 2\n1 -> 0\n";
static const double clean_cost = 1 + 8 * 0.5 + 2 * 20 + 300;

/* With rank i on host i. */
static void assert_cost(const char *table, const char *links, size_t links_size, double expected)
{
    static const size_t identity[] = {0, 1, 2};
    struct dg_hosts *hosts = NULL;
    struct dg_plan *plan = NULL;
    struct dg_error error;

    if (dg_hosts_parse(&hosts, table, strlen(table), &error) < 0 ||
        dg_plan_parse(&plan, links, links_size, &error) < 0)
        fail_msg("%s", error.text);
    assert_int_equal(dg_hosts_count(hosts), 3);
    assert_int_equal(dg_plan_ranks(plan), 3);
    assert_true(dg_place_cost(hosts, plan, identity) == expected);
    dg_hosts_free(hosts);
    dg_plan_free(plan);
}

static void tables_read_however_they_were_saved(void **state)
{
    static const char *const tables[] = {
        clean_table,
        "0,1,20\n300,0,\n,5e-1,0",
        "\xef\xbb\xbf# measured\r\n\r\n0, 1, 20 # fast\r\n300,0,\r\n,.5,0\r\n,,\r\n",
        "sep=;\rhost;a;b;c\ra;0;1;20\r;;;\rb;300;0;\rc;;0,5;0\r",
        "\ta\tb\tc\na\t0\t1\t20\nb\t300\t0\t\nc\t\t0.5\t0\n",
        "\"\",\"a, 1\",b,c,,\n\"a, 1\",\"0\",1,20,,\nb,300,0,,,\nc,,0.5,0,,\n",
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(tables); i++)
        assert_cost(tables[i], clean_plan, strlen(clean_plan), clean_cost);
}

static void an_unmeasured_host_is_as_far_as_the_farthest(void **state)
{
    (void)state;
    assert_cost("99,7,\n3,99,\n,,\n", "0 -> 2\n2 -> 2", 13, 7);
}

static void plans_read_however_they_were_saved(void **state)
{
    static const char *const plans[] = {
        "0->1\n1->2 3\n2->0\t2e0\n1->0\n1->2 5.0\n2->2 100",
        "\xef\xbb\xbf\r\n Ranks 3 # all\r\n0 -> 1\r\n1 -> 2\u00a08\r\n2 -> 0 2\r1 -> 0 \r\n\r\n",
        "ranks,3,,\n0,->,1,\n1,->,2,8\n,,,\n2,->,0,2\n1,->,0,\n",
        "\"ranks 3\";\n\"0 -> 1\";\n1 -> 2;7,5\n1 -> 2;0,5\n2 -> 0 2;\n1 -> 0;\n",
        "From,To,Weight\n0,1\n1,2,8\n2,0,2\n1,0,\n",
        "0 -> 1 0 bytes=125\n1 -> 2 8\n2 -> 0 2\n1 -> 0 Bytes=0",
    };
    char utf16[2 * sizeof clean_plan] = "\xff\xfe";

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(plans); i++)
        assert_cost(clean_table, plans[i], strlen(plans[i]), clean_cost);
    for (size_t i = 0; clean_plan[i]; i++)
        utf16[2 + 2 * i] = clean_plan[i];
    assert_cost(clean_table, utf16, sizeof utf16, clean_cost);
}

static void assert_says(const struct dg_error *error, const char *words)
{
    if (!strstr(error->text, words))
        fail_msg("'%s' does not say '%s'", error->text, words);
}

static void faulty_tables_name_the_line(void **state)
{
    static const char *const cases[][2] = {
        {"# nothing\n", "empty"},
        {"Latencies\n0,1\n1,0", "line 1: expected latencies or host names"},
        {"0,1,2\n1,0,2", "line 1: the table is not square"},
        {"0,1\n1,0\n\n1,1", "line 4: the table is not square"},
        {"0,1\r\n1", "line 2: the row has 1 latencies, but needs 2"},
        {"0,1\n-1,0", "line 2: cell 1, '-1', is no latency"},
        {"0,1\n1,1e999", "line 2: cell 2, '1e999'"},
        {",a,b\na,0,#DIV/0!\nb,1,0", "line 2: cell 3, '#DIV/0!'"},
        {"0,1\nnan,0", "line 2: cell 1, 'nan'"},
        {"0;1\n1,200;0", "line 2: cell 1, '1,200'"},
        {"0;0,5\n1.200;0", "line 2: cell 1, '1.200'"},
        {",a,a\na,0,1\na,1,0", "line 1: the header names host 'a' twice"},
        {",a,b\nb,0,1\na,1,0", "line 2: expected the row of host 'a'"},
        {",a,b\na,0,1\n,,", "line 3: the table ends before the row of host 'b'"},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_hosts *hosts;
        struct dg_error error;

        assert_int_equal(dg_hosts_parse(&hosts, cases[i][0], strlen(cases[i][0]), &error), -EINVAL);
        assert_says(&error, cases[i][1]);
    }
}

static void faulty_plans_name_the_line(void **state)
{
    static const char *const cases[][2] = {
        {"0 -> 1\r\n\r\n1 2", "line 3: expected 'SRC -> DST'"},
        {"\n", "the plan is empty"},
        {"0 -> 1.5", "line 1: expected"},
        {"-1 -> 1", "line 1: expected"},
        {"\033[2J", "found '?[2J'"},
        {"0 -> 1 1,5", "line 1: '1 5' is no weight"},
        {"0 -> 1 1 200", "line 1: '1 200' is no weight"},
        {"0 -> 1 bytes=4K", "line 1: '4K' is no count of bytes"},
        {"0 -> 1 bytes=-1", "line 1: a count of bytes must be"},
        {"to,from\n0,1", "line 1: expected"},
        {"0 -> 1 0x10", "is no weight"},
        {"0 -> 1 -2", "line 1: a weight must be"},
        {"0 -> 1 1e999", "line 1: a weight must be"},
        {"ranks 2\n0 -> 2", "line 2: there is no rank 2"},
        {"ranks two", "line 1: expected 'ranks N'"},
        {"0 -> 1\nranks 2", "line 2: 'ranks N' may only be the first line"},
        {"ranks 1048577", "at most 1048576 ranks"},
        {"0 -> 99999999999999999999999", "at most 1048576 ranks"},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_plan *plan;
        struct dg_error error;

        assert_int_equal(dg_plan_parse(&plan, cases[i][0], strlen(cases[i][0]), &error), -EINVAL);
        assert_says(&error, cases[i][1]);
    }
}

static void a_written_table_reads_back_whatever_the_names(void **state)
{
    static const char *const names[] = {"=SUM(A1)", "'=x", "a,b;c", "say \"hi\"", "#7", "12", "-é"};
    struct dg_hosts *hosts, *read;
    char *text;

    (void)state;
    assert_int_equal(dg_hosts_create(&hosts, DG_LENGTH(names), NULL), 0);
    for (size_t host = 0; host < DG_LENGTH(names); host++)
        assert_int_equal(dg_hosts_set_name(hosts, host, names[host], NULL), 0);
    dg_hosts_set_latency(hosts, 0, 1, 1.125);
    dg_hosts_set_latency(hosts, 2, 1, 40000);
    assert_int_equal(dg_hosts_format(hosts, &text, NULL), 0);
    assert_non_null(strstr(text, "\n\"'=SUM(A1)\",0,1.125,,,,,\n\"''=x\",,0,,,,,\n"));
    assert_int_equal(dg_hosts_parse(&read, text, strlen(text), NULL), 0);
    for (size_t host = 0; host < DG_LENGTH(names); host++)
        assert_string_equal(dg_hosts_name(read, host), names[host]);
    assert_true(dg_hosts_latency_us(read, 1, 0) == 1.125);
    assert_true(dg_hosts_latency_us(read, 5, 6) == 40000);
    free(text);
    dg_hosts_free(read);
    dg_hosts_free(hosts);
}

static void stand_ins_follow_changes_to_the_table(void **state)
{
    struct dg_hosts *hosts;

    (void)state;
    assert_int_equal(dg_hosts_create(&hosts, 3, NULL), 0);
    dg_hosts_set_latency(hosts, 0, 1, 90);
    dg_hosts_set_latency(hosts, 1, 0, 5);
    assert_true(dg_hosts_latency_us(hosts, 0, 2) == 90);
    dg_hosts_set_latency(hosts, 0, 1, -1);
    assert_true(dg_hosts_latency_us(hosts, 0, 1) == 5 && dg_hosts_latency_us(hosts, 0, 2) == 5);
    dg_hosts_set_latency(hosts, 1, 0, 0);
    dg_hosts_set_latency(hosts, 1, 2, 7);
    assert_true(dg_hosts_latency_us(hosts, 0, 1) == 0 && dg_hosts_latency_us(hosts, 0, 2) == 7);
    dg_hosts_free(hosts);
}

static void a_written_plan_adds_up_repeats_and_costs_bytes_over_bandwidth(void **state)
{
    static const char links[] = "ranks 3\n1 -> 0 2 bytes=600\n0 -> 1 0.5\n1 -> 0 bytes=400\n";
    static const char megabits[] = ",a,b,c\na,,8,\nb,,,\nc,1,,\n", others[] = "0,1,1\n1,0,1\n1,1,0";
    struct dg_hosts *hosts;
    struct dg_plan *plan;
    char *text;

    (void)state;
    assert_int_equal(dg_plan_parse(&plan, links, strlen(links), NULL), 0);
    assert_int_equal(dg_plan_format(plan, &text, NULL), 0);
    assert_string_equal(text, "ranks 3\n0 -> 1 0.5\n1 -> 0 3 bytes=1000\n");
    assert_int_equal(dg_hosts_parse(&hosts, clean_table, strlen(clean_table), NULL), 0);
    assert_int_equal(dg_hosts_parse_bandwidths(hosts, others, strlen(others), NULL), -EINVAL);
    assert_int_equal(dg_hosts_parse_bandwidths(hosts, megabits, strlen(megabits), NULL), 0);
    assert_true(dg_place_cost(hosts, plan, (size_t[]){0, 1, 2}) == 0.5 + 3 * 300 + 1000);
    assert_true(dg_place_cost(hosts, plan, (size_t[]){1, 2, 0}) == 3.5 * 0.5 + 8000);
    free(text);
    dg_hosts_free(hosts);
    dg_plan_free(plan);
}

static void the_heaviest_plan_reads_back(void **state)
{
    static const char links[] = "0 -> 1 1e308 bytes=1e308\n0 -> 1 1e308 bytes=1e308\n";
    struct dg_plan *plan, *again;
    char *text;

    (void)state;
    assert_int_equal(dg_plan_parse(&plan, links, strlen(links), NULL), 0);
    assert_int_equal(dg_plan_format(plan, &text, NULL), 0);
    assert_int_equal(dg_plan_parse(&again, text, strlen(text), NULL), 0);
    free(text);
    dg_plan_free(again);
    dg_plan_free(plan);
}

static void damaged_text_is_read_or_refused(void **state)
{
    static const char alphabet[] = "0159,;\"\t\r\n #->.ea\xff";
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 2000; round++) {
        char text[64];
        const size_t size = (size_t)(stpcpy(text, round % 2 ? clean_table : clean_plan) - text);
        struct dg_hosts *hosts = NULL;
        struct dg_plan *plan = NULL;

        for (int i = 0; i < 2; i++)
            text[dg_prng_below(&seed, size)] = alphabet[dg_prng_below(&seed, sizeof alphabet)];
        const int table_rc = dg_hosts_parse(&hosts, text, size, NULL);
        const int plan_rc = dg_plan_parse(&plan, text, size, NULL);
        assert_int_equal(table_rc, hosts ? 0 : -EINVAL);
        assert_int_equal(plan_rc, plan ? 0 : -EINVAL);
        dg_hosts_free(hosts);
        dg_plan_free(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_read_however_they_were_saved),
        cmocka_unit_test(an_unmeasured_host_is_as_far_as_the_farthest),
        cmocka_unit_test(plans_read_however_they_were_saved),
        cmocka_unit_test(faulty_tables_name_the_line),
        cmocka_unit_test(faulty_plans_name_the_line),
        cmocka_unit_test(a_written_table_reads_back_whatever_the_names),
        cmocka_unit_test(stand_ins_follow_changes_to_the_table),
        cmocka_unit_test(a_written_plan_adds_up_repeats_and_costs_bytes_over_bandwidth),
        cmocka_unit_test(the_heaviest_plan_reads_back),
        cmocka_unit_test(damaged_text_is_read_or_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
