#include <sys/stat.h>

#include "machine/kernel_files.h"
#include "machine/machine.h"
#include "machine/processes.h"
#include "mock_tree.h"

static void a_desktop_lends_half_its_memory_unless_told_otherwise(void **state)
{
    struct dg_machine dedicated;
    struct dg_machine desktop;

    (void)state;
    dg_machine_describe(&dedicated, &(struct dg_machine_options){0}, true);
    dg_machine_describe(&desktop, &(struct dg_machine_options){0}, false);
    assert_string_equal(desktop.os, "linux");
    assert_int_equal(desktop.memory, dedicated.memory / 2);
    dg_machine_describe(&desktop, &(struct dg_machine_options){.memory = UINT64_MAX}, false);
    assert_int_equal(desktop.memory, dedicated.memory);
}

static void software_is_reported_again_only_when_it_changes(void **state)
{
    const struct dg_machine_options options = {.disk = DG_MIB};
    struct dg_survey survey = {0};
    struct dg_condition condition;
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/bin::bin:%s/later", (char *)*state, (char *)*state);
    setenv("PATH", path, true);
    put("bin/tool", "");
    put("bin/notes", "");
    put("bin/folder/file", "");
    assert_int_equal(chmod("bin/tool", 0700), 0);
    assert_true(dg_survey_refresh(&survey, &options, ".", &condition));
    assert_string_equal(condition.software, "tool");
    assert_int_equal(condition.disk, DG_MIB);
    assert_false(dg_survey_refresh(&survey, &options, ".", &condition));
    assert_null(condition.software);

    put("later/new", "");
    assert_int_equal(chmod("later/new", 0700), 0);
    assert_true(dg_survey_refresh(&survey, &options, ".", &condition));
    assert_string_equal(condition.software, "tool/new");
    dg_survey_close(&survey);
}

static void the_name_of_a_process_may_hold_anything(void **state)
{
    struct dg_process_status status;

    (void)state;
    put("7/stat", "7 (a) Z 1 (b) R 1 7 5 0 -1 0 0 0 0 0 1 20 300 4000 20 0 3 0 99 8192 2 0\n");
    assert_true(dg_process_status(".", 7, &status));
    assert_false(status.is_zombie);
    assert_int_equal(status.session, 5);
    assert_int_equal(status.ticks, 4321);
    assert_int_equal(status.threads, 3);
    assert_int_equal(status.resident, 2 * sysconf(_SC_PAGESIZE));
    assert_false(dg_process_status(".", 8, &status));
}

static void a_kernel_file_is_read_beyond_its_first_page(void **state)
{
    static char text[6000];

    (void)state;
    assert_true(dg_kernel_read(text, sizeof text, "/proc/self/smaps"));
    assert_int_equal(strlen(text), sizeof text - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_desktop_lends_half_its_memory_unless_told_otherwise),
        scratch_test(software_is_reported_again_only_when_it_changes),
        cmocka_unit_test(a_kernel_file_is_read_beyond_its_first_page),
        scratch_test(the_name_of_a_process_may_hold_anything),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
