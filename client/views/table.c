#include "views/table.h"

#include <inttypes.h>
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

static size_t width_of_character(uint32_t character)
{
    static locale_t unicode;

    if (character < 0x80)
        return 1;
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

    for (uint32_t character; *text; width += width_of_character(character))
        text += dg_utf8_next(text, &character);
    return width;
}

/* How many bytes of a printable text fit. Combining characters stay with the one before them. */
static size_t size_within(const char *text, size_t width)
{
    size_t size = 0;

    for (uint32_t character; text[size];) {
        const size_t step = dg_utf8_next(text + size, &character);
        const size_t needed = width_of_character(character);

        if (needed > width)
            break;
        width -= needed;
        size += step;
    }
    return size;
}

void dg_write_coloured(struct dg_buffer *out, enum dg_colour colour, const char *text)
{
    if (colour != DG_PLAIN && wants_colour())
        dg_buffer_printf(out, "\033[%dm%s\033[0m", colour, text);
    else
        dg_buffer_printf(out, "%s", text);
}

void dg_write_clipped(struct dg_buffer *out, const char *line, size_t width)
{
    bool is_full = false;

    for (size_t size; *line && *line != '\n'; line += size) {
        uint32_t character;

        size = dg_utf8_next(line, &character);
        size = DG_MAX(size, 1);
        if (character == '\033') { /* a colour must end, even beyond the edge */
            size = strcspn(line, "m") + 1;
            dg_buffer_append(out, line, size);
        } else if (!(is_full |= width_of_character(character) > width)) {
            width -= width_of_character(character);
            dg_buffer_append(out, line, size);
        }
    }
}

void dg_table_word(struct dg_table *table, enum dg_colour colour, const char *word)
{
    struct dg_column *column = &table->columns[table->cell_count % table->column_count];
    char cell[CELL_LIMIT] = {(char)colour};
    char *text = cell + 1;

    snprintf(text, sizeof cell - 1, "%s", word && *word ? word : "-");
    dg_text_make_printable(text);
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

void dg_table_clipped(struct dg_table *table, const char *text, size_t width)
{
    char cell[CELL_LIMIT];

    snprintf(cell, sizeof cell, "%s", text);
    dg_text_make_printable(cell);
    if (width_of(cell) <= width)
        dg_table_word(table, DG_PLAIN, cell);
    else
        dg_table_cell(table, "%.*s...", (int)size_within(cell, width - strlen("...")), cell);
}

void dg_table_count(struct dg_table *table, int64_t count)
{
    if (count == 0)
        dg_table_word(table, DG_PLAIN, NULL);
    else
        dg_table_cell(table, "%" PRId64, count);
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
    const char *cell = table->cells.data;
    size_t spaces = 0; /* are held back, so that no line ends with them */

    out->failed |= table->cells.failed;
    for (size_t i = 0; i < table->cell_count && !out->failed; i++, cell += strlen(cell + 1) + 2) {
        const struct dg_column *column = &table->columns[i % table->column_count];

        if (column->is_used || !column->is_optional) {
            const size_t slack = column->width - width_of(cell + 1);

            dg_buffer_printf(out, "%*s", (int)(spaces + (column->is_number ? slack : 0)), "");
            dg_write_coloured(out, (enum dg_colour)cell[0], cell + 1);
            spaces = GAP + (column->is_number ? 0 : slack);
        }
        if ((i + 1) % table->column_count == 0 || i + 1 == table->cell_count) {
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
    dg_text_make_printable(text);
    dg_buffer_printf(out, "%s\n", text);
}
