/* The binaries are those of samples/CMakeLists.txt. */

#include "base/binary.h"
#include "base/file.h"
#include "base/prng.h"
#include "order/shared_libraries.h"
#include "scratch.h"

/* Where the program's library of that name is found: "" if nowhere, NULL if it is not listed. */
static const char *locate(const char *program, const char *name)
{
    static char path[PATH_MAX];
    struct dg_arena arena = {0};
    struct dg_program_needs needs;
    const char *result = NULL;

    assert_int_equal(dg_program_inspect(&needs, program, &arena, NULL), 0);
    for (size_t i = 0; i < needs.library_count; i++)
        if (strcmp(needs.libraries[i].name, name) == 0)
            result = needs.libraries[i].path ? realpath(needs.libraries[i].path, path) : "";
    dg_arena_free(&arena);
    return result;
}

static void libraries_are_found_where_the_loader_would_find_them(void **state)
{
    (void)state;
    unsetenv("LD_LIBRARY_PATH");
    assert_string_equal(locate(SAMPLES "/with_rpath", "libouter.so"), SAMPLES "/lib/libouter.so");
    assert_string_equal(locate(SAMPLES "/with_rpath", "libinner.so"), SAMPLES "/lib/libinner.so");
    assert_string_equal(locate(SAMPLES "/with_runpath", "libouter.so"), SAMPLES "/lib/libouter.so");
    assert_string_equal(locate(SAMPLES "/with_runpath", "libinner.so"), ""); /* not inherited */
    assert_null(locate(SAMPLES "/with_rpath", "libc.so.6"));
    assert_int_equal(access(locate("/proc/self/exe", "libcmocka.so.0"), R_OK), 0);

    assert_int_equal(symlink(SAMPLES "/with_rpath", "link"), 0);
    assert_string_equal(locate("link", "libinner.so"), SAMPLES "/lib/libinner.so");

    assert_int_equal(dg_file_copy(SAMPLES "/lib/libouter.so", "libouter.so", 0600, NULL), 0);
    setenv("LD_LIBRARY_PATH", "/absent;.", 1);
    assert_string_equal(locate(SAMPLES "/with_rpath", "libouter.so"), SAMPLES "/lib/libouter.so");
    assert_non_null(strstr(locate(SAMPLES "/with_runpath", "libouter.so"), "deskgrid-test-"));
}

static void a_script_runs_anywhere_and_takes_the_mpi_library_along(void **state)
{
    struct dg_arena arena = {0};
    struct dg_program_needs needs;

    (void)state;
    assert_int_equal(dg_file_replace("script", "#!/bin/sh\n", 10, 0700, NULL), 0);
    assert_int_equal(symlink(SAMPLES "/lib/libinner.so", "libmpi_abi.so.1"), 0);
    setenv("LD_LIBRARY_PATH", ".", 1);
    assert_int_equal(dg_program_inspect(&needs, "script", &arena, NULL), 0);
    assert_true(!needs.os && !needs.arch && needs.library_count == 1);
    assert_int_equal(dg_program_inspect(&needs, SAMPLES "/with_rpath", &arena, NULL), 0);
    assert_string_equal(needs.os, "linux");
    dg_arena_free(&arena);
}

static void a_binary_for_a_newer_c_library_is_recognised(void **state)
{
    struct dg_buffer bytes = {0};

    (void)state;
    assert_false(dg_binary_is_too_new(SAMPLES "/with_rpath"));
    assert_int_equal(dg_file_read(SAMPLES "/with_rpath", 64 * DG_MIB, &bytes, NULL), 0);
    ((char *)memmem(bytes.data, bytes.size, "GLIBC_2", 7))[6] = '9';
    assert_int_equal(dg_file_replace("future", bytes.data, bytes.size, 0600, NULL), 0);
    assert_true(dg_binary_is_too_new("future"));
    dg_buffer_free(&bytes);
}

static void damaged_binaries_do_no_harm(void **state)
{
    struct dg_buffer bytes = {0};
    uint64_t seed = 1;

    (void)state;
    assert_int_equal(dg_file_read(SAMPLES "/with_rpath", 64 * DG_MIB, &bytes, NULL), 0);
    for (int round = 0; round < 200; round++) {
        struct dg_arena arena = {0};
        struct dg_program_needs needs;
        FILE *file = fopen("damaged", "we");

        for (int i = 0; i < 3; i++)
            bytes.data[20 + dg_prng_below(&seed, 2000)] = (char)dg_prng_next(&seed);
        fwrite(bytes.data, 1, round % 4 ? bytes.size : dg_prng_below(&seed, bytes.size), file);
        fclose(file);
        assert_int_equal(dg_program_inspect(&needs, "damaged", &arena, NULL), 0);
        dg_arena_free(&arena);
    }
    dg_buffer_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(libraries_are_found_where_the_loader_would_find_them),
        scratch_test(a_script_runs_anywhere_and_takes_the_mpi_library_along),
        scratch_test(a_binary_for_a_newer_c_library_is_recognised),
        scratch_test(damaged_binaries_do_no_harm),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
