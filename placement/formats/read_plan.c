/* Reading a plan: an optional line "ranks N", then lines "SRC -> DST [WEIGHT] [bytes=N]". */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "placement/formats/cells.h"
#include "placement/formats/lines.h"
#include "placement/plan.h"

enum {
    MAX_CELLS = 64,
};

struct reader {
    struct dg_plan *plan;
    size_t lines; /* so far, without empty ones */
    bool declared;
    struct dg_buffer joined;
};

struct link {
    size_t from, to;
    double weight, bytes;
};

static const char ranks_keyword[] = "ranks", bytes_keyword[] = "bytes=";

/* Takes digits, and the space round them. A value too large for a plan stays too large. */
static bool take_count(char **at, size_t *count)
{
    *at += strspn(*at, " \t");
    if (**at < '0' || **at > '9')
        return false;
    *count = strtoul(*at, at, 10);
    if (strncmp(*at, ".0", 2) == 0) /* as from a data frame of floats */
        *at += 2;
    if (**at && !strchr(" \t-", **at))
        return false;
    *at += strspn(*at, " \t");
    return true;
}

static bool take_arrow(char **at)
{
    if (strncmp(*at, "->", 2) != 0)
        return false;
    *at += 2;
    return true;
}

static bool declares_ranks(const char *line)
{
    return strncasecmp(line, ranks_keyword, strlen(ranks_keyword)) == 0;
}

/* Only titles that say which way the links go. */
static bool is_header(const char *line)
{
    static const char *const titles[] = {"src -> dst", "from -> to", "source -> destination",
                                         "source -> target"};

    for (size_t i = 0; i < DG_LENGTH(titles); i++)
        if (strncasecmp(line, titles[i], strlen(titles[i])) == 0)
            return true;
    return false;
}

static int read_ranks(struct dg_plan *plan, char *line, struct dg_error *error)
{
    char *at = line + strlen(ranks_keyword);
    size_t ranks;

    if (!take_count(&at, &ranks) || *at)
        return dg_error_set(error, -EINVAL, "expected 'ranks N', but found '%s'",
                            dg_word_excerpt(line));
    return dg_plan_extend(plan, ranks, error);
}

static int add_link(struct dg_plan *plan, const struct link *link, bool may_grow,
                    struct dg_error *error)
{
    const size_t highest = DG_MIN(DG_MAX(link->from, link->to), (size_t)DG_MAX_RANKS);

    if (may_grow && highest >= plan->ranks && dg_plan_extend(plan, highest + 1, error) < 0)
        return -EINVAL;
    return dg_plan_add_traffic(plan, link->from, link->to, link->weight, link->bytes, error);
}

/* `separator` is that of the cells which the line was joined from. */
static int read_amounts(struct link *link, char *at, char separator, struct dg_error *error)
{
    char *bytes = strcasestr(at, bytes_keyword);

    if (bytes) {
        *bytes = '\0';
        bytes = dg_word_trim(bytes + strlen(bytes_keyword));
        at = dg_word_trim(at);
    }
    if (*at && !dg_cell_to_number(separator, at, &link->weight))
        return dg_error_set(error, -EINVAL, "'%s' is no weight: write a number such as 1200 or 0.5",
                            dg_word_excerpt(at));
    if (bytes && !dg_cell_to_number(separator, bytes, &link->bytes))
        return dg_error_set(error, -EINVAL, "'%s' is no count of bytes: write one such as 65536",
                            dg_word_excerpt(bytes));
    return 0;
}

static int read_link(struct link *link, char *line, char separator, struct dg_error *error)
{
    char *at = line;

    *link = (struct link){.weight = 1};
    if (declares_ranks(line))
        return dg_error_set(error, -EINVAL, "'ranks N' may only be the first line");
    if (!take_count(&at, &link->from) || !take_arrow(&at) || !take_count(&at, &link->to))
        return dg_error_set(error, -EINVAL,
                            "expected 'SRC -> DST' or 'SRC -> DST WEIGHT', but found '%s'",
                            dg_word_excerpt(line));
    return read_amounts(link, at, separator, error);
}

/* Turns a spreadsheet's row, such as 0,->,1,5 or "0 -> 1";5;; or 0,1,5, into a plain line. */
static char *join_cells(struct dg_buffer *joined, char *line, char separator)
{
    const bool has_arrow = strstr(line, "->") || strcasestr(line, ranks_keyword);
    char *cells[MAX_CELLS];
    const size_t count = dg_cells_split(line, separator, cells, MAX_CELLS);

    dg_buffer_consume(joined, joined->size);
    for (size_t i = 0; i < count; i++)
        dg_buffer_printf(joined, "%s%s", i == 1 && !has_arrow && *cells[i] ? " -> " : " ",
                         cells[i]);
    return joined->failed ? NULL : dg_word_trim(joined->data);
}

static int read_line(struct reader *reader, char *text, struct dg_error *error)
{
    const char separator = dg_cells_separator(text);
    char *line = join_cells(&reader->joined, text, separator);
    struct link link;

    if (!line)
        return dg_error_no_memory(error);
    if (*line == '\0')
        return 0;
    if (reader->lines++ == 0 && declares_ranks(line)) {
        reader->declared = true;
        return read_ranks(reader->plan, line, error);
    }
    if (reader->lines == 1U + reader->declared && is_header(line))
        return 0;

    const int rc = read_link(&link, line, separator, error);
    return rc < 0 ? rc : add_link(reader->plan, &link, !reader->declared, error);
}

static int read_lines(struct dg_plan *plan, const struct dg_line_list *text, struct dg_error *error)
{
    struct reader reader = {.plan = plan};
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < text->count; i++)
        if ((rc = read_line(&reader, text->lines[i].text, error)) < 0)
            dg_error_wrap(error, rc, "line %zu", text->lines[i].number);
    dg_buffer_free(&reader.joined);
    if (rc == 0 && !reader.declared && plan->ranks == 0)
        return dg_error_set(error, -EINVAL, "the plan is empty");
    return rc;
}

int dg_plan_parse(struct dg_plan **out, const char *text, size_t size, struct dg_error *error)
{
    struct dg_line_list lines;
    struct dg_plan *plan = NULL;
    int rc = dg_line_list_split(&lines, text, size, error);

    if (rc == 0)
        rc = dg_plan_create(&plan, 0, error);
    if (plan)
        rc = read_lines(plan, &lines, error);
    if (rc < 0)
        dg_plan_free(plan);
    else
        *out = plan;
    dg_line_list_free(&lines);
    return rc;
}
