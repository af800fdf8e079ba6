/* What a program tells its user on standard error. Libraries do not use this. */
#ifndef DESKGRID_BASE_LOG_H
#define DESKGRID_BASE_LOG_H

#include "base/error.h"

enum dg_exit_status {
    DG_EXIT_SUCCESS,
    DG_EXIT_FAILURE,
    DG_EXIT_BAD_INPUT,
};

/* Writes "PROGRAM: TEXT" as one line, in which no character can steer a terminal. */
void dg_log(const char *format, ...) DG_PRINTF(1, 2);

/* Logs the error, and returns DG_EXIT_BAD_INPUT for -EINVAL and DG_EXIT_FAILURE otherwise. */
int dg_log_error(const struct dg_error *error);

#endif
