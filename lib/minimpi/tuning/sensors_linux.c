#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "minimpi/messages/peer.h"
#include "minimpi/tuning/internal.h"

/* With less of a core than this, it pays to know how much of it goes into waiting. */
#define CONTENDED 0.95
/* A rank that uses all of its share of a core is stopped for whole time slices, and the others with
 * it. So it is planned to leave some: this much, times the share that others take. */
#define HEADROOM 0.35

static struct mm_reading read_clocks(void)
{
    struct mm_engine *engine = mm_engine();

    mm_engine_lock(engine);

    const struct mm_reading reading = {.now_ns = dg_now_ns(),
                                       .waited_ns = mm_engine_waited_ns(engine),
                                       .waiting_cpu_ns = engine->waiting_cpu_ns};
    mm_engine_unlock(engine);
    return reading;
}

/* It costs two system calls. The file's second number is the time in the scheduler's queue. */
static void ask_kernel(const struct mm_sensors *sensors, struct mm_reading *reading)
{
    char text[80] = "";

    if (sensors->queue_fd < 0 || pread(sensors->queue_fd, text, sizeof text - 1, 0) <= 0)
        return;
    reading->cpu_ns = dg_thread_cpu_ns();
    reading->queued_ns = strtoull(text + strcspn(text, " "), NULL, 10);
}

static void count_bytes(const struct mm_sensors *sensors, struct mm_reading *reading)
{
    const unsigned *host_of = mm_process.job.network->host_of;
    struct mm_engine *engine = mm_engine();

    mm_engine_lock(engine);
    for (int rank = 0; rank < engine->size; rank++) {
        if (host_of[rank] == sensors->hub)
            reading->hub_bytes += engine->peers[rank].carried;
        else if (host_of[rank] != host_of[engine->rank])
            reading->other_bytes += engine->peers[rank].carried;
    }
    mm_engine_unlock(engine);
}

static void time_waits(bool is_wanted)
{
    atomic_store_explicit(&mm_engine()->times_cpu, is_wanted, memory_order_relaxed);
}

void mm_sensors_open(struct mm_sensors *sensors, unsigned hub)
{
    *sensors =
        (struct mm_sensors){.hub = hub,
                            .queue_fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC),
                            .core_share = 1};
    time_waits(true);
    mm_sensors_restart(sensors);
    sensors->share_start = sensors->look_start;
}

void mm_sensors_close(struct mm_sensors *sensors)
{
    time_waits(false);
    if (sensors->queue_fd >= 0)
        close(sensors->queue_fd);
}

void mm_sensors_restart(struct mm_sensors *sensors)
{
    sensors->beat_start = read_clocks();
    sensors->look_start = sensors->beat_start;
    ask_kernel(sensors, &sensors->look_start);
    count_bytes(sensors, &sensors->look_start);
    sensors->samples = 0;
    sensors->iterations = 0;
}

static double compute_between(const struct mm_reading *start, const struct mm_reading *end)
{
    return DG_MAX(
        (double)(end->now_ns - start->now_ns) - (double)(end->waited_ns - start->waited_ns), 1);
}

void mm_sensors_beat(struct mm_sensors *sensors, unsigned iterations)
{
    const struct mm_reading now = read_clocks(), *start = &sensors->beat_start;

    sensors->iteration_ns[sensors->samples] = (double)(now.now_ns - start->now_ns) / iterations;
    sensors->compute_ns[sensors->samples++] = compute_between(start, &now) / iterations;
    sensors->iterations += iterations;
    sensors->beat_start = now;
}

/* The part of a core that the rank got when it wanted one, or 0 if the kernel does not tell. The
 * first look is only a few time slices long, so for it the program's set-up counts too. */
static double measure_share(struct mm_sensors *sensors, const struct mm_reading *end)
{
    const double cpu_ns = (double)end->cpu_ns - (double)sensors->share_start.cpu_ns;
    const double queued_ns = (double)end->queued_ns - (double)sensors->share_start.queued_ns;

    sensors->share_start = *end;
    if (cpu_ns <= 0 || queued_ns < 0)
        return 0;

    const double share = cpu_ns / (cpu_ns + queued_ns);
    sensors->core_share += (share - sensors->core_share) / 4;
    time_waits(sensors->core_share < CONTENDED);
    return share;
}

/* A rank that shares its core mostly loses it inside MPI, where it gives way or sleeps. Its compute
 * time alone would then make it seem as fast as any, so the time in the queue is charged too, in
 * proportion to the processor time that went into computing. */
static double busy_between(const struct mm_reading *start, const struct mm_reading *end,
                           double share)
{
    const double compute_ns = compute_between(start, end);
    const double working_ns = (double)end->cpu_ns - (double)start->cpu_ns -
                              (double)(end->waiting_cpu_ns - start->waiting_cpu_ns);

    if (share == 0)
        return compute_ns;
    return DG_MAX(compute_ns, DG_MIN(working_ns, compute_ns) / share) *
           (1 + HEADROOM * (1 - share));
}

struct dg_look mm_sensors_look(struct mm_sensors *sensors)
{
    const struct mm_reading *start = &sensors->look_start;
    struct mm_reading end = sensors->beat_start;

    ask_kernel(sensors, &end);
    count_bytes(sensors, &end);

    const struct dg_look look = {
        .iteration_ns = (double)(end.now_ns - start->now_ns) / sensors->iterations,
        .compute_ns = compute_between(start, &end) / sensors->iterations,
        .typical_iteration_ns = dg_typical(sensors->iteration_ns, sensors->samples).mean,
        .typical_compute_ns = dg_typical(sensors->compute_ns, sensors->samples).mean,
        .busy_ns = busy_between(start, &end, measure_share(sensors, &end)) / sensors->iterations,
        .hub_bytes = (double)(end.hub_bytes - start->hub_bytes) / sensors->iterations,
        .other_bytes = (double)(end.other_bytes - start->other_bytes) / sensors->iterations,
    };
    sensors->look_start = end;
    sensors->samples = 0;
    sensors->iterations = 0;
    return look;
}
