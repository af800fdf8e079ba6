#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <deskgrid/estimate.h>

#include "bench.h"

enum {
    PROBES_PER_ROUND = 8,
    RANKS = 32,
};

static double true_latency_us(const struct dg_hosts *truth, size_t a, size_t b)
{
    return (dg_hosts_latency_us(truth, a, b) + dg_hosts_latency_us(truth, b, a)) / 2;
}

static void probe_once(struct dg_hosts *known, const struct dg_hosts *truth, uint64_t seed)
{
    struct dg_estimate *estimate;

    check(dg_estimate_create(&estimate, known, seed, &error));
    for (size_t host = 0; host < dg_hosts_count(known); host++) {
        size_t partners[PROBES_PER_ROUND];

        for (size_t i = dg_estimate_choose_probes(estimate, host, partners, PROBES_PER_ROUND); i--;)
            dg_hosts_set_latency(known, host, partners[i],
                                 true_latency_us(truth, host, partners[i]));
    }
    dg_estimate_free(estimate);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* What a job truly costs, if it is placed by what is known. */
static double job_cost(const struct dg_hosts *known, const struct dg_hosts *truth)
{
    size_t host_of[RANKS];
    struct dg_plan *plan;

    check(dg_plan_create_default(&plan, RANKS, &error));
    check(dg_place(known, plan, NULL, host_of, &error));

    const double cost = dg_place_cost(truth, plan, host_of);
    dg_plan_free(plan);
    return cost;
}

/* Each host makes so many probes, in rounds. Prints the share of pairs measured, the median and the
 * 90th percentile of the relative error on the others, a job's cost against that with the whole
 * table, and the seconds to fit and to fill. */
void bench_estimate(char **words)
{
    struct dg_hosts *truth = read_hosts(words[0]), *known;
    const size_t count = dg_hosts_count(truth), pairs = count * (count - 1) / 2;
    double *errors = allocate(pairs, sizeof *errors);
    struct dg_estimate *estimate;
    size_t estimated = 0;

    check(dg_hosts_create(&known, count, &error));
    for (uint64_t round = 0; round < read_number(words[1]) / PROBES_PER_ROUND; round++)
        probe_once(known, truth, round);

    const double start = cpu_seconds();
    check(dg_estimate_create(&estimate, known, 0, &error));
    const double fitted = cpu_seconds();
    dg_estimate_fill(estimate, known);
    const double filled = cpu_seconds();

    for (size_t a = 0; a < count; a++) {
        for (size_t b = 0; b < a; b++) {
            const double latency_us = true_latency_us(truth, a, b);

            if (dg_hosts_latency_us(known, a, b) == dg_estimate_latency_us(estimate, a, b))
                errors[estimated++] = fabs(dg_hosts_latency_us(known, a, b) / latency_us - 1);
        }
    }
    qsort(errors, estimated, sizeof *errors, compare_doubles);
    printf("%.3f\t%.3f\t%.3f\t%.3f\t%.3f\t%.3f\n", 1 - (double)estimated / (double)pairs,
           errors[estimated / 2], errors[estimated * 9 / 10],
           job_cost(known, truth) / job_cost(truth, truth), fitted - start, filled - fitted);
    dg_estimate_free(estimate);
    dg_hosts_free(known);
    dg_hosts_free(truth);
    free(errors);
}
