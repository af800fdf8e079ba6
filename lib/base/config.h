/* A config file: lines of "key = value", whose keys are a program's long options.
 * docs/configuration.md has the format. */
#ifndef DESKGRID_BASE_CONFIG_H
#define DESKGRID_BASE_CONFIG_H

#include "base/arena.h"
#include "base/options.h"

struct dg_config {
    const char *role;          /* "master" or "slave", which names the default file */
    const char *path;          /* of --config; after loading, of the file that was read, or NULL */
    struct dg_choices choices; /* for the program's dg_usage */
    struct dg_arena arena;     /* holds the values */
};

/* The row for --config. */
struct dg_option dg_config_option(struct dg_config *config);

/* After the command line is parsed: sets the options that it has not. -EINVAL names the file and
 * the line. */
int dg_config_load(struct dg_config *config, const struct dg_usage *usage, struct dg_error *error);

void dg_config_free(struct dg_config *config);

/* Whether a flag's value is one of the spellings of yes. */
bool dg_config_is_yes(const char *value);

/* Makes that the key's only line in a file, which is made private, and keeps the other lines.
 * Returns 1 if the value is new, and 0 if it was there. */
int dg_config_set(const char *path, const char *key, const char *value, struct dg_error *error);

/* Copies the key's value. Returns 1, or 0 with "" if the file or the key is not there. */
int dg_config_get(const char *path, const char *key, char *value, size_t capacity,
                  struct dg_error *error);

#endif
