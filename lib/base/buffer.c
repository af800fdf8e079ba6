#include "base/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *dg_buffer_reserve(struct dg_buffer *buffer, size_t extra)
{
    if (extra > SIZE_MAX / 4 - buffer->size)
        buffer->failed = true;
    if (buffer->failed)
        return NULL;

    const size_t needed = buffer->size + extra + 1;
    if (needed > buffer->capacity) {
        const size_t capacity = DG_MAX(needed, 2 * buffer->capacity);
        char *data = realloc(buffer->data, capacity);

        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        data[buffer->size] = '\0';
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void dg_buffer_commit(struct dg_buffer *buffer, size_t size)
{
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

int dg_buffer_append(struct dg_buffer *buffer, const void *data, size_t size)
{
    char *end = dg_buffer_reserve(buffer, size);

    if (!end)
        return -ENOMEM;
    if (size > 0)
        memcpy(end, data, size);
    dg_buffer_commit(buffer, size);
    return 0;
}

int dg_buffer_printf(struct dg_buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = dg_buffer_reserve(buffer, size);
    if (!end)
        return -ENOMEM;
    va_start(arguments, format);
    vsnprintf(end, size + 1, format, arguments);
    va_end(arguments);
    dg_buffer_commit(buffer, size);
    return 0;
}

void dg_buffer_consume(struct dg_buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size + 1);
}

void dg_buffer_free(struct dg_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct dg_buffer){0};
}
