#include <errno.h>

#include "base/file.h"
#include "base/prose.h"
#include "base/tree.h"
#include "order/job_file.h"
#include "scratch.h"

static void write_bytes(const char *path, const void *data, size_t size)
{
    assert_int_equal(dg_folder_make_parents(path, 0777, NULL), 0);
    assert_int_equal(dg_file_replace(path, data, size, 0755, NULL), 0);
}

static void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

static int load(struct dg_order *order, struct dg_error *error)
{
    const int rc = dg_job_file_read(order, "d/job.xml", error);

    return rc < 0 ? rc : dg_order_complete(order, false, error);
}

static void every_part_reaches_the_job(void **state)
{
    struct dg_order order = {0};
    const struct dg_job_spec *spec = &order.spec;

    (void)state;
    write_text("d/tool", "#!/bin/sh\n");
    write_text("d/part-2", "two");
    write_text("d/part-4", "four");
    write_text(
        "d/job.xml",
        "<job name='n' retries=' 3' time-limit='1m' priority='-2' speculate='true' warning='5'>"
        "<input>\n  part-{task}\n</input><output>./out/</output><env>A= b </env>"
        "<command program='./tool' arch='AMD64'>"
        "<arg> a&#13;&lt; </arg><arg/><arg encoding='base64'>Af8=</arg></command>"
        "<array tasks='2-4:2'/><after job='5,6'/>"
        "<needs cores='2' memory='1G' disk='2M'><label>gpu</label><software>R</software></needs>"
        "</job>");
    assert_int_equal(load(&order, NULL), 0);
    assert_true(spec->retries == 3 && spec->time_limit_ms == 60000 && spec->priority == -2);
    assert_true(spec->speculate && spec->warning_s == 5 && spec->after.items[1].job == 6);
    assert_true(spec->needs.cores == 2 && spec->needs.memory == 1 << 30 &&
                spec->needs.disk == 2 << 20);
    assert_string_equal(spec->needs.arch, "x86_64");
    assert_string_equal(spec->needs.labels.items[0], "gpu");
    assert_string_equal(spec->needs.software.items[0], "R");
    assert_string_equal(spec->command.arguments.items[0], " a\r< ");
    assert_string_equal(spec->command.arguments.items[1], "");
    assert_string_equal(spec->command.arguments.items[2], "\x01\xff");
    assert_string_equal(spec->environment.items[0], "A= b ");
    assert_string_equal(spec->outputs.items[0], "out");
    assert_string_equal(spec->files.items[0].path, "tool");
    assert_true(spec->task_files.count == 2 && spec->task_files.items[1].rank == 4);
    assert_string_equal(spec->task_files.items[1].path, "part-4");
    dg_order_free(&order);
}

static void each_platform_gets_only_its_own_program(void **state)
{
    struct dg_order order = {0};

    (void)state;
    write_text("d/x/tool", "#!/bin/sh\n");
    write_text("d/a/tool", "#!/bin/sh\n");
    write_text("d/job.xml", "<job><command program='x/tool' arch='x86_64'/>"
                            "<command program='a/tool' arch='arm64'><arg>1</arg></command></job>");
    assert_int_equal(load(&order, NULL), 0);
    assert_true(order.spec.variants.count == 2 && order.spec.files.count == 0);

    const struct dg_variant *second = &order.spec.variants.items[1];
    assert_string_equal(second->arch, "aarch64");
    assert_string_equal(second->command.program, "./a/tool");
    assert_true(second->files.count == 1 && second->command.arguments.count == 1);
    dg_order_free(&order);
}

static void a_fault_gets_file_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"<ouput>x</ouput>", "<job> cannot hold <ouput>; did you mean <output>?"},
        {"<needs Memory='1G'/>", "no attribute \"Memory\"; did you mean \"memory\"?"},
        {"<needs colour='red'/>", "choose from \"cores\", \"memory\""},
        {"<needs memory='lots'/>", "<needs memory=\"lots\">: give a size"},
        {"<array tasks='9-1'/>", "<array tasks=\"9-1\">"},
        {"<array/>", "needs tasks="},
        {"<mpi ranks='0'/>", "from 1 to 4096"},
        {"<needs/><needs/>", "there is a <needs> already"},
        {"<input>absent</input>", "d/absent: No such file"},
        {"<array lines='absent'/>", "d/absent"},
        {"<output>../x</output>", "not inside the job's folder"},
        {"<env>A</env>", "NAME=VALUE"},
        {"<command program='./absent'/>", "cannot run d/./absent"},
        {"<command>true</command>", "cannot hold text"},
        {"<command program='x'><arg encoding='base64'>AA==</arg></command>", "NUL"},
        {"<array tasks='1-99999'/><input>{task}</input>", "split the array"},
        {"<input>a</inptu>", "mismatched tag"},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_order order = {0};
        struct dg_error error;
        char text[256];

        snprintf(text, sizeof text, "<job>\r\n<command program='true'/>\r\n%s\r\n</job>",
                 cases[i][0]);
        write_text("d/job.xml", text);
        assert_int_equal(load(&order, &error), -EINVAL);
        if (strstr(error.text, "d/job.xml: line 3: ") != error.text ||
            !strstr(error.text, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], error.text);
        dg_order_free(&order);
    }
}

static void utf16_is_read_whatever_it_declares(void **state)
{
    static const char text[] = "<?xml version='1.0' encoding='UTF-8'?>\r\n"
                               "<job name='\xe9'><command program='true'/></job>";

    (void)state;
    for (size_t is_big = 0; is_big < 2; is_big++) {
        struct dg_order order = {0};
        unsigned char bytes[2 * sizeof text] = {is_big ? 0xfe : 0xff, is_big ? 0xff : 0xfe};

        for (size_t i = 0; text[i]; i++)
            bytes[2 + 2 * i + is_big] = (unsigned char)text[i];
        write_bytes("d/job.xml", bytes, sizeof bytes);
        assert_int_equal(load(&order, NULL), 0);
        assert_string_equal(order.spec.name, "é");
        dg_order_free(&order);
    }
}

static void assert_lines(const char *bytes, size_t size, const char *expected,
                         size_t expected_count)
{
    struct dg_buffer text = {0};
    size_t count = 0;

    dg_buffer_append(&text, bytes, size);
    assert_int_equal(dg_prose_tidy_lines(&text, &count, NULL), expected ? 0 : -EINVAL);
    assert_string_equal(expected ? text.data : "", expected ? expected : "");
    assert_int_equal(count, expected_count);
    dg_buffer_free(&text);
}

#define BYTES(literal) literal, sizeof(literal) - 1

static void lines_read_like_clean_ones(void **state)
{
    (void)state;
    assert_lines(BYTES("\xef\xbb\xbf"
                       "a b \r\n\r\n \t\r\n c\rd"),
                 "a b \n c\nd\n", 3);
    assert_lines(BYTES("\xff\xfe"
                       "a\0\r\0\n\0\xe9\0"),
                 "a\né\n", 2);
    assert_lines(BYTES("\xff not text\n"), "\xff not text\n", 1);
    assert_lines(BYTES("\xff\xfe\xff\xfe"), "", 0);
    assert_lines(BYTES("\n\xef\xbb\xbf\xef\xbb\xbf\r\nx\n\xef\xbb\xbfy"), "x\ny\n", 2);
    assert_lines(BYTES(""), "", 0);
    assert_lines(BYTES("a\0b"), NULL, 0);
    assert_lines(BYTES("\xff\xfe"
                       "a"),
                 NULL, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_part_reaches_the_job),
        scratch_test(each_platform_gets_only_its_own_program),
        scratch_test(a_fault_gets_file_line_and_cause),
        scratch_test(utf16_is_read_whatever_it_declares),
        cmocka_unit_test(lines_read_like_clean_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
