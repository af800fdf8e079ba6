#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/prng.h"
#include "bench.h"

enum {
    SITE_HOSTS = 50,
    LIVE_JOBS = 20,
};

struct timer {
    double start, seconds;
};

static double share_of_time(void *context)
{
    const struct timer *timer = context;

    return (cpu_seconds() - timer->start) / timer->seconds;
}

/* Prints the cost, and the seconds without reading the files. */
void bench_map(char **words)
{
    struct dg_hosts *hosts = read_hosts(words[0]);
    struct timer timer = {0, strtod(words[3], NULL)};
    const bool timed = strchr(words[3], 's');
    const struct dg_place_options options = {words[2], read_number(words[4]),
                                             timed ? DG_PLACE_UNLIMITED : read_number(words[3]),
                                             timed ? share_of_time : NULL, &timer};
    struct dg_buffer text = {0};
    struct dg_plan *plan;

    check(dg_file_read(words[1], 1024 * DG_MIB, &text, &error));
    check(dg_plan_parse(&plan, text.data, text.size, &error));

    size_t *host_of = allocate(dg_plan_ranks(plan), sizeof *host_of);
    timer.start = cpu_seconds();
    check(dg_place(hosts, plan, &options, host_of, &error));
    const double seconds = cpu_seconds() - timer.start;
    printf("%.15g\t%.6f\n", dg_place_cost(hosts, plan, host_of), seconds);
    free(host_of);
    dg_plan_free(plan);
    dg_hosts_free(hosts);
    dg_buffer_free(&text);
}

/* Host h is in site h modulo the number of sites. */
static struct dg_hosts *make_pool(size_t count, size_t sites, uint64_t *random)
{
    struct dg_hosts *hosts;

    check(dg_hosts_create(&hosts, count, &error));
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            dg_hosts_set_latency(hosts, a, b,
                                 (a % sites == b % sites ? 200 : 20000) *
                                     (1 + dg_prng_fraction(random) / 2));
    return hosts;
}

/* Places jobs with the default plan and budget, in a pool whose slots, speeds and loads change.
 * Prints the mean milliseconds, the share of jobs in one site, and the cost against CID's. */
void bench_live(char **words)
{
    const size_t count = read_number(words[0]), ranks = read_number(words[1]);
    const size_t sites = DG_MAX(count / SITE_HOSTS, 1);
    uint64_t random = 1;
    struct dg_hosts *hosts = make_pool(count, sites, &random);
    size_t *host_of = allocate(ranks, sizeof *host_of);
    double seconds = 0, in_one_site = 0, cost = 0, cid_cost = 0;
    struct dg_plan *plan;

    check(dg_plan_create_default(&plan, ranks, &error));
    for (int job = 0; job < LIVE_JOBS; job++) {
        size_t rank = 1;

        for (size_t host = 0; host < count; host++) {
            const double speed = 1 + dg_prng_fraction(&random) / 2;

            dg_hosts_set_speed(hosts, host, speed, dg_prng_fraction(&random) / 5);
            dg_hosts_set_slots(hosts, host, (unsigned)dg_prng_below(&random, 9));
        }
        seconds -= cpu_seconds();
        check(dg_place(hosts, plan, NULL, host_of, &error));
        seconds += cpu_seconds();
        while (rank < ranks && host_of[rank] % sites == host_of[0] % sites)
            rank++;
        in_one_site += rank == ranks;
        cost += dg_place_cost(hosts, plan, host_of);
        check(dg_place(hosts, plan, &(struct dg_place_options){.method = "cid"}, host_of, &error));
        cid_cost += dg_place_cost(hosts, plan, host_of);
    }
    printf("%.3f\t%.2f\t%.3f\n", 1000 * seconds / LIVE_JOBS, in_one_site / LIVE_JOBS,
           cid_cost > 0 ? cost / cid_cost : 1);
    free(host_of);
    dg_plan_free(plan);
    dg_hosts_free(hosts);
}
