#include "machine/machine.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/prng.h"

#define SOFTWARE_LIMIT (512 * DG_KIB)

enum {
    DISK_NEWS_DIVISOR = 16, /* smaller changes than this part are not worth a message */
};

static uint64_t lendable_memory(const struct dg_machine_options *options, bool is_dedicated)
{
    const uint64_t total = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

    if (options->memory)
        return DG_MIN(options->memory, total);
    /* Frozen work keeps its memory, so the owner's programs need room beside it. */
    return is_dedicated ? total : total / 2;
}

void dg_machine_describe(struct dg_machine *machine, const struct dg_machine_options *options,
                         bool is_dedicated)
{
    static struct utsname system;

    uname(&system);
    for (char *letter = system.sysname; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    machine->os = system.sysname;
    machine->arch = system.machine;
    machine->release = DG_VERSION;
    machine->examinable = true;
    machine->memory = lendable_memory(options, is_dedicated);
    machine->labels = options->labels;
}

const char *dg_machine_path(void)
{
    const char *path = getenv("PATH");

    return path && *path ? path : "/usr/local/bin:/usr/bin:/bin";
}

bool dg_path_next_folder(const char **path, char folder[PATH_MAX])
{
    *path += strspn(*path, ":");

    const size_t size = strcspn(*path, ":");
    snprintf(folder, PATH_MAX, "%.*s", (int)size, *path);
    *path += size;
    return size > 0;
}

/* Changes whenever a folder on the PATH gains or loses a name. */
static uint64_t stamp_path(void)
{
    char folder[PATH_MAX];
    uint64_t stamp = 1;

    for (const char *path = dg_machine_path(); dg_path_next_folder(&path, folder);) {
        struct stat status;

        if (stat(folder, &status) < 0)
            continue;
        stamp ^= (uint64_t)status.st_ctim.tv_sec << 30 ^ (uint64_t)status.st_ctim.tv_nsec;
        stamp = dg_prng_next(&stamp);
    }
    return stamp;
}

static void list_programs(struct dg_buffer *list, const char *folder)
{
    DIR *entries = opendir(folder);

    if (!entries)
        return;
    for (const struct dirent *entry; list->size < SOFTWARE_LIMIT && (entry = readdir(entries));) {
        struct stat status;

        if (fstatat(dirfd(entries), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode) &&
            status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH))
            dg_buffer_printf(list, "%s%s", list->size ? "/" : "", entry->d_name);
    }
    closedir(entries);
}

static void list_software(struct dg_buffer *list)
{
    char folder[PATH_MAX];

    dg_buffer_free(list);
    dg_buffer_append(list, "", 0);
    for (const char *path = dg_machine_path(); dg_path_next_folder(&path, folder);)
        if (*folder == '/')
            list_programs(list, folder);
}

static uint64_t lendable_disk(const struct dg_machine_options *options, const char *folder)
{
    struct statvfs volume;
    const uint64_t room =
        statvfs(folder, &volume) == 0 ? (uint64_t)volume.f_bavail * volume.f_frsize : 0;

    return options->disk ? DG_MIN(options->disk, room) : room;
}

bool dg_survey_refresh(struct dg_survey *survey, const struct dg_machine_options *options,
                       const char *folder, struct dg_condition *condition)
{
    const uint64_t disk = lendable_disk(options, folder);
    const uint64_t change = DG_MAX(disk, survey->disk) - DG_MIN(disk, survey->disk);
    const bool has_new_disk = change > survey->disk / DISK_NEWS_DIVISOR;
    const uint64_t stamp = stamp_path();

    if (has_new_disk)
        survey->disk = disk;
    condition->disk = survey->disk;
    condition->software = NULL;
    if (stamp != survey->path_stamp) {
        survey->path_stamp = stamp;
        list_software(&survey->software);
        condition->software = survey->software.data;
    }
    return has_new_disk || condition->software;
}

void dg_survey_close(struct dg_survey *survey)
{
    dg_buffer_free(&survey->software);
    *survey = (struct dg_survey){0};
}
