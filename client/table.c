#include "client/table.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"

enum {
    CELL_LIMIT = 1024,
    GAP = 2,
};

bool dg_is_screen(int fd)
{
    const char *terminal = getenv("TERM");

    return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool wants_colour(void)
{
    const char *refusal = getenv("NO_COLOR");

    return dg_is_screen(STDOUT_FILENO) && !(refusal && *refusal);
}

/* Besides control characters, those that turn the direction of writing, or end a line. */
static void make_harmless(char *text)
{
    dg_text_make_printable(text);
    for (size_t size; *text; text += size) {
        uint32_t character;

        size = dg_utf8_next(text, &character);
        if ((character >= 0x2028 && character <= 0x202e) ||
            (character >= 0x2066 && character <= 0x2069))
            memset(text, '?', size);
    }
}

static size_t width_of_character(uint32_t character)
{
    static locale_t unicode;

    if (!unicode && !(unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
        return 1;

    locale_t before = uselocale(unicode);
    const int width = wcwidth((wchar_t)character);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

static size_t width_of(const char *text)
{
    size_t width = 0;

    for (uint32_t character; *text; width += character < 0x80 ? 1 : width_of_character(character))
        text += dg_utf8_next(text, &character);
    return width;
}

void dg_table_word(struct dg_table *table, enum dg_colour colour, const char *word)
{
    struct dg_column *column = &table->columns[table->cell_count % table->column_count];
    char cell[CELL_LIMIT] = {(char)colour};
    char *text = cell + 1;

    snprintf(text, sizeof cell - 1, "%s", word && *word ? word : "-");
    make_harmless(text);
    dg_buffer_append(&table->cells, cell, strlen(text) + 2);

    const size_t width = width_of(text);
    column->width = DG_MAX(column->width, width);
    column->is_used |= table->cell_count++ >= table->column_count && strcmp(text, "-") != 0;
}

void dg_table_cell(struct dg_table *table, const char *format, ...)
{
    char text[CELL_LIMIT];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dg_table_word(table, DG_PLAIN, text);
}

struct dg_table dg_table_of(const char *headings)
{
    struct dg_table table = {.column_count = 1};
    char heading[32];

    for (const char *at = headings; *at; at++)
        table.column_count += *at == ',';
    for (size_t i = 0; i < table.column_count; i++) {
        headings += table.columns[i].is_optional = *headings == '?';
        headings += table.columns[i].is_number = *headings == '>';
        snprintf(heading, sizeof heading, "%.*s", (int)strcspn(headings, ","), headings);
        dg_table_word(&table, DG_BOLD, heading);
        headings += strcspn(headings, ",") + 1;
    }
    return table;
}

void dg_table_write(struct dg_table *table, struct dg_buffer *out)
{
    const bool has_colour = wants_colour();
    const char *cell = table->cells.data;
    size_t spaces = 0; /* are held back, so that no line ends with them */

    out->failed |= table->cells.failed;
    for (size_t i = 0; i < table->cell_count && !out->failed; i++, cell += strlen(cell + 1) + 2) {
        const struct dg_column *column = &table->columns[i % table->column_count];

        if (column->is_used || !column->is_optional) {
            const size_t slack = column->width - width_of(cell + 1);

            dg_buffer_printf(out, "%*s", (int)(spaces + (column->is_number ? slack : 0)), "");
            if (has_colour && *cell != DG_PLAIN)
                dg_buffer_printf(out, "\033[%dm%s\033[0m", *cell, cell + 1);
            else
                dg_buffer_printf(out, "%s", cell + 1);
            spaces = GAP + (column->is_number ? 0 : slack);
        }
        if ((i + 1) % table->column_count == 0) {
            dg_buffer_printf(out, "\n");
            spaces = 0;
        }
    }
    dg_buffer_free(&table->cells);
}

void dg_write_line(struct dg_buffer *out, const char *format, ...)
{
    char text[2 * CELL_LIMIT];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    make_harmless(text);
    dg_buffer_printf(out, "%s\n", text);
}
