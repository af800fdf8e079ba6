#include "master/pool.h"

#include <string.h>

struct dg_pool_slave *dg_pool_get(struct dg_pool *pool, uint64_t id)
{
    struct dg_pool_slave *slave = dg_map_get(&pool->by_id, id);
    if (slave)
        return slave;

    struct dg_pool_slave **slaves =
        dg_arena_extend(&pool->arena, pool->slaves, pool->count, sizeof *slaves);
    slave = dg_arena_array(&pool->arena, 1, sizeof *slave);
    if (!slaves || !slave || dg_map_put(&pool->by_id, id, slave) < 0)
        return NULL;
    slave->id = id;
    slave->index = pool->count;
    slaves[pool->count++] = slave;
    pool->slaves = slaves;
    return slave;
}

struct dg_pool_slave *dg_pool_find_name(const struct dg_pool *pool, const char *name)
{
    for (size_t i = 0; i < pool->count; i++)
        if (strcmp(pool->slaves[i]->name, name) == 0)
            return pool->slaves[i];
    return NULL;
}

void dg_pool_free(struct dg_pool *pool)
{
    dg_map_free(&pool->by_id);
    dg_arena_free(&pool->arena);
}

unsigned dg_slave_free_slots(const struct dg_pool_slave *slave)
{
    return slave->presence == DG_PRESENT ? slave->slots - DG_MIN(slave->used, slave->slots) : 0;
}

struct dg_round dg_round_begin(const struct dg_pool *pool)
{
    struct dg_round round = {0};

    for (size_t i = 0; i < pool->count; i++) {
        if (pool->slaves[i]->presence != DG_LOST)
            round.total += pool->slaves[i]->slots;
        round.free += dg_slave_free_slots(pool->slaves[i]);
    }
    return round;
}

enum dg_verdict dg_round_judge(struct dg_round *round, unsigned ranks, bool is_ready)
{
    if (ranks > round->total)
        return DG_TOO_LARGE;
    if (!is_ready)
        return DG_WAIT;
    round->is_blocked |= ranks > round->free;
    if (round->is_blocked)
        return DG_WAIT;
    round->free -= ranks;
    return DG_START;
}
