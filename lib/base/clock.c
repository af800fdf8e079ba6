#include "base/clock.h"

uint64_t dg_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * DG_SECOND + (uint64_t)now.tv_nsec;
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
    struct timespec used = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * DG_SECOND + (uint64_t)used.tv_nsec;
}
