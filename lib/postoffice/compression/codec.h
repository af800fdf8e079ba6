/* Compressing and expanding single blocks, with no history between them. Start from {0}. */
#ifndef DESKGRID_POSTOFFICE_COMPRESSION_CODEC_H
#define DESKGRID_POSTOFFICE_COMPRESSION_CODEC_H

#include <deskgrid/postoffice.h>

enum {
    DG_BLOCK_SIZE = 128 * 1024, /* the most plain bytes in a block */
};

struct dg_codec {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *expander;
};

/* `method` is lz4 or zstd. Returns the packed size, or 0 if it would not fit. */
size_t dg_codec_compress(struct dg_codec *codec, enum dg_compression method, const void *plain,
                         size_t size, void *out, size_t capacity);

/* Returns 0, -ENOMEM, or -EINVAL unless it gave exactly plain_size bytes. It never writes more. */
int dg_codec_expand(struct dg_codec *codec, enum dg_compression method, const void *packed,
                    size_t size, void *out, size_t plain_size);

void dg_codec_free(struct dg_codec *codec);

#endif
