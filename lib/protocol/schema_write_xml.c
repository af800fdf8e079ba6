#include <inttypes.h>
#include <sodium.h>

#include "base/text.h"
#include "protocol/field.h"

static bool xml_can_carry(const char *text)
{
    while (*text) {
        uint32_t character;
        const size_t size = dg_utf8_next(text, &character);

        if (size == 0 || character == 0xfffe || character == 0xffff ||
            (character < 0x20 && !strchr("\t\n\r", (int)character)))
            return false;
        text += size;
    }
    return true;
}

/* White space is escaped too, because a parser would normalise it. */
static void write_escaped(struct dg_buffer *out, const char *text)
{
    static const char special[] = "&<>\"\t\n\r";
    static const char *const escapes[] = {"amp", "lt", "gt", "quot", "#9", "#10", "#13"};

    for (;;) {
        const size_t plain = strcspn(text, special);

        dg_buffer_append(out, text, plain);
        if (!text[plain])
            return;
        dg_buffer_printf(out, "&%s;", escapes[strchr(special, text[plain]) - special]);
        text += plain + 1;
    }
}

static void write_base64(struct dg_buffer *out, const char *text)
{
    const size_t size = strlen(text);
    const size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    char *end = dg_buffer_reserve(out, room);

    if (!end)
        return;
    sodium_bin2base64(end, room, (const unsigned char *)text, size, sodium_base64_VARIANT_ORIGINAL);
    dg_buffer_commit(out, room - 1);
}

static void write_text_attribute(struct dg_buffer *out, const char *name, const char *text)
{
    const bool is_plain = xml_can_carry(text);

    dg_buffer_printf(out, " %s%s=\"", name, is_plain ? "" : DG_BASE64_SUFFIX);
    (is_plain ? write_escaped : write_base64)(out, text);
    dg_buffer_append(out, "\"", 1);
}

static void write_text_element(struct dg_buffer *out, const char *name, const char *text)
{
    const bool is_plain = xml_can_carry(text);

    dg_buffer_printf(out, "<%s%s>", name, is_plain ? "" : " encoding=\"base64\"");
    (is_plain ? write_escaped : write_base64)(out, text);
    dg_buffer_printf(out, "</%s>\n", name);
}

static void write_attribute(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    if (field->kind == DG_FIELD_TEXT) {
        if (dg_field_text(field, record))
            write_text_attribute(out, field->name, dg_field_text(field, record));
        return;
    }

    const uint64_t value = dg_field_number(field, record);
    if (field->kind == DG_FIELD_CHOICE)
        write_text_attribute(out, field->name, field->words[value]);
    else if (field->kind == DG_FIELD_FLAG && value)
        write_text_attribute(out, field->name, "true");
    else if (field->kind == DG_FIELD_NUMBER && (value || !field->sparse))
        dg_buffer_printf(out, " %s=\"%" PRIu64 "\"", field->name, value);
}

/* Returns whether the struct has children as well. */
static bool write_attributes(struct dg_buffer *out, const struct dg_schema *schema,
                             const void *record)
{
    bool has_children = false;

    for (const struct dg_field *field = schema->fields; field->name; field++) {
        if (!field->element)
            write_attribute(out, field, record);
        else if (field->kind == DG_FIELD_RECORD || dg_field_list(field, record).count > 0)
            has_children = true;
    }
    return has_children;
}

static void write_children(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    if (field->kind == DG_FIELD_RECORD) {
        dg_record_write_xml(out, field->element, field->schema, NULL,
                            dg_field_address(field, record));
        return;
    }

    const struct dg_any_list list = dg_field_list(field, record);
    for (size_t i = 0; i < list.count; i++) {
        const void *item = list.items + i * dg_field_item_size(field);

        if (field->schema)
            dg_record_write_xml(out, field->element, field->schema, NULL, item);
        else
            write_text_element(out, field->element, *(const char *const *)item);
    }
}

void dg_record_write_xml(struct dg_buffer *out, const char *name, const struct dg_schema *schema,
                         const struct dg_schema *extra, const void *record)
{
    dg_buffer_printf(out, "<%s", name);
    if (extra)
        write_attributes(out, extra, record);
    if (!write_attributes(out, schema, record)) {
        dg_buffer_printf(out, "/>\n");
        return;
    }
    dg_buffer_printf(out, ">\n");
    for (const struct dg_field *field = schema->fields; field->name; field++)
        if (field->element)
            write_children(out, field, record);
    dg_buffer_printf(out, "</%s>\n", name);
}
