/* Going through one of the kernel's folders. */
#ifndef DESKGRID_SLAVE_OWNER_FOLDER_H
#define DESKGRID_SLAVE_OWNER_FOLDER_H

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

/* Calls `visit` with the path and the name of each entry of ROOTFOLDER that is not hidden. */
static inline void dg_folder_each(const char *root, const char *folder,
                                  void (*visit)(void *context, const char *path, const char *name),
                                  void *context)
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

#endif
