#include "base/shell.h"

#include <string.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

void dg_append_shell_word(struct dg_buffer *out, const char *text)
{
    const char *quote = *text && text[strspn(text, PLAIN)] == '\0' ? "" : "'";

    dg_buffer_printf(out, "%s", quote);
    for (; *text; text++)
        dg_buffer_printf(out, strchr("'\\!", *text) ? "'\\%c'" : "%c", *text);
    dg_buffer_printf(out, "%s", quote);
}
