/* A schema describes a struct field by field, so that one piece of code reads and writes them
 * all. An attribute, and a JSON key, is named like its member. */
#ifndef DESKGRID_PROTOCOL_SCHEMA_H
#define DESKGRID_PROTOCOL_SCHEMA_H

#include <stdbool.h>
#include <stdint.h>

#include <deskgrid/xml.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "protocol/items.h"

/* Part of a stream of any bytes. */
struct dg_excerpt {
    uint64_t offset;
    const char *data;
    size_t size;
};

enum dg_field_kind {
    /* Attributes: */
    DG_FIELD_NUMBER, /* unsigned or uint64_t */
    DG_FIELD_SIGNED, /* int */
    DG_FIELD_FLAG,   /* bool */
    DG_FIELD_CHOICE, /* an enum, written as a word */
    DG_FIELD_TEXT,   /* const char *, NULL if absent; any bytes but NUL */
    /* Child elements: */
    DG_FIELD_TEXTS,   /* struct dg_texts */
    DG_FIELD_EXCERPT, /* struct dg_excerpt, absent if it is empty */
    DG_FIELD_RECORD,  /* a struct */
    DG_FIELD_RECORDS, /* a list of structs */
};

struct dg_field {
    const char *name;
    size_t offset, size;
    enum dg_field_kind kind;
    bool required;            /* a reader refuses a text or struct that is absent */
    bool sparse;              /* a writer leaves out a number, choice or struct that is zero */
    const char *const *words; /* of a choice */
    const char *element;      /* of children */
    const struct dg_schema *schema;
};

struct dg_schema {
    size_t size;
    const struct dg_field *fields; /* ends with one that has no name */
};

/* Fills a zeroed struct, whose texts and lists then live in the arena. Whatever the schema does not
 * name is ignored, because a newer peer may have sent it. -EINVAL or -ENOMEM. */
int dg_record_read(const struct dg_schema *schema, const struct dg_xml *element, void *record,
                   struct dg_arena *arena, struct dg_error *error);

/* The same, from the text of one element. */
int dg_record_parse(const struct dg_schema *schema, const char *xml, void *record,
                    struct dg_arena *arena, struct dg_error *error);

/* Appends the struct as one element. `extra` is NULL, or describes more attributes in `record`. */
void dg_record_write_xml(struct dg_buffer *out, const char *name, const struct dg_schema *schema,
                         const struct dg_schema *extra, const void *record);

/* Appends one member of the struct as a JSON value. Bytes that are not UTF-8 become U+FFFD. */
void dg_member_write_json(struct dg_buffer *out, const struct dg_schema *schema, const char *name,
                          const void *record);
void dg_record_write_json(struct dg_buffer *out, const struct dg_schema *schema,
                          const void *record);

#endif
