/* Writing tables and plans as the text that their parsers read. */
#include <float.h>
#include <locale.h>

#include "base/error.h"
#include "placement/formats/cells.h"
#include "placement/hosts.h"
#include "placement/plan.h"

/* DBL_MAX itself would be rounded up to a number that cannot be read back. */
#define LARGEST_WRITTEN 1.79769313486231e308

/* With all the digits that a double is sure to hold, whatever the locale. */
static void append_number(struct dg_buffer *out, double value)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);

    if (!plain) {
        out->failed = true;
        return;
    }

    locale_t usual = uselocale(plain);
    dg_buffer_printf(out, "%.*g", DBL_DIG, DG_MIN(value, LARGEST_WRITTEN));
    uselocale(usual);
    freelocale(plain);
}

/* Hands the bytes over to `out` or, if memory ran out, frees them. */
static int finish(struct dg_buffer *text, char **out, struct dg_error *error)
{
    if (text->failed) {
        dg_buffer_free(text);
        return dg_error_no_memory(error);
    }
    *out = text->data;
    return 0;
}

int dg_hosts_format(const struct dg_hosts *hosts, char **text, struct dg_error *error)
{
    struct dg_buffer out = {0};

    dg_buffer_printf(&out, "host");
    for (size_t host = 0; host < hosts->count; host++) {
        dg_buffer_append(&out, ",", 1);
        dg_cell_append_name(&out, hosts->names[host]);
    }
    dg_buffer_append(&out, "\n", 1);
    for (size_t from = 0; from < hosts->count; from++) {
        const double *row = dg_square_row(&hosts->latency_us, from);

        dg_cell_append_name(&out, hosts->names[from]);
        for (size_t to = 0; to < hosts->count; to++) {
            dg_buffer_append(&out, ",", 1);
            if (dg_cell_is_measured(row[to]))
                append_number(&out, row[to]);
        }
        dg_buffer_append(&out, "\n", 1);
    }
    return finish(&out, text, error);
}

static void append_link(struct dg_buffer *out, const struct dg_plan_link *link)
{
    dg_buffer_printf(out, "%u -> %u ", link->from, link->to);
    append_number(out, link->weight);
    if (link->bytes > 0) {
        dg_buffer_printf(out, " bytes=");
        append_number(out, link->bytes);
    }
    dg_buffer_append(out, "\n", 1);
}

int dg_plan_format(const struct dg_plan *plan, char **text, struct dg_error *error)
{
    struct dg_graph graph;
    struct dg_buffer out = {.failed = dg_graph_build(&graph, plan) < 0};

    dg_buffer_printf(&out, "ranks %zu\n", plan->ranks);
    for (size_t i = 0; !out.failed && i < graph.first[graph.ranks]; i++)
        append_link(&out, &graph.links[i]);
    dg_graph_free(&graph);
    return finish(&out, text, error);
}
