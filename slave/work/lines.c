#include "work/lines.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "work/program.h"

int dg_lines_open(struct dg_lines *lines, const char *path, struct dg_error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    void *text = MAP_FAILED;

    if (fd >= 0 && fstat(fd, &status) == 0)
        text = status.st_size ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;

    const int rc = text == MAP_FAILED ? dg_error_errno(error, "cannot read %s", path) : 0;
    if (rc == 0)
        *lines = (struct dg_lines){.text = text, .size = (size_t)status.st_size};
    if (fd >= 0)
        close(fd);
    return rc;
}

void dg_lines_close(struct dg_lines *lines)
{
    if (lines->text)
        munmap((void *)lines->text, lines->size);
    *lines = (struct dg_lines){0};
}

static size_t line_size(const struct dg_lines *lines)
{
    const char *end = memchr(lines->text + lines->at, '\n', lines->size - lines->at);

    return end ? (size_t)(end - lines->text) - lines->at : lines->size - lines->at;
}

struct dg_excerpt dg_lines_find(struct dg_lines *lines, unsigned number)
{
    const struct dg_excerpt none = {.data = ""};

    if (number == 0 || lines->size == 0)
        return none;
    for (; lines->passed >= number; lines->passed--) {
        const char *end = memrchr(lines->text, '\n', lines->at - 1);

        lines->at = end ? (size_t)(end - lines->text) + 1 : 0;
    }
    for (; lines->passed + 1 < number; lines->passed++) {
        const size_t next = lines->at + line_size(lines) + 1;

        if (next >= lines->size)
            return none;
        lines->at = next;
    }

    const size_t mark = number == 1 ? dg_byte_order_mark_size(lines->text, lines->size) : 0;
    struct dg_excerpt line = {.data = lines->text + lines->at + mark,
                              .size = line_size(lines) - mark};
    line.size -= line.size > 0 && line.data[line.size - 1] == '\r';
    return line;
}
