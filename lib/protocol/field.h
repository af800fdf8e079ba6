/* Reaching a member through its description; for the readers and writers of schema.h. */
#ifndef DESKGRID_PROTOCOL_FIELD_H
#define DESKGRID_PROTOCOL_FIELD_H

#include <string.h>

#include "protocol/schema.h"

/* Follows an attribute's name where its value is in base64. */
#define DG_BASE64_SUFFIX "-base64"

static inline const void *dg_field_address(const struct dg_field *field, const void *record)
{
    return (const char *)record + field->offset;
}

/* The value of a number, flag or choice. */
static inline uint64_t dg_field_number(const struct dg_field *field, const void *record)
{
    const void *member = dg_field_address(field, record);

    if (field->kind == DG_FIELD_FLAG)
        return *(const bool *)member;
    return field->size == sizeof(uint64_t) ? *(const uint64_t *)member : *(const unsigned *)member;
}

static inline int dg_field_signed(const struct dg_field *field, const void *record)
{
    return *(const int *)dg_field_address(field, record);
}

static inline const char *dg_field_text(const struct dg_field *field, const void *record)
{
    return *(const char *const *)dg_field_address(field, record);
}

static inline struct dg_any_list dg_field_list(const struct dg_field *field, const void *record)
{
    struct dg_any_list list;

    memcpy(&list, dg_field_address(field, record), sizeof list);
    return list;
}

static inline size_t dg_field_item_size(const struct dg_field *field)
{
    return field->schema ? field->schema->size : sizeof(const char *);
}

#endif
