#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/tree.h"

enum {
    STEP = 1 << 30,
};

/* copy_file_range shares blocks where the file system can, but does not work everywhere. */
int dg_bytes_copy(int from, int to)
{
    ssize_t size;

    do
        size = copy_file_range(from, NULL, to, NULL, STEP, 0);
    while (size > 0);
    while (size != 0) {
        size = sendfile(to, from, NULL, STEP);
        if (size < 0)
            return -errno;
    }
    return 0;
}

int dg_close_written(int fd, int rc)
{
    if (close(fd) < 0 && rc == 0)
        return -errno;
    if (rc < 0)
        errno = -rc;
    return rc;
}

int dg_file_copy(const char *from, const char *to, mode_t mode, struct dg_error *error)
{
    const int from_fd = open(from, O_RDONLY | O_CLOEXEC);
    if (from_fd < 0)
        return dg_error_errno(error, "cannot open %s", from);

    int rc = 0;
    const int to_fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (to_fd < 0 || dg_close_written(to_fd, dg_bytes_copy(from_fd, to_fd)) < 0)
        rc = dg_error_errno(error, "cannot write %s", to);
    close(from_fd);
    return rc;
}
