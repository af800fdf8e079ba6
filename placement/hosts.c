#include "placement/hosts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static int fill_with_defaults(struct dg_hosts *hosts, size_t count, struct dg_error *error)
{
    /* One spare item each, because an allocation of nothing may give NULL. */
    hosts->names = calloc(count + 1, sizeof *hosts->names);
    hosts->slots = calloc(count + 1, sizeof *hosts->slots);
    hosts->latency_us = calloc(count * count + 1, sizeof *hosts->latency_us);
    if (!hosts->names || !hosts->slots || !hosts->latency_us)
        return dg_error_no_memory(error);

    hosts->count = count;
    for (size_t from = 0; from < count; from++) {
        char name[24];

        snprintf(name, sizeof name, "%zu", from);
        if (dg_hosts_rename(hosts, from, name, error) < 0)
            return -ENOMEM;
        hosts->slots[from] = 1;
        for (size_t to = 0; to < count; to++)
            dg_hosts_set_latency(hosts, from, to, NAN);
    }
    return 0;
}

int dg_hosts_create(struct dg_hosts **out, size_t count, struct dg_error *error)
{
    if (count > DG_MAX_HOSTS)
        return dg_error_set(error, -EINVAL, "%zu hosts are more than the limit of %d", count,
                            DG_MAX_HOSTS);

    struct dg_hosts *hosts = calloc(1, sizeof *hosts);
    if (!hosts)
        return dg_error_no_memory(error);

    const int rc = fill_with_defaults(hosts, count, error);
    if (rc < 0)
        dg_hosts_free(hosts);
    else
        *out = hosts;
    return rc;
}

void dg_hosts_free(struct dg_hosts *hosts)
{
    if (!hosts)
        return;
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->names[i]);
    free(hosts->names);
    free(hosts->slots);
    free(hosts->latency_us);
    free(hosts);
}

size_t dg_hosts_count(const struct dg_hosts *hosts)
{
    return hosts->count;
}

const char *dg_hosts_name(const struct dg_hosts *hosts, size_t host)
{
    return hosts->names[host];
}

int dg_hosts_rename(struct dg_hosts *hosts, size_t host, const char *name, struct dg_error *error)
{
    char *copy = strdup(name);

    if (!copy)
        return dg_error_no_memory(error);
    free(hosts->names[host]);
    hosts->names[host] = copy;
    return 0;
}

void dg_hosts_set_slots(struct dg_hosts *hosts, size_t host, unsigned slots)
{
    hosts->slots[host] = slots;
}

void dg_hosts_set_latency(struct dg_hosts *hosts, size_t from, size_t to, double latency_us)
{
    if (from != to)
        hosts->latency_us[from * hosts->count + to] =
            isfinite(latency_us) && latency_us >= 0 ? latency_us : NAN;
}

double dg_hosts_worst_latency(const struct dg_hosts *hosts)
{
    double worst_us = 0;

    for (size_t i = 0; i < hosts->count * hosts->count; i++)
        if (hosts->latency_us[i] > worst_us)
            worst_us = hosts->latency_us[i];
    return worst_us;
}
