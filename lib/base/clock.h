/* Time for timers, in nanoseconds. It never jumps, and it stands still while the machine sleeps. */
#ifndef DESKGRID_BASE_CLOCK_H
#define DESKGRID_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define DG_US UINT64_C(1000)
#define DG_MS (1000 * DG_US)
#define DG_SECOND (1000 * DG_MS)
#define DG_NEVER UINT64_MAX

uint64_t dg_now_ns(void);

/* The processor time that the calling thread has used. */
uint64_t dg_thread_cpu_ns(void);
/* The same, of all its process's threads. */
uint64_t dg_process_cpu_ns(void);

/* The moment timeout_ms from now; DG_NEVER if that is negative. */
uint64_t dg_deadline_ns(int timeout_ms);

struct timespec dg_timespec(uint64_t ns);

#endif
