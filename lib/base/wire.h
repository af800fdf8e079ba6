/* Integers on the wire: little-endian of a fixed width, or variable (LEB128: seven bits a byte,
 * low bits first). Writers trust the caller to have room, and return the end of what they wrote.
 * A reader that runs out of input gives zeros and remembers it, so a parser checks once. */
#ifndef DESKGRID_BASE_WIRE_H
#define DESKGRID_BASE_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    DG_VARINT_MAX_SIZE = 10,
};

struct dg_reader {
    const uint8_t *at, *end;
    bool failed;
};

static inline uint8_t *dg_put_fixed(uint8_t *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        out[i] = (uint8_t)(value >> 8 * i);
    return out + width;
}

static inline uint8_t *dg_put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *dg_put_bytes(uint8_t *out, const void *data, size_t size)
{
    if (size > 0)
        memcpy(out, data, size);
    return out + size;
}

static inline uint64_t dg_load_fixed(const uint8_t *in, size_t width)
{
    uint64_t value = 0;

    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)in[i] << 8 * i;
    return value;
}

static inline struct dg_reader dg_reader_of(const void *data, size_t size)
{
    return (struct dg_reader){.at = data, .end = (const uint8_t *)data + size};
}

static inline size_t dg_reader_left(const struct dg_reader *reader)
{
    return (size_t)(reader->end - reader->at);
}

/* Returns where the bytes are, or NULL. */
static inline const uint8_t *dg_get_bytes(struct dg_reader *reader, uint64_t size)
{
    if (size > dg_reader_left(reader)) {
        reader->failed = true;
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
}

static inline uint64_t dg_get_fixed(struct dg_reader *reader, size_t width)
{
    const uint8_t *bytes = dg_get_bytes(reader, width);

    return bytes ? dg_load_fixed(bytes, width) : 0;
}

static inline uint64_t dg_get_varint(struct dg_reader *reader)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        const uint8_t byte = *reader->at++;

        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->failed = true;
    return 0;
}

#endif
