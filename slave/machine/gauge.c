#include "machine/gauge.h"

#include "base/clock.h"
#include "base/macros.h"
#include "base/prng.h"

#define SHORTEST_SPAN_NS (2 * DG_SECOND)

enum {
    TABLE_SIZE = 4096,
    STEPS = 100 * 1000,
    TRIALS = 8,
    STEPS_PER_POINT = 200 * 1000, /* in a second */
    LOAD_STEP = 15,
};

/* Integer and floating-point arithmetic, on memory that fits the first cache. */
static double exercise(void)
{
    static volatile double table[TABLE_SIZE];
    uint64_t random = 1;
    double sum = 0;

    for (unsigned i = 0; i < STEPS; i++) {
        const uint64_t bits = dg_prng_next(&random);

        table[bits % TABLE_SIZE] = table[i % TABLE_SIZE] / 2 + (double)(bits >> 56);
        sum += table[(bits >> 16) % TABLE_SIZE];
    }
    return sum;
}

unsigned dg_gauge_speed(void)
{
    uint64_t best_ns = DG_NEVER;

    for (unsigned trial = 0; trial < TRIALS; trial++) {
        const uint64_t start_ns = dg_thread_cpu_ns();

        exercise();

        const uint64_t took_ns = dg_thread_cpu_ns() - start_ns;
        if (took_ns > 0)
            best_ns = DG_MIN(best_ns, took_ns);
    }
    return (unsigned)(STEPS * DG_SECOND / STEPS_PER_POINT / best_ns);
}

bool dg_gauge_read_load(struct dg_gauge *gauge, bool has_work)
{
    const struct dg_gauge last = *gauge;
    const uint64_t now_ns = dg_now_ns();

    if (last.read_ns > 0 && now_ns < last.read_ns + SHORTEST_SPAN_NS)
        return false;
    gauge->ticks = dg_ticks_of_machine("");
    gauge->read_ns = now_ns;
    gauge->has_worked = has_work;
    if (last.read_ns == 0 || last.has_worked || gauge->ticks.all <= last.ticks.all ||
        gauge->ticks.busy < last.ticks.busy)
        return false;

    const uint64_t load =
        100 * (gauge->ticks.busy - last.ticks.busy) / (gauge->ticks.all - last.ticks.all);
    if (load >= last.load + LOAD_STEP || load + LOAD_STEP <= last.load)
        gauge->load = load < LOAD_STEP ? 0 : (unsigned)DG_MIN(load, 100);
    return gauge->load != last.load;
}
