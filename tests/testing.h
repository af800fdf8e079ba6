/* cmocka, with the headers that it needs included first. */
#ifndef DESKGRID_TESTS_TESTING_H
#define DESKGRID_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka does not declare that a failed assertion never returns, so the static analyser would
 * follow paths beyond it. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_false
#undef assert_non_null
#undef assert_int_equal
#undef fail
#undef skip
#define assert_true(condition) ((condition) ? (void)0 : __builtin_trap())
#define assert_false(condition) assert_true(!(condition))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define fail() __builtin_trap()
#define skip() __builtin_trap()
#endif

#endif
