#include <inttypes.h>

#include "base/text.h"
#include "protocol/field.h"

static void write_string(struct dg_buffer *out, const char *text)
{
    if (!text) {
        dg_buffer_printf(out, "null");
        return;
    }
    dg_buffer_append(out, "\"", 1);
    while (*text) {
        uint32_t character;
        const size_t size = dg_utf8_next(text, &character);

        if (size == 0)
            dg_buffer_printf(out, DG_REPLACEMENT_CHARACTER);
        else if (character == '"' || character == '\\')
            dg_buffer_printf(out, "\\%c", *text);
        else if (character < 0x20 || (character >= 0x7f && character < 0xa0))
            dg_buffer_printf(out, "\\u%04" PRIx32, character);
        else
            dg_buffer_append(out, text, size);
        text += DG_MAX(size, 1);
    }
    dg_buffer_append(out, "\"", 1);
}

static void write_list(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    const struct dg_any_list list = dg_field_list(field, record);

    dg_buffer_printf(out, "[");
    for (size_t i = 0; i < list.count; i++) {
        const void *item = list.items + i * dg_field_item_size(field);

        dg_buffer_printf(out, "%s", i > 0 ? ", " : "");
        if (field->schema)
            dg_record_write_json(out, field->schema, item);
        else
            write_string(out, *(const char *const *)item);
    }
    dg_buffer_printf(out, "]");
}

static void write_value(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    switch (field->kind) {
    case DG_FIELD_NUMBER:
        dg_buffer_printf(out, "%" PRIu64, dg_field_number(field, record));
        break;
    case DG_FIELD_SIGNED:
        dg_buffer_printf(out, "%d", dg_field_signed(field, record));
        break;
    case DG_FIELD_EXCERPT: /* no listing has one */
        write_string(out, NULL);
        break;
    case DG_FIELD_FLAG:
        dg_buffer_printf(out, "%s", dg_field_number(field, record) ? "true" : "false");
        break;
    case DG_FIELD_CHOICE:
        write_string(out, field->words[dg_field_number(field, record)]);
        break;
    case DG_FIELD_TEXT:
        write_string(out, dg_field_text(field, record));
        break;
    case DG_FIELD_RECORD:
        dg_record_write_json(out, field->schema, dg_field_address(field, record));
        break;
    case DG_FIELD_TEXTS:
    case DG_FIELD_RECORDS:
        write_list(out, field, record);
        break;
    }
}

void dg_member_write_json(struct dg_buffer *out, const struct dg_schema *schema, const char *name,
                          const void *record)
{
    for (const struct dg_field *field = schema->fields; field->name; field++)
        if (strcmp(field->name, name) == 0)
            write_value(out, field, record);
}

void dg_record_write_json(struct dg_buffer *out, const struct dg_schema *schema, const void *record)
{
    dg_buffer_printf(out, "{");
    for (const struct dg_field *field = schema->fields; field->name; field++) {
        dg_buffer_printf(out, "%s\"%s\": ", field == schema->fields ? "" : ", ", field->name);
        write_value(out, field, record);
    }
    dg_buffer_printf(out, "}");
}
