#include "survey/surveyor.h"

#include "protocol/rank_link.h"
#include "scheduler/gang.h"

#define STALE_NS (300 * DG_SECOND) /* a chart, even without new pairs */
#define TELLING_BYTES (4 * DG_MIB) /* a smaller transfer says little about its link */

enum {
    DRAWING_REST = 40, /* times as long as the last drawing took */
    WATCHED_PER_TICK = 32,
};

void dg_surveyor_init(struct dg_surveyor *surveyor, const struct dg_pool *pool,
                      struct dg_courier *courier, bool uses_ballast)
{
    *surveyor = (struct dg_surveyor){.courier = courier, .uses_ballast = uses_ballast};
    dg_survey_init(&surveyor->survey, pool);
}

void dg_surveyor_close(struct dg_surveyor *surveyor)
{
    dg_timer_stop(&surveyor->timer);
    dg_errand_abandon(&surveyor->drawing);
    dg_chart_release(surveyor->draft);
    dg_chart_release(surveyor->chart);
    dg_survey_free(&surveyor->survey);
}

static void ask(struct dg_surveyor *surveyor, const struct dg_post *post,
                const struct dg_post *other, const struct dg_pair *pair)
{
    const struct dg_measure measure = {other->slave->id, other->slave->card, post == pair->leader,
                                       pair->has_ballast};

    dg_courier_send(surveyor->courier, post->slave->peer,
                    &(struct dg_message){.type = DG_MSG_MEASURE, .measure = measure});
}

static void ask_pairs(struct dg_surveyor *surveyor)
{
    if (surveyor->is_paused)
        return;
    for (const struct dg_pair *pair; (pair = dg_survey_next(&surveyor->survey, dg_now_ns()));) {
        ask(surveyor, pair->follower, pair->leader, pair);
        ask(surveyor, pair->leader, pair->follower, pair);
    }
}

static void draw(void *context)
{
    struct dg_surveyor *surveyor = context;

    surveyor->drawing_rc = dg_chart_draw(surveyor->draft, NULL);
    surveyor->drawing_cpu_ns = dg_thread_cpu_ns();
}

static void pass_on_wishes(struct dg_survey *survey, const struct dg_chart *chart)
{
    for (size_t host = 0; chart->wishes && host < chart->count; host++) {
        uint32_t partners[DG_SURVEY_WISHES];

        for (size_t i = 0; i < chart->wish_counts[host]; i++)
            partners[i] = (uint32_t)chart->slaves[chart->wishes[host][i]]->index;
        dg_survey_wish(survey, chart->slaves[host], partners, (unsigned)chart->wish_counts[host]);
    }
}

static void on_drawn(void *context)
{
    struct dg_surveyor *surveyor = context;
    struct dg_chart *spare = surveyor->draft;

    if (surveyor->drawing_rc == 0) {
        spare = surveyor->chart;
        surveyor->chart = surveyor->draft;
        pass_on_wishes(&surveyor->survey, surveyor->chart);
    }
    surveyor->draft = NULL;
    surveyor->drawn_ns = dg_now_ns();
    dg_chart_release(spare);
}

/* After a failure, the next tick tries again. */
static void begin_chart(struct dg_surveyor *surveyor)
{
    const struct dg_pool *pool = surveyor->survey.pool;
    struct dg_pool_slave *slaves[DG_CHART_LIMIT];
    size_t count = 0;

    for (size_t i = 0; i < pool->count && count < DG_CHART_LIMIT; i++)
        if (pool->slaves[i]->presence == DG_PRESENT)
            slaves[count++] = pool->slaves[i];
    surveyor->drawn_news = surveyor->survey.news;
    surveyor->draft = dg_chart_sketch(&surveyor->survey, slaves, count);
    if (surveyor->draft && dg_errand_start(&surveyor->drawing, surveyor->courier->loop, draw,
                                           on_drawn, surveyor, NULL) == 0)
        return;
    dg_chart_release(surveyor->draft);
    surveyor->draft = NULL;
}

static void review_chart(struct dg_surveyor *surveyor, uint64_t now_ns)
{
    const uint64_t age_ns = now_ns - surveyor->drawn_ns;

    if (!dg_survey_is_sampled(&surveyor->survey)) {
        dg_chart_release(surveyor->chart);
        surveyor->chart = NULL;
    } else if (!surveyor->draft && age_ns >= DRAWING_REST * surveyor->drawing_cpu_ns &&
               (!surveyor->chart || surveyor->drawn_news != surveyor->survey.news ||
                age_ns >= STALE_NS)) {
        begin_chart(surveyor);
    }
}

/* The files that the master sends show the bandwidth even of a slave that has no partner. */
static void watch_transfers(struct dg_surveyor *surveyor)
{
    const struct dg_pool *pool = surveyor->survey.pool;

    for (size_t i = 0; i < DG_MIN(pool->count, WATCHED_PER_TICK); i++) {
        const struct dg_pool_slave *slave = pool->slaves[++surveyor->watched % pool->count];
        struct dg_peer_stats stats;

        if (slave->presence == DG_PRESENT &&
            dg_office_peer_stats(surveyor->courier->office, slave->peer, &stats) == 0 &&
            stats.packed_bytes >= TELLING_BYTES)
            dg_survey_witness(&surveyor->survey, slave, NULL, stats.link.rate_bytes_per_s / 1000);
    }
}

static void tick(void *context)
{
    struct dg_surveyor *surveyor = context;
    const uint64_t now_ns = dg_now_ns();

    dg_timer_start(surveyor->courier->loop, &surveyor->timer, DG_SURVEY_TICK_NS, tick, surveyor);
    dg_survey_tick(&surveyor->survey, now_ns, surveyor->uses_ballast);
    ask_pairs(surveyor);
    watch_transfers(surveyor);
    review_chart(surveyor, now_ns);
}

void dg_surveyor_welcome(struct dg_surveyor *surveyor, struct dg_pool_slave *slave)
{
    dg_survey_welcome(&surveyor->survey, slave, dg_now_ns());
    ask_pairs(surveyor);
    if (!dg_timer_is_started(&surveyor->timer))
        dg_timer_start(surveyor->courier->loop, &surveyor->timer, DG_SURVEY_TICK_NS, tick,
                       surveyor);
}

void dg_surveyor_hear(struct dg_surveyor *surveyor, const struct dg_pool_slave *slave,
                      const struct dg_measured *measured)
{
    dg_survey_record(&surveyor->survey, slave, measured);
    if (measured->done) {
        dg_survey_finish(&surveyor->survey, slave, measured->slave);
        ask_pairs(surveyor);
    }
}

void dg_surveyor_overhear(struct dg_surveyor *surveyor, const struct dg_job *job,
                          const struct dg_pool_slave *slave, const struct dg_message *report)
{
    const struct dg_connection_views *connections = &report->connections.connections;

    if (!dg_gang_runs(job, slave, (struct dg_unit){report->rank, report->attempt}))
        return;
    for (size_t i = 0; i < DG_MIN(connections->count, DG_RANK_CONNECTION_LIMIT); i++) {
        const struct dg_connection_view *view = &connections->items[i];

        if (view->peer < job->spec->mpi.ranks && view->packed_bytes >= TELLING_BYTES)
            dg_survey_witness(&surveyor->survey, slave, job->gang->ranks[view->peer].share->slave,
                              view->kb_per_s);
    }
}
