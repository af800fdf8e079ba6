#include <errno.h>
#include <sqlite3.h>

#include "base/file.h"
#include "master/database.h"
#include "scratch.h"

#define SECRET "00112233445566778899aabbccddeeff"

static struct dg_database *open_database(const char *path)
{
    struct dg_database *database = NULL;

    assert_int_equal(dg_database_open(&database, path, NULL), 0);
    return database;
}

static void a_token_is_stored_hashed_and_bound_to_its_first_key(void **state)
{
    struct dg_database *database = open_database("db");
    struct dg_buffer bytes = {0};
    struct dg_member member;

    (void)state;
    assert_int_equal(dg_database_check_token(database, SECRET, "one", &member, NULL), -EACCES);
    assert_int_equal(dg_database_add_token(database, SECRET, DG_ROLE_USER, "ann", NULL), 0);
    assert_int_equal(dg_database_check_token(database, SECRET, "one", &member, NULL), 0);
    assert_int_equal(dg_database_enrol(database, "one", SECRET, &member, NULL), 0);
    dg_database_close(database);

    database = open_database("db");
    assert_int_equal(dg_database_check_token(database, SECRET, "one", &member, NULL), 0);
    assert_int_equal(dg_database_check_token(database, SECRET, "two", &member, NULL), -EACCES);
    assert_int_equal(dg_database_find_member(database, "two", &member, NULL), -ENOENT);
    assert_int_equal(dg_database_find_member(database, "one", &member, NULL), 0);
    assert_string_equal(member.name, "ann");
    dg_database_close(database);
    assert_int_equal(dg_file_read("db", DG_MIB, &bytes, NULL), 0);
    assert_null(memmem(bytes.data, bytes.size, SECRET, strlen(SECRET)));
    dg_buffer_free(&bytes);
}

static void old_jobs_are_dropped_but_never_a_running_one_or_its_id(void **state)
{
    struct dg_database *database = open_database(NULL);
    struct dg_job_views listed = {0};
    struct dg_job_views dropped = {0};
    struct dg_arena arena = {0};

    (void)state;
    for (uint64_t id = 1; id <= DG_JOBS_KEPT + 5; id++) {
        struct dg_job_view view = {
            .state = id == 1 ? DG_JOB_RUNNING : DG_JOB_DONE, .name = "", .user = "ann"};

        assert_int_equal(dg_database_save_job(database, &view, NULL), 0);
        assert_int_equal(view.id, id);
    }
    assert_int_equal(dg_database_load_jobs(database, 0, "ann", &arena, &listed, NULL), 0);
    assert_int_equal(listed.count, 1 + DG_JOBS_LISTED);
    assert_int_equal(listed.items[0].id, 1);
    assert_int_equal(dg_database_load_jobs(database, 2, NULL, &arena, &dropped, NULL), 0);
    assert_int_equal(dropped.count, 0);
    dg_arena_free(&arena);
    dg_database_close(database);
}

static void a_newer_or_foreign_file_is_refused(void **state)
{
    struct dg_database *database = NULL;
    sqlite3 *newer;

    (void)state;
    assert_int_equal(sqlite3_open("newer", &newer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(newer, "PRAGMA user_version = 999", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(newer);
    assert_int_equal(dg_database_open(&database, "newer", NULL), -ENOTSUP);
    assert_int_equal(dg_file_replace("foreign", SECRET, sizeof SECRET, 0600, NULL), 0);
    assert_int_equal(dg_database_open(&database, "foreign", NULL), -EIO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_token_is_stored_hashed_and_bound_to_its_first_key),
        scratch_test(old_jobs_are_dropped_but_never_a_running_one_or_its_id),
        scratch_test(a_newer_or_foreign_file_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
