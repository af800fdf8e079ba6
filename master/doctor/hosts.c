/* Findings about single machines. */
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "doctor/notes.h"

#define LEAST_DISK (1024 * DG_MIB)
#define LEAST_BUFFER DG_MIB

enum {
    SKEW_LIMIT_MS = 2000,
};

static bool is_lost(const struct dg_host_facts *host)
{
    return host->standing == DG_HOST_LOST;
}

static bool is_silent(const struct dg_host_facts *host)
{
    return host->standing == DG_HOST_SILENT;
}

static bool lacks_disk(const struct dg_host_facts *host)
{
    return !is_lost(host) && host->vitals.free_disk < LEAST_DISK;
}

static bool lacks_buffers(const struct dg_host_facts *host)
{
    return host->vitals.socket_buffer > 0 && host->vitals.socket_buffer < LEAST_BUFFER;
}

static bool has_sandbox(const struct dg_host_facts *host, const char *level)
{
    return !is_lost(host) && host->sandbox && strcmp(host->sandbox, level) == 0;
}

static bool has_no_sandbox(const struct dg_host_facts *host)
{
    return has_sandbox(host, "none");
}

static bool has_weak_sandbox(const struct dg_host_facts *host)
{
    return has_sandbox(host, "weak");
}

static bool lacks_namespaces(const struct dg_host_facts *host)
{
    return has_sandbox(host, "landlock");
}

static bool lacks_landlock(const struct dg_host_facts *host)
{
    return has_sandbox(host, "namespaces");
}

static const char *free_disk(struct dg_notes *notes, const struct dg_host_facts *host)
{
    return dg_arena_printf(notes->arena, "%s free", dg_size_text(host->vitals.free_disk).text);
}

static const char *buffer_size(struct dg_notes *notes, const struct dg_host_facts *host)
{
    return dg_arena_text(notes->arena, dg_size_text(host->vitals.socket_buffer).text);
}

#define OWN_ACCOUNT "sudo useradd --system --create-home deskgrid"

/* The text is `before`, the hosts' names, and `after`. */
static const struct rule {
    enum dg_ailment kind;
    enum dg_severity severity;
    bool (*applies)(const struct dg_host_facts *host);
    const char *(*detail)(struct dg_notes *notes, const struct dg_host_facts *host);
    const char *before, *after, *remedy, *commands;
} rules[] = {
    {DG_LOST_SLAVE, DG_PROBLEM, is_lost, NULL, "The master has lost touch with ", ".",
     "Switch the machine on and start deskgrid-slave; if that runs, its log says what it lacks. "
     "The admin removes one that has gone for good with 'deskgrid revoke slave NAME'.",
     "systemctl status deskgrid-slave"},
    {DG_SILENT_SLAVE, DG_PROBLEM, is_silent, NULL, "No answer came from ",
     ", which the master still takes for connected.",
     "The machine may have just gone, or be asleep; or it or the master is overloaded. Look at it, "
     "and try again.",
     "systemctl status deskgrid-slave"},
    {DG_LOW_DISK, DG_PROBLEM, lacks_disk, free_disk, "The disk is nearly full on ",
     ". Programs, inputs, logs and outputs are kept there.",
     "Make room where the --state folder is, or move that to a larger disk. The master gets room "
     "back from 'deskgrid remove --older-than 7d', which deletes those jobs' results.",
     "df -h"},
    {DG_WEAK_SANDBOX, DG_PROBLEM, has_no_sandbox, NULL, "There is no sandbox on ",
     ". Tasks can read and change all that the slave's account can.",
     "Start the slave without --no-sandbox, on Linux 5.13 or later. Otherwise run it under an "
     "account of its own.",
     OWN_ACCOUNT},
    {DG_WEAK_SANDBOX, DG_PROBLEM, has_weak_sandbox, NULL, "The sandbox is weak on ",
     ". Tasks can kill the other programs of the slave's account.",
     "Use Linux 5.13 or later, with seccomp. Otherwise run the slave under an account of its own.",
     OWN_ACCOUNT},
    {DG_WEAK_SANDBOX, DG_WARNING, lacks_namespaces, NULL, "The sandbox has no user namespaces on ",
     ". Tasks share /dev/shm with the slave's account, and can change the modes of its files.",
     "On Ubuntu, give deskgrid-slave an AppArmor profile with the rule 'userns,'. Or run it under "
     "an account of its own.",
     OWN_ACCOUNT},
    {DG_WEAK_SANDBOX, DG_WARNING, lacks_landlock, NULL, "The sandbox has no Landlock on ",
     ". The ranks of one job can read each other's memory, and debuggers do not work.",
     "Use Linux 5.13 or later, and add landlock to this list with the boot option lsm=.",
     "cat /sys/kernel/security/lsm"},
    {DG_SMALL_BUFFERS, DG_WARNING, lacks_buffers, buffer_size, "Socket buffers are small on ",
     ". That is Linux's default, and drops packets when many send to one at once.",
     "Allow 4 MiB there. New jobs get that at once, and the master when it is restarted.",
     "sudo sysctl net.core.rmem_max=4194304 net.core.wmem_max=4194304\n"
     "sysctl net.core.rmem_max net.core.wmem_max | sudo tee /etc/sysctl.d/60-deskgrid.conf"},
};

static void apply(struct dg_notes *notes, const struct rule *rule)
{
    if (dg_notes_select(notes, rule->applies) == 0)
        return;

    const char *names = dg_notes_names(notes, notes->marks, 0, rule->detail);
    const char *text = dg_arena_printf(notes->arena, "%s%s%s", rule->before, names, rule->after);
    dg_notes_add(notes,
                 (struct dg_pool_finding){rule->kind, rule->severity, text, .remedy = rule->remedy},
                 notes->marks, rule->commands);
}

static bool clocks_agree(const struct dg_host_facts *one, const struct dg_host_facts *other)
{
    return llabs(one->ahead_ms - other->ahead_ms) <=
           (int64_t)SKEW_LIMIT_MS + one->clock_doubt_ms + other->clock_doubt_ms;
}

/* The clock that most agree with is taken to be right; in a tie, the master's. */
static const struct dg_host_facts *find_right_clock(const struct dg_facts *facts)
{
    const struct dg_host_facts *end = facts->hosts + facts->host_count;
    const struct dg_host_facts *best = facts->hosts;
    size_t most = 0;

    for (const struct dg_host_facts *host = facts->hosts;
         host < end && 2 * most <= facts->host_count; host++) {
        size_t votes = 0;

        for (const struct dg_host_facts *other = facts->hosts; other < end; other++)
            votes += host->standing == DG_HOST_EXAMINED && other->standing == DG_HOST_EXAMINED &&
                     clocks_agree(host, other);
        if (votes > most) {
            most = votes;
            best = host;
        }
    }
    return best;
}

static const char *skew(struct dg_notes *notes, const struct dg_host_facts *host)
{
    const int64_t ahead_ms = host->ahead_ms - find_right_clock(notes->facts)->ahead_ms;
    const uint64_t seconds = ((uint64_t)llabs(ahead_ms) + 500) / 1000;

    return dg_arena_printf(notes->arena, "%s %s", dg_duration_text(seconds * 1000).text,
                           ahead_ms > 0 ? "ahead" : "behind");
}

static void check_clocks(struct dg_notes *notes)
{
    const struct dg_facts *facts = notes->facts;
    const struct dg_host_facts *right = find_right_clock(facts);
    size_t count = 0;

    for (size_t i = 0; i < facts->host_count; i++)
        count += notes->marks[i] =
            facts->hosts[i].standing == DG_HOST_EXAMINED && !clocks_agree(&facts->hosts[i], right);
    if (count == 0)
        return;

    const char *text = dg_arena_printf(
        notes->arena,
        "The clock is skewed on %s. That puts wrong times into logs and files, and on the master "
        "into listings and the expiry of tokens.",
        dg_notes_names(notes, notes->marks, 0, skew));
    dg_notes_add(notes,
                 (struct dg_pool_finding){DG_CLOCK_SKEW, DG_PROBLEM, text,
                                          .remedy = "Have the clock set from the network there."},
                 notes->marks, "sudo timedatectl set-ntp true");
}

static const char *release_of(struct dg_notes *notes, const struct dg_host_facts *host)
{
    return dg_arena_printf(notes->arena, "%.40s%s", host->release ? host->release : "unknown",
                           host->standing == DG_HOST_TOO_OLD ? ", too old to be examined" : "");
}

static bool is_older(const struct dg_host_facts *one, const struct dg_host_facts *other)
{
    return strverscmp(one->release ? one->release : "", other->release ? other->release : "") < 0;
}

static void check_versions(struct dg_notes *notes)
{
    const struct dg_host_facts *hosts = notes->facts->hosts;
    const struct dg_host_facts *newest = &hosts[DG_MASTER_HOST];
    size_t count = 0;

    for (size_t i = 0; i < notes->facts->host_count; i++)
        if (!is_lost(&hosts[i]) && is_older(newest, &hosts[i]))
            newest = &hosts[i];
    for (size_t i = 0; i < notes->facts->host_count; i++)
        count += notes->marks[i] = !is_lost(&hosts[i]) && (hosts[i].standing == DG_HOST_TOO_OLD ||
                                                           is_older(&hosts[i], newest));
    if (count == 0)
        return;

    const char *text = dg_arena_printf(notes->arena, "An old version of deskgrid runs on %s.",
                                       dg_notes_names(notes, notes->marks, 0, release_of));
    const char *remedy = dg_arena_printf(
        notes->arena, "Install the version that %s has (%.40s) there, and restart it.",
        newest->name, newest->release);
    dg_notes_add(notes,
                 (struct dg_pool_finding){DG_OLD_VERSION, DG_WARNING, text, .remedy = remedy},
                 notes->marks, "sudo apt install ./deskgrid_*.deb");
}

void dg_diagnose_hosts(struct dg_notes *notes)
{
    if (notes->facts->host_count == 1)
        dg_notes_add(notes,
                     (struct dg_pool_finding){DG_NO_SLAVES, DG_PROBLEM,
                                              "No slave has joined, so no job can run.",
                                              .remedy = "As the admin, get a token, and give it to "
                                                        "'deskgrid-slave --join' on a desktop."},
                     (const unsigned char[]){0}, "deskgrid invite slave");
    for (const struct rule *rule = rules; rule < rules + DG_LENGTH(rules); rule++)
        apply(notes, rule);
    check_clocks(notes);
    check_versions(notes);
}
