/* Reading a plan: an optional line "ranks N", then lines "SRC -> DST [WEIGHT]". */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "placement/plan.h"
#include "placement/text.h"

static const char ranks_keyword[] = "ranks";

/* Takes digits, and the space round them. A value too large for a plan stays too large. */
static bool take_count(char **at, size_t *count)
{
    *at += strspn(*at, " \t");
    if (**at < '0' || **at > '9')
        return false;
    *count = strtoul(*at, at, 10);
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

static int read_ranks(struct dg_plan *plan, char *line, struct dg_error *error)
{
    char *at = line + strlen(ranks_keyword);
    size_t ranks;

    if (!take_count(&at, &ranks) || *at)
        return dg_error_set(error, -EINVAL, "expected 'ranks N', but found '%s'",
                            dg_text_excerpt(line));
    return dg_plan_extend(plan, ranks, error);
}

static int read_link(struct dg_plan *plan, char *line, bool may_grow, struct dg_error *error)
{
    char *at = line;
    size_t from, to;
    double weight = 1;

    if (declares_ranks(line))
        return dg_error_set(error, -EINVAL, "'ranks N' may only be the first line");
    if (!take_count(&at, &from) || !take_arrow(&at) || !take_count(&at, &to))
        return dg_error_set(error, -EINVAL,
                            "expected 'SRC -> DST' or 'SRC -> DST WEIGHT', but found '%s'",
                            dg_text_excerpt(line));
    if (*at && !dg_text_to_number(at, &weight))
        return dg_error_set(error, -EINVAL, "'%s' is no weight: write a number such as 1200 or 0.5",
                            dg_text_excerpt(at));

    const size_t highest = DG_MIN(DG_MAX(from, to), (size_t)DG_MAX_RANKS);
    if (may_grow && highest >= plan->ranks && dg_plan_extend(plan, highest + 1, error) < 0)
        return -EINVAL;
    return dg_plan_add_link(plan, from, to, weight, error);
}

static int read_lines(struct dg_plan *plan, const struct dg_text *text, struct dg_error *error)
{
    if (text->count == 0)
        return dg_error_set(error, -EINVAL, "the plan is empty");

    const bool declared = declares_ranks(dg_text_trim(text->lines[0].text));
    for (size_t i = 0; i < text->count; i++) {
        char *line = dg_text_trim(text->lines[i].text);
        const int rc = declared && i == 0 ? read_ranks(plan, line, error)
                                          : read_link(plan, line, !declared, error);

        if (rc < 0)
            return dg_error_wrap(error, rc, "line %zu", text->lines[i].number);
    }
    return 0;
}

int dg_plan_parse(struct dg_plan **out, const char *text, size_t size, struct dg_error *error)
{
    struct dg_text lines;
    struct dg_plan *plan = NULL;
    int rc = dg_text_split(&lines, text, size, error);

    if (rc == 0)
        rc = dg_plan_create(&plan, 0, error);
    if (plan)
        rc = read_lines(plan, &lines, error);
    if (rc < 0)
        dg_plan_free(plan);
    else
        *out = plan;
    dg_text_free(&lines);
    return rc;
}
