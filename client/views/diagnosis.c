/* The report of `deskgrid doctor`. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "views/screen.h"
#include "views/views.h"

enum {
    INDENT = 4,
    WIDEST = 100,
};

/* The first line has `column` columns already. */
static void write_wrapped(struct dg_buffer *out, const char *text, size_t column, size_t width)
{
    while (*text) {
        size_t size = strlen(text);

        if (column + size >= width) {
            size = strcspn(text, " ");
            for (size_t at = size; column + at < width; at++)
                size = text[at] == ' ' ? at : size;
        }
        dg_write_line(out, "%.*s", (int)size, text);
        text += size + strspn(text + size, " ");
        column = *text ? INDENT : 0;
        dg_buffer_printf(out, "%*s", (int)column, "");
    }
}

/* Commands are never broken, so that they can be pasted. */
static void write_finding(struct dg_buffer *out, const struct dg_pool_finding *finding,
                          size_t width)
{
    const char *severity = dg_severity_names[finding->severity];

    dg_write_coloured(out, finding->severity == DG_PROBLEM ? DG_RED : DG_YELLOW, severity);
    dg_buffer_printf(out, ": ");
    write_wrapped(out, finding->text, strlen(severity) + strlen(": "), width);
    dg_buffer_printf(out, "%*sRemedy: ", INDENT, "");
    write_wrapped(out, finding->remedy, INDENT + strlen("Remedy: "), width);
    for (size_t i = 0; i < finding->commands.count; i++)
        dg_write_line(out, "%*s%s", 2 * INDENT, "", finding->commands.items[i]);
    dg_buffer_printf(out, "\n");
}

static void write_coverage(struct dg_buffer *out, const struct dg_diagnosis *diagnosis)
{
    dg_buffer_printf(
        out, "Examined the master, %u of %u slave%s and %" PRIu64 " of %" PRIu64 " pair%s in %s.\n",
        diagnosis->examined_slaves, diagnosis->slaves, dg_plural(diagnosis->slaves),
        diagnosis->tried_pairs, diagnosis->pairs, dg_plural(diagnosis->pairs),
        dg_duration_text(diagnosis->took_ms).text);
    if (diagnosis->tried_pairs < diagnosis->pairs)
        dg_buffer_printf(out,
                         "The other pairs were too slow to judge, or would need more --time.\n");
}

void dg_write_diagnosis(struct dg_buffer *out, const struct dg_diagnosis *diagnosis)
{
    const size_t columns = dg_screen_size(STDOUT_FILENO).columns;
    const size_t width = isatty(STDOUT_FILENO) ? DG_MIN(columns, WIDEST) : SIZE_MAX;

    for (size_t i = 0; i < diagnosis->findings.count; i++)
        write_finding(out, &diagnosis->findings.items[i], width);
    if (diagnosis->slaves > 0)
        write_coverage(out, diagnosis);
    if (diagnosis->findings.count == 0)
        dg_write_coloured(out, DG_GREEN, "Nothing is wrong.");
    else
        dg_buffer_printf(out, "%u problem%s, %u warning%s.", diagnosis->problems,
                         dg_plural(diagnosis->problems), diagnosis->warnings,
                         dg_plural(diagnosis->warnings));
    dg_buffer_printf(out, "\n");
}
