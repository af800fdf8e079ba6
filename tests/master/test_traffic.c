#include <string.h>

#include "placer/traffic.h"
#include "testing.h"

static struct dg_store *store;

/* A program with a hash is sent along, and one that starts with 'b' is a binary. */
static struct dg_program_key key_of(const char *program, const char *hash, const char *first,
                                    const char *second)
{
    struct dg_file file = {program + strspn(program, "./"), .hash = hash};
    const char *arguments[] = {first, second};
    const struct dg_job_spec spec = {.command = {program, .arguments = {arguments, 2}},
                                     .mpi = {4},
                                     .needs = {.arch = hash && *hash == 'b' ? "x86_64" : NULL},
                                     .files = {&file, hash != NULL}};
    struct dg_program_key key;

    dg_identify_program(&spec, "ann", &key);
    return key;
}

static void save(struct dg_program_key key, uint64_t job, bool is_whole)
{
    dg_store_save_plan(store, &key, (struct dg_recorded_plan){"0 -> 1\n", job}, is_whole);
    assert_int_equal(dg_store_commit(store, false, NULL), 0);
}

/* The job whose plan it gets, or 0. */
static uint64_t find(struct dg_program_key key)
{
    struct dg_recorded_plan plan;
    struct dg_arena arena = {0};

    assert_int_equal(dg_store_find_plan(store, &key, &arena, &plan, NULL), 0);
    assert_true(plan.job == 0 || strcmp(plan.text, "0 -> 1\n") == 0);
    dg_arena_free(&arena);
    return plan.job;
}

static void a_binary_is_known_after_a_rebuild_a_renaming_or_with_other_arguments(void **state)
{
    struct dg_program_key key = key_of("./solve", "b1", "ring", "10");

    (void)state;
    save(key, 1, true);
    save(key_of("./solve", "b1", "star", "10"), 2, true);
    assert_int_equal(find(key), 1);
    assert_int_equal(find(key_of("./solve", "b2", "ring", "10")), 1);
    assert_int_equal(find(key_of("./copy", "b1", "ring", "10")), 2);
    assert_int_equal(find(key_of("./solve", "b2", "tree", "10")), 2);
    assert_int_equal(find(key_of("./other", "b3", "ring", "10")), 0);
    key.ranks = 5;
    assert_int_equal(find(key), 0);
    key.ranks = 4;
    key.user = "bob";
    assert_int_equal(find(key), 0);
}

static void an_interpreter_or_a_wrapper_is_known_by_what_it_runs(void **state)
{
    (void)state;
    save(key_of("python3", NULL, "a.py", "10"), 1, true);
    save(key_of("./wrap.sh", "s1", "./solve", "10"), 2, true);
    assert_int_equal(find(key_of("python3", NULL, "a.py", "2.5e3")), 1);
    assert_int_equal(find(key_of("python3", NULL, "b.py", "10")), 0);
    assert_int_equal(find(key_of("./wrap.sh", "s2", "./solve", "20")), 2);
    assert_int_equal(find(key_of("./wrap.sh", "s1", "./other", "10")), 0);
}

static void a_broken_run_replaces_nothing_and_the_oldest_plans_go(void **state)
{
    const struct dg_program_key first = key_of("first", NULL, "", "");
    struct dg_program_key other = key_of("other", NULL, "", "");

    (void)state;
    save(first, 1, false);
    save(first, 2, true);
    save(first, 3, false);
    for (other.ranks = 1; other.ranks < DG_PLANS_KEPT; other.ranks++)
        save(other, 4, true);
    assert_int_equal(find(first), 2);
    save(other, 5, true);
    assert_int_equal(find(first), 0);
    assert_int_equal(find(other), 5);
}

static int open_store(void **state)
{
    (void)state;
    return dg_store_open(&store, NULL, NULL, NULL, NULL);
}

static int close_store(void **state)
{
    (void)state;
    dg_store_close(store);
    return 0;
}

#define store_test(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        store_test(a_binary_is_known_after_a_rebuild_a_renaming_or_with_other_arguments),
        store_test(an_interpreter_or_a_wrapper_is_known_by_what_it_runs),
        store_test(a_broken_run_replaces_nothing_and_the_oldest_plans_go),
    };

    return sodium_init() < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
