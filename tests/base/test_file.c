#include "scratch.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/file.h"

static void assert_only_file(const char *path, const char *text, mode_t mode)
{
    struct dg_buffer content = {0};
    struct stat status;
    glob_t files;

    assert_int_equal(dg_file_read(path, 100, &content, NULL), 0);
    assert_string_equal(content.data, text);
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, mode);
    assert_int_equal(glob("*", 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, 1);
    globfree(&files);
    dg_buffer_free(&content);
}

static void only_replace_overwrites_and_no_draft_is_left(void **state)
{
    (void)state;
    assert_int_equal(dg_file_create("file", "first", 5, 0600, NULL), 0);
    assert_int_equal(dg_file_create("file", "second", 6, 0644, NULL), -EEXIST);
    assert_only_file("file", "first", 0600);
    assert_int_equal(dg_file_replace("file", "", 0, 0755, NULL), 0);
    assert_only_file("file", "", 0755);
}

static void the_limit_is_exact_and_counts_only_the_file(void **state)
{
    static const char data[40000];
    struct dg_buffer content = {0};

    (void)state;
    assert_int_equal(dg_file_replace("file", data, sizeof data, 0600, NULL), 0);
    assert_int_equal(dg_file_read("file", sizeof data, &content, NULL), 0);
    assert_int_equal(dg_file_read("file", sizeof data, &content, NULL), 0);
    assert_int_equal(content.size, 2 * sizeof data);
    assert_int_equal(dg_file_read("file", sizeof data - 1, &content, NULL), -EFBIG);
    assert_int_equal(dg_file_read("/dev/zero", sizeof data, &content, NULL), -EFBIG);
    dg_buffer_free(&content);
}

static void failures_name_the_path(void **state)
{
    struct dg_buffer content = {0};
    struct dg_error error;

    (void)state;
    assert_int_equal(dg_file_read("absent", 100, &content, &error), -ENOENT);
    assert_non_null(strstr(error.text, "absent"));
    assert_int_equal(dg_file_replace("no/folder", "", 0, 0600, &error), -ENOENT);
    assert_non_null(strstr(error.text, "no/folder"));
    assert_int_equal(dg_file_read(".", 100, &content, NULL), -EISDIR);
    dg_buffer_free(&content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_replace_overwrites_and_no_draft_is_left),
        scratch_test(the_limit_is_exact_and_counts_only_the_file),
        scratch_test(failures_name_the_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
