/* What the commands of `deskgrid` share. */
#ifndef DESKGRID_COMMANDS_COMMON_H
#define DESKGRID_COMMANDS_COMMON_H

#include "base/log.h"
#include "base/options.h"
#include "client/client.h"

/* What a command does once it has read its words. Returns 0 or a negative errno value. */
typedef int dg_action(struct dg_client *client, void *context, struct dg_error *error);

/* Does it with a client that logs its notices, logs a failure, and returns the exit status. */
int dg_perform(dg_action *action, void *context);

/* Fails an action that has told the user why already. */
int dg_error_told(struct dg_error *error, int code);

/* Writes to standard output and frees the text. That nobody reads it is no failure. */
int dg_print(struct dg_buffer *text, struct dg_error *error);

/* These return what dg_options_parse does. */

int dg_parse_job(const struct dg_usage *usage, const char *word, uint64_t *job);

/* The same as dg_parse_anywhere, where every operand is a job's number. */
int dg_parse_jobs(const struct dg_usage *usage, char **words);

/* An option whose value is a length of time, above 0. */
struct dg_option dg_duration_option(const char *name, const char *help, uint64_t *ms);

#endif
