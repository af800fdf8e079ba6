#include "udpconfirm/outlane.h"

#include <errno.h>
#include <stdlib.h>

#include "base/caches.h"
#include "base/macros.h"

enum {
    LEAST_CAPACITY = 4000, /* so that small messages share an allocation */
    PREFIX_LIMIT = 1 + DG_VARINT_MAX_SIZE,
};

/* A part of the stream: copied bytes, or one lent body. */
struct dg_chunk {
    struct dg_chunk *next;
    uint64_t offset;
    size_t size, capacity;
    const uint8_t *data;
    struct dg_completion *completion;
    uint8_t copied[];
};

void dg_outlane_init(struct dg_outlane *lane)
{
    *lane = (struct dg_outlane){.credit = DG_FIRST_CREDIT};
}

/* The chunk is gone before its completion runs, because that may push. */
static void release_first(struct dg_outlane *lane, int status)
{
    struct dg_chunk *chunk = lane->first;
    struct dg_completion *completion = chunk->completion;

    lane->first = chunk->next;
    if (lane->last == chunk)
        lane->last = NULL;
    if (lane->recent == chunk)
        lane->recent = NULL;
    free(chunk);
    if (completion) {
        lane->lent_count--;
        completion->call(completion, status);
    }
}

void dg_outlane_free(struct dg_outlane *lane, int status)
{
    while (lane->first)
        release_first(lane, status);
    dg_ranges_free(&lane->acked);
    dg_ranges_free(&lane->lost);
}

static struct dg_chunk *create_chunk(size_t capacity)
{
    struct dg_chunk *chunk = malloc(sizeof *chunk + capacity);

    if (chunk)
        *chunk = (struct dg_chunk){.capacity = capacity, .data = chunk->copied};
    return chunk;
}

static void append_chunk(struct dg_outlane *lane, struct dg_chunk *chunk)
{
    chunk->offset = lane->end;
    lane->end += chunk->size;
    *(lane->last ? &lane->last->next : &lane->first) = chunk;
    lane->last = chunk;
}

/* Makes the last chunk one with room for `size` more bytes. */
static int make_room(struct dg_outlane *lane, size_t size)
{
    if (lane->last && lane->last->size + size <= lane->last->capacity)
        return 0;

    struct dg_chunk *chunk = create_chunk(DG_MAX(size, LEAST_CAPACITY));
    if (!chunk)
        return -ENOMEM;
    append_chunk(lane, chunk);
    return 0;
}

int dg_outlane_push(struct dg_outlane *lane, const struct dg_parcel *parcel)
{
    const size_t copied_size = parcel->completion ? 0 : parcel->body_size;
    struct dg_chunk *lent = parcel->completion ? create_chunk(0) : NULL;

    if ((parcel->completion && !lent) ||
        make_room(lane, PREFIX_LIMIT + parcel->head_size + copied_size) < 0) {
        free(lent);
        return -ENOMEM;
    }

    struct dg_chunk *chunk = lane->last;
    uint8_t *out = chunk->copied + chunk->size;
    *out++ = (uint8_t)parcel->head_size;
    out = dg_put_varint(out, parcel->body_size);
    out = dg_put_bytes(out, parcel->head, parcel->head_size);
    out = dg_put_bytes(out, parcel->body, copied_size);
    chunk->size = (size_t)(out - chunk->copied);
    lane->end = chunk->offset + chunk->size;

    if (lent) {
        lent->data = parcel->body;
        lent->size = parcel->body_size;
        lent->completion = parcel->completion;
        lane->lent_count++;
        append_chunk(lane, lent);
    }
    return 0;
}

struct dg_range dg_outlane_next(const struct dg_outlane *lane)
{
    if (lane->lost.count > 0)
        return lane->lost.items[0];
    return (struct dg_range){lane->unsent, DG_MIN(lane->end, lane->credit)};
}

static struct dg_range first_missing(const struct dg_outlane *lane, uint64_t start, uint64_t end)
{
    const struct dg_ranges *acked = &lane->acked;

    start = DG_MAX(start, lane->confirmed);
    size_t i = dg_ranges_search(acked, start);
    if (i < acked->count && acked->items[i].start <= start)
        start = acked->items[i++].end;
    if (i < acked->count)
        end = DG_MIN(end, acked->items[i].start);
    return (struct dg_range){DG_MIN(start, end), end};
}

struct dg_range dg_outlane_missing(const struct dg_outlane *lane, const struct dg_span *span)
{
    return first_missing(lane, span->offset, span->offset + span->size);
}

void dg_outlane_take(struct dg_outlane *lane, uint64_t offset, size_t size, uint8_t *out)
{
    struct dg_chunk *chunk =
        lane->recent && lane->recent->offset <= offset ? lane->recent : lane->first;
    const uint64_t end = offset + size;

    if (lane->lost.count > 0 && lane->lost.items[0].start == offset)
        dg_ranges_remove_below(&lane->lost, end);
    while (offset < end) {
        while (chunk->offset + chunk->size <= offset)
            chunk = chunk->next;

        const size_t part = DG_MIN(end, chunk->offset + chunk->size) - offset;
        out = dg_put_bytes(out, chunk->data + (offset - chunk->offset), part);
        offset += part;
    }
    if (end > lane->unsent) {
        lane->unsent = end;
        lane->recent = chunk;
        /* The next packet's bytes can come from memory while this one is being sealed. */
        dg_prefetch(chunk->data + (end - chunk->offset),
                    DG_MIN(size, chunk->offset + chunk->size - end));
    }
}

static void release_confirmed(struct dg_outlane *lane)
{
    while (lane->first && lane->first->offset + lane->first->size <= lane->confirmed) {
        struct dg_chunk *chunk = lane->first;

        /* The last small chunk is kept, so that a steady exchange allocates nothing. */
        if (!chunk->next && chunk->capacity == LEAST_CAPACITY) {
            chunk->offset = lane->end;
            chunk->size = 0;
            return;
        }
        release_first(lane, 0);
    }
}

int dg_outlane_acked(struct dg_outlane *lane, const struct dg_span *span)
{
    const uint64_t end = span->offset + span->size;

    if (lane->lost.count > 0 && dg_ranges_remove(&lane->lost, span->offset, end) < 0)
        return -ENOMEM;
    if (span->offset > lane->confirmed)
        return dg_ranges_add(&lane->acked, span->offset, end);

    lane->confirmed = DG_MAX(lane->confirmed, end);
    if (lane->acked.count > 0) {
        lane->confirmed = first_missing(lane, lane->confirmed, UINT64_MAX).start;
        dg_ranges_remove_below(&lane->acked, lane->confirmed);
    }
    release_confirmed(lane);
    return 0;
}

int dg_outlane_lost(struct dg_outlane *lane, const struct dg_span *span)
{
    const uint64_t end = span->offset + span->size;

    for (struct dg_range part = first_missing(lane, span->offset, end); part.start < part.end;
         part = first_missing(lane, part.end, end))
        if (dg_ranges_add(&lane->lost, part.start, part.end) < 0)
            return -ENOMEM;
    return 0;
}
