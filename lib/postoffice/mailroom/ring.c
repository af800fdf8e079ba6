#include "postoffice/mailroom/ring.h"

enum {
    /* Room is given back in steps, to keep that cache line from bouncing with every record. */
    RELEASE_STEP = DG_RING_SIZE / 8,
};

static struct dg_record *record_at(const struct dg_ring_view *view, uint64_t position)
{
    return (void *)&view->ring->records[position % DG_RING_SIZE];
}

static uint64_t span_of(size_t size)
{
    const uint64_t mask = DG_RECORD_ALIGNMENT - 1;

    return (offsetof(struct dg_record, bytes) + size + mask) & ~mask;
}

static uint64_t next_lap(uint64_t position)
{
    return position - position % DG_RING_SIZE + DG_RING_SIZE;
}

/* A record is never split by the ring's end. */
static uint64_t start_for(uint64_t position, uint64_t span)
{
    return position + span > next_lap(position) ? next_lap(position) : position;
}

uint8_t *dg_ring_reserve(struct dg_ring_view *writer, size_t size)
{
    struct dg_ring *ring = writer->ring;
    const uint64_t span = span_of(size);
    uint64_t position = atomic_load_explicit(&ring->reserved, memory_order_relaxed), start;

    do {
        start = start_for(position, span);
        if (start + span > writer->released + DG_RING_SIZE) {
            writer->released = atomic_load(&ring->released);
            if (start + span > writer->released + DG_RING_SIZE)
                return NULL;
        }
    } while (!atomic_compare_exchange_weak(&ring->reserved, &position, start + span));

    if (start != position) {
        record_at(writer, position)->size = 0;
        atomic_store(&record_at(writer, position)->stamp, position ^ writer->salt);
    }
    writer->position = start;
    record_at(writer, start)->size = (uint32_t)size;
    return record_at(writer, start)->bytes;
}

void dg_ring_commit(struct dg_ring_view *writer)
{
    /* Not one ordered store: in the time that it takes, the reader would fetch the line back. */
    atomic_store_explicit(&record_at(writer, writer->position)->stamp,
                          writer->position ^ writer->salt, memory_order_release);
    atomic_thread_fence(memory_order_seq_cst);
}

bool dg_ring_has_room(const struct dg_ring_view *writer)
{
    const uint64_t span = span_of(DG_RECORD_LIMIT);
    const uint64_t released = atomic_load(&writer->ring->released);

    return start_for(atomic_load(&writer->ring->reserved), span) + span <= released + DG_RING_SIZE;
}

const struct dg_record *dg_ring_peek(struct dg_ring_view *reader)
{
    for (;;) {
        const struct dg_record *record = record_at(reader, reader->position);

        if (atomic_load(&record->stamp) != (reader->position ^ reader->salt))
            return NULL;
        if (record->size > 0)
            return record;
        reader->position = next_lap(reader->position);
    }
}

bool dg_ring_advance(struct dg_ring_view *reader, const struct dg_record *record)
{
    reader->position += span_of(record->size);
    if (reader->position - reader->released < RELEASE_STEP)
        return false;
    reader->released = reader->position;
    atomic_store(&reader->ring->released, reader->position);
    return true;
}
