/* cmocka, with the headers that it needs included first. */
#ifndef DESKGRID_TESTS_TESTING_H
#define DESKGRID_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
