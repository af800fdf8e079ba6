#define DG_ERROR_DEFINITIONS
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

DG_PRINTF(4, 0)
static void describe(struct dg_error *error, int code, const char *cause, const char *format,
                     va_list arguments)
{
    struct dg_error result = {.code = code}; /* the arguments may point into *error */

    vsnprintf(result.text, sizeof result.text, format, arguments);
    if (cause) {
        const size_t used = strlen(result.text);
        const int room = (int)(sizeof result.text - used);

        if (room > 3)
            snprintf(result.text + used, room, ": %.*s", room - 3, cause);
    }
    *error = result;
}

int dg_error_set(struct dg_error *error, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (error)
        describe(error, code, NULL, format, arguments);
    va_end(arguments);
    return code;
}

int dg_error_errno(struct dg_error *error, const char *format, ...)
{
    const int number = errno ? errno : EIO;
    char words[128];
    va_list arguments;

    va_start(arguments, format);
    if (error)
        describe(error, -number, strerror_r(number, words, sizeof words), format, arguments);
    va_end(arguments);
    return -number;
}

int dg_error_wrap(struct dg_error *error, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (error)
        describe(error, code, error->text, format, arguments);
    va_end(arguments);
    return code;
}

int dg_error_no_memory(struct dg_error *error)
{
    return dg_error_set(error, -ENOMEM, "out of memory");
}
