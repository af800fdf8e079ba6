/* A program's command line, from one table that also makes its --help. */
#ifndef DESKGRID_BASE_OPTIONS_H
#define DESKGRID_BASE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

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

    /* For a program with a config file: */
    bool is_path;       /* in the file, it is relative to that */
    bool repeats;       /* the file may have it several times */
    bool is_secret;     /* its value is not shown in errors, and not part of the digest */
    bool is_typed_only; /* the file may not have it, and it is not part of the digest */
};

/* What has been set so far. Start from {0}. */
struct dg_choices {
    uint64_t given;  /* a bit for each row of the table */
    uint64_t digest; /* equal for equal settings, in whatever order */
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
    /* For a program with a config file, and at most 64 options. "--no-FLAG" then undoes a flag. */
    struct dg_choices *choices;
};

enum {
    DG_OPTIONS_GO_ON = -1,
};

/* Parses `words`, which ends with NULL, and leaves only the operands in it. Returns
 * DG_OPTIONS_GO_ON, or the status to exit with after --help, --version or a logged error. */
int dg_options_parse(const struct dg_usage *usage, char **words);

/* The same for a command that `takes_rest`, but whose options may also follow its operands. */
int dg_parse_anywhere(const struct dg_usage *usage, char **words);

/* Gives one of the table's options its value; for a flag, that is "yes" or "no". */
int dg_option_set(const struct dg_usage *usage, const struct dg_option *option, const char *value,
                  struct dg_error *error);

/* Logs the complaint with a pointer to --help, and returns DG_EXIT_BAD_INPUT. */
int dg_usage_error(const struct dg_usage *usage, const char *format, ...) DG_PRINTF(2, 3);

#endif
