#include "order/library_index.h"

#include <stdint.h>
#include <string.h>

#include "base/file.h"

#define INDEX "/etc/ld.so.cache"
#define INDEX_LIMIT (64 * DG_MIB)
#define MAGIC "glibc-ld.so.cache1.1"

struct header {
    char magic[sizeof MAGIC - 1];
    uint32_t count;
    uint32_t others[6];
};

struct entry {
    uint32_t flags;
    uint32_t name, path; /* offsets from the header */
    uint32_t unused;
    uint64_t processor_features;
};

void dg_library_index_load(struct dg_buffer *index)
{
    /* Before glibc 2.32, a table in an older format comes first. */
    const char *start = dg_file_read(INDEX, INDEX_LIMIT, index, NULL) == 0 && index->size > 0
                            ? memmem(index->data, index->size, MAGIC, strlen(MAGIC))
                            : NULL;

    if (start)
        dg_buffer_consume(index, (size_t)(start - index->data));
    else
        dg_buffer_free(index);
}

const char *dg_library_index_next(const struct dg_buffer *index, const char *name, size_t *cursor)
{
    struct header header;
    struct entry entry;

    if (index->size < sizeof header)
        return NULL;
    memcpy(&header, index->data, sizeof header);
    while (*cursor < DG_MIN(header.count, (index->size - sizeof header) / sizeof entry)) {
        memcpy(&entry, index->data + sizeof header + (*cursor)++ * sizeof entry, sizeof entry);
        if (entry.processor_features == 0 && entry.name < index->size && entry.path < index->size &&
            strcmp(index->data + entry.name, name) == 0)
            return index->data + entry.path;
    }
    return NULL;
}
