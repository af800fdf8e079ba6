#include "machine/kernel_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

DG_PRINTF(2, 0) static int open_formatted(int flags, const char *path_format, va_list arguments)
{
    char path[PATH_MAX];

    vsnprintf(path, sizeof path, path_format, arguments);
    return open(path, flags | O_CLOEXEC | O_NONBLOCK);
}

bool dg_kernel_read(char *text, size_t capacity, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    const int fd = open_formatted(O_RDONLY, path_format, arguments);
    va_end(arguments);
    *text = '\0';
    if (fd < 0)
        return false;

    /* Many of these files come a page at a time. */
    size_t size = 0;
    ssize_t more = 0;
    while (size < capacity - 1 && (more = read(fd, text + size, capacity - 1 - size)) > 0)
        size += (size_t)more;
    close(fd);
    text[size] = '\0';
    return more >= 0;
}

int dg_kernel_write(const char *text, const char *path_format, ...)
{
    va_list arguments;

    va_start(arguments, path_format);
    const int fd = open_formatted(O_WRONLY, path_format, arguments);
    va_end(arguments);
    if (fd < 0)
        return -errno;

    const int rc = write(fd, text, strlen(text)) < 0 ? -errno : 0;
    close(fd);
    return rc;
}

uint64_t dg_number_after(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return strtoull(at + strlen(key), NULL, 10);
    return 0;
}

void dg_folder_each(const char *root, const char *folder,
                    void (*visit)(void *context, const char *path, const char *name), void *context)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s%s", root, folder);

    DIR *entries = opendir(path);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_name[0] != '.' &&
            snprintf(path, sizeof path, "%s%s/%s", root, folder, entry->d_name) < PATH_MAX)
            visit(context, path, entry->d_name);
    closedir(entries);
}
