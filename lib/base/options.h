/* A program's command line, from one table that also makes its --help. */
#ifndef DESKGRID_BASE_OPTIONS_H
#define DESKGRID_BASE_OPTIONS_H

#include <stdbool.h>

#include "base/error.h"

/* Set exactly one of the places that the value goes to. */
struct dg_option {
    const char *name;  /* with its dashes; NULL ends a table */
    const char *alias; /* another spelling, or NULL */
    const char *value; /* what --help calls the value; NULL if the option takes none */
    const char *help;  /* NULL leaves it out of --help */

    bool *flag;
    const char **text;
    unsigned *number; /* from 1 to `limit` */
    unsigned *choice; /* an index into `words`, which ends with NULL */
    int (*parse)(void *context, const char *value, struct dg_error *error);
    const char *missing; /* refuses the option, and says what this version lacks */

    unsigned limit;
    const char *const *words;
    void *context;
};

struct dg_usage {
    const char *command;  /* "deskgrid run" */
    const char *synopsis; /* "[OPTION]... PROGRAM [ARG]..." */
    const char *about;
    const struct dg_option *options;
    /* How many operands it takes. With `takes_rest`, there may be any number more, and options
     * end at the first operand. */
    unsigned operands;
    bool takes_rest;
};

enum {
    DG_OPTIONS_GO_ON = -1,
};

/* Parses `words`, which ends with NULL, and leaves only the operands in it. Returns
 * DG_OPTIONS_GO_ON, or the status to exit with after --help, --version or a logged error. */
int dg_options_parse(const struct dg_usage *usage, char **words);

/* Logs the complaint with a pointer to --help, and returns DG_EXIT_BAD_INPUT. */
int dg_usage_error(const struct dg_usage *usage, const char *format, ...) DG_PRINTF(2, 3);

#endif
