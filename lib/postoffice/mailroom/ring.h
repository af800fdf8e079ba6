/* An inbox in shared memory: a ring of records that many processes write and one reads, without a
 * lock. A record says by its own first word that it is complete, so a short message reaches its
 * reader with a single cache line. The memory starts zeroed. */
#ifndef DESKGRID_POSTOFFICE_MAILROOM_RING_H
#define DESKGRID_POSTOFFICE_MAILROOM_RING_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    DG_RING_SIZE = 512 * 1024,
    DG_RECORD_LIMIT = DG_RING_SIZE / 8,
    DG_RECORD_ALIGNMENT = 64,
    DG_RING_PADDING = 128, /* processors fetch cache lines in pairs */
};

struct dg_record {
    /* The record's position in the stream, mixed with a salt so that no old payload matches. */
    _Atomic uint64_t stamp;
    uint32_t size; /* of `bytes`; 0 tells the reader to go on at the ring's start */
    uint8_t bytes[];
};

struct dg_ring {
    alignas(DG_RING_PADDING) _Atomic uint64_t reserved;
    alignas(DG_RING_PADDING) _Atomic uint64_t released;
    alignas(DG_RING_PADDING) uint8_t records[DG_RING_SIZE];
};

/* One process's view of a ring. Start with the ring and the salt, whose low bit is set. */
struct dg_ring_view {
    struct dg_ring *ring;
    uint64_t salt;
    uint64_t released; /* as last seen, or last told */
    uint64_t position; /* of the record being written, or next to be read */
};

/* Returns where to write `size` bytes (1 to DG_RECORD_LIMIT), or NULL if the ring is full. */
uint8_t *dg_ring_reserve(struct dg_ring_view *writer, size_t size);

/* Makes the record visible, before anything that the caller reads after it. */
void dg_ring_commit(struct dg_ring_view *writer);

/* Whether a record of the largest size would fit now. */
bool dg_ring_has_room(const struct dg_ring_view *writer);

/* The next record, or NULL. */
const struct dg_record *dg_ring_peek(struct dg_ring_view *reader);

/* Goes past that record. Returns whether this gave room back to the writers. */
bool dg_ring_advance(struct dg_ring_view *reader, const struct dg_record *record);

#endif
