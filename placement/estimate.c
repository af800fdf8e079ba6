/* Gives each host a point in space and a height, so that a latency is the distance between two
 * points plus both heights (as in the Vivaldi system). An estimate is then corrected by how wrong
 * that model is on the measured pairs that lie closest to it. */
#include <deskgrid/estimate.h>

#include <errno.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/prng.h"
#include "placement/entries.h"
#include "placement/heat.h"
#include "placement/hosts.h"

enum {
    DIMENSIONS = 7,
    ROUNDS = 150,
    MAX_SAMPLES = 128, /* for each host, so that a well measured table costs no more */
    MAX_NEAR_PROBES = 64,
};

struct point {
    float at[DIMENSIONS], height;
};

/* Latencies here are in units of the largest. */
struct sample {
    uint32_t other;
    float latency;
    float error; /* the latency less the model's */
};

struct host {
    struct point point;
    struct sample *samples;
    uint32_t sample_count;
    uint32_t island; /* the same for hosts that measurements join */
};

struct dg_estimate {
    size_t count;
    struct host *hosts;
    uint8_t *is_measured; /* a bit for each pair */
    double unit_us;
    uint64_t seed;
    struct dg_arena arena;
};

static float span(const struct point *a, const struct point *b)
{
    float squares = 0;

    for (int i = 0; i < DIMENSIONS; i++)
        squares += (a->at[i] - b->at[i]) * (a->at[i] - b->at[i]);
    return sqrtf(squares);
}

static float modelled(const struct point *a, const struct point *b)
{
    return span(a, b) + a->height + b->height;
}

static bool is_measured(const struct dg_estimate *estimate, size_t a, size_t b)
{
    const size_t bit = a * estimate->count + b;

    return estimate->is_measured[bit / 8] >> bit % 8 & 1;
}

/* Keeps the nearest half of what there is room for, and a random choice of the rest. */
static void take_samples(struct dg_estimate *estimate, const struct dg_square *table, size_t from,
                         struct dg_entry *entries, uint64_t *random)
{
    const double *row = dg_square_row(table, from);
    struct host *host = &estimate->hosts[from];
    size_t count = 0;

    for (uint32_t to = 0; to < table->count; to++) {
        const size_t bit = from * table->count + to;

        if (to == from || isinf(row[to]))
            continue;
        estimate->is_measured[bit / 8] |= (uint8_t)(1 << bit % 8);
        entries[count++] =
            (struct dg_entry){fabs(row[to]) / 2 + fabs(dg_square_row(table, to)[from]) / 2, to, 1};
    }
    dg_entries_select(entries, count, MAX_SAMPLES / 2);
    host->sample_count = (uint32_t)DG_MIN(count, MAX_SAMPLES);
    host->samples = dg_arena_array(&estimate->arena, host->sample_count, sizeof *host->samples);
    for (size_t i = 0; host->samples && i < host->sample_count; i++) {
        const size_t pick = i < MAX_SAMPLES / 2 ? i : i + dg_prng_below(random, count - i);

        host->samples[i] = (struct sample){entries[pick].number,
                                           (float)(entries[pick].score / estimate->unit_us), 0};
        entries[pick] = entries[i];
    }
}

static void find_islands(struct dg_estimate *estimate, struct dg_entry *queue)
{
    for (uint32_t first = 0; first < estimate->count; first++) {
        size_t length = 0;

        if (estimate->hosts[first].island > 0)
            continue;
        estimate->hosts[first].island = first + 1;
        for (queue[length++].number = first; length > 0;) {
            const uint32_t from = queue[--length].number;

            for (uint32_t to = first; to < estimate->count; to++) {
                if (is_measured(estimate, from, to) && estimate->hosts[to].island == 0) {
                    estimate->hosts[to].island = first + 1;
                    queue[length++].number = to;
                }
            }
        }
    }
}

/* Moves a point towards agreeing with one sample. An error counts for at most a share of the
 * latency, which keeps a wild measurement from dragging the point away. */
static void pull(struct point *point, const struct point *other, float latency, float rate)
{
    const float distance = span(point, other) + 1e-9F;
    const float model = distance + point->height + other->height;
    const float limit = DG_MAX(model, latency) * (0.05F + rate);
    const float step = rate * DG_CLAMP(latency - model, -limit, limit);

    for (int i = 0; i < DIMENSIONS; i++)
        point->at[i] += (point->at[i] - other->at[i]) * DG_MAX(step / distance, -1.0F);
    point->height = DG_MAX(point->height + step / 4, 0);
}

static void fit(struct dg_estimate *estimate, uint64_t *random)
{
    struct host *const hosts = estimate->hosts, *const end = hosts + estimate->count;

    for (struct host *host = hosts; host < end; host++)
        for (int i = 0; i < DIMENSIONS; i++)
            host->point.at[i] = (float)dg_prng_fraction(random) / 100;
    for (int round = 0; round < ROUNDS; round++) {
        const float rate = dg_heat_between(0.8F, 0.02F, (double)round / ROUNDS);

        for (struct host *host = hosts; host < end; host++) {
            for (uint32_t i = 0; i < host->sample_count; i++) {
                const struct sample *sample =
                    &host->samples[dg_prng_below(random, host->sample_count)];

                pull(&host->point, &hosts[sample->other].point, sample->latency, rate);
            }
        }
    }
    for (struct host *host = hosts; host < end; host++)
        for (struct sample *s = host->samples; s < host->samples + host->sample_count; s++)
            s->error = s->latency - modelled(&host->point, &hosts[s->other].point);
}

static int build(struct dg_estimate *estimate, const struct dg_square *table)
{
    struct dg_arena *arena = &estimate->arena;
    struct dg_entry *scratch = dg_arena_array(arena, table->count, sizeof *scratch);
    uint64_t random = estimate->seed;

    estimate->hosts = dg_arena_array(arena, table->count, sizeof *estimate->hosts);
    estimate->is_measured = dg_arena_array(arena, table->count * table->count / 8 + 1, 1);
    for (size_t host = 0; !arena->failed && host < table->count; host++)
        take_samples(estimate, table, host, scratch, &random);
    if (arena->failed)
        return -ENOMEM;
    find_islands(estimate, scratch);
    fit(estimate, &random);
    return 0;
}

int dg_estimate_create(struct dg_estimate **out, const struct dg_hosts *measured, uint64_t seed,
                       struct dg_error *error)
{
    struct dg_estimate *estimate = calloc(1, sizeof *estimate);
    const double worst_us = dg_square_worst(&measured->latency_us);

    if (!estimate)
        return dg_error_no_memory(error);
    *estimate = (struct dg_estimate){measured->count, .unit_us = DG_MAX(worst_us, 1), .seed = seed};
    if (build(estimate, &measured->latency_us) < 0) {
        dg_estimate_free(estimate);
        return dg_error_no_memory(error);
    }
    *out = estimate;
    return 0;
}

void dg_estimate_free(struct dg_estimate *estimate)
{
    if (estimate)
        dg_arena_free(&estimate->arena);
    free(estimate);
}

/* Adds up the errors of the samples of `from`, the more the nearer their other end is to `to`. */
static void gather_errors(const struct dg_estimate *estimate, const struct host *from,
                          const struct host *to, float model, float *errors, float *weights)
{
    for (const struct sample *s = from->samples; s < from->samples + from->sample_count; s++) {
        const float aside = span(&estimate->hosts[s->other].point, &to->point) / model;
        const float closeness = 1 / (0.01F + aside * aside), weight = closeness * closeness;

        *errors += weight * DG_CLAMP(s->error, -model / 2, model / 2);
        *weights += weight;
    }
}

double dg_estimate_latency_us(const struct dg_estimate *estimate, size_t a, size_t b)
{
    const struct host *one = &estimate->hosts[DG_MIN(a, b)],
                      *other = &estimate->hosts[DG_MAX(a, b)];
    const float model = modelled(&one->point, &other->point);
    float errors = 0, weights = 100; /* for trusting the model as it is */

    if (one->island != other->island)
        return -1;
    if (a == b || model == 0)
        return 0;
    gather_errors(estimate, one, other, model, &errors, &weights);
    gather_errors(estimate, other, one, model, &errors, &weights);
    return (model + errors / weights) * estimate->unit_us;
}

void dg_estimate_fill(const struct dg_estimate *estimate, struct dg_hosts *hosts)
{
    for (size_t a = 0; a < estimate->count; a++) {
        for (size_t b = 0; b < a; b++) {
            if (!isinf(dg_square_row(&hosts->latency_us, a)[b]))
                continue;

            const double latency_us = dg_estimate_latency_us(estimate, a, b);
            dg_hosts_set_latency(hosts, a, b, latency_us);
            dg_hosts_set_latency(hosts, b, a, latency_us);
        }
    }
}

/* Heights are left out: they would send every host to the same few. */
static size_t choose_near(const struct dg_estimate *estimate, size_t host, size_t *partners,
                          size_t wanted)
{
    const struct host *self = &estimate->hosts[host];
    float spans[MAX_NEAR_PROBES];
    size_t count = 0;

    for (size_t other = 0; wanted > 0 && other < estimate->count; other++) {
        const float distance = span(&self->point, &estimate->hosts[other].point);

        if (other == host || estimate->hosts[other].island != self->island ||
            is_measured(estimate, host, other) || (count == wanted && distance >= spans[count - 1]))
            continue;

        size_t at = count < wanted ? count++ : count - 1;
        for (; at > 0 && spans[at - 1] > distance; at--) {
            spans[at] = spans[at - 1];
            partners[at] = partners[at - 1];
        }
        spans[at] = distance;
        partners[at] = other;
    }
    return count;
}

static bool is_among(const size_t *partners, size_t count, size_t host)
{
    while (count > 0 && partners[count - 1] != host)
        count--;
    return count > 0;
}

/* All hosts look round the pool by the same random offsets, so each is chosen equally often. The
 * offsets that chance misses are tried last. */
size_t dg_estimate_choose_probes(const struct dg_estimate *estimate, size_t host, size_t *partners,
                                 size_t count)
{
    uint64_t random = estimate->seed;
    size_t chosen = choose_near(estimate, host, partners, DG_MIN(count / 2, MAX_NEAR_PROBES));

    for (size_t i = 0; chosen < count && i / 2 < estimate->count; i++) {
        const uint64_t offset = i < estimate->count ? dg_prng_next(&random) >> 1 : i;
        const size_t other = (host + offset) % estimate->count;

        if (other != host && !is_measured(estimate, host, other) &&
            !is_among(partners, chosen, other))
            partners[chosen++] = other;
    }
    return chosen;
}
