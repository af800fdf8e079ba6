#include "protocol/weight.h"

#include "protocol/field.h"

enum {
    ALLOCATION_OVERHEAD = 32,
};

static size_t text_weight(const char *text)
{
    return text ? ALLOCATION_OVERHEAD + strlen(text) : 0;
}

static size_t list_weight(const struct dg_field *field, const void *record)
{
    const struct dg_any_list list = dg_field_list(field, record);
    size_t weight = list.count * dg_field_item_size(field);

    for (size_t i = 0; i < list.count; i++) {
        const void *item = list.items + i * dg_field_item_size(field);

        weight += field->schema ? dg_record_weight(field->schema, item)
                                : text_weight(*(const char *const *)item);
    }
    return weight;
}

size_t dg_record_weight(const struct dg_schema *schema, const void *record)
{
    size_t weight = 0;

    for (const struct dg_field *field = schema->fields; field->name; field++) {
        const void *member = dg_field_address(field, record);

        if (field->kind == DG_FIELD_TEXT)
            weight += text_weight(dg_field_text(field, record));
        else if (field->kind == DG_FIELD_EXCERPT)
            weight += ((const struct dg_excerpt *)member)->size;
        else if (field->kind == DG_FIELD_RECORD)
            weight += dg_record_weight(field->schema, member);
        else if (field->element)
            weight += list_weight(field, record);
    }
    return weight;
}
