#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "minimpi/tuning/internal.h"

/* Below the kernel's own, which is at least 0.7 ms. */
#define SHORT_SLICE_NS (500 * DG_US)

/* The kernel's first struct sched_attr, which older C libraries do not declare. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

void mm_use_short_slices(bool is_wanted)
{
    struct scheduling own = {0};

    if (syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) < 0 || own.policy != SCHED_OTHER)
        return;
    own.runtime_ns = is_wanted ? SHORT_SLICE_NS : 0;
    syscall(SYS_sched_setattr, 0, &own, 0);
}
