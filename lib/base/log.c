#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void dg_log(const char *format, ...)
{
    char text[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dg_text_make_printable(text);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}

int dg_log_error(const struct dg_error *error)
{
    dg_log("%s", error->text);
    return error->code == -EINVAL ? DG_EXIT_BAD_INPUT : DG_EXIT_FAILURE;
}
