/* The texts that a keeper reads: lines for tasks, scripts, and what a loader says. */
#include <fcntl.h>

#include "base/file.h"
#include "protocol/placeholders.h"
#include "scratch.h"
#include "work/lines.h"
#include "work/program.h"

#define BOM "\xef\xbb\xbf"

static void lines_are_found_in_any_order(void **state)
{
    static const char text[] = BOM "one\r\n\nthree\nfour";
    static const char *const expected[] = {"", "one", "", "three", "four", "", ""};
    struct dg_lines lines = {.text = text, .size = strlen(text)};

    (void)state;
    for (unsigned pair = 0; pair < 2 * 7 * 7; pair++) {
        const unsigned number = pair % 2 ? pair / 2 % 7 : pair / 2 / 7;
        const struct dg_excerpt line = dg_lines_find(&lines, number);

        assert_int_equal(line.size, strlen(expected[number]));
        assert_int_equal(memcmp(line.data, expected[number], line.size), 0);
    }
}

static void a_line_is_not_expanded_again(void **state)
{
    const struct dg_excerpt line = {0, "{task}{line}*", 13};
    struct dg_arena arena = {0};

    (void)state;
    assert_string_equal(dg_expand(&arena, "{task}:{line}:{{line}}", 7, &line, false),
                        "7:{task}{line}*:{line}");
    assert_string_equal(dg_expand(&arena, "{line}.*", 7, &line, true), "{task}{line}\\*.*");
    assert_string_equal(dg_expand(&arena, "{line}{{line}}", 7, NULL, false), "{line}{{line}}");
    dg_arena_free(&arena);
}

/* With lines of three bytes, a CRLF straddles the end of some block. */
static void a_script_loses_only_its_bom_and_the_cr_of_each_crlf(void **state)
{
    struct dg_buffer saved = {0};
    struct dg_buffer clean = {0};
    struct dg_buffer mended = {0};

    (void)state;
    dg_buffer_printf(&saved, BOM);
    for (int i = 0; i < 30000; i++) {
        dg_buffer_printf(&saved, "x\r\n");
        dg_buffer_printf(&clean, "x\n");
    }
    dg_buffer_printf(&saved, "a\rb\r");
    dg_buffer_printf(&clean, "a\rb\r");
    assert_int_equal(dg_file_replace("saved", saved.data, saved.size, 0600, NULL), 0);

    const int from = open("saved", O_RDONLY);
    const int to = creat("mended", 0600);
    assert_int_equal(dg_program_mend(from, to), 0);
    assert_int_equal(dg_file_read("mended", DG_MIB, &mended, NULL), 0);
    assert_string_equal(mended.data, clean.data);
    close(from);
    close(to);
    dg_buffer_free(&saved);
    dg_buffer_free(&clean);
    dg_buffer_free(&mended);
}

static void only_the_loaders_words_on_the_program_itself_blame_the_machine(void **state)
{
    static const struct {
        const char *head, *complaint;
        unsigned status;
        bool is_machines_fault;
    } cases[] = {
        {"\177ELF", "./p: error while loading shared libraries: libx.so: no\n", 127, true},
        {"\177ELF", "./p: /lib/libc.so.6: version `GLIBC_9' not found (required by ./p)\n", 1,
         true},
        {"\177ELF", "./p: error while loading shared libraries: libx.so: no\n", 2, false},
        {"\177ELF", "./p: no such command\n", 127, false},
        {"#!/bin/sh\n", "./q: error while loading shared libraries: libx.so: no\n", 127, false},
        {"#! /usr/bin/env x\n", "/usr/bin/env: 'x': No such file or directory\n", 127, true},
        {"#!/usr/bin/env sh\n", "env: 'x': No such file or directory\n", 127, false},
    };

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        struct dg_program_head head = {.size = strlen(cases[i].head)};

        memcpy(head.text, cases[i].head, head.size);
        assert_int_equal(
            dg_program_explain_exit("./p", &head, cases[i].status, cases[i].complaint, NULL),
            cases[i].is_machines_fault);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_found_in_any_order),
        cmocka_unit_test(a_line_is_not_expanded_again),
        scratch_test(a_script_loses_only_its_bom_and_the_cr_of_each_crlf),
        cmocka_unit_test(only_the_loaders_words_on_the_program_itself_blame_the_machine),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
