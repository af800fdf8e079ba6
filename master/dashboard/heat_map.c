/* The round trips among the connected slaves, measured or estimated, as placement sees them. A
 * quarter of a million of them would be too slow as JSON, so the answer is one line of JSON and
 * then a table of 32-bit little-endian cells. */
#include <errno.h>
#include <string.h>

#include "base/wire.h"
#include "dashboard/internal.h"
#include "protocol/schema_table.h"

#define ESTIMATED (UINT32_C(1) << 31) /* the rest of a cell is microseconds, or 0 for unknown */

enum {
    SIDE_LIMIT = 512,
    CELL_SIZE = 4,
};

struct heading {
    struct dg_texts slaves;
    unsigned connected; /* of which those may be a sample */
};

static const struct dg_schema heading_schema =
    SCHEMA(heading, TEXTS(heading, slaves, "slave"), NUMBER(heading, connected));

struct heat_map {
    const struct dg_surveyor *surveyor;
    const struct dg_pool_slave *slaves[SIDE_LIMIT];
    size_t side;
    size_t *row_of; /* by the index in the pool: one more than its row, or 0 */
    uint8_t *cells;
};

static bool is_connected(const struct dg_pool_slave *slave)
{
    return slave && slave->presence == DG_PRESENT;
}

static void include(struct heat_map *map, const struct dg_pool_slave *slave)
{
    if (is_connected(slave) && !map->row_of[slave->index] && map->side < SIDE_LIMIT) {
        map->slaves[map->side++] = slave;
        map->row_of[slave->index] = map->side;
    }
}

/* Those of the ranks, and the others or an even sample of them. Returns how many are connected. */
static unsigned choose_slaves(struct heat_map *map, const struct dg_rank_views *ranks)
{
    const struct dg_pool *pool = map->surveyor->survey.pool;
    unsigned connected = 0;

    for (size_t i = 0; i < pool->count; i++)
        connected += is_connected(pool->slaves[i]);
    for (size_t i = 0; connected > SIDE_LIMIT && map->side < SIDE_LIMIT && i < ranks->count; i++)
        if (ranks->items[i].slave)
            include(map, dg_pool_find_name(pool, ranks->items[i].slave));

    const size_t room = SIDE_LIMIT - map->side;
    const size_t others = connected - map->side;
    for (size_t i = 0, credit = 0; i < pool->count; i++) {
        if (is_connected(pool->slaves[i]) && !map->row_of[i] && (credit += room) >= others) {
            credit -= others;
            include(map, pool->slaves[i]);
        }
    }
    return connected;
}

static void set_cell(struct heat_map *map, size_t row, size_t column, double rtt_us, uint32_t flag)
{
    const uint32_t value = (uint32_t)DG_CLAMP(rtt_us + 0.5, 1, ESTIMATED - 1);

    dg_put_fixed(map->cells + (row * map->side + column) * CELL_SIZE, value | flag, CELL_SIZE);
}

static void fill_estimates(struct heat_map *map)
{
    const struct dg_chart *chart = map->surveyor->chart;
    size_t hosts[SIDE_LIMIT];

    for (size_t row = 0; row < map->side; row++)
        hosts[row] = dg_chart_host(chart, map->slaves[row]);
    for (size_t row = 0; row < map->side; row++)
        for (size_t column = 0; column < map->side && hosts[row] != DG_UNCHARTED; column++)
            if (column != row && hosts[column] != DG_UNCHARTED)
                set_cell(map, row, column,
                         dg_hosts_latency_us(chart->hosts, hosts[row], hosts[column]), ESTIMATED);
}

static void fill_measurements(struct heat_map *map, bool is_reversed)
{
    for (size_t from = 0; from < map->side; from++) {
        const struct dg_post *post =
            dg_survey_post(&map->surveyor->survey, map->slaves[from]->index);

        for (unsigned i = 0; post && i < post->leg_count; i++) {
            const struct dg_leg *leg = &post->legs[i];
            const size_t to = map->row_of[leg->to] - 1;

            if (leg->samples > 0 && map->row_of[leg->to])
                set_cell(map, is_reversed ? to : from, is_reversed ? from : to,
                         (double)leg->rtt_ns / DG_US, 0);
        }
    }
}

static int write_map(struct heat_map *map, const struct dg_rank_views *ranks, struct dg_buffer *out)
{
    const char *names[SIDE_LIMIT];
    const unsigned connected = choose_slaves(map, ranks);
    const size_t size = map->side * map->side * CELL_SIZE;

    for (size_t row = 0; row < map->side; row++)
        names[row] = map->slaves[row]->name;
    dg_record_write_json(out, &heading_schema, &(struct heading){{names, map->side}, connected});
    dg_buffer_printf(out, "\n");
    map->cells = (uint8_t *)dg_buffer_reserve(out, size);
    if (!map->cells)
        return -ENOMEM;
    memset(map->cells, 0, size);
    /* Each overwrites the last: a pair that only one end has measured shows in both directions. */
    fill_estimates(map);
    fill_measurements(map, true);
    fill_measurements(map, false);
    dg_buffer_commit(out, size);
    return 0;
}

int dg_route_heat_map(struct dg_visit *visit, struct dg_error *error)
{
    struct dg_master *master = visit->dashboard->master;
    struct heat_map map = {.surveyor = dg_master_surveyor(master)};
    struct dg_job_record record = {0};
    struct dg_message query;
    int rc = dg_visit_read_query(visit, "latency", &query, error);

    if (rc < 0)
        return rc;
    if (query.job != 0)
        rc = dg_master_find_job(master, &visit->member, query.job, &query.arena, &record, error);
    map.row_of = dg_arena_array(&query.arena, map.surveyor->survey.pool->count, sizeof *map.row_of);
    if (rc == 0 && (!map.row_of || write_map(&map, &record.view.ranks, &visit->response->body) < 0))
        rc = dg_error_no_memory(error);
    visit->response->type = "application/octet-stream";
    dg_arena_free(&query.arena);
    return rc;
}
