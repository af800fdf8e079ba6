#include "sandbox/priority.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/kernel_files.h"

enum {
    NICEST = 19,
    NO_CRASH_REPORT = 1, /* a core limit of 0 would still start the desktop's crash reporter */
};

void dg_priority_lower_keeper(void)
{
    const struct rlimit none = {0, 0};

    setrlimit(RLIMIT_NICE, &none);
    setrlimit(RLIMIT_RTPRIO, &none);
    setrlimit(RLIMIT_CORE, &(struct rlimit){NO_CRASH_REPORT, NO_CRASH_REPORT});
    syscall(SYS_ioprio_set, (long)DG_IO_OF_PROCESS, 0L,
            (long)DG_IO_IDLE_CLASS << DG_IO_CLASS_SHIFT);
    dg_kernel_write("1000", "/proc/self/oom_score_adj");
}

void dg_priority_lower_task(void)
{
    setpriority(PRIO_PROCESS, 0, NICEST);
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
}

bool dg_priority_lower_session(pid_t member)
{
    char text[64];

    return !dg_kernel_read(text, sizeof text, "/proc/%d/autogroup", member) ||
           strstr(text, "nice 19") ||
           dg_kernel_write("19", "/proc/%d/autogroup", member) != -EAGAIN;
}
