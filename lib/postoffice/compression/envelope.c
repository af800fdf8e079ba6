#include "postoffice/compression/envelope.h"

#include "base/wire.h"
#include "postoffice/compression/codec.h"
#include "udpconfirm/format.h"

/* The first byte of a part's envelope is its packing. */
enum {
    WHOLE = 0,
};

size_t dg_envelope_write(const struct dg_envelope *envelope, const void *head, size_t head_size,
                         uint8_t *out)
{
    uint8_t *at = out;

    if (envelope->packing == DG_COMPRESSION_NONE && envelope->size == envelope->total) {
        *at++ = WHOLE;
    } else {
        *at++ = (uint8_t)envelope->packing;
        at = dg_put_varint(at, envelope->total);
        at = dg_put_varint(at, envelope->offset);
        at = dg_put_varint(at, envelope->size);
    }
    return (size_t)(dg_put_bytes(at, head, head_size) - out);
}

static bool is_sound(const struct dg_envelope *envelope, const struct dg_piece *piece)
{
    if (envelope->total >= DG_NUMBER_LIMIT || envelope->offset >= envelope->total ||
        envelope->size == 0 || envelope->size > envelope->total - envelope->offset ||
        piece->lane >= DG_FIRST_LOSSY_LANE)
        return false;
    if (envelope->packing == DG_COMPRESSION_NONE)
        return piece->body_size == envelope->size;
    return envelope->packing <= DG_COMPRESSION_ZSTD && envelope->size <= DG_BLOCK_SIZE &&
           piece->body_size < envelope->size;
}

bool dg_envelope_read(struct dg_envelope_reader *lane, const struct dg_piece *piece,
                      struct dg_part *part)
{
    struct dg_reader reader = dg_reader_of(piece->head, piece->head_size);
    struct dg_envelope *envelope = &part->envelope;
    const uint64_t kind = dg_get_fixed(&reader, 1);

    *envelope = (struct dg_envelope){DG_COMPRESSION_NONE, piece->body_size, 0, piece->body_size};
    if (kind != WHOLE) {
        envelope->packing = (enum dg_compression)kind;
        envelope->total = dg_get_varint(&reader);
        envelope->offset = dg_get_varint(&reader);
        envelope->size = dg_get_varint(&reader);
    }
    if (reader.failed || (kind != WHOLE && !is_sound(envelope, piece)) ||
        envelope->offset != lane->offset || (lane->offset > 0 && envelope->total != lane->total))
        return false;

    part->piece = *piece;
    part->piece.head = reader.at;
    part->piece.head_size = dg_reader_left(&reader);
    if (dg_piece_is_last(piece)) {
        lane->total = envelope->total;
        lane->offset = dg_part_is_last(part) ? 0 : envelope->offset + envelope->size;
    }
    return true;
}
