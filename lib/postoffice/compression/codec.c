#include "postoffice/compression/codec.h"

#include <errno.h>
#include <lz4.h>
#include <zstd.h>

enum {
    ZSTD_LEVEL = 2, /* on blocks of this size it is as fast as level 1 */
};

size_t dg_codec_compress(struct dg_codec *codec, enum dg_compression method, const void *plain,
                         size_t size, void *out, size_t capacity)
{
    if (method == DG_COMPRESSION_LZ4)
        return (size_t)LZ4_compress_default(plain, out, (int)size, (int)capacity);

    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();
    if (!codec->compressor)
        return 0;

    const size_t packed =
        ZSTD_compressCCtx(codec->compressor, out, capacity, plain, size, ZSTD_LEVEL);
    return ZSTD_isError(packed) ? 0 : packed;
}

int dg_codec_expand(struct dg_codec *codec, enum dg_compression method, const void *packed,
                    size_t size, void *out, size_t plain_size)
{
    if (method == DG_COMPRESSION_LZ4)
        return LZ4_decompress_safe(packed, out, (int)size, (int)plain_size) == (int)plain_size
                   ? 0
                   : -EINVAL;

    if (!codec->expander)
        codec->expander = ZSTD_createDCtx();
    if (!codec->expander)
        return -ENOMEM;
    return ZSTD_decompressDCtx(codec->expander, out, plain_size, packed, size) == plain_size
               ? 0
               : -EINVAL;
}

void dg_codec_free(struct dg_codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->expander);
    *codec = (struct dg_codec){0};
}
