#include "survey/chart.h"

#include <stdlib.h>

#include <deskgrid/estimate.h>

/* For two slaves of a pool in which nothing is measured yet. It only has to be more than the
 * nothing between ranks of one slave. */
#define UNMEASURED_US 1000.0

struct reading {
    uint32_t from, to, kb_per_s;
    float rtt_us;
};

static void copy_legs(struct dg_chart *chart, const struct dg_post *post, size_t from)
{
    chart->reach[from] = post->reach;
    for (const struct dg_leg *leg = post->legs; leg < post->legs + post->leg_count; leg++) {
        const size_t to = chart->host_of[leg->to];
        const struct reading reading = {(uint32_t)from, (uint32_t)to, leg->kb_per_s,
                                        (float)leg->rtt_ns / DG_US};

        if (leg->samples > 0 && to != DG_UNCHARTED)
            dg_buffer_append(&chart->readings, &reading, sizeof reading);
    }
}

struct dg_chart *dg_chart_sketch(const struct dg_survey *survey,
                                 struct dg_pool_slave *const *slaves, size_t count)
{
    struct dg_chart *chart = malloc(sizeof *chart);

    if (!chart)
        return NULL;
    *chart = (struct dg_chart){.count = count,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .references = 1,
                               .pool_count = survey->pool->count,
                               .seed = survey->news};
    chart->slaves = dg_arena_array(&chart->arena, count, sizeof *chart->slaves);
    chart->reach = dg_arena_array(&chart->arena, count, sizeof *chart->reach);
    chart->host_of = dg_arena_array(&chart->arena, chart->pool_count, sizeof *chart->host_of);
    if (!chart->arena.failed) {
        for (size_t i = 0; i < chart->pool_count; i++)
            chart->host_of[i] = DG_UNCHARTED;
        for (size_t host = 0; host < count; host++) {
            chart->slaves[host] = slaves[host];
            slaves[host]->pins++;
            chart->host_of[slaves[host]->index] = host;
        }
        for (size_t host = 0; host < count; host++)
            if (dg_survey_post(survey, slaves[host]->index))
                copy_legs(chart, dg_survey_post(survey, slaves[host]->index), host);
    }
    if (!chart->arena.failed && !chart->readings.failed)
        return chart;
    dg_chart_release(chart);
    return NULL;
}

static int estimate_latencies(struct dg_chart *chart, struct dg_error *error)
{
    struct dg_estimate *estimate;

    chart->wishes = dg_arena_array(&chart->arena, chart->count, sizeof *chart->wishes);
    chart->wish_counts = dg_arena_array(&chart->arena, chart->count, sizeof *chart->wish_counts);
    if (chart->arena.failed || dg_estimate_create(&estimate, chart->hosts, chart->seed, error) < 0)
        return dg_error_no_memory(error);
    for (size_t host = 0; host < chart->count; host++)
        chart->wish_counts[host] =
            dg_estimate_choose_probes(estimate, host, chart->wishes[host], DG_SURVEY_WISHES);
    dg_estimate_fill(estimate, chart->hosts);
    dg_estimate_free(estimate);
    return 0;
}

/* Measured that way, else the other way, else by what the two ends have reached. */
static int settle_bandwidths(struct dg_chart *chart, struct dg_error *error)
{
    int rc = 0;

    for (size_t from = 0; from < chart->count; from++) {
        for (size_t to = 0; to < from && rc == 0; to++) {
            uint32_t *out = &chart->kb_per_s[from * chart->count + to];
            uint32_t *back = &chart->kb_per_s[to * chart->count + from];

            if (*out == 0)
                *out = *back ? *back
                             : dg_reach_kb_per_s(chart->reach[from], chart->reach[to],
                                                 dg_hosts_latency_us(chart->hosts, from, to));
            if (*back == 0)
                *back = *out;
            if (*out > 0 &&
                (rc = dg_hosts_set_bandwidth(chart->hosts, from, to, 1e3 * *out, error)) == 0)
                rc = dg_hosts_set_bandwidth(chart->hosts, to, from, 1e3 * *back, error);
        }
    }
    return rc;
}

int dg_chart_draw(struct dg_chart *chart, struct dg_error *error)
{
    const struct reading *readings = (const void *)chart->readings.data;
    const size_t count = chart->readings.size / sizeof *readings;
    int rc = dg_hosts_create(&chart->hosts, chart->count, error);

    if (rc < 0)
        return rc;
    chart->kb_per_s =
        dg_arena_array(&chart->arena, chart->count * chart->count, sizeof *chart->kb_per_s);
    if (!chart->kb_per_s)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < count; i++) {
        dg_hosts_set_latency(chart->hosts, readings[i].from, readings[i].to, readings[i].rtt_us);
        chart->kb_per_s[readings[i].from * chart->count + readings[i].to] = readings[i].kb_per_s;
    }
    dg_buffer_free(&chart->readings);
    if (count == 0 && chart->count > 1) /* the others then take this, the largest, as theirs */
        dg_hosts_set_latency(chart->hosts, 0, 1, UNMEASURED_US);
    if (chart->count > DG_ALL_PAIRS_LIMIT && (rc = estimate_latencies(chart, error)) < 0)
        return rc;
    return settle_bandwidths(chart, error);
}

struct dg_chart *dg_chart_hold(struct dg_chart *chart)
{
    chart->references++;
    return chart;
}

void dg_chart_release(struct dg_chart *chart)
{
    if (!chart || --chart->references > 0)
        return;
    for (size_t host = 0; chart->slaves && host < chart->count && chart->slaves[host]; host++)
        chart->slaves[host]->pins--;
    dg_hosts_free(chart->hosts);
    dg_buffer_free(&chart->readings);
    dg_arena_free(&chart->arena);
    pthread_mutex_destroy(&chart->lock);
    free(chart);
}

size_t dg_chart_host(const struct dg_chart *chart, const struct dg_pool_slave *slave)
{
    return chart && slave->index < chart->pool_count ? chart->host_of[slave->index] : DG_UNCHARTED;
}
