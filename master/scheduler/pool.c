#include "scheduler/pool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"

#define FIRST_BENCHING_NS (60 * DG_SECOND)

enum {
    STRIKE_LIMIT = 3,
    BENCHING_DOUBLINGS = 6,
    SOFTWARE_LIMIT = 65536,
};

void dg_pool_init(struct dg_pool *pool)
{
    *pool = (struct dg_pool){0};
    dg_list_init(&pool->vacant);
    dg_list_init(&pool->retired);
}

static void forget_description(struct dg_pool_slave *slave)
{
    dg_arena_free(&slave->facts);
    free(slave->software);
    slave->software = NULL;
    slave->software_count = 0;
    slave->machine = (struct dg_machine){0};
    slave->is_described = false;
}

void dg_pool_free(struct dg_pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        forget_description(pool->slaves[i]);
    dg_map_free(&pool->by_id);
    dg_arena_free(&pool->arena);
}

static void clear_entry(struct dg_pool_slave *slave, uint64_t id, size_t index)
{
    *slave = (struct dg_pool_slave){.id = id, .index = index};
    dg_list_init(&slave->retirement);
    dg_list_init(&slave->vacancy);
    dg_list_init(&slave->stints);
}

static struct dg_pool_slave *add_entry(struct dg_pool *pool, uint64_t id)
{
    struct dg_pool_slave **slaves =
        dg_arena_extend(&pool->arena, pool->slaves, pool->count, sizeof *slaves);
    struct dg_pool_slave *slave = dg_arena_array(&pool->arena, 1, sizeof *slave);

    if (!slaves || !slave || dg_map_put(&pool->by_id, id, slave) < 0)
        return NULL;
    clear_entry(slave, id, pool->count);
    slaves[pool->count++] = slave;
    pool->slaves = slaves;
    return slave;
}

static struct dg_pool_slave *reuse_entry(struct dg_pool *pool, struct dg_pool_slave *slave,
                                         uint64_t id)
{
    if (dg_map_put(&pool->by_id, id, slave) < 0)
        return NULL;
    dg_map_remove(&pool->by_id, slave->id);
    dg_list_remove(&slave->retirement);
    clear_entry(slave, id, slave->index);
    return slave;
}

struct dg_pool_slave *dg_pool_get(struct dg_pool *pool, uint64_t id)
{
    struct dg_pool_slave *slave = dg_map_get(&pool->by_id, id);

    if (slave)
        return slave;
    DG_LIST_EACH (node, &pool->retired) {
        slave = DG_OWNER(node, struct dg_pool_slave, retirement);
        if (slave->pins == 0)
            return reuse_entry(pool, slave, id);
    }
    return add_entry(pool, id);
}

void dg_pool_retire(struct dg_pool *pool, struct dg_pool_slave *slave)
{
    forget_description(slave);
    if (dg_list_is_empty(&slave->retirement))
        dg_list_append(&pool->retired, &slave->retirement);
}

bool dg_slave_is_listed(const struct dg_pool_slave *slave)
{
    return *slave->name && dg_list_is_empty(&slave->retirement);
}

struct dg_pool_slave *dg_pool_find_name(const struct dg_pool *pool, const char *name)
{
    for (size_t i = 0; i < pool->count; i++)
        if (strcmp(pool->slaves[i]->name, name) == 0 && dg_slave_is_listed(pool->slaves[i]))
            return pool->slaves[i];
    return NULL;
}

void dg_pool_update(struct dg_pool *pool, struct dg_pool_slave *slave)
{
    if (slave->presence != DG_PRESENT || slave->used.slots >= slave->slots) {
        dg_list_remove(&slave->vacancy);
    } else if (dg_list_is_empty(&slave->vacancy)) {
        dg_list_append(&pool->vacant, &slave->vacancy);
        slave->vacancy_number = pool->vacancies++;
    }
}

static const char *keep_word(struct dg_arena *arena, const char *word)
{
    return word ? dg_arena_printf(arena, "%.*s", DG_NAME_LIMIT, word) : NULL;
}

int dg_slave_describe(struct dg_pool_slave *slave, const struct dg_hello *hello)
{
    const struct dg_machine *told = &hello->machine;
    const size_t labels = DG_MIN(told->labels.count, DG_LIST_LIMIT);
    struct dg_arena facts = {0};
    const struct dg_machine machine = {
        .os = keep_word(&facts, told->os),
        .arch = keep_word(&facts, told->arch),
        .release = keep_word(&facts, told->release),
        .sandbox = keep_word(&facts, told->sandbox),
        .memory = told->memory,
        .speed = told->speed,
        .examinable = told->examinable,
        .labels = {dg_arena_array(&facts, labels, sizeof(const char *)), labels},
    };

    for (size_t i = 0; machine.labels.items && i < labels; i++)
        machine.labels.items[i] = keep_word(&facts, told->labels.items[i]);
    if (facts.failed) {
        dg_arena_free(&facts);
        return -ENOMEM;
    }
    dg_arena_free(&slave->facts);
    slave->facts = facts;
    slave->machine = machine;
    snprintf(slave->host, sizeof slave->host, "%s", hello->host ? hello->host : "");
    slave->level = hello->level;
    slave->slots = hello->slots;
    slave->dedicated = hello->dedicated;
    slave->is_temporary = hello->temporary;
    slave->is_described = true;
    dg_list_remove(&slave->retirement);
    return dg_slave_set_condition(slave, &hello->condition);
}

/* A slave that forges a collision gains only what it could have claimed outright. */
static uint64_t hash_name(const char *name, size_t size)
{
    return dg_hash_bytes(DG_HASH_START, name, size);
}

static int by_value(const void *one, const void *other)
{
    const uint64_t a = *(const uint64_t *)one;
    const uint64_t b = *(const uint64_t *)other;

    return (a > b) - (a < b);
}

static int set_software(struct dg_pool_slave *slave, const char *names)
{
    size_t count = 1;

    for (const char *at = names; count < SOFTWARE_LIMIT && (at = strchr(at, '/')); at++)
        count++;

    uint64_t *hashes = calloc(count, sizeof *hashes);
    if (!hashes)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        const size_t size = strcspn(names, "/");

        hashes[i] = hash_name(names, size);
        names += size + 1;
    }
    qsort(hashes, count, sizeof *hashes, by_value);
    free(slave->software);
    slave->software = hashes;
    slave->software_count = count;
    return 0;
}

int dg_slave_set_condition(struct dg_pool_slave *slave, const struct dg_condition *condition)
{
    const char *sign = condition->owner_sign;

    snprintf(slave->owner_sign, sizeof slave->owner_sign, "%s",
             !sign   ? ""
             : *sign ? sign
                     : "its owner is there");
    slave->disk = condition->disk;
    slave->load = DG_MIN(condition->load, 100);
    return condition->software ? set_software(slave, condition->software) : 0;
}

bool dg_slave_has_software(const struct dg_pool_slave *slave, const char *name)
{
    const uint64_t hash = hash_name(name, strlen(name));

    return slave->software &&
           bsearch(&hash, slave->software, slave->software_count, sizeof hash, by_value);
}

bool dg_slave_takes_work(const struct dg_pool_slave *slave, uint64_t now_ns)
{
    return slave->presence == DG_PRESENT && !*slave->owner_sign &&
           slave->benched_until_ns <= now_ns;
}

bool dg_slave_strike(struct dg_pool_slave *slave, uint64_t now_ns)
{
    if (slave->benched_until_ns > now_ns || ++slave->strikes < STRIKE_LIMIT)
        return false;
    slave->strikes = 0;
    slave->benched_until_ns =
        now_ns + (FIRST_BENCHING_NS << DG_MIN(slave->benchings, BENCHING_DOUBLINGS));
    slave->benchings++;
    return true;
}

void dg_slave_acquit(struct dg_pool_slave *slave)
{
    slave->successes++;
    slave->strikes = 0;
    slave->benched_until_ns = 0;
}
