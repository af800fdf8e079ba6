#include <inttypes.h>

#include "base/base64.h"
#include "base/text.h"
#include "protocol/field.h"

/* A page may ask for a thousand slaves every few seconds, so plain text goes around printf. */
static void put(struct dg_buffer *out, const char *text)
{
    dg_buffer_append(out, text, strlen(text));
}

static size_t count_plain(const char *text)
{
    size_t size = 0;

    while (text[size] >= ' ' && text[size] <= '~' && text[size] != '"' && text[size] != '\\')
        size++;
    return size;
}

/* Returns how many bytes it has taken. */
static size_t write_character(struct dg_buffer *out, const char *text)
{
    uint32_t character;
    const size_t size = dg_utf8_next(text, &character);

    if (size == 0)
        put(out, DG_REPLACEMENT_CHARACTER);
    else if (character == '"' || character == '\\')
        dg_buffer_printf(out, "\\%c", *text);
    else if (dg_character_steers(character))
        dg_buffer_printf(out, "\\u%04" PRIx32, character);
    else
        dg_buffer_append(out, text, size);
    return DG_MAX(size, 1);
}

static void write_string(struct dg_buffer *out, const char *text)
{
    if (!text) {
        put(out, "null");
        return;
    }
    put(out, "\"");
    while (*text) {
        const size_t plain = count_plain(text);

        dg_buffer_append(out, text, plain);
        text += plain > 0 ? plain : write_character(out, text);
    }
    put(out, "\"");
}

static void write_excerpt(struct dg_buffer *out, const struct dg_excerpt *excerpt)
{
    dg_buffer_printf(out, "{\"offset\": %" PRIu64 ", \"base64\": \"", excerpt->offset);
    dg_base64_append(out, excerpt->data, excerpt->size);
    put(out, "\"}");
}

static void write_list(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    const struct dg_any_list list = dg_field_list(field, record);

    put(out, "[");
    for (size_t i = 0; i < list.count; i++) {
        const void *item = list.items + i * dg_field_item_size(field);

        put(out, i > 0 ? ", " : "");
        if (field->schema)
            dg_record_write_json(out, field->schema, item);
        else
            write_string(out, *(const char *const *)item);
    }
    put(out, "]");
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
    case DG_FIELD_EXCERPT:
        write_excerpt(out, dg_field_address(field, record));
        break;
    case DG_FIELD_FLAG:
        put(out, dg_field_number(field, record) ? "true" : "false");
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
    put(out, "{");
    for (const struct dg_field *field = schema->fields; field->name; field++) {
        put(out, field == schema->fields ? "\"" : ", \"");
        put(out, field->name);
        put(out, "\": ");
        write_value(out, field, record);
    }
    put(out, "}");
}
