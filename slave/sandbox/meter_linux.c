#include "sandbox/meter.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tree.h"
#include "machine/kernel_files.h"
#include "sandbox/permits.h"

enum {
    BLOCK_SIZE = 512,
    DEPTH_LIMIT = 256,
};

void dg_meter_memory(struct dg_memory *memory, pid_t pid, uint64_t resident)
{
    char text[2048];

    if (!dg_kernel_read(text, sizeof text, "/proc/%d/smaps_rollup", pid)) {
        memory->own += getpgid(pid) < 0 ? 0 : resident;
        return;
    }
    memory->own += DG_KIB * dg_number_after(text, strstr(text, "Pss_Anon:") ? "Pss_Anon:" : "Pss:");
    memory->own += DG_KIB * dg_number_after(text, "SwapPss:");
    memory->shared += DG_KIB * dg_number_after(text, "Pss_Shmem:");
}

uint64_t dg_meter_memory_kills(void)
{
    char text[8 * DG_KIB];

    dg_kernel_read(text, sizeof text, "/proc/vmstat");
    return dg_number_after(text, "oom_kill ");
}

static uint64_t measure(int parent_fd, const char *name, unsigned depth)
{
    struct stat status;

    if (fstatat(parent_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;

    uint64_t size = (uint64_t)status.st_blocks * BLOCK_SIZE;
    if (!S_ISDIR(status.st_mode))
        return size / DG_MAX(status.st_nlink, 1);
    if (depth > DEPTH_LIMIT)
        return size;

    const int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        if (fd >= 0)
            close(fd);
        return size;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (dg_path_is_confined(entry->d_name))
            size += measure(fd, entry->d_name, depth + 1);
    closedir(folder);
    return size;
}

uint64_t dg_meter_folder(const char *path)
{
    return measure(AT_FDCWD, path, 0);
}

static void note_deleted_file(struct dg_deleted_files *files, const struct stat *status)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->inodes[i] == status->st_ino)
            return;
    if (files->count < DG_LENGTH(files->inodes))
        files->inodes[files->count++] = status->st_ino;
    files->size += (uint64_t)status->st_blocks * BLOCK_SIZE;
}

void dg_meter_deleted_files(struct dg_deleted_files *files, pid_t pid, const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "/proc/%d/fd", pid);

    DIR *descriptors = opendir(path);
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        const ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, path, PATH_MAX - 1);
        struct stat status;

        path[DG_MAX(length, 0)] = '\0';
        if (dg_path_is_within(path, folder) &&
            fstatat(dirfd(descriptors), entry->d_name, &status, 0) == 0 && status.st_nlink == 0)
            note_deleted_file(files, &status);
    }
    closedir(descriptors);
}
