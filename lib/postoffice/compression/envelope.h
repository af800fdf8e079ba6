/* The envelope that starts the head of each message on a link. It says whether the link's message
 * is a whole one of the office, or a part of one, and how that part is packed. */
#ifndef DESKGRID_POSTOFFICE_COMPRESSION_ENVELOPE_H
#define DESKGRID_POSTOFFICE_COMPRESSION_ENVELOPE_H

#include <deskgrid/postoffice.h>

#include "udpconfirm/message.h"

struct dg_envelope {
    enum dg_compression packing; /* none, lz4 or zstd */
    uint64_t total;              /* plain bytes in the office's message */
    uint64_t offset, size;       /* those of them that this part holds */
};

/* A piece as it came from the link, with the envelope taken off its head. */
struct dg_part {
    struct dg_envelope envelope;
    struct dg_piece piece;
};

/* How far a lane's current message has come. Start from {0}. */
struct dg_envelope_reader {
    uint64_t total, offset;
};

/* Writes the envelope and then the head, in at most DG_HEAD_LIMIT bytes. Returns their size. */
size_t dg_envelope_write(const struct dg_envelope *envelope, const void *head, size_t head_size,
                         uint8_t *out);

/* False unless it is well formed and continues the lane's message exactly. */
bool dg_envelope_read(struct dg_envelope_reader *lane, const struct dg_piece *piece,
                      struct dg_part *part);

static inline bool dg_part_is_last(const struct dg_part *part)
{
    return dg_piece_is_last(&part->piece) &&
           part->envelope.offset + part->envelope.size == part->envelope.total;
}

#endif
