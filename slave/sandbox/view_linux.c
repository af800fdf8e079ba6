#include "sandbox/view.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/tree.h"
#include "machine/kernel_files.h"

#define OWN_NAMESPACE "/proc/thread-self/ns/mnt"

enum {
    /* Of the folders that only lead to others. Were they writable, a task would seem to have
     * written to the real ones. */
    PASSAGE_MODE = 0555,
    BYTES_PER_FILE = 4096, /* so that empty files cannot fill the kernel's memory either */
    SPARE_FILES = 4096,
    RECURSIVELY = 0x8000, /* AT_RECURSIVE */
    READ_ONLY = 1,        /* MOUNT_ATTR_RDONLY */
};

static const char *const own_folders[] = {"/tmp", "/var/tmp", "/dev/shm", "/dev/pts"};

static const struct {
    const char *path, *target;
} own_links[] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/stdin", "/proc/self/fd/0"},
    {"/dev/stdout", "/proc/self/fd/1"}, {"/dev/stderr", "/proc/self/fd/2"},
    {"/dev/ptmx", "pts/ptmx"},
};

static int map_to_itself(const char *map, unsigned id)
{
    char line[32];

    snprintf(line, sizeof line, "%u %u 1", id, id);
    return dg_kernel_write(line, "/proc/self/%s", map);
}

static int enter_namespaces(struct dg_error *error)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();

    /* Only root can do without a user namespace. */
    if (unshare(CLONE_NEWNS | CLONE_NEWIPC) < 0 &&
        (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWIPC) < 0 ||
         map_to_itself("uid_map", user) < 0 ||
         dg_kernel_write("deny", "/proc/self/setgroups") < 0 ||
         map_to_itself("gid_map", group) < 0))
        return dg_error_errno(error, "cannot make a user namespace");
    if (mount("none", "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return dg_error_errno(error, "cannot make a mount namespace");
    return 0;
}

static int mount_memory(const char *path, uint64_t size, struct dg_error *error)
{
    char options[96];

    snprintf(options, sizeof options, "size=%" PRIu64 ",nr_inodes=%" PRIu64 ",mode=700", size,
             size / BYTES_PER_FILE + SPARE_FILES);
    if (mount("deskgrid", path, "tmpfs", MS_NOSUID | MS_NODEV, options) < 0)
        return dg_error_errno(error, "cannot mount a tmpfs on %s", path);
    return 0;
}

int dg_scaffold_open(struct dg_scaffold *scaffold, const char *state, uint64_t shared_size,
                     struct dg_arena *arena, struct dg_error *error)
{
    int rc;

    *scaffold = (struct dg_scaffold){
        .root = dg_arena_printf(arena, "%s/mounts/root", state),
        .shared_shm = shared_size ? dg_arena_printf(arena, "%s/mounts/shm", state) : NULL,
    };
    if (arena->failed)
        return dg_error_no_memory(error);
    if ((rc = dg_folder_make(scaffold->root, 0700, error)) < 0 ||
        (rc = enter_namespaces(error)) < 0 || !scaffold->shared_shm ||
        (rc = dg_folder_make(scaffold->shared_shm, 0700, error)) < 0)
        return rc;
    return mount_memory(scaffold->shared_shm, shared_size, error);
}

/* A new namespace for every task would be too slow. */
void dg_scaffold_drop_ipc(void)
{
    struct shm_info segments = {0};
    struct seminfo semaphores = {0};
    struct msginfo queues = {0};

    shmctl(0, SHM_INFO, (struct shmid_ds *)&segments);
    semctl(0, 0, SEM_INFO, &semaphores);
    msgctl(0, MSG_INFO, (struct msqid_ds *)&queues);
    if (segments.used_ids > 0 || semaphores.semusz > 0 || queues.msgpool > 0)
        unshare(CLONE_NEWIPC);
}

static int make_read_only(const char *path)
{
    const struct {
        uint64_t set, clear, propagation, user_namespace;
    } change = {.set = READ_ONLY};
    struct statvfs volume;

    if (syscall(SYS_mount_setattr, (long)AT_FDCWD, path, (long)RECURSIVELY, &change,
                sizeof change) == 0)
        return 0;
    /* Before Linux 5.12: only the top mount, and its flags have to be repeated. */
    if (errno != ENOSYS || statvfs(path, &volume) < 0)
        return -1;
    return mount("none", path, NULL,
                 MS_REMOUNT | MS_BIND | MS_RDONLY |
                     (volume.f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC)),
                 NULL);
}

static int copy_link(const char *from, const char *to, struct dg_error *error)
{
    char target[PATH_MAX] = "";

    if (readlink(from, target, sizeof target - 1) < 0 ||
        (symlink(target, to) < 0 && errno != EEXIST))
        return dg_error_errno(error, "cannot copy the link %s", from);
    return 0;
}

/* Makes `from` appear at `path` below the root. */
static int show(const char *root, const char *from, const char *path, enum dg_access access,
                struct dg_error *error)
{
    char place[PATH_MAX];
    struct stat status;
    int rc;

    if (lstat(from, &status) < 0)
        return 0; /* it has gone since it was listed */
    if ((rc = dg_path_join(place, root, path + 1, error)) < 0 ||
        (rc = dg_folder_make_parents(place, PASSAGE_MODE, error)) < 0)
        return rc;
    if (access == DG_ACCESS_LINK)
        return copy_link(from, place, error);
    if (S_ISDIR(status.st_mode))
        mkdir(place, 0755);
    else
        mknod(place, S_IFREG | 0644, 0);

    /* A device can be written to all the same, but its mode cannot be changed. */
    const bool is_read_only = access == DG_ACCESS_READ || S_ISCHR(status.st_mode);
    if (mount(from, place, NULL, MS_BIND | MS_REC, NULL) < 0 ||
        (is_read_only && make_read_only(place) < 0))
        return dg_error_errno(error, "cannot mount %s", from);
    return 0;
}

static int furnish(const struct dg_scaffold *scaffold, struct dg_error *error)
{
    char path[PATH_MAX];
    int rc;

    chmod(scaffold->root, PASSAGE_MODE);
    for (size_t i = 0; i < DG_LENGTH(own_folders); i++)
        if ((rc = dg_path_join(path, scaffold->root, own_folders[i] + 1, error)) < 0 ||
            (rc = dg_folder_make_parents(path, PASSAGE_MODE, error)) < 0 ||
            (rc = dg_folder_make(path, 0700, error)) < 0)
            return rc;
    for (size_t i = 0; i < DG_LENGTH(own_links); i++)
        if (dg_path_join(path, scaffold->root, own_links[i].path + 1, error) < 0 ||
            symlink(own_links[i].target, path) < 0)
            return dg_error_errno(error, "cannot make %s", own_links[i].path);

    /* Few programs need a terminal, so they can do without if this fails. */
    if (dg_path_join(path, scaffold->root, "dev/pts", NULL) == 0)
        mount("devpts", path, "devpts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,max=64");
    return scaffold->shared_shm
               ? show(scaffold->root, scaffold->shared_shm, "/dev/shm", DG_ACCESS_WRITE, error)
               : 0;
}

static int build(const struct dg_scaffold *scaffold, const struct dg_permits *permits,
                 const char *folder, uint64_t size, struct dg_error *error)
{
    int rc;

    if ((rc = mount_memory(scaffold->root, size, error)) < 0 || (rc = furnish(scaffold, error)) < 0)
        return rc;
    for (size_t i = 0; i < permits->count; i++) {
        const struct dg_permit *permit = &permits->items[i];

        if ((rc = show(scaffold->root, permit->path, permit->path, permit->access, error)) < 0)
            return rc;
    }
    if ((rc = show(scaffold->root, folder, folder, DG_ACCESS_WRITE, error)) < 0)
        return rc;
    if (chdir(scaffold->root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
        umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
        return dg_error_errno(error, "cannot change the root folder");
    return 0;
}

static int hold(struct dg_view *view, struct dg_error *error)
{
    struct statvfs volume;

    if ((view->namespace_fd = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC)) < 0 ||
        (view->root_fd = open("/", O_PATH | O_CLOEXEC)) < 0 || fstatvfs(view->root_fd, &volume) < 0)
        return dg_error_errno(error, "cannot keep a mount namespace");
    view->bare_files = volume.f_files - volume.f_ffree;
    return 0;
}

int dg_view_open(struct dg_view *view, const struct dg_scaffold *scaffold,
                 const struct dg_permits *permits, const char *folder, uint64_t size,
                 int (*inspect)(void *context, struct dg_error *error), void *context,
                 struct dg_error *error)
{
    const int outside = open(OWN_NAMESPACE, O_RDONLY | O_CLOEXEC);
    const int here = open(".", O_PATH | O_CLOEXEC);
    int rc;

    *view = (struct dg_view){.namespace_fd = -1, .root_fd = -1};
    if (outside < 0 || unshare(CLONE_NEWNS) < 0) {
        rc = dg_error_errno(error, "cannot make a mount namespace");
    } else {
        if ((rc = build(scaffold, permits, folder, size, error)) == 0 &&
            (rc = hold(view, error)) == 0)
            rc = inspect ? inspect(context, error) : 0;
        /* A working folder that this user may not enter is of no use anyway. */
        if (setns(outside, CLONE_NEWNS) < 0 || (here >= 0 && fchdir(here) < 0 && errno != EACCES))
            rc = dg_error_errno(error, "cannot leave a mount namespace");
    }
    if (outside >= 0)
        close(outside);
    if (here >= 0)
        close(here);
    if (rc < 0)
        dg_view_close(view);
    return rc;
}

int dg_view_enter(const struct dg_view *view)
{
    return setns(view->namespace_fd, CLONE_NEWNS) < 0 ? -errno : 0;
}

bool dg_view_has_files(const struct dg_view *view, uint64_t *bytes)
{
    struct statvfs volume;

    *bytes = 0;
    if (view->root_fd < 0 || fstatvfs(view->root_fd, &volume) < 0)
        return false;
    *bytes = (uint64_t)(volume.f_blocks - volume.f_bfree) * volume.f_frsize;
    return volume.f_files - volume.f_ffree != view->bare_files;
}

void dg_view_close(struct dg_view *view)
{
    if (view->namespace_fd >= 0)
        close(view->namespace_fd);
    if (view->root_fd >= 0)
        close(view->root_fd);
    *view = (struct dg_view){.namespace_fd = -1, .root_fd = -1};
}
