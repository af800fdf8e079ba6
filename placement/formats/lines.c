#include "placement/formats/lines.h"

#include <errno.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/prose.h"
#include "base/text.h"

enum {
    EXCERPT_SIZE = 40,
    EXACT_DIGITS = 15, /* a double holds any integer of this length */
};

static const char space[] = " \t\f\v";

static int decode(struct dg_buffer *out, const char *data, size_t size, struct dg_error *error)
{
    return dg_buffer_append(out, data, size) < 0 ? dg_error_no_memory(error)
                                                 : dg_prose_decode(out, error);
}

/* Text pasted from a web page or a word processor has these. */
static void replace_no_break_spaces(char *text)
{
    while ((text = strstr(text, "\xc2\xa0")))
        text[0] = text[1] = ' ';
}

static bool is_spreadsheet_error(const char *text)
{
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NUM!", "#NAME?",  "#NULL!"};

    for (size_t i = 0; i < DG_LENGTH(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

/* A # between a pair of quotes is part of a name. A cell such as #N/A is kept, to be refused. */
static void cut_comment(char *line)
{
    char *at = line;

    while (*(at += strcspn(at, "#\"")) == '"') {
        char *closing = strchr(at + 1, '"');

        at = (closing ? closing : at) + 1;
    }
    if (at == line || !strchr(",;\t", at[-1]) || !is_spreadsheet_error(at))
        *at = '\0';
}

/* Excel's hint, such as "sep=;". The separator is plain from the lines themselves. */
static bool names_separator(const struct dg_line *line)
{
    return line->number == 1 && strlen(line->text) == 5 && strncmp(line->text, "sep=", 4) == 0;
}

int dg_line_list_split(struct dg_line_list *text, const char *data, size_t size,
                       struct dg_error *error)
{
    struct dg_buffer lines = {0};

    *text = (struct dg_line_list){0};
    const int rc = decode(&text->content, data, size, error);
    if (rc < 0)
        return rc;
    if (strlen(text->content.data) < text->content.size)
        return dg_error_set(error, -EINVAL, "this is not a text file: save it as UTF-8 text");
    replace_no_break_spaces(text->content.data);

    char *next = text->content.data;
    for (size_t number = 1; *next; number++) {
        const struct dg_line line = {next, number};

        next += strcspn(next, "\r\n");
        if (*next)
            next += next[0] == '\r' && next[1] == '\n' ? 2 : 1;
        /* A last line without an ending is cut at its NUL. */
        line.text[strcspn(line.text, "\r\n")] = '\0';
        cut_comment(line.text);
        if (line.text[strspn(line.text, space)] && !names_separator(&line))
            dg_buffer_append(&lines, &line, sizeof line);
    }
    text->lines = (void *)lines.data;
    text->count = lines.size / sizeof *text->lines;
    return lines.failed ? dg_error_no_memory(error) : 0;
}

void dg_line_list_free(struct dg_line_list *text)
{
    free(text->lines);
    dg_buffer_free(&text->content);
}

char *dg_word_trim(char *text)
{
    text += strspn(text, space);
    for (char *end = text + strlen(text); end > text && strchr(space, end[-1]);)
        *--end = '\0';
    return text;
}

bool dg_word_to_number(const char *word, double *value)
{
    size_t digits = 0;
    char *end = NULL;

    /* Tables hold millions of small integers, for which strtod is slow. */
    for (*value = 0; digits < EXACT_DIGITS && word[digits] >= '0' && word[digits] <= '9'; digits++)
        *value = *value * 10 + (word[digits] - '0');
    if (word[digits] == '\0')
        return digits > 0;
    if (word[strspn(word, "0123456789.eE+-")] != '\0')
        return false;

    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
    if (!plain)
        return false;
    *value = strtod_l(word, &end, plain);
    freelocale(plain);
    return *end == '\0';
}

const char *dg_word_excerpt(char *word)
{
    if (strlen(word) > EXCERPT_SIZE + 3)
        memcpy(word + EXCERPT_SIZE, "...", sizeof "...");
    for (char *tab = word; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    dg_text_make_printable(word);
    return word;
}
