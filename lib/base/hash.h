/* FNV-1a: the same on every machine, and no defence against someone who seeks a collision. To hash
 * several things, give each result to the next call. */
#ifndef DESKGRID_BASE_HASH_H
#define DESKGRID_BASE_HASH_H

#include <stdint.h>
#include <string.h>

#define DG_HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t dg_hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static inline uint64_t dg_hash_text(uint64_t hash, const char *text)
{
    return dg_hash_bytes(hash, text, strlen(text));
}

#endif
