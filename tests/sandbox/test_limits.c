#include "machine/kernel_files.h"
#include "mock_tree.h"
#include "sandbox/cgroup.h"
#include "sandbox/quota.h"

#define OWN "./sys/fs/cgroup/user/scope"

static void assert_file(const char *path, const char *expected)
{
    char text[64];

    assert_true(dg_kernel_read(text, sizeof text, "%s", path));
    assert_string_equal(text, expected);
}

static void put_own_pid(const char *path)
{
    char text[16];

    snprintf(text, sizeof text, "%d\n", getpid());
    put(path, text);
}

static void a_task_without_needs_may_use_what_others_leave(void **state)
{
    const struct dg_policy policy = {.slots = 4, .memory = 400, .disk = 800, .processes = 9};
    const struct dg_quota modest = dg_quota_of(&policy, &(struct dg_sandbox_job){.cores = 2});
    const struct dg_quota named = dg_quota_of(&policy, &(struct dg_sandbox_job){.memory = 300});

    (void)state;
    assert_int_equal(modest.disk, 400);
    assert_int_equal(dg_quota_judge(&modest, &(struct dg_consumption){.memory = 390}, 400),
                     DG_BREACH_NONE);
    assert_int_equal(dg_quota_judge(&modest, &(struct dg_consumption){.memory = 201}, 401),
                     DG_BREACH_LENT_MEMORY);
    assert_int_equal(dg_quota_judge(&modest, &(struct dg_consumption){.memory = 200}, 999),
                     DG_BREACH_NONE);
    assert_int_equal(dg_quota_judge(&named, &(struct dg_consumption){.memory = 300}, 999),
                     DG_BREACH_NONE);
    assert_int_equal(dg_quota_judge(&named, &(struct dg_consumption){.memory = 301}, 301),
                     DG_BREACH_MEMORY);
}

static void only_a_cgroup_that_the_slave_has_to_itself_is_adopted(void **state)
{
    char own[PATH_MAX];
    char work[PATH_MAX];

    (void)state;
    put("proc/self/cgroup", "4:memory:/\n0::/user/scope\n");
    assert_false(dg_cgroup_find(".", own));
    put("proc/self/cgroup", "0::/user/scope\n");
    assert_true(dg_cgroup_find(".", own));
    assert_string_equal(own, OWN);

    put(OWN "/cgroup.controllers", "cpu memory pids\n");
    put(OWN "/cgroup.subtree_control", "");
    put(OWN "/slave/cgroup.procs", "");
    put(OWN "/work/cgroup.subtree_control", "");
    put(OWN "/work/memory.max", "");
    put(OWN "/cgroup.procs", "1\n2\n");
    assert_false(dg_cgroup_adopt(own, 4096, work));
    put_own_pid(OWN "/cgroup.procs");
    assert_true(dg_cgroup_adopt(own, 4096, work));
    assert_string_equal(work, OWN "/work");
    assert_file(OWN "/work/memory.max", "4096");
    assert_file(OWN "/work/cgroup.subtree_control", "+memory +pids");
}

static void a_cgroup_gives_up_its_share_of_the_processor_if_it_can(void **state)
{
    (void)state;
    put(OWN "/cgroup.procs", "1\n2\n");
    assert_true(dg_cgroup_yield(OWN)); /* the processor is not shared out by cgroup */
    put(OWN "/../cpu.weight", "100\n");
    assert_false(dg_cgroup_yield(OWN));
    put(OWN "/cpu.weight", "9"); /* of one digit, since writing does not shorten a real file */
    put_own_pid(OWN "/cgroup.procs");
    assert_true(dg_cgroup_yield(OWN));
    assert_file(OWN "/cpu.weight", "1");
}

static void a_cells_cgroup_tells_of_each_kill_once(void **state)
{
    struct dg_cgroup cgroup;
    char name[32];

    (void)state;
    snprintf(name, sizeof name, "%d-1", getpid());
    assert_int_equal(dg_folder_make(name, 0700, NULL), 0);
    assert_int_equal(chdir(name), 0);
    put("pids.max", "");
    put("memory.max", "");
    put("cgroup.procs", "");
    put("memory.events", "max 5\noom 1\noom_kill 1\n");
    assert_int_equal(dg_cgroup_open(&cgroup, "..", 1, 4096, 9, NULL), 0);
    assert_int_equal(dg_cgroup_enter(&cgroup), 0);
    assert_file("pids.max", "9");
    assert_file("memory.max", "4096");
    assert_file("cgroup.procs", "0");

    assert_false(dg_cgroup_was_out_of_memory(&cgroup));
    put("memory.events", "max 9\noom 2\noom_kill 3\n");
    assert_true(dg_cgroup_was_out_of_memory(&cgroup));
    assert_false(dg_cgroup_was_out_of_memory(&cgroup));
    put("pids.events", "max 1\n");
    assert_true(dg_cgroup_was_out_of_processes(&cgroup));
    dg_cgroup_close(&cgroup);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_without_needs_may_use_what_others_leave),
        scratch_test(only_a_cgroup_that_the_slave_has_to_itself_is_adopted),
        scratch_test(a_cgroup_gives_up_its_share_of_the_processor_if_it_can),
        scratch_test(a_cells_cgroup_tells_of_each_kill_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
