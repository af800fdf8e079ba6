/* The names that a program gives to communicators and datatypes. */
#include <stdio.h>

#include "minimpi/api/objects.h"

int mm_set_name(struct mm_call *call, char **name, const char *text, const char *argument)
{
    if (!mm_check_pointer(call, text, argument))
        return call->error;

    size_t length = strnlen(text, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && text[length - 1] == ' ')
        length--;

    char *copy = strndup(text, length);
    if (!mm_check_memory(call, copy))
        return call->error;
    mm_lock_objects();
    free(*name);
    *name = copy;
    mm_unlock_objects();
    return MPI_SUCCESS;
}

int mm_get_name(struct mm_call *call, char *const *name, const char *fallback, char *out,
                const char *argument, int *resultlen)
{
    char text[MPI_MAX_OBJECT_NAME];

    mm_lock_objects();
    snprintf(text, sizeof text, "%s", *name ? *name : fallback);
    mm_unlock_objects();
    return mm_answer_text(call, out, argument, sizeof text, resultlen, text);
}
