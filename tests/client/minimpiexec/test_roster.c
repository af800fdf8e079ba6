#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "minimpiexec/request.h"
#include "scratch.h"

/* Each rank's host, or the error. */
static const char *describe(struct dg_launch_request *request, int rc, struct dg_error *error)
{
    static char text[sizeof error->text];
    struct dg_mapping mapping;
    size_t size = 0;

    if (rc == 0)
        rc = dg_roster_map(&request->roster, request->order.spec.mpi.ranks, &mapping,
                           &request->arena, error);
    if (rc < 0) {
        assert_int_equal(rc, -EINVAL);
        snprintf(text, sizeof text, "%s", error->text);
    }
    for (unsigned rank = 0; rc == 0 && rank < mapping.ranks; rank++)
        size += (size_t)snprintf(text + size, sizeof text - size, "%s%s", rank ? " " : "",
                                 mapping.hosts[mapping.host_of[rank]].name);
    dg_arena_free(&request->arena);
    return text;
}

static const char *map_file(const char *content)
{
    struct dg_launch_request request = {0};
    struct dg_error error;

    return describe(
        &request, dg_roster_read(&request.roster, content, strlen(content), &request.arena, &error),
        &error);
}

static const char *map_options(const char *options)
{
    struct dg_launch_request request = {0};
    struct dg_error error;
    char line[200];
    char *words[20] = {0};
    char *rest;

    snprintf(line, sizeof line, "%s program", options);
    for (size_t i = 0; (words[i] = strtok_r(i ? NULL : line, " ", &rest));)
        i++;
    assert_int_equal(dg_launch_request_parse(&request, words), DG_OPTIONS_GO_ON);
    return describe(&request, 0, &error);
}

static void write_file(const char *path, const char *content)
{
    FILE *file = fopen(path, "we");

    fputs(content, file);
    fclose(file);
}

/* As MPICH 4.0.2 has them. */
static void ranks_are_dealt_as_by_mpich(void **state)
{
    (void)state;
    write_file("counted", "a:2\nb\na\n");
    write_file("plain", "a\nb\n");
    assert_string_equal(map_options("-hosts a,b"), "a b");
    assert_string_equal(map_options("--hosts a,b -n 5"), "a b a b a");
    assert_string_equal(map_options("-host a:2,b -np 7"), "a a b a a b a");
    assert_string_equal(map_options("-hosts a,b,a -n 7"), "a b a a b a a");
    assert_string_equal(map_options("-f counted"), "a a b a");
    assert_string_equal(map_options("-machinefile counted -n 9"), "a a b a a a b a a");
    assert_string_equal(map_options("-hostfile plain -ppn 2"), "a a b b");
    assert_string_equal(map_options("-f plain -ppn 2 -n 5"), "a a b b a");
    assert_string_equal(map_options("-f counted -ppn 3 -n 9"), "a a a b b b a a a");
}

/* As Open MPI 4.1.4 has them. */
static void ranks_are_dealt_as_by_open_mpi(void **state)
{
    (void)state;
    write_file("even", "a slots=2\nb slots=2\n");
    write_file("twice", "a slots=2\nb slots=1\na\n");
    assert_string_equal(map_options("-H a,b,a"), "a a b");
    assert_string_equal(map_options("-H a,b -n 5 --oversubscribe"), "a a a b b");
    assert_string_equal(map_options("--host a:3,b:1 -n 9"), "a a a a a a b b b");
    assert_string_equal(map_options("-H a:3,b:1 --map-by node"), "a b a a");
    assert_string_equal(map_options("-hostfile even -n 3"), "a a b");
    assert_string_equal(map_options("-hostfile even -n 7"), "a a a a b b b");
    assert_string_equal(map_options("-hostfile even -N 1"), "a b");
    assert_string_equal(map_options("--map-by node -hostfile even"), "a b a b");
    assert_string_equal(map_options("--hostfile twice"), "a a a b");
}

static void options_with_two_values_leave_the_rest_alone(void **state)
{
    (void)state;
    assert_string_equal(map_options("-genv A -n -env B=1 --mca plm_rsh_agent x -H a,b,a -n 2"),
                        "a a");
    assert_string_equal(map_options("--map-by ppr:2:node:OVERSUBSCRIBE -H a,b,a"), "a a b b");
}

static void host_files_are_read_however_they_were_saved(void **state)
{
    static const char *const files[] = {
        "a:2\nb",
        "\xef\xbb\xbf"
        "a:2\r\n\r\nb\r\n",
        "a:2\rb\r",
        "# two\n  a\tSLOTS=2  # cores\n\nb max-slots=1\n",
        "a slots = 2\nb ifhn=eth0\n",
        "a : 2\nb: 1\n",
        "a 2\nb\xc2\xa0"
        "1\n",
        "\"a\";2\n\"b\";1\n;\n",
        "a\nA\nb\n",
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(files); i++)
        assert_string_equal(map_file(files[i]), "a a b");
    assert_string_equal(map_file("::1\n[fe80::1%e]:2\nann@10.0.0.1:1"),
                        "::1 fe80::1%e fe80::1%e ann@10.0.0.1");
}

static void a_faulty_host_file_is_refused_with_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"# none\n", "no host is named"},
        {"a\r\nb slot=2\r\n", "line 2: there is no setting \"slot\""},
        {"a:0", "host a has \"0\" slots"},
        {"a slots=two", "host a has \"two\" slots"},
        {"a slots=", "host a has \"\" slots"},
        {"a:2 slots=3", "given twice"},
        {"a\nslots=2", "line 2: \"slots=2\" must follow"},
        {"-v", "is no host's name"},
        {"a|b", "is no host's name"},
        {"a:513", "host a would get 513 ranks"},
        {"a slots=3 max_slots=2", "from 1 to 2"},
        {"a:4096 b", "give -n"},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++)
        assert_non_null(strstr(map_file(cases[i][0]), cases[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(ranks_are_dealt_as_by_mpich),
        scratch_test(ranks_are_dealt_as_by_open_mpi),
        scratch_test(options_with_two_values_leave_the_rest_alone),
        scratch_test(host_files_are_read_however_they_were_saved),
        scratch_test(a_faulty_host_file_is_refused_with_line_and_cause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
