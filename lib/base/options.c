#include "base/options.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/spelling.h"
#include "base/text.h"

enum {
    HELP_COLUMN = 24,
};

int dg_usage_error(const struct dg_usage *usage, const char *format, ...)
{
    char text[640];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dg_log("%s (see '%s --help')", text, usage->command);
    return DG_EXIT_BAD_INPUT;
}

static void print_option(const char *name, const char *value, const char *help)
{
    const int width = printf("  %s %s", name, value ? value : "");

    printf("%*s%s\n", DG_MAX(HELP_COLUMN - width, 0) + 2, "", help);
}

static int print_help(const struct dg_usage *usage)
{
    printf("Usage: %s %s\n\n%s\n\nOptions:\n", usage->command, usage->synopsis, usage->about);
    for (const struct dg_option *option = usage->options; option && option->name; option++)
        if (option->help)
            print_option(option->name, option->value, option->help);
    print_option("--help", NULL, "show this help");
    print_option("--version", NULL, "show the version");
    return DG_EXIT_SUCCESS;
}

/* Whether the word is that name, "--name=VALUE" or "-nDIGITS". */
static bool spells(const char *word, const char *name, const char **value)
{
    if (!name || strncmp(word, name, strlen(name)) != 0)
        return false;

    const char *rest = word + strlen(name);
    *value = NULL;
    if (*rest == '=')
        *value = rest + 1;
    else if (name[1] != '-' && *rest >= '0' && *rest <= '9')
        *value = rest;
    return *value || *rest == '\0';
}

static int choose(const struct dg_option *option, const char *value, struct dg_error *error)
{
    const int index = dg_text_find(option->words, value);

    if (index >= 0) {
        *option->choice = (unsigned)index;
        return 0;
    }
    dg_error_set(error, -EINVAL, "choose %s", option->words[0]);
    for (const char *const *word = option->words + 1; *word; word++)
        dg_error_set(error, -EINVAL, "%s%s%s", error->text, word[1] ? ", " : " or ", *word);
    return -EINVAL;
}

static int store(const struct dg_option *option, const char *value, struct dg_error *error)
{
    uint64_t number;

    if (option->flag) {
        *option->flag = strcmp(value, "yes") == 0;
        return 0;
    }
    if (option->parse)
        return option->parse(option->context, value, error);
    if (option->choice)
        return choose(option, value, error);
    if (option->text) {
        *option->text = value;
        return *value ? 0 : dg_error_set(error, -EINVAL, "it must not be empty");
    }
    if (!dg_parse_whole(value, option->limit, &number) || number == 0)
        return dg_error_set(error, -EINVAL, "give a whole number from 1 to %u", option->limit);
    *option->number = (unsigned)number;
    return 0;
}

/* FNV-1a. */
int dg_option_set(const struct dg_usage *usage, const struct dg_option *option, const char *value,
                  struct dg_error *error)
{
    if (usage->choices) {
        usage->choices->given |= UINT64_C(1) << (option - usage->options);
        if (!option->is_secret && !option->is_typed_only)
            usage->choices->digest +=
                dg_hash_text(dg_hash_text(DG_HASH_START, option->name), value);
    }

    const int rc = store(option, value, error);
    if (rc == 0)
        return 0;
    return option->is_secret ? dg_error_wrap(error, rc, "%s", option->name)
                             : dg_error_wrap(error, rc, "%s \"%.80s\"", option->name, value);
}

static const struct dg_option *find_negated_flag(const struct dg_usage *usage, const char *word)
{
    if (!usage->choices || strncmp(word, "--no-", strlen("--no-")) != 0)
        return NULL;
    for (const struct dg_option *option = usage->options; option && option->name; option++)
        if (option->flag && strcmp(option->name + strlen("--"), word + strlen("--no-")) == 0)
            return option;
    return NULL;
}

static int refuse_option(const struct dg_usage *usage, const char *word)
{
    struct dg_guess guess = {.typed = word};

    for (const struct dg_option *option = usage->options; option && option->name; option++)
        dg_guess_offer(&guess, option->name);
    dg_guess_offer(&guess, "--help");
    dg_guess_offer(&guess, "--version");
    return dg_usage_error(usage, "there is no option %.80s%s", word,
                          dg_guess_hint(&guess, "", "").text);
}

/* Takes the option at **cursor, and moves on to its value if that is a word of its own. */
static int take_option(const struct dg_usage *usage, char ***cursor)
{
    const struct dg_option *option = usage->options;
    const char *word = **cursor;
    const char *value = NULL;
    struct dg_error error;

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        return print_help(usage);
    if (strcmp(word, "--version") == 0) {
        printf("%.*s %s\n", (int)strcspn(usage->command, " "), usage->command, DG_VERSION);
        return DG_EXIT_SUCCESS;
    }
    while (option && option->name && !spells(word, option->name, &value) &&
           !spells(word, option->alias, &value))
        option++;
    if (!option || !option->name) {
        option = find_negated_flag(usage, word);
        if (!option)
            return refuse_option(usage, word);
        dg_option_set(usage, option, "no", NULL);
        return DG_OPTIONS_GO_ON;
    }
    if (option->missing)
        return dg_usage_error(usage, "%s is not available: this version %s", option->name,
                              option->missing);
    if (option->flag && value)
        return dg_usage_error(usage, "%s takes no value", option->name);
    if (!value)
        value = option->flag ? "yes" : *++*cursor;
    if (!value)
        return dg_usage_error(usage, "%s needs its %s", option->name, option->value);
    if (dg_option_set(usage, option, value, &error) < 0)
        return dg_usage_error(usage, "%s", error.text);
    return DG_OPTIONS_GO_ON;
}

int dg_options_parse(const struct dg_usage *usage, char **words)
{
    bool options_have_ended = false;
    unsigned count = 0;

    for (char **cursor = words; *cursor; cursor++) {
        if (options_have_ended || (*cursor)[0] != '-' || (*cursor)[1] == '\0') {
            words[count++] = *cursor;
            options_have_ended |= usage->takes_rest;
        } else if (strcmp(*cursor, "--") == 0) {
            options_have_ended = true;
        } else {
            const int status = take_option(usage, &cursor);

            if (status != DG_OPTIONS_GO_ON)
                return status;
        }
    }
    words[count] = NULL;
    if (count < usage->operands)
        return dg_usage_error(usage, "usage: %s %s", usage->command, usage->synopsis);
    if (count > usage->operands && !usage->takes_rest)
        return dg_usage_error(usage, "\"%.80s\" is one word too many", words[usage->operands]);
    return DG_OPTIONS_GO_ON;
}

int dg_parse_anywhere(const struct dg_usage *usage, char **words)
{
    struct dg_usage rest = *usage;
    int status = dg_options_parse(usage, words);

    rest.operands = 0;
    while (status == DG_OPTIONS_GO_ON && *words)
        status = dg_options_parse(&rest, ++words);
    return status;
}
