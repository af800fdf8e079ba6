#include "udpsocket/spool.h"

#include <netinet/udp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/caches.h"

enum {
    RING_SIZE = 2 << 20,
    /* Starting at a page, a batch spans no more of them than sendfile moves in one go. */
    ALIGNMENT = 4096,
};

_Static_assert((RING_SIZE - 2 * DG_BATCH_BYTES) / (DG_SPOOL_LEAST_BATCH + ALIGNMENT) *
                       DG_SPOOL_LEAST_BATCH >=
                   DG_SPOOL_DEPTH,
               "the ring is too small for its promise");

struct dg_spool {
    int fd;
    uint8_t *ring;
    size_t next;
};

/* Earlier kernels hand the pages to UDP one by one. */
static bool kernel_splices_batches(void)
{
    struct utsname system;

    return uname(&system) == 0 && strverscmp(system.release, "6.5") >= 0;
}

/* Growing a file beyond the limit raises a signal, even if the file is only memory. */
static bool may_grow_file(void)
{
    struct rlimit limit;

    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= RING_SIZE;
}

struct dg_spool *dg_spool_open(void)
{
    struct dg_spool *spool =
        kernel_splices_batches() && may_grow_file() ? malloc(sizeof *spool) : NULL;

    if (!spool)
        return NULL;
    *spool = (struct dg_spool){memfd_create("deskgrid-spool", MFD_CLOEXEC), MAP_FAILED, 0};
    if (spool->fd >= 0 && ftruncate(spool->fd, RING_SIZE) == 0)
        spool->ring =
            mmap(NULL, RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, spool->fd, 0);
    if (spool->ring != MAP_FAILED)
        return spool;
    dg_spool_close(spool);
    return NULL;
}

void dg_spool_close(struct dg_spool *spool)
{
    if (!spool)
        return;
    if (spool->ring != MAP_FAILED)
        munmap(spool->ring, RING_SIZE);
    if (spool->fd >= 0)
        close(spool->fd);
    free(spool);
}

static bool set_segment_size(int socket_fd, int size)
{
    return setsockopt(socket_fd, SOL_UDP, UDP_SEGMENT, &size, sizeof size) == 0;
}

bool dg_spool_send(struct dg_spool *spool, int socket_fd, const struct dg_batch *batch)
{
    const size_t start = spool->next + batch->size <= RING_SIZE ? spool->next : 0;
    off_t offset = (off_t)start;

    /* sendfile takes no control message, so the socket has this setting for the moment. */
    if (!set_segment_size(socket_fd, (int)batch->segment_size))
        return false;
    /* Only a device or another core reads these bytes. */
    dg_copy_past_caches(spool->ring + start, batch->data, batch->size);
    spool->next = (start + batch->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    const ssize_t sent = sendfile(socket_fd, spool->fd, &offset, batch->size);
    set_segment_size(socket_fd, 0);
    return sent == (ssize_t)batch->size;
}
