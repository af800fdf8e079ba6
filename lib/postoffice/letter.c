#include "postoffice/letter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "postoffice/compression/codec.h"
#include "postoffice/xml_reader.h"

enum {
    FOLLOWER_LIMIT = 2048,
    FOLLOWERS_LIMIT = 32768,
};

struct block {
    enum dg_compression packing;
    size_t size, plain_size;
};

struct dg_letter *dg_letter_create(void)
{
    struct dg_letter *letter = calloc(1, sizeof *letter);

    if (letter) {
        dg_list_init(&letter->in_pile);
        dg_list_init(&letter->in_inbox);
    }
    return letter;
}

int dg_letter_append(struct dg_letter *letter, const struct dg_part *part)
{
    const struct dg_envelope *envelope = &part->envelope;

    letter->size = envelope->total;
    letter->is_packed =
        envelope->packing != DG_COMPRESSION_NONE || envelope->size < envelope->total;
    if (letter->is_packed && part->piece.offset == 0) {
        const struct block block = {envelope->packing, part->piece.body_size, envelope->size};

        dg_buffer_append(&letter->bytes, &block, sizeof block);
    }
    return dg_buffer_append(&letter->bytes, part->piece.data, part->piece.size);
}

bool dg_letter_absorb(struct dg_letter *letter, struct dg_letter *next)
{
    struct dg_buffer *followers = &letter->followers;

    if (next->bytes.size > FOLLOWER_LIMIT || followers->size > FOLLOWERS_LIMIT)
        return false;

    uint8_t *const start =
        (uint8_t *)dg_buffer_reserve(followers, 2 * DG_VARINT_MAX_SIZE + next->bytes.size);
    if (!start)
        return false;

    uint8_t *out =
        dg_put_varint(start, next->size << 2 | (size_t)next->is_packed << 1 | next->format);
    out = dg_put_varint(out, next->bytes.size);
    out = dg_put_bytes(out, next->bytes.data, next->bytes.size);
    dg_buffer_commit(followers, (size_t)(out - start));
    dg_letter_free(next);
    return true;
}

struct dg_letter *dg_letter_split(struct dg_letter *letter)
{
    struct dg_reader reader = dg_reader_of(letter->followers.data + letter->followers_taken,
                                           letter->followers.size - letter->followers_taken);
    const uint64_t description = dg_get_varint(&reader), size = dg_get_varint(&reader);
    struct dg_letter *first = malloc(sizeof *first);
    struct dg_buffer bytes = {0};

    if (!first || dg_buffer_append(&bytes, dg_get_bytes(&reader, size), size) < 0) {
        free(first);
        return NULL;
    }
    *first = *letter;
    first->followers = (struct dg_buffer){0};
    letter->bytes = bytes;
    letter->size = description >> 2;
    letter->is_packed = description & 2;
    letter->format = (enum dg_format)(description & 1);
    letter->followers_taken = letter->followers.size - dg_reader_left(&reader);
    if (dg_reader_left(&reader) == 0) {
        dg_buffer_free(&letter->followers);
        letter->followers_taken = 0;
    }
    return first;
}

static int expand(struct dg_letter *letter)
{
    struct dg_buffer plain = {0};
    struct dg_codec codec = {0};
    struct block block;
    int rc = dg_buffer_reserve(&plain, letter->size) ? 0 : -ENOMEM;

    for (const char *at = letter->bytes.data; rc == 0 && plain.size < letter->size;
         at += block.size) {
        char *out = plain.data + plain.size;

        memcpy(&block, at, sizeof block);
        at += sizeof block;
        if (block.packing == DG_COMPRESSION_NONE)
            memcpy(out, at, block.size);
        else
            rc = dg_codec_expand(&codec, block.packing, at, block.size, out, block.plain_size);
        dg_buffer_commit(&plain, block.plain_size);
    }
    dg_codec_free(&codec);
    if (rc < 0) {
        dg_buffer_free(&plain);
        return rc;
    }
    dg_buffer_free(&letter->bytes);
    letter->bytes = plain;
    letter->is_packed = false;
    return 0;
}

int dg_letter_open(struct dg_letter *letter)
{
    const int rc = letter->is_packed ? expand(letter) : 0;

    if (rc < 0 || letter->format != DG_XML)
        return rc;
    return dg_xml_parse(&letter->xml, letter->bytes.data, letter->size, NULL);
}

const void *dg_letter_data(const struct dg_letter *letter)
{
    return letter->bytes.data;
}

size_t dg_letter_size(const struct dg_letter *letter)
{
    return letter->size;
}

unsigned dg_letter_lane(const struct dg_letter *letter)
{
    return letter->lane;
}

enum dg_format dg_letter_format(const struct dg_letter *letter)
{
    return letter->format;
}

const struct dg_xml *dg_letter_xml(const struct dg_letter *letter)
{
    return letter->xml;
}

const char *dg_letter_sender_key(const struct dg_letter *letter)
{
    return letter->sender_key;
}

uint64_t dg_letter_arrival_ns(const struct dg_letter *letter)
{
    return letter->arrival_ns;
}

uint64_t dg_letter_gap(const struct dg_letter *letter)
{
    return letter->gap;
}

void dg_letter_free(struct dg_letter *letter)
{
    if (!letter)
        return;
    dg_xml_free(letter->xml);
    dg_buffer_free(&letter->followers);
    dg_buffer_free(&letter->bytes);
    free(letter);
}
