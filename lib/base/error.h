/* Filling in a struct dg_error. Each function accepts NULL for it, and returns the code. */
#ifndef DESKGRID_BASE_ERROR_H
#define DESKGRID_BASE_ERROR_H

#include <deskgrid/error.h>

#include "base/macros.h"

int dg_error_set(struct dg_error *error, int code, const char *format, ...) DG_PRINTF(3, 4);

/* For a failed system call: the code is -errno, and the system's words for it are appended. */
int dg_error_errno(struct dg_error *error, const char *format, ...) DG_PRINTF(2, 3);

/* Puts "context: " before the text that a lower layer wrote. */
int dg_error_wrap(struct dg_error *error, int code, const char *format, ...) DG_PRINTF(3, 4);

int dg_error_no_memory(struct dg_error *error);

/* The static analyser sees one file at a time, so it has to be told that these never return 0. */
#if defined(__clang_analyzer__) && !defined(DG_ERROR_DEFINITIONS)
static inline int dg_error_negative(int code)
{
    return code < 0 ? code : -1;
}
#define dg_error_set(...) dg_error_negative(dg_error_set(__VA_ARGS__))
#define dg_error_errno(...) dg_error_negative(dg_error_errno(__VA_ARGS__))
#define dg_error_wrap(...) dg_error_negative(dg_error_wrap(__VA_ARGS__))
#define dg_error_no_memory(error) dg_error_negative(dg_error_no_memory(error))
#endif

#endif
