#include "doctor/notes.h"

#include <string.h>

enum {
    NAMED_LIMIT = 8,
};

size_t dg_notes_select(struct dg_notes *notes, bool (*test)(const struct dg_host_facts *host))
{
    size_t count = 0;

    for (size_t i = 0; i < notes->facts->host_count; i++)
        count += notes->marks[i] = test(&notes->facts->hosts[i]);
    return count;
}

static bool has_mark(unsigned char mark, unsigned wanted)
{
    return wanted ? mark == wanted : mark != 0;
}

const char *dg_notes_names(struct dg_notes *notes, const unsigned char *marks, unsigned mark,
                           const char *(*detail)(struct dg_notes *, const struct dg_host_facts *))
{
    const char *text = "";
    size_t named = 0;
    size_t left = 0;

    for (size_t i = 0; i < notes->facts->host_count; i++)
        left += has_mark(marks[i], mark);
    for (size_t i = 0; text && left > 0 && (named < NAMED_LIMIT || left == 1); i++) {
        const struct dg_host_facts *host = &notes->facts->hosts[i];

        if (!has_mark(marks[i], mark))
            continue;

        const char *separator = --left == 0 ? " and " : ", ";
        const char *more = detail ? detail(notes, host) : NULL;
        text = dg_arena_printf(notes->arena, "%s%s%s%s%s%s", text, named++ > 0 ? separator : "",
                               host->name, more ? " (" : "", more ? more : "", more ? ")" : "");
    }
    if (text && left > 0)
        text = dg_arena_printf(notes->arena, "%s and %zu more", text, left);
    return text ? text : "";
}

void dg_notes_add(struct dg_notes *notes, struct dg_pool_finding finding,
                  const unsigned char *marks, const char *commands)
{
    finding.master = marks[DG_MASTER_HOST];
    for (size_t i = DG_MASTER_HOST + 1; i < notes->facts->host_count; i++)
        if (marks[i])
            dg_texts_add(&finding.slaves, notes->arena, notes->facts->hosts[i].name);
    for (const char *line = commands; line && *line; line += strspn(line, "\n")) {
        const int size = (int)strcspn(line, "\n");

        dg_texts_add(&finding.commands, notes->arena,
                     dg_arena_printf(notes->arena, "%.*s", size, line));
        line += size;
    }
    dg_diagnosis_add(&notes->diagnosis, &finding, notes->arena);
}
