/* Chooses the compression that gets data to one peer first, from the ratios and speeds that it has
 * measured and the rate of the link. It reads no clock. */
#ifndef DESKGRID_POSTOFFICE_COMPRESSION_CHOOSER_H
#define DESKGRID_POSTOFFICE_COMPRESSION_CHOOSER_H

#include <deskgrid/postoffice.h>

struct dg_codec_record {
    double ns_per_byte;
    double ratio; /* plain to packed, of data that was worth packing */
};

struct dg_chooser {
    enum dg_compression setting;
    struct dg_codec_record records[DG_COMPRESSION_ZSTD + 1];
    /* After data that would not shrink, so much is sent without trying. */
    size_t bytes_to_skip, next_skip;
    size_t unmeasured_bytes;
    unsigned starvation;
};

void dg_chooser_init(struct dg_chooser *chooser, enum dg_compression setting);

/* For the next `size` bytes. Never DG_COMPRESSION_ADAPTIVE. */
enum dg_compression dg_chooser_choose(struct dg_chooser *chooser, size_t size,
                                      const struct dg_link_stats *link);

/* A packed size of 0 says that the block would not shrink. */
void dg_chooser_learn(struct dg_chooser *chooser, enum dg_compression method, size_t plain_size,
                      size_t packed_size, uint64_t duration_ns);

/* Between the blocks of a message: whether the link had run dry and was waiting for this one. */
void dg_chooser_note_pace(struct dg_chooser *chooser, bool link_was_idle);

#endif
