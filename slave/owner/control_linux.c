#include "owner/control.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/tree.h"
#include "machine/kernel_files.h"
#include "machine/processes.h"

#define PAUSE_FORMAT "deskgrid-pause-1 "
#define PROGRAM "deskgrid-slave" /* how its name begins: there is also deskgrid-slave-static */
#define SOCKET_NAME "status"
#define LOCK_SUFFIX "/lock"

enum {
    PATIENCE_S = 5,
    BACKLOG = 16,
};

struct search {
    const char *proc;
    struct dg_arena *arena;
    struct dg_texts found;
};

int dg_pause_write(const char *state, int64_t until, struct dg_error *error)
{
    char path[PATH_MAX];
    char text[64];
    const int rc = dg_path_join(path, state, "paused", error);

    if (rc < 0)
        return rc;
    if (until == 0)
        return unlink(path) == 0 || errno == ENOENT
                   ? 0
                   : dg_error_errno(error, "cannot remove %s", path);
    snprintf(text, sizeof text, PAUSE_FORMAT "%" PRId64 "\n", until);
    return dg_file_replace(path, text, strlen(text), 0644, error);
}

int64_t dg_pause_read(const char *state)
{
    char text[64];

    if (!dg_kernel_read(text, sizeof text, "%s/paused", state))
        return errno == ENOENT ? 0 : DG_PAUSED_FOR_GOOD;

    /* In doubt, the machine is the owner's. */
    const uint64_t until = dg_number_after(text, PAUSE_FORMAT);
    return until > 0 && until < DG_PAUSED_FOR_GOOD ? (int64_t)until : DG_PAUSED_FOR_GOOD;
}

/* Binds or connects by way of a descriptor, since an address has room for only a short path. */
static int open_socket(const char *state, bool is_listener)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct timeval patience = {.tv_sec = PATIENCE_S};
    const int folder = open(state, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return -errno;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);

    const int fd =
        socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (is_listener ? SOCK_NONBLOCK : 0), 0);
    bool works = fd >= 0;
    if (works && is_listener) {
        unlinkat(folder, SOCKET_NAME, 0);
        works =
            bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, BACKLOG) == 0;
    } else if (works) {
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        works = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    }

    const int rc = works ? fd : -errno;
    if (!works && fd >= 0)
        close(fd);
    close(folder);
    return rc;
}

int dg_control_listen(const char *state, struct dg_error *error)
{
    const int fd = open_socket(state, true);

    errno = -fd;
    return fd < 0 ? dg_error_errno(error, "cannot make the socket %s/" SOCKET_NAME, state) : fd;
}

int dg_control_ask(const char *state, struct dg_buffer *answer, struct dg_error *error)
{
    const int fd = open_socket(state, false);
    char bytes[4096];
    ssize_t size;

    if (fd == -ENOENT || fd == -ECONNREFUSED)
        return dg_error_set(error, -ECONNREFUSED, "no slave is running in %s", state);
    errno = -fd;
    if (fd < 0)
        return dg_error_errno(error, "cannot reach the slave in %s", state);
    while ((size = read(fd, bytes, sizeof bytes)) > 0)
        dg_buffer_append(answer, bytes, (size_t)size);
    close(fd);
    if (size < 0 || answer->size == 0)
        return dg_error_set(error, -ETIMEDOUT, "the slave in %s does not answer", state);
    return 0;
}

static void consider_descriptor(void *context, const char *path, const char *name)
{
    struct search *search = context;
    char target[PATH_MAX] = "";
    const ssize_t size = readlink(path, target, sizeof target - 1) - (ssize_t)strlen(LOCK_SUFFIX);

    (void)name;
    if (size <= 0 || strcmp(target + size, LOCK_SUFFIX) != 0)
        return;
    target[size] = '\0';
    for (size_t i = 0; i < search->found.count; i++)
        if (strcmp(search->found.items[i], target) == 0)
            return;

    const char *state = dg_arena_text(search->arena, target);
    const char **items =
        dg_arena_extend(search->arena, search->found.items, search->found.count, sizeof *items);
    if (!state || !items)
        return;
    items[search->found.count++] = state;
    search->found.items = items;
}

static void consider_process(void *context, pid_t pid)
{
    struct search *search = context;
    char folder[PATH_MAX];
    char name[32];
    struct stat status;
    struct dg_mark mark;

    snprintf(folder, sizeof folder, "%s/%d/fd", search->proc, pid);
    if (dg_kernel_read(name, sizeof name, "%s/%d/comm", search->proc, pid) &&
        strncmp(name, PROGRAM, strlen(PROGRAM)) == 0 && !dg_mark_read(pid, &mark) &&
        stat(folder, &status) == 0 && status.st_uid == geteuid())
        dg_folder_each("", folder, consider_descriptor, search);
}

struct dg_texts dg_control_find(const char *proc, struct dg_arena *arena)
{
    struct search search = {.proc = proc, .arena = arena};

    dg_processes_each(proc, consider_process, &search);
    return search.found;
}
