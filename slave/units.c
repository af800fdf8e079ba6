#include "slave/units.h"

#include <errno.h>
#include <stdlib.h>

#include "protocol/rules.h"

/* Units share a download up to this size, so that small files do not each cost a round trip. */
#define CONSIGNMENT_SIZE (2 * DG_MIB)

struct dg_consignment {
    struct dg_units_held *units;
    struct dg_supply supply;
    uint64_t size;
    unsigned users;
    struct dg_error failure;
};

static uint64_t key_of(struct dg_unit unit)
{
    return (uint64_t)unit.attempt << 32 | unit.task;
}

void dg_units_init(struct dg_units_held *units)
{
    dg_list_init(&units->queue);
}

struct dg_granted *dg_units_find(const struct dg_units_held *units, struct dg_unit unit)
{
    return dg_map_get(&units->all, key_of(unit));
}

static void on_supplied(void *context, const struct dg_error *failure)
{
    struct dg_consignment *consignment = context;

    if (failure)
        consignment->failure = *failure;
    consignment->units->supplied(consignment->units->context);
}

static void add_files(struct dg_consignment *consignment, const struct dg_files *files)
{
    if (!consignment->failure.code && dg_check_files(files, &consignment->failure) == 0)
        dg_files_add_all(&consignment->supply.files, files, &consignment->supply.arena);
    for (size_t i = 0; i < files->count; i++)
        consignment->size += files->items[i].size;
}

/* `open` is the consignment that may take more. Its download starts only in a later turn. */
static int consign(struct dg_units_held *units, struct dg_granted *granted,
                   struct dg_consignment **open)
{
    const struct dg_assignment *assignment = &granted->assignment;

    if (assignment->files.count + assignment->checkpoint.files.count == 0)
        return 0;
    if (!*open || (*open)->size >= CONSIGNMENT_SIZE) {
        if (!(*open = calloc(1, sizeof **open)))
            return -ENOMEM;
        (*open)->units = units;
        dg_supply_start(&(*open)->supply, units->supplier, units->job, on_supplied, *open);
    }
    granted->consignment = *open;
    (*open)->users++;
    add_files(*open, &assignment->files);
    add_files(*open, &assignment->checkpoint.files);
    return 0;
}

int dg_units_admit(struct dg_units_held *units, const struct dg_grant *grant)
{
    struct dg_consignment *open = NULL;
    int rc = 0;

    for (size_t i = 0; i < grant->units.count && rc == 0; i++) {
        const struct dg_unit unit = grant->units.items[i];

        if (dg_units_find(units, unit))
            continue;

        struct dg_granted *granted = calloc(1, sizeof *granted);
        if (!granted || dg_map_put(&units->all, key_of(unit), granted) < 0) {
            free(granted);
            return -ENOMEM;
        }
        granted->assignment.unit = unit;
        dg_list_append(&units->queue, &granted->node);
        units->queued++;
        rc = dg_assignment_fill(&granted->assignment, &grant->files, &grant->checkpoints);
        if (rc == 0)
            rc = consign(units, granted, &open);
    }
    return rc;
}

bool dg_granted_is_ready(const struct dg_granted *granted, const char **problem)
{
    const struct dg_consignment *consignment = granted->consignment;

    *problem = consignment && consignment->failure.code ? consignment->failure.text : NULL;
    return !consignment || (consignment->supply.is_complete && !*problem);
}

static void free_granted(struct dg_granted *granted)
{
    struct dg_consignment *consignment = granted->consignment;

    if (consignment && --consignment->users == 0) {
        dg_supply_free(&consignment->supply);
        free(consignment);
    }
    dg_arena_free(&granted->assignment.arena);
    dg_arena_free(&granted->parked.arena);
    free(granted);
}

void dg_units_remove(struct dg_units_held *units, struct dg_granted *granted)
{
    dg_map_remove(&units->all, key_of(granted->assignment.unit));
    dg_list_remove(&granted->node);
    free_granted(granted);
}

void dg_units_free(struct dg_units_held *units)
{
    size_t cursor = 0;

    for (struct dg_granted *granted; (granted = dg_map_next(&units->all, &cursor));)
        free_granted(granted);
    dg_map_free(&units->all);
    dg_list_init(&units->queue);
    units->queued = 0;
}
