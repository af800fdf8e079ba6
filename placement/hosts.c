#include "placement/hosts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* Bounded, so that no speed is worth a link between distant sites. */
#define MAX_SLOWNESS 9.0

static int fill_with_defaults(struct dg_hosts *hosts, size_t count, struct dg_error *error)
{
    /* One spare item each, because an allocation of nothing may give NULL. */
    hosts->names = calloc(count + 1, sizeof *hosts->names);
    hosts->slots = calloc(count + 1, sizeof *hosts->slots);
    hosts->speed = calloc(count + 1, sizeof *hosts->speed);
    hosts->load = calloc(count + 1, sizeof *hosts->load);
    if (!hosts->names || !hosts->slots || !hosts->speed || !hosts->load ||
        dg_square_init(&hosts->latency_us, count) < 0)
        return dg_error_no_memory(error);

    hosts->count = count;
    for (size_t host = 0; host < count; host++) {
        char name[24];

        snprintf(name, sizeof name, "%zu", host);
        if (dg_hosts_set_name(hosts, host, name, error) < 0)
            return -ENOMEM;
        hosts->slots[host] = 1;
    }
    return 0;
}

int dg_hosts_create(struct dg_hosts **out, size_t count, struct dg_error *error)
{
    if (count > DG_MAX_HOSTS)
        return dg_error_set(error, -EINVAL,
                            "%zu hosts are more than the limit of %d: leave some out", count,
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
    free(hosts->speed);
    free(hosts->load);
    dg_square_free(&hosts->latency_us);
    dg_square_free(&hosts->byte_us);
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

int dg_hosts_set_name(struct dg_hosts *hosts, size_t host, const char *name, struct dg_error *error)
{
    char *copy = strdup(name);

    if (!copy)
        return dg_error_no_memory(error);
    dg_text_make_printable(copy);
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
    dg_square_set(&hosts->latency_us, from, to, latency_us);
}

double dg_hosts_latency_us(const struct dg_hosts *hosts, size_t from, size_t to)
{
    const double latency_us = dg_square_get(&hosts->latency_us, from, to, INFINITY);

    return latency_us < INFINITY ? latency_us : dg_square_worst(&hosts->latency_us);
}

int dg_hosts_set_bandwidth(struct dg_hosts *hosts, size_t from, size_t to, double bytes_per_second,
                           struct dg_error *error)
{
    const bool is_measured = isfinite(bytes_per_second) && bytes_per_second > 0;

    if (!hosts->byte_us.cells && dg_square_init(&hosts->byte_us, hosts->count) < 0) {
        dg_square_free(&hosts->byte_us);
        return dg_error_no_memory(error);
    }
    dg_square_set(&hosts->byte_us, from, to, is_measured ? 1e6 / bytes_per_second : NAN);
    return 0;
}

struct dg_delays dg_hosts_delays(const struct dg_hosts *hosts)
{
    const double worst_byte_us = dg_square_worst(&hosts->byte_us);

    return (struct dg_delays){hosts, dg_square_worst(&hosts->latency_us),
                              worst_byte_us > 0 ? worst_byte_us : DG_GIGABIT_BYTE_US};
}

void dg_hosts_set_speed(struct dg_hosts *hosts, size_t host, double speed, double load)
{
    hosts->speed[host] = isfinite(speed) && speed > 0 ? speed : 0;
    hosts->load[host] = load > 0 ? DG_MIN(load, 1) : 0;
}

static double mean_known_speed(const struct dg_hosts *hosts)
{
    double mean = 1, known = 0;

    for (size_t host = 0; host < hosts->count; host++)
        if (hosts->speed[host] > 0)
            mean += (hosts->speed[host] - mean) / ++known;
    return mean;
}

void dg_hosts_slowness(const struct dg_hosts *hosts, double *slowness)
{
    const double mean = mean_known_speed(hosts);
    double *const speed = slowness;
    double fastest = 0;

    for (size_t host = 0; host < hosts->count; host++) {
        speed[host] =
            (hosts->speed[host] > 0 ? hosts->speed[host] : mean) * (1 - hosts->load[host]);
        if (hosts->slots[host] > 0)
            fastest = DG_MAX(fastest, speed[host]);
    }
    for (size_t host = 0; host < hosts->count; host++)
        slowness[host] =
            speed[host] >= fastest ? 0 : DG_MIN(fastest / speed[host] - 1, MAX_SLOWNESS);
}

static size_t find_root(size_t *parent, size_t host)
{
    while (parent[host] != host)
        host = parent[host] = parent[parent[host]];
    return host;
}

size_t dg_hosts_find_sites(const struct dg_hosts *hosts, double within_us, size_t *site_of)
{
    const struct dg_delays delays = dg_hosts_delays(hosts);
    size_t *const parent = site_of; /* never above the host itself */
    size_t count = 0;

    for (size_t a = 0; a < hosts->count; a++) {
        parent[a] = a;
        for (size_t b = 0; b < a; b++) {
            if (dg_delay_latency_us(&delays, a, b) > within_us)
                continue;

            const size_t one = find_root(parent, a), other = find_root(parent, b);
            parent[DG_MAX(one, other)] = DG_MIN(one, other);
        }
    }
    for (size_t host = 0; host < hosts->count; host++)
        site_of[host] = parent[host] == host ? count++ : site_of[parent[host]];
    return count;
}
