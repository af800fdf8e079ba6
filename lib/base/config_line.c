#include "base/config_line.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"

/* The last two are what a word processor makes of the first two. */
static const char *const quotes[][2] = {
    {"\"", "\""}, {"'", "'"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

static char *trim(char *text)
{
    size_t size = strlen(text);

    while (size > 0 && strchr(BLANKS, text[size - 1]))
        text[--size] = '\0';
    return skip_blanks(text);
}

static void replace_no_break_spaces(char *text)
{
    while ((text = strstr(text, NO_BREAK_SPACE))) {
        *text++ = ' ';
        memmove(text, text + 1, strlen(text));
    }
}

static bool is_end(char *text)
{
    text = skip_blanks(text);
    return *text == '\0' || *text == '#';
}

/* What lies between quotes that enclose the whole value; NULL if there are none. */
static char *unquote(char *value)
{
    for (size_t i = 0; i < DG_LENGTH(quotes); i++) {
        if (strncmp(value, quotes[i][0], strlen(quotes[i][0])) != 0)
            continue;

        char *inside = value + strlen(quotes[i][0]);
        char *closing = strstr(inside, quotes[i][1]);
        if (closing && is_end(closing + strlen(quotes[i][1]))) {
            *closing = '\0';
            return inside;
        }
    }
    return NULL;
}

/* As in a shell, a comment starts with a word that starts with '#', outside a pair of quotes. */
static void cut_comment(char *value)
{
    for (char *at = value; *at; at++) {
        char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;

        if (closing) {
            at = closing;
        } else if (*at == '#' && (at == value || strchr(BLANKS, at[-1]))) {
            *at = '\0';
            return;
        }
    }
}

static int read_value(struct dg_config_line *line, char *value, struct dg_error *error)
{
    line->value = unquote(value);
    if (line->value)
        return 0;
    if ((*value == '"' || *value == '\'') && !strchr(value + 1, *value))
        return dg_error_set(error, -EINVAL, "the value has no closing quote: add a %c", *value);
    cut_comment(value);
    line->value = trim(value);
    return 0;
}

static int read_setting(struct dg_config_line *line, char *text, struct dg_error *error)
{
    char *key = text + strspn(text, "-");
    char *end = key;

    for (; isalnum((unsigned char)*end) || *end == '-' || *end == '_'; end++)
        *end = (char)(*end == '_' ? '-' : tolower((unsigned char)*end));
    if (end == key || (*end && !strchr(BLANKS "=:", *end)))
        return dg_error_set(error, -EINVAL,
                            "this is no setting: write \"key = value\", or start a comment with #");

    char *value = skip_blanks(end);
    /* In "listen :7411" the colon is the value's. */
    const bool has_sign = *value == '=' || (*value == ':' && (value == end || isblank(value[1])));
    const bool stands_alone = is_end(value);
    value = skip_blanks(value + has_sign);
    *end = '\0';
    line->key = key;
    return stands_alone ? 0 : read_value(line, value, error);
}

static char *split_line(char **rest)
{
    char *start = *rest;
    char *end = start + strcspn(start, "\r\n");

    *rest = *end ? end + (strncmp(end, "\r\n", 2) == 0 ? 2 : 1) : end;
    if (**rest == '\0')
        *rest = NULL;
    *end = '\0';
    return start;
}

int dg_config_line_read(struct dg_config_line *line, char **rest, struct dg_arena *arena,
                        struct dg_error *error)
{
    *line = (struct dg_config_line){.text = split_line(rest)};

    char *text = dg_arena_text(arena, line->text);
    if (!text)
        return dg_error_no_memory(error);
    replace_no_break_spaces(text);
    text = skip_blanks(text);
    if (is_end(text) || *text == ';')
        return 0;

    char *bracket = *text == '[' ? strchr(text, ']') : NULL;
    if (!bracket || !is_end(bracket + 1))
        return read_setting(line, text, error);
    *bracket = '\0';
    line->section = trim(text + 1);
    return 0;
}
