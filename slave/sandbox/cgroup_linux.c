#include "sandbox/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/tree.h"
#include "machine/kernel_files.h"
#include "machine/processes.h"

#define CONTROLLERS "+memory +pids"

enum {
    MODEST_WEIGHT = 2, /* against the usual 100 */
};

bool dg_cgroup_find(const char *root, char own[PATH_MAX])
{
    char text[PATH_MAX];

    /* Any other line means that version 1 has the controllers. */
    if (!dg_kernel_read(text, sizeof text, "%s/proc/self/cgroup", root) ||
        strncmp(text, "0::/", strlen("0::/")) != 0)
        return false;
    text[strcspn(text, "\n")] = '\0';
    return snprintf(own, PATH_MAX, "%s/sys/fs/cgroup%s", root, text + strlen("0::")) < PATH_MAX;
}

static bool is_alone_in(const char *cgroup)
{
    char members[32];
    char self[32];

    snprintf(self, sizeof self, "%d\n", getpid());
    return dg_kernel_read(members, sizeof members, "%s/cgroup.procs", cgroup) &&
           strcmp(members, self) == 0;
}

static int set_number(const char *cgroup, const char *name, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRIu64, number);
    return dg_kernel_write(text, "%s/%s", cgroup, name);
}

static bool make_below(const char *cgroup, const char *name, char path[PATH_MAX])
{
    return dg_path_join(path, cgroup, name, NULL) == 0 && dg_folder_make(path, 0755, NULL) == 0;
}

bool dg_cgroup_adopt(const char *own, uint64_t memory, char work[PATH_MAX])
{
    char controllers[256];
    char slave[PATH_MAX];

    /* A cgroup that hands controllers down may hold no process itself. */
    return dg_kernel_read(controllers, sizeof controllers, "%s/cgroup.controllers", own) &&
           strstr(controllers, "memory") && strstr(controllers, "pids") && is_alone_in(own) &&
           make_below(own, "slave", slave) && make_below(own, "work", work) &&
           dg_kernel_write("0", "%s/cgroup.procs", slave) == 0 &&
           dg_kernel_write(CONTROLLERS, "%s/cgroup.subtree_control", own) == 0 &&
           dg_kernel_write(CONTROLLERS, "%s/cgroup.subtree_control", work) == 0 &&
           (memory == 0 || set_number(work, "memory.max", memory) == 0);
}

static bool is_modest(const char *cgroup)
{
    char text[32];

    return (dg_kernel_read(text, sizeof text, "%s/cpu.idle", cgroup) && *text == '1') ||
           (dg_kernel_read(text, sizeof text, "%s/cpu.weight", cgroup) &&
            dg_number_after(text, "") <= MODEST_WEIGHT);
}

bool dg_cgroup_yield(const char *own)
{
    char cgroup[PATH_MAX];
    char weight[32];
    bool competes = false;

    if (!is_modest(own) && is_alone_in(own))
        set_number(own, "cpu.weight", 1);
    snprintf(cgroup, sizeof cgroup, "%s", own);
    for (char *slash; (slash = strrchr(cgroup, '/')); *slash = '\0') {
        if (is_modest(cgroup))
            return true;
        competes |= dg_kernel_read(weight, sizeof weight, "%s/cpu.weight", cgroup);
    }
    return !competes;
}

/* Those of keepers that were killed. The kernel removes only cgroups that are empty. */
static void remove_abandoned(const char *work)
{
    DIR *cells = opendir(work);
    struct dg_mark mark;

    if (!cells)
        return;
    for (const struct dirent *entry; (entry = readdir(cells));) {
        const pid_t keeper = (pid_t)strtol(entry->d_name, NULL, 10);

        if (keeper > 0 && !dg_mark_read(keeper, &mark))
            unlinkat(dirfd(cells), entry->d_name, AT_REMOVEDIR);
    }
    closedir(cells);
}

int dg_cgroup_open(struct dg_cgroup *cgroup, const char *work, unsigned cell, uint64_t memory,
                   unsigned processes, struct dg_error *error)
{
    char path[PATH_MAX];
    char members[PATH_MAX];
    char name[32];

    remove_abandoned(work);
    snprintf(name, sizeof name, "%d-%u", getpid(), cell);
    *cgroup = (struct dg_cgroup){.members_fd = -1};
    if (!make_below(work, name, path) || !(cgroup->path = strdup(path)) ||
        set_number(path, "pids.max", processes) < 0 ||
        (memory && set_number(path, "memory.max", memory) < 0) ||
        dg_path_join(members, path, "cgroup.procs", NULL) < 0 ||
        (cgroup->members_fd = open(members, O_WRONLY | O_CLOEXEC)) < 0)
        return dg_error_errno(error, "cannot set up a cgroup in %s", work);

    /* Not every kernel has these. */
    set_number(path, "memory.oom.group", 1);
    if (memory)
        set_number(path, "memory.swap.max", 0);
    dg_cgroup_was_out_of_memory(cgroup);
    dg_cgroup_was_out_of_processes(cgroup);
    return 0;
}

int dg_cgroup_enter(const struct dg_cgroup *cgroup)
{
    return write(cgroup->members_fd, "0", 1) < 0 ? -errno : 0;
}

static bool has_risen(const struct dg_cgroup *cgroup, const char *file, const char *key,
                      uint64_t *count)
{
    const uint64_t before = *count;
    char text[256];

    if (cgroup->path && dg_kernel_read(text, sizeof text, "%s/%s", cgroup->path, file))
        *count = dg_number_after(text, key);
    return *count > before;
}

bool dg_cgroup_was_out_of_memory(struct dg_cgroup *cgroup)
{
    return has_risen(cgroup, "memory.events", "oom_kill ", &cgroup->kills);
}

bool dg_cgroup_was_out_of_processes(struct dg_cgroup *cgroup)
{
    return has_risen(cgroup, "pids.events", "max ", &cgroup->refusals);
}

void dg_cgroup_close(struct dg_cgroup *cgroup)
{
    if (!cgroup->path)
        return;
    if (cgroup->members_fd >= 0)
        close(cgroup->members_fd);
    rmdir(cgroup->path);
    free(cgroup->path);
    cgroup->path = NULL;
}
