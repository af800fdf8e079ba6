#include "owner/sensors.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "machine/kernel_files.h"
#include "machine/processes.h"

enum {
    CONSOLE_COUNT = 12,
};

struct terminal_search {
    time_t now;
    struct dg_terminal_use latest;
};

struct power {
    bool is_plugged_in, is_discharging;
};

static bool has_line(const char *text, const char *line)
{
    const size_t size = strlen(line);

    for (const char *at = text; (at = strstr(at, line)); at++)
        if ((at == text || at[-1] == '\n') && (at[size] == '\n' || at[size] == '\0'))
            return true;
    return false;
}

/* Reading from a terminal, which takes a key press, sets its access time. Output does not. */
static void look_at_terminal(void *context, const char *path, const char *name)
{
    struct terminal_search *search = context;
    struct stat status;

    if (strcmp(name, "ptmx") == 0 || stat(path, &status) < 0 ||
        status.st_atime <= search->latest.at || status.st_atime > search->now + 1)
        return;
    search->latest.at = status.st_atime;
    snprintf(search->latest.name, sizeof search->latest.name, "%s%.20s",
             isdigit((unsigned char)*name) ? "pts/" : "", name);
}

struct dg_terminal_use dg_sense_terminals(const char *root, time_t now)
{
    struct terminal_search search = {.now = now};
    char path[PATH_MAX];

    dg_folder_each(root, "/dev/pts", look_at_terminal, &search);
    for (unsigned i = 1; i <= CONSOLE_COUNT; i++) {
        struct stat status;

        /* A console that nobody has typed in still has the time when it was made. */
        snprintf(path, sizeof path, "%s/dev/tty%u", root, i);
        if (stat(path, &status) == 0 && status.st_atime != status.st_ctime)
            look_at_terminal(&search, path, strrchr(path, '/') + 1);
    }
    return search.latest;
}

static void look_at_session(void *context, const char *path, const char *name)
{
    struct dg_sessions *sessions = context;
    char text[2048];

    if (strchr(name, '.') || !dg_kernel_read(text, sizeof text, "%s", path) ||
        !strstr(text, "\nSEAT=") || !strstr(text, "\nCLASS=user"))
        return;

    const time_t login = (time_t)(dg_number_after(text, "REALTIME=") / 1000000);
    sessions->last_login = DG_MAX(sessions->last_login, login);
    if (has_line(text, "ACTIVE=1") &&
        (has_line(text, "TYPE=x11") || has_line(text, "TYPE=wayland") ||
         has_line(text, "TYPE=mir")))
        snprintf(sessions->desktop, sizeof sessions->desktop, "%.31s", name);
}

struct dg_sessions dg_sense_sessions(const char *root)
{
    struct dg_sessions sessions = {0};

    dg_folder_each(root, "/run/systemd/sessions", look_at_session, &sessions);
    return sessions;
}

bool dg_desktop_is_in_use(const char *answer, bool has_input_devices)
{
    if (has_line(answer, "IdleHint=yes") || has_line(answer, "LockedHint=yes"))
        return false;
    return dg_number_after(answer, "IdleSinceHint=") > 0 || !has_input_devices;
}

static bool says(const char *supply, const char *file, const char *word)
{
    char text[32];

    return dg_kernel_read(text, sizeof text, "%s/%s", supply, file) && has_line(text, word);
}

static void look_at_supply(void *context, const char *path, const char *name)
{
    struct power *power = context;

    (void)name;
    if (says(path, "scope", "Device"))
        return; /* a mouse's battery */
    if (says(path, "type", "Battery") || says(path, "type", "UPS"))
        power->is_discharging |= says(path, "status", "Discharging");
    else
        power->is_plugged_in |= says(path, "online", "1");
}

bool dg_sense_battery(const char *root)
{
    struct power power = {0};

    dg_folder_each(root, "/sys/class/power_supply", look_at_supply, &power);
    return power.is_discharging && !power.is_plugged_in;
}

static uint64_t ticks_of(pid_t pid)
{
    struct dg_process_status status;

    return dg_process_status("/proc", pid, &status) ? status.ticks : 0;
}

static void add_if_ours(void *context, pid_t pid)
{
    struct dg_mark mark;

    if (dg_mark_read(pid, &mark))
        *(uint64_t *)context += ticks_of(pid);
}

uint64_t dg_sense_our_time(void)
{
    uint64_t ticks = ticks_of(getpid());

    dg_processes_each("/proc", add_if_ours, &ticks);
    return ticks;
}
