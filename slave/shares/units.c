#include "shares/units.h"

#include <errno.h>
#include <stdlib.h>

#include "protocol/rules.h"

/* Units share a download up to this size, so that small files do not each cost a round trip. */
#define SHARED_DOWNLOAD_SIZE (2 * DG_MIB)

struct dg_unit_download {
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
    struct dg_unit_download *download = context;

    if (failure)
        download->failure = *failure;
    download->units->supplied(download->units->context);
}

static void add_files(struct dg_unit_download *download, const struct dg_files *files)
{
    if (!download->failure.code && dg_check_files(files, &download->failure) == 0)
        dg_files_add_all(&download->supply.files, files, &download->supply.arena);
    for (size_t i = 0; i < files->count; i++)
        download->size += files->items[i].size;
}

/* `open` is the download that may take more. Its download starts only in a later turn. */
static int add_to_download(struct dg_units_held *units, struct dg_granted *granted,
                           struct dg_unit_download **open)
{
    const struct dg_assignment *assignment = &granted->assignment;

    if (assignment->files.count + assignment->checkpoint.files.count == 0)
        return 0;
    if (!*open || (*open)->size >= SHARED_DOWNLOAD_SIZE) {
        if (!(*open = calloc(1, sizeof **open)))
            return -ENOMEM;
        (*open)->units = units;
        dg_supply_start(&(*open)->supply, units->supplier, units->job, on_supplied, *open);
    }
    granted->download = *open;
    (*open)->users++;
    add_files(*open, &assignment->files);
    add_files(*open, &assignment->checkpoint.files);
    return 0;
}

int dg_units_admit(struct dg_units_held *units, const struct dg_grant *grant)
{
    struct dg_unit_download *open = NULL;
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
            rc = add_to_download(units, granted, &open);
    }
    return rc;
}

bool dg_granted_is_ready(const struct dg_granted *granted, const char **problem)
{
    const struct dg_unit_download *download = granted->download;

    *problem = download && download->failure.code ? download->failure.text : NULL;
    return !download || (download->supply.is_complete && !*problem);
}

static void free_granted(struct dg_granted *granted)
{
    struct dg_unit_download *download = granted->download;

    if (download && --download->users == 0) {
        dg_supply_free(&download->supply);
        free(download);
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
