#include "testing.h"

#include <errno.h>
#include <string.h>

#include "base/buffer.h"
#include "base/prng.h"
#include "postoffice/xml_reader.h"

static const char job[] = "<job name='a &amp; b' retries=\"3\">\n"
                          "  <arg>one</arg><input/>\n"
                          "  <arg>t<b>inner</b>w<![CDATA[<o>]]>&#xe9;</arg>\n"
                          "</job>";

static struct dg_xml *parse(const void *data, size_t size)
{
    struct dg_xml *root = NULL;

    assert_int_equal(dg_xml_parse(NULL, data, size, NULL), 0);
    assert_int_equal(dg_xml_parse(&root, data, size, NULL), 0);
    return root;
}

static void assert_refused(const char *text, const char *words)
{
    struct dg_xml *root = NULL;
    struct dg_error error;

    assert_int_equal(dg_xml_parse(NULL, text, strlen(text), NULL), -EINVAL);
    assert_int_equal(dg_xml_parse(&root, text, strlen(text), &error), -EINVAL);
    assert_null(root);
    if (!strstr(error.text, words))
        fail_msg("'%s' does not say '%s'", error.text, words);
}

static void tree_holds_names_attributes_text_and_lines(void **state)
{
    struct dg_xml *root = parse(job, strlen(job));
    const struct dg_xml *first = dg_xml_child(root, "arg");
    const struct dg_xml *second = dg_xml_next(first, "arg");

    (void)state;
    assert_string_equal(dg_xml_name(root), "job");
    assert_string_equal(dg_xml_attribute(root, "name"), "a & b");
    assert_null(dg_xml_attribute(root, "3"));
    assert_string_equal(dg_xml_attributes(root)[2], "retries");
    assert_null(dg_xml_attributes(root)[4]);
    assert_string_equal(dg_xml_text(first), "one");
    assert_string_equal(dg_xml_name(dg_xml_next(first, NULL)), "input");
    assert_string_equal(dg_xml_text(dg_xml_child(root, "input")), "");
    assert_string_equal(dg_xml_text(second), "tw<o>\xc3\xa9");
    assert_string_equal(dg_xml_text(dg_xml_child(second, NULL)), "inner");
    assert_int_equal(dg_xml_line(second), 3);
    assert_null(dg_xml_next(second, NULL));
    assert_null(dg_xml_child(root, "b"));
    dg_xml_free(root);
}

static void windows_files_read_like_clean_ones(void **state)
{
    static const char utf8[] = "\xef\xbb\xbf<?xml version='1.0'?>\r\n<a>x\r\ny</a>\r\n";
    static const char utf16[] = "\xff\xfe<\0a\0>\0x\0\r\0\n\0y\0<\0/\0a\0>\0";
    struct dg_xml *roots[] = {parse(utf8, sizeof utf8 - 1), parse(utf16, sizeof utf16 - 1)};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(roots); i++) {
        assert_string_equal(dg_xml_text(roots[i]), "x\ny");
        dg_xml_free(roots[i]);
    }
}

static void faults_are_named_with_their_line(void **state)
{
    (void)state;
    assert_refused("", "no element found");
    assert_refused("<a>\n<b>\n</a>", "line 3: bad XML at column 3: mismatched tag");
    assert_refused("<a>\n<b/>", "line 2: the XML ends inside an element");
    assert_refused("<a/><b/>", "junk after document element");
    assert_refused("<a>&unknown;</a>", "undefined entity");
    assert_refused("<a>\xff</a>", "invalid token");
    assert_refused("<a>&#0;</a>", "invalid character");
    assert_refused("\n<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>", "line 2: a DOCTYPE");
}

static void write_nested(struct dg_buffer *out, int depth)
{
    for (int i = 0; i < 2 * depth - 1; i++)
        dg_buffer_printf(out, "%s", i < depth - 1 ? "<a>" : i == depth - 1 ? "<a/>" : "</a>");
}

static void write_attributes(struct dg_buffer *out, int count)
{
    dg_buffer_printf(out, "<a");
    for (int i = 0; i < count; i++)
        dg_buffer_printf(out, " a%d=''", i);
    dg_buffer_printf(out, "/>");
}

static void write_elements(struct dg_buffer *out, int count)
{
    dg_buffer_printf(out, "<a>");
    for (int i = 1; i < count; i++)
        dg_buffer_append(out, "<b/>", 4);
    dg_buffer_printf(out, "</a>");
}

static void write_bytes(struct dg_buffer *out, int count)
{
    const size_t filling = (size_t)count - strlen("<a b=''/>");

    dg_buffer_printf(out, "<a b='");
    memset(dg_buffer_reserve(out, filling), 'x', filling);
    dg_buffer_commit(out, filling);
    dg_buffer_printf(out, "'/>");
}

static void each_limit_is_exact(void **state)
{
    static const struct {
        void (*write)(struct dg_buffer *, int);
        int limit;
        const char *words;
    } limits[] = {
        {write_nested, 32, "more than 32 levels"},
        {write_attributes, 64, "more than 64 attributes"},
        {write_elements, 262144, "more than 262144 elements"},
        {write_bytes, 16 << 20, "larger than 16 MiB"},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(limits); i++) {
        struct dg_buffer text = {0};

        limits[i].write(&text, limits[i].limit);
        dg_xml_free(parse(text.data, text.size));
        dg_buffer_free(&text);
        limits[i].write(&text, limits[i].limit + 1);
        assert_refused(text.data, limits[i].words);
        dg_buffer_free(&text);
    }
}

static void checking_and_building_agree_on_damaged_documents(void **state)
{
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 3000; round++) {
        char text[sizeof job];
        struct dg_xml *root = NULL;

        memcpy(text, job, sizeof job);
        text[dg_prng_below(&seed, sizeof job)] = (char)dg_prng_next(&seed);
        const int rc = dg_xml_parse(&root, text, sizeof job - 1, NULL);
        assert_int_equal(rc, root ? 0 : -EINVAL);
        assert_int_equal(rc, dg_xml_parse(NULL, text, sizeof job - 1, NULL));
        dg_xml_free(root);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tree_holds_names_attributes_text_and_lines),
        cmocka_unit_test(windows_files_read_like_clean_ones),
        cmocka_unit_test(faults_are_named_with_their_line),
        cmocka_unit_test(each_limit_is_exact),
        cmocka_unit_test(checking_and_building_agree_on_damaged_documents),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
