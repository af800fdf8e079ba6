#include "postoffice/mailroom/mailroom.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/error.h"
#include "postoffice/mailroom/mailroom_layout.h"

static int create_memory(unsigned seats, struct dg_error *error)
{
    const int fd = memfd_create("deskgrid-mailroom", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    uint64_t salt;

    /* Sealed, so that no rank can shrink the memory under the others. */
    if (fd < 0 || ftruncate(fd, (off_t)dg_mailroom_size(seats)) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0 ||
        getrandom(&salt, sizeof salt, 0) < 0 || pwrite(fd, &salt, sizeof salt, 0) < 0) {
        const int rc = dg_error_errno(error, "cannot make shared memory for %u ranks", seats);

        if (fd >= 0)
            close(fd);
        return rc;
    }
    return fd;
}

int dg_mailroom_create(unsigned seats, int *memory_fd, int *bell_fds, struct dg_error *error)
{
    if (seats == 0 || seats > DG_MAILROOM_SEAT_LIMIT)
        return dg_error_set(error, -EINVAL, "shared memory serves 1 to %d ranks, not %u",
                            DG_MAILROOM_SEAT_LIMIT, seats);

    const int fd = create_memory(seats, error);
    if (fd < 0)
        return fd;
    for (unsigned made = 0; made < seats; made++) {
        bell_fds[made] = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
        if (bell_fds[made] < 0) {
            const int rc = dg_error_errno(error, "cannot make shared memory for %u ranks", seats);

            while (made > 0)
                close(bell_fds[--made]);
            close(fd);
            return rc;
        }
    }
    *memory_fd = fd;
    return 0;
}
