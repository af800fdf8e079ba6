#include "base/clock.h"

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * DG_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t dg_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t dg_deadline_ns(int timeout_ms)
{
    return timeout_ms < 0 ? DG_NEVER : dg_now_ns() + (uint64_t)timeout_ms * DG_MS;
}

struct timespec dg_timespec(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / DG_SECOND), .tv_nsec = (long)(ns % DG_SECOND)};
}

uint64_t dg_thread_cpu_ns(void)
{
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t dg_process_cpu_ns(void)
{
    return read_ns(CLOCK_PROCESS_CPUTIME_ID);
}
