#include "base/prose.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define UTF8_MARK "\xef\xbb\xbf"

int dg_prose_read(const char *path, size_t limit, struct dg_buffer *text, struct dg_error *error)
{
    /* Not by way of /dev/stdin, which cannot be opened if it is a socket. */
    const int rc = strcmp(path, "-") == 0
                       ? dg_read_all(STDIN_FILENO, "the standard input", limit, text, error)
                       : dg_file_read(path, limit, text, error);

    if (rc < 0 && error)
        error->code = -EINVAL;
    return rc < 0 ? -EINVAL : 0;
}

static bool starts_with(const struct dg_buffer *text, const char *mark)
{
    return text->size >= strlen(mark) && memcmp(text->data, mark, strlen(mark)) == 0;
}

static int convert_from_utf16(struct dg_buffer *text, struct dg_error *error)
{
    struct dg_buffer converted = {0};
    char *from = text->data;
    size_t unread = text->size;
    size_t room = text->size / 2 * 3;
    char *to = dg_buffer_reserve(&converted, room);

    if (!to)
        return dg_error_no_memory(error);

    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter != -1) {
        iconv(converter, &from, &unread, &to, &room);
        iconv_close(converter);
    }
    dg_buffer_commit(&converted, (size_t)(to - converted.data));
    dg_buffer_free(text);
    *text = converted;
    return unread == 0 ? 1
                       : dg_error_set(error, -EINVAL, "cannot read its UTF-16: save it as UTF-8");
}

/* Tools that join or convert files leave such marks behind, also several in a row. */
static size_t size_of_marks(const char *text)
{
    size_t size = 0;

    while (strncmp(text + size, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        size += strlen(UTF8_MARK);
    return size;
}

int dg_prose_decode(struct dg_buffer *text, struct dg_error *error)
{
    const bool is_utf16 = starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff");
    const int rc = is_utf16 ? convert_from_utf16(text, error) : 0;

    if (rc >= 0 && text->size > 0)
        dg_buffer_consume(text, size_of_marks(text->data));
    return rc;
}

int dg_prose_tidy_lines(struct dg_buffer *text, size_t *count, struct dg_error *error)
{
    const int rc = dg_prose_decode(text, error);
    size_t number = 1;
    size_t kept = 0;

    if (rc < 0)
        return rc;
    if (dg_buffer_append(text, "\n", 1) < 0)
        return dg_error_no_memory(error);
    *count = 0;
    for (const char *line = text->data; line < text->data + text->size; number++) {
        line += size_of_marks(line);

        const size_t size = strcspn(line, "\r\n");
        const size_t ending = line[size] == '\r' && line[size + 1] == '\n' ? 2 : 1;

        if (line[size] == '\0')
            return dg_error_set(error, -EINVAL, "line %zu has a NUL byte: save the file as UTF-8",
                                number);
        if (size > DG_LINE_LIMIT)
            return dg_error_set(
                error, -EINVAL,
                "line %zu has more than %d bytes: put long data in a file, and its name here",
                number, DG_LINE_LIMIT);
        if (strspn(line, " \t") < size) {
            memmove(text->data + kept, line, size);
            kept += size;
            text->data[kept++] = '\n';
            ++*count;
        }
        line += size + ending;
    }
    text->size = kept;
    text->data[kept] = '\0';
    return 0;
}
