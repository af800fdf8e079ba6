/* How much the master and its dashboard put into one answer. Names are as long as they can be, so
 * that the answers are too. */
#include <sys/resource.h>

#include "dashboard/internal.h"
#include "pool.h"

static void commit(void)
{
    assert_int_equal(dg_store_commit(pool.master->store, false, NULL), 0);
}

/* Adds jobs until there are so many. */
static void store_jobs(uint64_t count, enum dg_job_state state, unsigned ranks)
{
    static struct dg_rank_view views[DG_RANK_LIMIT];
    struct dg_job_record record = {
        .view = {.state = state, "n", pool.user.name, .ranks = {views, ranks}}};

    for (unsigned i = 0; i < ranks; i++)
        views[i] = (struct dg_rank_view){i, "elm", .state = state};
    while (pool.master->last_job < count) {
        record.view.id = ++pool.master->last_job;
        dg_store_save_job(pool.master->store, &record);
    }
    commit();
}

static size_t peak_memory(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * DG_KIB;
}

/* What is left out must not take memory either. */
static void job_details(const size_t *limits)
{
    const size_t fitting = limits[0] / DG_RANK_LIMIT;
    size_t peak = 0;

    open_pool();
    for (size_t count = fitting; count <= 50 * fitting; count *= 50) {
        store_jobs(count, DG_JOB_DONE, DG_RANK_LIMIT);
        peak = peak_memory();

        const struct dg_job_views *jobs = &ask("<jobs/>")->jobs;
        assert_int_equal(jobs->count, count);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(jobs->items[i].id, i + 1);
            assert_int_equal(jobs->items[i].ranks.count, count - i <= fitting ? DG_RANK_LIMIT : 0);
        }
    }
    assert_true(peak_memory() < peak + 32 * DG_MIB);
}

static void latencies(const size_t *limits)
{
    const unsigned fitting = (unsigned)limits[0] / DG_SURVEY_LEGS;

    assert_true(fitting > 0);
    open_pool();
    for (unsigned slaves = fitting; slaves <= 4 * fitting; slaves *= 4) {
        grow_pool(slaves, 1, 0);
        for (unsigned from = 0; from < slaves; from++) {
            struct dg_post *post = dg_survey_post(&pool.master->surveyor.survey, from);

            for (post->leg_count = 0; post->leg_count < DG_SURVEY_LEGS; post->leg_count++)
                post->legs[post->leg_count] = (struct dg_leg){(from + 1 + post->leg_count) % slaves,
                                                              5, 1000000, .rtt_ns = DG_SECOND};
        }

        const struct dg_reply *reply = ask("<latency/>");
        const struct dg_latency_view *entries = reply->latencies.items;
        assert_int_equal(reply->latencies.count, limits[0]);
        assert_int_equal(reply->warning != NULL, slaves > fitting);
        assert_int_equal(strtoul(entries[limits[0] / slaves].from, NULL, 10), 1);
    }
}

static void usage(const size_t *limits)
{
    char slave[DG_NAME_LIMIT + 1];
    size_t rows = 0;

    open_pool();
    for (size_t count = limits[0]; count <= 3 * limits[0]; count *= 3) {
        for (; rows < count; rows++) {
            snprintf(slave, sizeof slave, "%0*zu", DG_NAME_LIMIT, rows);
            dg_store_charge(pool.master->store, pool.user.name, slave,
                            (struct dg_charge){UINT_MAX, INT64_MAX, INT64_MAX});
        }

        const struct dg_reply *reply = ask("<usage/>");
        assert_int_equal(reply->usage.count, limits[0]);
        assert_int_equal(reply->warning != NULL, count > limits[0]);
    }
}

static void labels(const size_t *limits)
{
    const unsigned fitting = (unsigned)limits[0] / DG_LIST_LIMIT;

    assert_true(fitting > 0);
    open_pool();
    for (unsigned slaves = fitting; slaves <= 8 * fitting; slaves *= 8) {
        grow_pool(slaves, 1, DG_LIST_LIMIT);

        const struct dg_reply *reply = ask("<slaves/>");
        assert_int_equal(reply->slaves.count, slaves);
        assert_int_equal(reply->slaves.items->labels.count, limits[0] / slaves);
        assert_int_equal(reply->warning != NULL, slaves > fitting);
    }
}

/* The body, which lasts until the next call. The query is names and values in turn. */
static const struct dg_buffer *get(dg_route *route, const char *path, const char *const *query)
{
    static struct dg_http_response response;
    struct dg_dashboard dashboard = {.master = pool.master};
    struct dg_http_request request = {.path = path};
    struct dg_error error = {0};

    for (; query && *query; query += 2)
        request.parameters[request.parameter_count++] =
            (struct dg_http_parameter){query[0], query[1]};
    assert_int_equal(dg_address_parse(&request.peer, "127.0.0.1:1", NULL), 0);
    dg_buffer_free(&response.body);
    if (route(&(struct dg_visit){&dashboard, &request, &response, pool.user}, &error) < 0)
        fail_msg("%s: %s", path, error.text);
    return &response.body;
}

#define QUERY(...) ((const char *[]){__VA_ARGS__, NULL})

static void store_tasks(unsigned from, unsigned end, enum dg_job_state state)
{
    for (unsigned task = from; task < end; task++)
        dg_store_save_task(pool.master->store, 1,
                           &(struct dg_task_record){.view = {task, state, .attempt = 1}});
    commit();
}

static size_t count_tasks(const char *failed, const char *from)
{
    return occurrences(get(dg_route_question, "/tasks",
                           QUERY("job", "1", "failed", failed, "from", from, "limit", "99999")),
                       "\"run_ms\"");
}

static void jobs_and_tasks(const size_t *limits)
{
    const unsigned span = (unsigned)limits[3];

    open_pool();
    store_jobs(limits[0], DG_JOB_DONE, 0);
    assert_int_equal(occurrences(get(dg_route_question, "/jobs", NULL), "\"priority\""), limits[0]);
    store_jobs(5 * limits[0], DG_JOB_QUEUED, 0);
    store_jobs(FAR * limits[0], DG_JOB_DONE, 0);
    assert_int_equal(occurrences(get(dg_route_question, "/jobs", NULL), "\"priority\""),
                     limits[0] + limits[1]);

    store_tasks(0, span - 1, DG_JOB_DONE);
    store_tasks(span - 1, 2 * span, DG_JOB_FAILED);
    assert_int_equal(count_tasks("false", "0"), limits[2]);
    assert_int_equal(count_tasks("true", "0"), 1);
    assert_int_equal(count_tasks("true", "1"), 2);
}

static void log_pages(const size_t *limits)
{
    const size_t piece = 16 * DG_KIB;
    size_t size = 0;

    open_pool();
    store_jobs(1, DG_JOB_DONE, 0);
    store_tasks(0, 1, DG_JOB_DONE);
    for (size_t wanted = limits[0] - piece; size < limits[0]; wanted = FAR * limits[0]) {
        for (; size < wanted; size += piece)
            dg_store_save_log(pool.master->store, 1, (struct dg_unit){0, 1}, false,
                              (struct dg_excerpt){size, filler(piece), piece});
        commit();

        const struct dg_buffer *page = get(dg_route_question, "/logs", QUERY("job", "1"));
        const size_t shown = 3 * occurrences(page, "eHh4") + 2 * occurrences(page, "eHg=") +
                             occurrences(page, "eA==");
        assert_in_range(shown, DG_MIN(size, limits[0]), limits[0] + piece);
        assert_int_equal(occurrences(page, "\"more\": true"), size > limits[0]);
    }
}

static void heat_map(const size_t *limits)
{
    const size_t side = limits[0];
    char last[DG_NAME_LIMIT + 1];

    open_pool();
    for (size_t slaves = side; slaves <= 4 * side; slaves *= 4) {
        grow_pool((unsigned)slaves, 1, 0);

        const struct dg_buffer *map = get(dg_route_heat_map, "/", NULL);
        assert_int_equal(map->size - strcspn(map->data, "\n") - 1, side * side * sizeof(uint32_t));
        snprintf(last, sizeof last, "%0*zu", DG_NAME_LIMIT, slaves - 1);
        assert_int_equal(occurrences(map, last), 1);
    }
}

static void metrics(const size_t *limits)
{
    char total[64];

    open_pool();
    for (size_t slaves = limits[0]; slaves <= 2 * limits[0]; slaves *= 2) {
        grow_pool((unsigned)slaves, 1, 0);

        const struct dg_buffer *sheet = get(dg_route_metrics, "/", NULL);
        assert_int_equal(occurrences(sheet, "slave_up{"), limits[0]);
        snprintf(total, sizeof total, "slaves{state=\"idle\"} %zu\n", slaves);
        assert_int_equal(occurrences(sheet, total), 1);
    }
}

const struct trial listing_trials[] = {
    {"Ranks, connections and failures in jobs", job_details, .is_heavy = true},
    {"Entries in latency", latencies, .is_heavy = true},
    {"Rows in usage", usage, .is_heavy = true},
    {"Labels in slaves", labels, .is_heavy = true},
    {"Jobs and tasks in one answer", jobs_and_tasks, .is_heavy = true},
    {"One answer's share of a log", .run = log_pages},
    {"Slaves in the heat map", heat_map, .is_heavy = true},
    {"Slaves with metrics of their own", metrics, .is_heavy = true},
    {0},
};
