#include "udpconfirm/inlane.h"

#include <errno.h>
#include <stdlib.h>

#include "base/macros.h"
#include "udpconfirm/format.h"

enum {
    LEAST_RING_SIZE = 16384,
    HOLE_LIMIT = 8192,
};

/* Returns the size of the sizes and head at the start of `data`, 0 if it is cut short, or -EPROTO.
 */
static int parse_prefix(const uint8_t *data, size_t size, struct dg_piece *piece)
{
    struct dg_reader reader = dg_reader_of(data, size);

    piece->head_size = dg_get_fixed(&reader, 1);
    piece->body_size = dg_get_varint(&reader);
    if (piece->head_size > DG_HEAD_LIMIT || piece->body_size >= DG_NUMBER_LIMIT ||
        (reader.failed && size > DG_VARINT_MAX_SIZE))
        return -EPROTO;
    piece->head = dg_get_bytes(&reader, piece->head_size);
    piece->offset = 0;
    return reader.failed ? 0 : (int)(reader.at - data);
}

/* Returns how many bytes it used, or -EPROTO. */
static int read_prefix(struct dg_inlane *lane, const uint8_t *data, size_t size)
{
    const size_t known = lane->prefix_size;
    int rc = known ? 0 : parse_prefix(data, size, &lane->piece);

    /* The head needs a copy only if the message outlasts these bytes. */
    if (rc == 0 || (rc > 0 && lane->piece.body_size > size - (size_t)rc)) {
        const size_t added = DG_MIN(size, sizeof lane->prefix - known);

        memcpy(lane->prefix + known, data, added);
        rc = parse_prefix(lane->prefix, known + added, &lane->piece);
        if (rc == 0) {
            lane->prefix_size += added;
            return (int)added;
        }
    }
    if (rc < 0)
        return rc;
    lane->prefix_size = 0;
    lane->in_body = true;
    return rc - (int)known;
}

static int deliver(struct dg_inlane *lane, const uint8_t *data, size_t size,
                   const struct dg_receiver *receiver)
{
    struct dg_piece *piece = &lane->piece;

    lane->delivered += size;
    while (size > 0) {
        if (!lane->in_body) {
            const int used = read_prefix(lane, data, size);

            if (used < 0)
                return used;
            data += used;
            size -= (size_t)used;
            if (!lane->in_body || (size == 0 && piece->body_size > 0))
                break;
        }
        piece->data = data;
        piece->size = DG_MIN(size, piece->body_size - piece->offset);
        receiver->piece(receiver->context, piece);
        lane->in_body = !dg_piece_is_last(piece);
        piece->offset += piece->size;
        data += piece->size;
        size -= piece->size;
    }
    return 0;
}

static void write_ring(uint8_t *ring, size_t ring_size, uint64_t offset, const uint8_t *data,
                       size_t size)
{
    const size_t at = offset % ring_size, part = DG_MIN(size, ring_size - at);

    memcpy(ring + at, data, part);
    memcpy(ring, data + part, size - part);
}

/* Where the ring has `offset`; *size is how much of it, up to `end`, lies there in one piece. */
static const uint8_t *read_ring(const struct dg_inlane *lane, uint64_t offset, uint64_t end,
                                size_t *size)
{
    const size_t at = offset % lane->ring_size;

    *size = DG_MIN(end - offset, lane->ring_size - at);
    return lane->ring + at;
}

static int grow_ring(struct dg_inlane *lane, size_t needed)
{
    size_t ring_size = LEAST_RING_SIZE, size;

    while (ring_size < needed)
        ring_size *= 2;

    uint8_t *ring = malloc(ring_size);
    if (!ring)
        return -ENOMEM;
    for (size_t i = 0; i < lane->early.count; i++) {
        const struct dg_range range = lane->early.items[i];

        for (uint64_t offset = range.start; offset < range.end; offset += size) {
            const uint8_t *data = read_ring(lane, offset, range.end, &size);

            write_ring(ring, ring_size, offset, data, size);
        }
    }
    free(lane->ring);
    lane->ring = ring;
    lane->ring_size = ring_size;
    return 0;
}

static int keep_early(struct dg_inlane *lane, uint64_t offset, const uint8_t *data, size_t size)
{
    const size_t needed = offset + size - lane->delivered;

    if (lane->early.count >= HOLE_LIMIT ||
        (needed > lane->ring_size && grow_ring(lane, needed) < 0) ||
        dg_ranges_add(&lane->early, offset, offset + size) < 0)
        return -ENOBUFS;
    write_ring(lane->ring, lane->ring_size, offset, data, size);
    return 0;
}

static int deliver_early(struct dg_inlane *lane, const struct dg_receiver *receiver)
{
    int rc = 0;

    dg_ranges_remove_below(&lane->early, lane->delivered);
    while (rc == 0 && lane->early.count > 0 && lane->early.items[0].start == lane->delivered) {
        size_t size;
        const uint8_t *data = read_ring(lane, lane->delivered, lane->early.items[0].end, &size);

        rc = deliver(lane, data, size, receiver);
        dg_ranges_remove_below(&lane->early, lane->delivered);
    }
    if (lane->early.count == 0) {
        free(lane->ring);
        lane->ring = NULL;
        lane->ring_size = 0;
    }
    return rc;
}

int dg_inlane_input(struct dg_inlane *lane, unsigned number, uint64_t offset, const uint8_t *data,
                    size_t size, const struct dg_receiver *receiver)
{
    if (size == 0 || offset + size <= lane->delivered)
        return 0;
    if (offset > lane->delivered)
        return keep_early(lane, offset, data, size);

    const size_t known = lane->delivered - offset;
    lane->piece.lane = number;
    const int rc = deliver(lane, data + known, size - known, receiver);
    return rc == 0 && lane->ring ? deliver_early(lane, receiver) : rc;
}

void dg_inlane_free(struct dg_inlane *lane)
{
    dg_ranges_free(&lane->early);
    free(lane->ring);
}
