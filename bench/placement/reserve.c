#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/reservation.h>

#include "base/prng.h"
#include "bench.h"

enum {
    CASES = 5,
    FIFTH = 5, /* the pool's amounts are multiples of this, so that a fifth of each is whole */
};

static uint32_t draw(uint64_t *random, uint32_t low, uint32_t high)
{
    return FIFTH * (low + (uint32_t)dg_prng_below(random, high - low + 1));
}

static struct dg_subnet *make_pool(size_t count, uint64_t density, uint64_t *random)
{
    struct dg_subnet *pool;

    check(dg_subnet_create(&pool, count, &error));
    for (size_t from = 0; from < count; from++) {
        dg_subnet_set_speed(pool, from, draw(random, 200, 3000));
        for (size_t to = 0; to < count; to++)
            if (dg_prng_below(random, 100) < density)
                dg_subnet_set_bandwidth(pool, from, to, draw(random, 10, 100));
    }
    return pool;
}

/* Copies some of the hosts, and half of the links among them, at a fifth of the amounts. */
static struct dg_subnet *plant(const struct dg_subnet *pool, size_t count, uint64_t *random)
{
    size_t *hosts = allocate(dg_subnet_vertices(pool), sizeof *hosts);
    struct dg_subnet *request;

    for (size_t i = 0; i < dg_subnet_vertices(pool); i++) {
        const size_t other = dg_prng_below(random, i + 1);

        hosts[i] = hosts[other];
        hosts[other] = i;
    }
    check(dg_subnet_create(&request, count, &error));
    for (size_t from = 0; from < count; from++) {
        dg_subnet_set_speed(request, from, dg_subnet_speed(pool, hosts[from]) / FIFTH);
        for (size_t to = 0; to < count; to++)
            if (dg_prng_below(random, 2))
                dg_subnet_set_bandwidth(request, from, to,
                                        dg_subnet_bandwidth(pool, hosts[from], hosts[to]) / FIFTH);
    }
    free(hosts);
    return request;
}

/* Prints how many of the cases were solved, and the mean seconds of all. Any other answer than a
 * sub-network that can be reserved, or "timed out", is a failure. */
void bench_reserve(char **words)
{
    const size_t count = read_number(words[0]), vertices = count * read_number(words[1]) / 100;
    const struct dg_subnet_search search = {read_number(words[4]),
                                            .without_filter = strcmp(words[3], "filter") != 0};
    size_t *host_of = allocate(vertices, sizeof *host_of);
    double seconds = 0;
    int solved = 0;

    for (uint64_t seed = 1; seed <= CASES; seed++) {
        uint64_t random = seed;
        struct dg_subnet *pool = make_pool(count, read_number(words[2]), &random);
        struct dg_subnet *request = plant(pool, vertices, &random);

        seconds -= cpu_seconds();
        const int rc = dg_subnet_find(pool, request, &search, host_of, &error);
        seconds += cpu_seconds();
        if (rc != -ETIMEDOUT)
            check(rc < 0 ? rc : dg_subnet_reserve(pool, request, host_of, &error));
        solved += rc == 0;
        dg_subnet_free(request);
        dg_subnet_free(pool);
    }
    printf("%d/%d\t%.4f\n", solved, CASES, seconds / CASES);
    free(host_of);
}
