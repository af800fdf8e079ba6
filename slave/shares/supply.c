#include "shares/supply.h"

#include <errno.h>
#include <string.h>

struct extent {
    uint64_t offset;
    const char *hash; /* the download's */
};

static void advance(void *context);

static void wake(struct dg_supplier *supplier)
{
    if (dg_list_is_empty(&supplier->unfinished))
        dg_timer_stop(&supplier->timer);
    else
        dg_timer_start(supplier->loop, &supplier->timer, 0, advance, supplier);
}

static void end_download(struct dg_supply *supply)
{
    dg_download_free(supply->download);
    supply->download = NULL;
    dg_buffer_free(&supply->asked);
}

static void make_room_for_copies(const struct dg_supply *supply)
{
    uint64_t size = 0;

    for (size_t i = 0; i < supply->files.count; i++)
        size += supply->files.items[i].size;
    dg_cache_make_room(supply->supplier->cache, size);
}

static void follow(struct dg_supply *supply, int rc, const struct dg_error *error)
{
    if (rc == -EINPROGRESS)
        return;
    end_download(supply);
    dg_list_remove(&supply->node);
    wake(supply->supplier);
    supply->is_complete = rc == 0;
    if (supply->is_complete)
        make_room_for_copies(supply);
    supply->done(supply->context, rc == 0 ? NULL : error);
}

static void ask(void *context, const struct dg_message *message)
{
    struct dg_supply *supply = context;
    const struct dg_outlet *master = &supply->supplier->master;

    if (message->type == DG_MSG_FETCH)
        dg_buffer_append(&supply->asked,
                         &(struct extent){message->fetch.offset, message->fetch.hash},
                         sizeof(struct extent));
    master->send(master->context, message);
}

static int start_download(struct dg_supply *supply, struct dg_error *error)
{
    supply->download = dg_download_new(supply->job, (struct dg_outlet){ask, supply});
    if (!supply->download || supply->arena.failed)
        return dg_error_no_memory(error);

    const int rc = dg_cache_hold(supply->supplier->cache, &supply->holding, &supply->files,
                                 supply->download, error);
    return rc < 0 ? rc : dg_download_step(supply->download, NULL, error);
}

static bool must_wait(const struct dg_supply *supply)
{
    DG_LIST_EACH (node, &supply->supplier->unfinished) {
        const struct dg_supply *other = DG_OWNER(node, struct dg_supply, node);

        if (other->download &&
            (other->job == supply->job || dg_holding_awaits(&other->holding, &supply->files)))
            return true;
    }
    return false;
}

/* Takes one step, since that may change the list. */
static void advance(void *context)
{
    struct dg_supplier *supplier = context;
    uint64_t blocked_job = 0;

    DG_LIST_EACH (node, &supplier->unfinished) {
        struct dg_supply *supply = DG_OWNER(node, struct dg_supply, node);
        struct dg_error error;

        if (!supplier->is_connected || supply->job == blocked_job)
            continue;
        if (supply->download || must_wait(supply)) {
            blocked_job = supply->job;
            continue;
        }
        wake(supplier);
        if (dg_cache_check(supplier->cache, &(struct dg_job_spec){.files = supply->files},
                           &supply->check_step))
            follow(supply, start_download(supply, &error), &error);
        return;
    }
}

void dg_supplier_init(struct dg_supplier *supplier)
{
    dg_list_init(&supplier->unfinished);
}

void dg_supplier_connect(struct dg_supplier *supplier, bool is_connected)
{
    supplier->is_connected = is_connected;
    DG_LIST_EACH (node, &supplier->unfinished)
        end_download(DG_OWNER(node, struct dg_supply, node));
    wake(supplier);
}

/* A chunk that is not due answers a download that has been given up. */
static bool is_due(const struct dg_supply *supply, const struct dg_message *chunk)
{
    const struct extent *due = (const void *)supply->asked.data;

    return supply->job == chunk->job && supply->asked.size > 0 &&
           due->offset == chunk->chunk.offset && strcmp(due->hash, chunk->chunk.hash) == 0;
}

void dg_supplier_take_chunk(struct dg_supplier *supplier, const struct dg_message *chunk)
{
    DG_LIST_EACH (node, &supplier->unfinished) {
        struct dg_supply *supply = DG_OWNER(node, struct dg_supply, node);
        struct dg_error error;

        if (!is_due(supply, chunk))
            continue;
        dg_buffer_consume(&supply->asked, sizeof(struct extent));

        const int rc = dg_download_step(supply->download, chunk, &error);
        follow(supply, supply->asked.failed ? dg_error_no_memory(&error) : rc, &error);
        return;
    }
}

void dg_supply_start(struct dg_supply *supply, struct dg_supplier *supplier, uint64_t job,
                     void (*done)(void *, const struct dg_error *), void *context)
{
    supply->supplier = supplier;
    supply->job = job;
    supply->done = done;
    supply->context = context;
    dg_list_append(&supplier->unfinished, &supply->node);
    wake(supplier);
}

void dg_supply_free(struct dg_supply *supply)
{
    end_download(supply);
    dg_holding_release(&supply->holding);
    dg_arena_free(&supply->arena);
    if (supply->supplier) {
        dg_list_remove(&supply->node);
        wake(supply->supplier);
    }
    *supply = (struct dg_supply){0};
}
