/* Keeps the amounts, and the reservations on them. */
#include "placement/reservation/subnet.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "placement/hosts.h"

int dg_subnet_create(struct dg_subnet **out, size_t vertices, struct dg_error *error)
{
    if (vertices > DG_MAX_HOSTS)
        return dg_error_set(error, -EINVAL,
                            "%zu hosts are more than the limit of %d: leave some out", vertices,
                            DG_MAX_HOSTS);

    struct dg_subnet *net = calloc(1, sizeof *net);
    if (!net)
        return dg_error_no_memory(error);
    *net = (struct dg_subnet){vertices, calloc(vertices * vertices + 1, sizeof *net->whole),
                              calloc(vertices * vertices + 1, sizeof *net->reserved)};
    if (!net->whole || !net->reserved) {
        dg_subnet_free(net);
        return dg_error_no_memory(error);
    }
    *out = net;
    return 0;
}

void dg_subnet_free(struct dg_subnet *net)
{
    if (!net)
        return;
    free(net->whole);
    free(net->reserved);
    free(net);
}

size_t dg_subnet_vertices(const struct dg_subnet *net)
{
    return net->count;
}

void dg_subnet_set_speed(struct dg_subnet *net, size_t vertex, uint32_t speed)
{
    net->whole[vertex * net->count + vertex] = speed;
}

void dg_subnet_set_bandwidth(struct dg_subnet *net, size_t from, size_t to, uint32_t bandwidth)
{
    if (from != to)
        net->whole[from * net->count + to] = bandwidth;
}

uint32_t dg_subnet_speed(const struct dg_subnet *net, size_t vertex)
{
    return dg_subnet_free_at(net, vertex, vertex);
}

uint32_t dg_subnet_bandwidth(const struct dg_subnet *net, size_t from, size_t to)
{
    return from == to ? 0 : dg_subnet_free_at(net, from, to);
}

enum change {
    RESERVE,
    RESTORE,
    RELEASE,
};

static int check_hosts(const struct dg_subnet *pool, const struct dg_subnet *request,
                       const size_t *host_of, struct dg_error *error)
{
    uint64_t seen[DG_MAX_HOSTS / 64 + 1] = {0};

    for (size_t vertex = 0; vertex < request->count; vertex++) {
        if (host_of[vertex] >= pool->count || dg_bits_have(seen, host_of[vertex]))
            return dg_error_set(error, -EINVAL, "host %zu is not in the pool, or is named twice",
                                host_of[vertex]);
        dg_bits_add(seen, host_of[vertex]);
    }
    return 0;
}

static int check_amount(const struct dg_subnet *pool, size_t from, size_t to, uint32_t amount,
                        enum change change, struct dg_error *error)
{
    static const char *const states[] = {"free", "left to count", "reserved"};
    const uint32_t reserved = pool->reserved[from * pool->count + to];
    const uint32_t limits[] = {dg_subnet_free_at(pool, from, to), UINT32_MAX - reserved, reserved};
    const int code = change == RESERVE ? -ENOSPC : -EINVAL;

    if (amount <= limits[change])
        return 0;
    if (from == to)
        return dg_error_set(error, code, "host %zu has a speed of %u %s, not %u", from,
                            limits[change], states[change], amount);
    return dg_error_set(error, code, "the link from host %zu to %zu has %u %s, not %u", from, to,
                        limits[change], states[change], amount);
}

static int apply(struct dg_subnet *pool, const struct dg_subnet *request, const size_t *host_of,
                 enum change change, struct dg_error *error)
{
    const size_t count = request->count;
    int rc = check_hosts(pool, request, host_of, error);

    for (size_t i = 0; rc == 0 && i < count * count; i++)
        rc = check_amount(pool, host_of[i / count], host_of[i % count], request->whole[i], change,
                          error);
    for (size_t i = 0; rc == 0 && i < count * count; i++) {
        uint32_t *reserved = &pool->reserved[host_of[i / count] * pool->count + host_of[i % count]];

        *reserved =
            change == RELEASE ? *reserved - request->whole[i] : *reserved + request->whole[i];
    }
    return rc;
}

int dg_subnet_reserve(struct dg_subnet *pool, const struct dg_subnet *request,
                      const size_t *host_of, struct dg_error *error)
{
    return apply(pool, request, host_of, RESERVE, error);
}

int dg_subnet_restore(struct dg_subnet *pool, const struct dg_subnet *request,
                      const size_t *host_of, struct dg_error *error)
{
    return apply(pool, request, host_of, RESTORE, error);
}

int dg_subnet_release(struct dg_subnet *pool, const struct dg_subnet *request,
                      const size_t *host_of, struct dg_error *error)
{
    return apply(pool, request, host_of, RELEASE, error);
}
