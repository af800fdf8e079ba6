#include "base/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/config_line.h"
#include "base/file.h"
#include "base/log.h"
#include "base/places.h"
#include "base/prose.h"
#include "base/spelling.h"
#include "base/text.h"

#define SYSTEM_FOLDER "/etc/deskgrid"
#define SIZE_LIMIT (256 * DG_KIB)

enum {
    FORMAT_VERSION = 1,
    OPTION_LIMIT = 64,
};

typedef int line_visitor(void *context, const struct dg_config_line *line, unsigned number,
                         struct dg_error *error);

static int read_text(const char *path, struct dg_arena *arena, char **text, struct dg_error *error)
{
    struct dg_buffer bytes = {0};
    int rc = dg_file_read(path, SIZE_LIMIT, &bytes, error);

    if (rc == 0 && dg_prose_decode(&bytes, error) < 0)
        rc = dg_error_wrap(error, -EINVAL, "%s", path);
    if (rc == 0 && bytes.size > 0 && memchr(bytes.data, '\0', bytes.size))
        rc = dg_error_set(error, -EINVAL, "%s has a NUL byte: save it as UTF-8 text", path);
    *text = rc == 0 && bytes.size > 0 ? dg_arena_printf(arena, "%.*s", (int)bytes.size, bytes.data)
                                      : NULL;
    dg_buffer_free(&bytes);
    return arena->failed ? dg_error_no_memory(error) : rc;
}

static int visit_lines(const char *path, struct dg_arena *arena, line_visitor *visit, void *context,
                       struct dg_error *error)
{
    struct dg_config_line line;
    char *rest;
    int rc = read_text(path, arena, &rest, error);

    for (unsigned number = 1; rc == 0 && rest; number++)
        if ((rc = dg_config_line_read(&line, &rest, arena, error)) < 0 ||
            (rc = visit(context, &line, number, error)) < 0)
            return dg_error_wrap(error, rc, "%s, line %u", path, number);
    return rc;
}

struct loading {
    struct dg_config *config;
    const struct dg_usage *usage;
    uint64_t typed; /* the options of the command line */
    struct {
        unsigned number;
        const char *value;
    } first[OPTION_LIMIT];
};

static int check_version(const char *value, struct dg_error *error)
{
    uint64_t version = 0;

    if (!value || !dg_parse_whole(value, UINT32_MAX, &version) || version == 0)
        return dg_error_set(error, -EINVAL, "write \"version = %d\"", FORMAT_VERSION);
    if (version > FORMAT_VERSION)
        return dg_error_set(error, -EINVAL,
                            "version %s of this format is for a newer deskgrid: upgrade this one",
                            value);
    return 0;
}

static bool is_named(const char *name, const char *key)
{
    return name && strcmp(name + strspn(name, "-"), key) == 0;
}

static const struct dg_option *find_option(const struct dg_usage *usage, const char *key,
                                           struct dg_error *error)
{
    struct dg_guess guess = {.typed = key};

    for (const struct dg_option *option = usage->options; option->name; option++) {
        if (!is_named(option->name, key) && !is_named(option->alias, key)) {
            dg_guess_offer(&guess, option->name + strlen("--"));
        } else if (option->is_typed_only) {
            dg_error_set(error, -EINVAL, "%s is for the command line only: remove this line", key);
            return NULL;
        } else {
            return option;
        }
    }
    dg_error_set(error, -EINVAL, "there is no setting \"%.60s\"%s (see '%s --help')", key,
                 dg_guess_hint(&guess, "", "").text, usage->command);
    return NULL;
}

/* "yes", "no" or NULL. */
static const char *read_truth(const char *value)
{
    static const char *const words[] = {"yes", "no", "true", "false", "on",
                                        "off", "1",  "0",    "y",     "n"};

    for (size_t i = 0; i < DG_LENGTH(words); i++)
        if (!value || strcasecmp(value, words[i]) == 0)
            return words[i % 2];
    return NULL;
}

bool dg_config_is_yes(const char *value)
{
    const char *truth = read_truth(value);

    return truth && strcmp(truth, "yes") == 0;
}

static const char *resolve_path(struct dg_config *config, const char *path)
{
    const int folder_size = (int)(dg_path_name(config->path) - config->path);
    const char *home = getenv("HOME");

    if (home && *path == '~' && (path[1] == '/' || path[1] == '\0'))
        return dg_arena_printf(&config->arena, "%s%s", home, path + 1);
    return *path == '/'
               ? path
               : dg_arena_printf(&config->arena, "%.*s%s", folder_size, config->path, path);
}

/* The value as the command line would give it; NULL after an error. */
static const char *spell_value(struct dg_config *config, const struct dg_option *option,
                               const struct dg_config_line *line, struct dg_error *error)
{
    const char *value = option->flag ? read_truth(line->value) : line->value;

    if (option->flag && !value) {
        dg_error_set(error, -EINVAL, "%s must be yes or no, not \"%.60s\"", line->key, line->value);
        return NULL;
    }
    if (!value || !*value) {
        dg_error_set(error, -EINVAL, "%s has no value: write \"%s = %s\", or remove this line",
                     line->key, line->key, option->value);
        return NULL;
    }
    for (const char *const *word = option->words; word && *word; word++)
        value = strcasecmp(value, *word) == 0 ? *word : value;
    value = option->is_path ? resolve_path(config, value) : value;
    if (!value)
        dg_error_no_memory(error);
    return value;
}

static int apply_setting(struct loading *loading, const struct dg_config_line *line,
                         unsigned number, struct dg_error *error)
{
    const struct dg_option *option = find_option(loading->usage, line->key, error);
    const char *value = option ? spell_value(loading->config, option, line, error) : NULL;

    if (!value)
        return -EINVAL;

    const ptrdiff_t row = option - loading->usage->options;
    if (loading->first[row].value && !option->repeats)
        return strcmp(loading->first[row].value, value) == 0
                   ? 0
                   : dg_error_set(error, -EINVAL, "line %u sets %s too: keep one of the two",
                                  loading->first[row].number, line->key);
    loading->first[row].number = number;
    loading->first[row].value = dg_arena_text(&loading->config->arena, value);
    return loading->typed >> row & 1 ? 0 : dg_option_set(loading->usage, option, value, error);
}

static int apply_line(void *context, const struct dg_config_line *line, unsigned number,
                      struct dg_error *error)
{
    struct loading *loading = context;
    const char *role = loading->config->role;

    if (line->section && strcasecmp(line->section, role) != 0)
        return dg_error_set(error, -EINVAL,
                            "this file is for the %s alone: remove [%.40s], with its settings",
                            role, line->section);
    if (!line->key)
        return 0;
    return strcmp(line->key, "version") == 0 ? check_version(line->value, error)
                                             : apply_setting(loading, line, number, error);
}

/* The system's file may be closed to users, for the token that is in it. */
static const char *look_in(struct dg_config *config, const char *folder)
{
    const char *path = dg_arena_printf(&config->arena, "%s/%s.conf", folder, config->role);

    if (!path || access(path, F_OK) < 0)
        return NULL;
    if (access(path, R_OK) == 0)
        return path;
    dg_log("going on without %s, which this account may not read", path);
    return NULL;
}

static const char *find_default(struct dg_config *config)
{
    const char *only = getenv("DESKGRID_CONFIG_DIR");
    char own[PATH_MAX];

    if (only && *only)
        return look_in(config, only);

    const char *path = dg_config_folder(own, NULL) == 0 ? look_in(config, own) : NULL;
    return path ? path : look_in(config, SYSTEM_FOLDER);
}

int dg_config_load(struct dg_config *config, const struct dg_usage *usage, struct dg_error *error)
{
    struct loading loading = {config, usage, .typed = config->choices.given};

    if (!config->path)
        config->path = find_default(config);
    if (config->path && visit_lines(config->path, &config->arena, apply_line, &loading, error) < 0)
        return dg_error_set(error, -EINVAL, "%s", error->text);
    return config->arena.failed ? dg_error_no_memory(error) : 0;
}

struct dg_option dg_config_option(struct dg_config *config)
{
    return (struct dg_option){
        "--config", .value = "FILE",
        .help = "more options (default: from ~/.config/deskgrid or " SYSTEM_FOLDER ")",
        .text = &config->path, .is_typed_only = true};
}

void dg_config_free(struct dg_config *config)
{
    dg_arena_free(&config->arena);
}

/* A file taken apart into one key's value and all else. */
struct sifting {
    const char *key, *value;
    struct dg_buffer others;
    struct dg_arena arena;
};

static int sift_line(void *context, const struct dg_config_line *line, unsigned number,
                     struct dg_error *error)
{
    struct sifting *sifting = context;

    (void)number;
    if (line->key && strcmp(line->key, sifting->key) == 0)
        sifting->value = line->value ? line->value : "yes";
    else if (dg_buffer_printf(&sifting->others, "%s\n", line->text) < 0)
        return dg_error_no_memory(error);
    return 0;
}

static int sift(struct sifting *sifting, const char *path, struct dg_error *error)
{
    const int rc = visit_lines(path, &sifting->arena, sift_line, sifting, error);

    if (rc == -ENOENT && strcmp(sifting->key, "version") != 0)
        dg_buffer_printf(&sifting->others, "version = %d\n", FORMAT_VERSION);
    return rc == -ENOENT ? 0 : rc;
}

static void free_sifting(struct sifting *sifting)
{
    dg_buffer_free(&sifting->others);
    dg_arena_free(&sifting->arena);
}

int dg_config_get(const char *path, const char *key, char *value, size_t capacity,
                  struct dg_error *error)
{
    struct sifting sifting = {.key = key};
    const int rc = sift(&sifting, path, error);
    const bool is_there = sifting.value;

    snprintf(value, capacity, "%s", is_there ? sifting.value : "");
    free_sifting(&sifting);
    return rc < 0 ? rc : is_there;
}

static int write_with(struct sifting *sifting, const char *path, const char *value,
                      struct dg_error *error)
{
    struct dg_buffer *text = &sifting->others;
    const char *quote = "";

    if (strpbrk(value, " \t#'\""))
        quote = strchr(value, '"') ? "'" : "\"";
    if (strpbrk(value, "\r\n") || (*quote && strchr(value, *quote)))
        return dg_error_set(error, -EINVAL, "%s cannot have a line break, or both kinds of quotes",
                            sifting->key);
    if (dg_buffer_printf(text, "%s = %s%s%s\n", sifting->key, quote, value, quote) < 0)
        return dg_error_no_memory(error);

    const int rc = dg_file_replace(path, text->data, text->size, 0600, error);
    return rc < 0 ? rc : 1;
}

int dg_config_set(const char *path, const char *key, const char *value, struct dg_error *error)
{
    struct sifting sifting = {.key = key};
    int rc = sift(&sifting, path, error);

    if (rc == 0 && (!sifting.value || strcmp(sifting.value, value) != 0))
        rc = write_with(&sifting, path, value, error);
    free_sifting(&sifting);
    return rc;
}
