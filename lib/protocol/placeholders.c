#include "protocol/placeholders.h"

#include <string.h>

#define TASK "{task}"
#define LITERAL_TASK "{" TASK "}"
#define LINE DG_LINE_MARK
#define LITERAL_LINE "{" LINE "}"

char *dg_expand_task(struct dg_arena *arena, const char *text, unsigned task)
{
    struct dg_buffer out = {0};

    for (;;) {
        const size_t plain = strcspn(text, "{");

        dg_buffer_append(&out, text, plain);
        text += plain;
        if (!*text)
            break;
        if (strncmp(text, LITERAL_TASK, strlen(LITERAL_TASK)) == 0) {
            dg_buffer_printf(&out, TASK);
            text += strlen(LITERAL_TASK);
        } else if (strncmp(text, TASK, strlen(TASK)) == 0) {
            dg_buffer_printf(&out, "%u", task);
            text += strlen(TASK);
        } else {
            dg_buffer_append(&out, text++, 1);
        }
    }
    arena->failed |= out.failed;

    char *result = out.failed ? NULL : dg_arena_text(arena, out.data);
    dg_buffer_free(&out);
    return result;
}

static void append_line(struct dg_buffer *out, const struct dg_excerpt *line, bool is_glob)
{
    for (size_t i = 0; i < line->size && line->data[i]; i++) {
        if (is_glob && strchr("*?[\\", line->data[i]))
            dg_buffer_append(out, "\\", 1);
        dg_buffer_append(out, &line->data[i], 1);
    }
}

static bool is_literal_line(const char *text, const char *mark)
{
    return mark > text && strncmp(mark - 1, LITERAL_LINE, strlen(LITERAL_LINE)) == 0;
}

bool dg_takes_line(const char *text)
{
    for (const char *mark = text; (mark = strstr(mark, LINE)); mark++)
        if (!is_literal_line(text, mark))
            return true;
    return false;
}

char *dg_expand(struct dg_arena *arena, const char *text, unsigned task,
                const struct dg_excerpt *line, bool is_glob)
{
    struct dg_buffer out = {0};
    char *rest = dg_expand_task(arena, text, task);

    if (!rest || !line || !strstr(rest, LINE))
        return rest;
    for (const char *mark; (mark = strstr(rest, LINE));) {
        const size_t plain = (size_t)(mark - rest);
        const bool is_literal = is_literal_line(rest, mark);

        dg_buffer_append(&out, rest, plain - is_literal);
        if (is_literal)
            dg_buffer_append(&out, LINE, strlen(LINE));
        else
            append_line(&out, line, is_glob);
        rest += plain + strlen(LINE) + is_literal;
    }
    dg_buffer_append(&out, rest, strlen(rest));
    arena->failed |= out.failed;

    char *result = out.failed ? NULL : dg_arena_text(arena, out.data ? out.data : "");
    dg_buffer_free(&out);
    return result;
}
