#include "scheduler/fit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "protocol/hash.h"
#include "protocol/message.h"

/* A slave of level 1 does not say what it is. */
static bool matches(const char *wanted, const char *actual)
{
    return !wanted || !actual || strcasecmp(wanted, actual) == 0;
}

static const struct dg_variant *find_variant(const struct dg_job_spec *spec,
                                             const struct dg_machine *machine)
{
    for (size_t i = 0; i < spec->variants.count; i++) {
        const struct dg_variant *variant = &spec->variants.items[i];

        if (matches(variant->os, machine->os) && matches(variant->arch, machine->arch))
            return variant;
    }
    return NULL;
}

static bool has_label(const struct dg_pool_slave *slave, const char *label)
{
    for (size_t i = 0; i < slave->machine.labels.count; i++)
        if (strcasecmp(slave->machine.labels.items[i], label) == 0)
            return true;
    return false;
}

static bool has_all(const struct dg_pool_slave *slave, const struct dg_texts *names,
                    bool (*has)(const struct dg_pool_slave *, const char *), const char **missing)
{
    for (size_t i = 0; i < names->count; i++) {
        if (has(slave, names->items[i]))
            continue;
        if (missing)
            *missing = names->items[i];
        return false;
    }
    return true;
}

static bool suits_level_one(const struct dg_job_spec *spec)
{
    return dg_spec_cores(spec) == 1 && spec->needs.memory == 0 && spec->needs.disk == 0 &&
           spec->time_limit_ms == 0 && spec->task_files.count == 0 && spec->retries == 0 &&
           !spec->restart;
}

/* A gang's bandwidth is that of the links between its slaves, and is no part of any one. */
static uint64_t own_kb_per_s(const struct dg_job_spec *spec)
{
    return spec->mpi.ranks > 0 ? 0 : spec->needs.kb_per_s;
}

enum dg_lack dg_slave_lack(const struct dg_pool_slave *slave, const struct dg_job_spec *spec,
                           bool is_attached, const char **missing)
{
    const struct dg_needs *needs = &spec->needs;
    const struct dg_machine *machine = &slave->machine;

    if (dg_spec_cores(spec) > slave->slots)
        return DG_LACKS_CORES;
    if (!slave->is_described)
        return DG_LACKS_NOTHING;
    if (slave->level < DG_LEVEL && !(is_attached && suits_level_one(spec)))
        return DG_LACKS_LEVEL;
    if (!matches(needs->os, machine->os) || !matches(needs->arch, machine->arch) ||
        (spec->variants.count > 0 && !find_variant(spec, machine)))
        return DG_LACKS_PLATFORM;
    if (needs->memory > machine->memory)
        return DG_LACKS_MEMORY;
    if (needs->disk > slave->disk)
        return DG_LACKS_DISK;
    if (needs->speed > machine->speed)
        return DG_LACKS_SPEED;
    if (own_kb_per_s(spec) > slave->kb_per_s)
        return DG_LACKS_BANDWIDTH;
    if (!has_all(slave, &needs->software, dg_slave_has_software, missing))
        return DG_LACKS_SOFTWARE;
    return has_all(slave, &needs->labels, has_label, missing) ? DG_LACKS_NOTHING : DG_LACKS_LABEL;
}

static uint64_t mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

static uint64_t mix_text(uint64_t key, const char *text)
{
    return mix(key, text ? dg_hash_key(text) : 1);
}

static uint64_t mix_texts(uint64_t key, const struct dg_texts *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        key = mix_text(key, texts->items[i]);
    return mix(key, texts->count);
}

uint64_t dg_spec_needs_key(const struct dg_job_spec *spec, bool is_attached)
{
    const struct dg_needs *needs = &spec->needs;
    const uint64_t numbers[] = {spec->mpi.ranks,        dg_spec_cores(spec),
                                needs->memory,          needs->disk,
                                needs->speed,           needs->kb_per_s,
                                dg_spec_reserves(spec), is_attached && suits_level_one(spec)};
    uint64_t key = mix_text(mix_text(0, needs->os), needs->arch);

    for (size_t i = 0; i < DG_LENGTH(numbers); i++)
        key = mix(key, numbers[i]);
    for (size_t i = 0; i < spec->variants.count; i++)
        key = mix_text(mix_text(key, spec->variants.items[i].os), spec->variants.items[i].arch);
    return mix_texts(mix_texts(mix_texts(key, &needs->software), &needs->labels), &spec->hosts);
}

struct dg_portion dg_spec_resources(const struct dg_job_spec *spec, unsigned tasks)
{
    return (struct dg_portion){tasks * dg_spec_cores(spec), tasks * spec->needs.memory,
                               tasks * spec->needs.disk, tasks * own_kb_per_s(spec)};
}

static uint64_t portions(uint64_t total, uint64_t taken, uint64_t each)
{
    return each == 0 ? UINT64_MAX : (total - DG_MIN(taken, total)) / each;
}

unsigned dg_slave_room(const struct dg_pool_slave *slave, const struct dg_job_spec *spec,
                       struct dg_portion taken)
{
    const uint64_t slots = portions(slave->slots, taken.slots, dg_spec_cores(spec));
    const uint64_t memory = portions(slave->machine.memory, taken.memory, spec->needs.memory);
    const uint64_t disk = portions(slave->disk, taken.disk, spec->needs.disk);
    const uint64_t links =
        dg_spec_reserves(spec) ? 1 : portions(slave->kb_per_s, taken.kb_per_s, own_kb_per_s(spec));
    const uint64_t rest = DG_MIN(links, DG_MIN(memory, disk));

    return (unsigned)(slave->is_described ? DG_MIN(slots, rest) : slots);
}

unsigned dg_slave_room_for_ranks(const struct dg_pool_slave *slave, const struct dg_job_spec *spec,
                                 struct dg_portion taken)
{
    const unsigned room = dg_slave_room(slave, spec, taken);
    unsigned named = 0;

    for (size_t i = 0; i < spec->hosts.count; i++)
        named += strcmp(spec->hosts.items[i], slave->name) == 0;
    return spec->hosts.count > 0 ? DG_MIN(room, named) : room;
}

static int join(struct dg_files *files, const struct dg_files *more, struct dg_arena *arena)
{
    struct dg_file *items = dg_arena_array(arena, files->count + more->count, sizeof *items);

    if (!items)
        return -ENOMEM;
    for (size_t i = 0; i < files->count + more->count; i++)
        items[i] = i < files->count ? files->items[i] : more->items[i - files->count];
    *files = (struct dg_files){items, files->count + more->count};
    return 0;
}

int dg_spec_for_slave(const struct dg_job_spec *spec, const struct dg_pool_slave *slave,
                      struct dg_arena *arena, struct dg_job_spec *out)
{
    const struct dg_variant *variant = find_variant(spec, &slave->machine);

    *out = *spec;
    out->plan = out->array.tasks = out->origin = NULL;
    out->needs.ranks.count = out->needs.links.count = 0;
    out->variants.count = out->after.count = out->task_files.count = out->hosts.count = 0;
    if (!variant)
        return 0;
    out->command = variant->command;

    const int rc = join(&out->files, &variant->files, arena);
    return rc < 0 ? rc : join(&out->libraries, &variant->libraries, arena);
}

static int by_rank_and_path(const void *one, const void *other)
{
    const struct dg_file *a = one;
    const struct dg_file *b = other;

    return a->rank == b->rank ? strcmp(a->path, b->path)
                              : (a->rank > b->rank) - (a->rank < b->rank);
}

void dg_files_sort_by_rank(struct dg_files *files)
{
    if (files->count > 1)
        qsort(files->items, files->count, sizeof *files->items, by_rank_and_path);
}

struct dg_files dg_files_of_rank(const struct dg_files *all, unsigned rank)
{
    size_t first = 0;
    size_t count = 0;

    for (size_t end = all->count; first < end;) {
        const size_t middle = first + (end - first) / 2;

        if (all->items[middle].rank < rank)
            first = middle + 1;
        else
            end = middle;
    }
    while (first + count < all->count && all->items[first + count].rank == rank)
        count++;
    return (struct dg_files){count > 0 ? all->items + first : NULL, count};
}
