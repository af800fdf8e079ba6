#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

enum {
    READ_SIZE = 16384,
};

static int refuse_size(const char *name, size_t limit, struct dg_error *error)
{
    return dg_error_set(error, -EFBIG,
                        "%s is larger than the limit of %s: shorten it, or see if it is the right "
                        "file",
                        name, dg_size_text(limit).text);
}

int dg_read_all(int fd, const char *name, size_t limit, struct dg_buffer *out,
                struct dg_error *error)
{
    struct stat status;

    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size > limit)
        return refuse_size(name, limit, error);
    for (size_t total = 0; total <= limit;) {
        char *end = dg_buffer_reserve(out, READ_SIZE);
        if (!end)
            return dg_error_no_memory(error);

        const ssize_t size = TEMP_FAILURE_RETRY(read(fd, end, READ_SIZE));
        if (size < 0 && errno == EAGAIN) { /* another process has made it non-blocking */
            poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
            continue;
        }
        if (size < 0)
            return dg_error_errno(error, "cannot read %s", name);
        if (size == 0)
            return 0;
        dg_buffer_commit(out, (size_t)size);
        total += (size_t)size;
    }
    return refuse_size(name, limit, error);
}

int dg_file_read(const char *path, size_t limit, struct dg_buffer *out, struct dg_error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return dg_error_errno(error, "cannot open %s", path);

    const int rc = dg_read_all(fd, path, limit, out, error);
    close(fd);
    return rc;
}

static int write_all(int fd, const void *data, size_t size, bool may_wait)
{
    for (const char *at = data; size > 0;) {
        const ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size));

        if (written < 0 && errno == EAGAIN && may_wait) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
            continue;
        }
        if (written < 0)
            return -errno;
        at += written;
        size -= (size_t)written;
    }
    return 0;
}

int dg_write_all(int fd, const void *data, size_t size)
{
    return write_all(fd, data, size, false);
}

int dg_write_waiting(int fd, const void *data, size_t size)
{
    return write_all(fd, data, size, true);
}

/* A new name is durable only once its folder is. Some file systems cannot do this. */
static void sync_folder(const char *folder)
{
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

/* Writes a draft beside `path`, and has `publish` (rename or link) give it that name. */
static int write_through_draft(const char *path, const void *data, size_t size, mode_t mode,
                               int (*publish)(const char *, const char *), struct dg_error *error)
{
    char draft[PATH_MAX];
    int rc = 0;

    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
        return dg_error_set(error, -ENAMETOOLONG, "the path is too long: %s", path);

    const int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return dg_error_errno(error, "cannot create %s", path);
    if (dg_write_all(fd, data, size) < 0 || fchmod(fd, mode) < 0 || fsync(fd) < 0 ||
        publish(draft, path) < 0)
        rc = dg_error_errno(error, "cannot write %s", path);
    close(fd);
    unlink(draft);
    if (rc == 0)
        sync_folder(dirname(draft));
    return rc;
}

int dg_file_replace(const char *path, const void *data, size_t size, mode_t mode,
                    struct dg_error *error)
{
    return write_through_draft(path, data, size, mode, rename, error);
}

int dg_file_create(const char *path, const void *data, size_t size, mode_t mode,
                   struct dg_error *error)
{
    return write_through_draft(path, data, size, mode, link, error);
}
