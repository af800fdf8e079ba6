/* The small text files of /proc and /sys, and their folders. */
#ifndef DESKGRID_SLAVE_MACHINE_KERNEL_FILES_H
#define DESKGRID_SLAVE_MACHINE_KERNEL_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

/* Reads as much of a small file as fits, as a text. False if it cannot be read. */
bool dg_kernel_read(char *text, size_t capacity, const char *path_format, ...) DG_PRINTF(3, 4);

/* Writes to an existing file of the kernel's. Returns 0 or -errno. */
int dg_kernel_write(const char *text, const char *path_format, ...) DG_PRINTF(2, 3);

/* The number after `key` on the first line that starts with it, or 0. */
uint64_t dg_number_after(const char *text, const char *key);

/* Calls `visit` with the path and the name of each entry of ROOTFOLDER that is not hidden. */
void dg_folder_each(const char *root, const char *folder,
                    void (*visit)(void *context, const char *path, const char *name),
                    void *context);

#endif
