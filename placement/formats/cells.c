#include "placement/formats/cells.h"

#include <string.h>

#include "base/text.h"
#include "placement/formats/lines.h"

static char *end_of_cell(const char *at, char separator)
{
    for (bool quoted = false; *at && (quoted || *at != separator); at++)
        quoted ^= *at == '"';
    return (char *)at;
}

/* Spreadsheets write semicolons where the decimal mark is a comma. */
char dg_cells_separator(const char *line)
{
    if (*end_of_cell(line, ';'))
        return ';';
    return *end_of_cell(line, '\t') && !*end_of_cell(line, ',') ? '\t' : ',';
}

bool dg_cells_are_empty(const char *line)
{
    return line[strspn(line, ",; \t")] == '\0';
}

static char *unquote(char *cell)
{
    const size_t length = *cell == '"' ? strlen(cell) : 0;
    char *end = cell;

    if (length < 2 || cell[length - 1] != '"')
        return cell;
    cell[length - 1] = '\0';
    for (const char *at = cell + 1; *at; at += at[0] == '"' && at[1] == '"' ? 2 : 1)
        *end++ = *at;
    *end = '\0';
    return dg_word_trim(cell);
}

size_t dg_cells_split(char *line, char separator, char **cells, size_t capacity)
{
    size_t count = 0;

    for (bool more = true; more && count < capacity;) {
        char *end = end_of_cell(line, separator);

        more = *end != '\0';
        if (count + 1 < capacity || dg_cells_are_empty(end))
            *end = '\0';
        cells[count++] = unquote(dg_word_trim(line));
        line = end + 1;
    }
    return count;
}

/* As in 1,200 and 1.200, which mean different things in different countries. */
static bool may_group_thousands(const char *cell, char mark)
{
    const char *at = strchr(cell, mark);

    return at && at > cell && at - cell <= 3 && cell[0] != '0' && strlen(at + 1) == 3;
}

bool dg_cell_to_number(char separator, char *cell, double *value)
{
    char *comma = separator == ',' ? NULL : strchr(cell, ',');

    if (separator == ';' && may_group_thousands(cell, '.'))
        return false;
    if (!comma || may_group_thousands(cell, ','))
        return dg_word_to_number(cell, value);
    *comma = '.';
    const bool is_number = dg_word_to_number(cell, value);
    *comma = ',';
    return is_number;
}

/* Apostrophes are skipped so that a name which starts with one reads back as it was. */
static bool looks_like_formula(const char *name)
{
    name += strspn(name, "' ");
    return *name && strchr("=+-@", *name);
}

void dg_cell_append_name(struct dg_buffer *out, const char *name)
{
    dg_buffer_printf(out, "\"%s", looks_like_formula(name) ? "'" : "");
    for (; *name; name++)
        dg_buffer_append(out, *name == '"' ? "\"\"" : name, *name == '"' ? 2 : 1);
    dg_buffer_append(out, "\"", 1);
}

char *dg_cell_to_name(char *cell)
{
    dg_text_make_printable(cell);
    return cell + (*cell == '\'' && looks_like_formula(cell));
}
