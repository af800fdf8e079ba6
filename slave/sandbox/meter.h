/* Measuring what work uses, where no cgroup does. */
#ifndef DESKGRID_SLAVE_SANDBOX_METER_H
#define DESKGRID_SLAVE_SANDBOX_METER_H

#include <stdint.h>
#include <sys/types.h>

struct dg_memory {
    uint64_t own;    /* also what is swapped out */
    uint64_t shared; /* what is mapped of shared memory and of files in memory */
};

/* Adds a process's memory. Pages are divided among those who share them, and those that can be read
 * from disk again do not count. This is slow; where it cannot be done, `resident` is taken. */
void dg_meter_memory(struct dg_memory *memory, pid_t pid, uint64_t resident);

/* The room on disk that a folder's files take. */
uint64_t dg_meter_folder(const char *path);

struct dg_deleted_files {
    uint64_t size;
    ino_t inodes[32]; /* so that a file which many hold counts once */
    size_t count;
};

/* Adds the files of that folder that have been deleted, but that the process holds open. */
void dg_meter_deleted_files(struct dg_deleted_files *files, pid_t pid, const char *folder);

/* How many processes the kernel has killed for lack of memory since it started. */
uint64_t dg_meter_memory_kills(void);

#endif
