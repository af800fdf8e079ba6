#include <limits.h>

#include "base/base64.h"
#include "base/text.h"
#include "protocol/field.h"

/* Every task passes through here twice, so this file does without printf. */
static void put(struct dg_buffer *out, const char *text)
{
    dg_buffer_append(out, text, strlen(text));
}

/* As dg_utf8_next, for bytes that need not end with a NUL. */
static size_t next_character(const char *bytes, size_t size, uint32_t *character)
{
    char window[5] = "";

    *character = (unsigned char)*bytes;
    return *character < 0x80 ? 1 : dg_utf8_next(memcpy(window, bytes, DG_MIN(size, 4)), character);
}

static bool xml_can_carry(const char *bytes, size_t size)
{
    for (size_t at = 0, step; at < size; at += step) {
        uint32_t character;

        step = next_character(bytes + at, size - at, &character);
        if (step == 0 || character == 0xfffe || character == 0xffff ||
            (character < 0x20 && character != '\t' && character != '\n' && character != '\r'))
            return false;
    }
    return true;
}

/* White space is escaped where a parser would normalise it. */
static const char *escape_of(char character, bool is_attribute)
{
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '\r':
        return "&#13;";
    case '"':
        return is_attribute ? "&quot;" : NULL;
    case '\t':
        return is_attribute ? "&#9;" : NULL;
    case '\n':
        return is_attribute ? "&#10;" : NULL;
    default:
        return NULL;
    }
}

/* What could steer a terminal goes as a number, since replies are also printed. */
static void write_escaped(struct dg_buffer *out, const char *bytes, size_t size, bool is_attribute)
{
    size_t written = 0;

    for (size_t at = 0, step; at < size; at += DG_MAX(step, 1)) {
        const char *escape = escape_of(bytes[at], is_attribute);
        uint32_t character;

        step = next_character(bytes + at, size - at, &character);
        if (!escape && (character < 0x7f || !dg_character_steers(character)))
            continue;
        dg_buffer_append(out, bytes + written, at - written);
        if (escape)
            put(out, escape);
        else
            dg_buffer_printf(out, "&#%u;", (unsigned)character);
        written = at + DG_MAX(step, 1);
    }
    dg_buffer_append(out, bytes + written, size - written);
}

static void write_text_attribute(struct dg_buffer *out, const char *name, const char *text)
{
    const size_t size = strlen(text);

    put(out, " ");
    put(out, name);
    if (xml_can_carry(text, size)) {
        put(out, "=\"");
        write_escaped(out, text, size, true);
    } else {
        put(out, DG_BASE64_SUFFIX "=\"");
        dg_base64_append(out, text, size);
    }
    put(out, "\"");
}

static void write_number_attribute(struct dg_buffer *out, const char *name, uint64_t magnitude,
                                   bool is_negative)
{
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;

    do
        *--first = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (is_negative)
        *--first = '-';
    write_text_attribute(out, name, first);
}

static void end_element(struct dg_buffer *out, const char *name)
{
    put(out, "</");
    put(out, name);
    put(out, ">\n");
}

static void write_text_element(struct dg_buffer *out, const char *name, struct dg_excerpt excerpt)
{
    put(out, "<");
    put(out, name);
    if (excerpt.offset > 0)
        write_number_attribute(out, "offset", DG_MIN(excerpt.offset, INT64_MAX), false);
    if (xml_can_carry(excerpt.data, excerpt.size)) {
        put(out, ">");
        write_escaped(out, excerpt.data, excerpt.size, false);
    } else {
        put(out, " encoding=\"base64\">");
        dg_base64_append(out, excerpt.data, excerpt.size);
    }
    end_element(out, name);
}

static bool is_left_out(const struct dg_field *field, const void *record);

static bool is_zero(const struct dg_schema *schema, const void *record)
{
    for (const struct dg_field *field = schema->fields; field->name; field++) {
        struct dg_field sparse = *field;

        sparse.sparse = true;
        if (!is_left_out(&sparse, record))
            return false;
    }
    return true;
}

static bool is_left_out(const struct dg_field *field, const void *record)
{
    switch (field->kind) {
    case DG_FIELD_FLAG:
        return !dg_field_number(field, record);
    case DG_FIELD_TEXT:
        return !dg_field_text(field, record);
    case DG_FIELD_EXCERPT:
        return ((const struct dg_excerpt *)dg_field_address(field, record))->size == 0;
    case DG_FIELD_RECORD:
        return field->sparse && is_zero(field->schema, dg_field_address(field, record));
    case DG_FIELD_TEXTS:
    case DG_FIELD_RECORDS:
        return dg_field_list(field, record).count == 0;
    default:
        return field->sparse && dg_field_number(field, record) == 0;
    }
}

/* A number stays within what a reader accepts, or one absurd figure from a slave would spoil every
 * message that has a sum with it. */
static void write_attribute(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    if (field->kind == DG_FIELD_TEXT) {
        write_text_attribute(out, field->name, dg_field_text(field, record));
    } else if (field->kind == DG_FIELD_CHOICE) {
        write_text_attribute(out, field->name, field->words[dg_field_number(field, record)]);
    } else if (field->kind == DG_FIELD_FLAG) {
        write_text_attribute(out, field->name, "true");
    } else if (field->kind == DG_FIELD_SIGNED) {
        const int64_t value = dg_field_signed(field, record);

        write_number_attribute(out, field->name, DG_MIN(value < 0 ? -value : value, INT_MAX),
                               value < 0);
    } else {
        const uint64_t limit = field->size == sizeof(uint64_t) ? INT64_MAX : INT_MAX;

        write_number_attribute(out, field->name, DG_MIN(dg_field_number(field, record), limit),
                               false);
    }
}

/* Returns whether the struct has children as well. */
static bool write_attributes(struct dg_buffer *out, const struct dg_schema *schema,
                             const void *record)
{
    bool has_children = false;

    for (const struct dg_field *field = schema->fields; field->name; field++) {
        if (is_left_out(field, record))
            continue;
        if (field->element)
            has_children = true;
        else
            write_attribute(out, field, record);
    }
    return has_children;
}

static void write_list(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    const struct dg_any_list list = dg_field_list(field, record);

    for (size_t i = 0; i < list.count; i++) {
        const void *item = list.items + i * dg_field_item_size(field);

        if (field->schema) {
            dg_record_write_xml(out, field->element, field->schema, NULL, item);
        } else {
            const char *text = *(const char *const *)item;

            write_text_element(out, field->element, (struct dg_excerpt){0, text, strlen(text)});
        }
    }
}

static void write_children(struct dg_buffer *out, const struct dg_field *field, const void *record)
{
    const void *member = dg_field_address(field, record);

    if (field->kind == DG_FIELD_RECORD)
        dg_record_write_xml(out, field->element, field->schema, NULL, member);
    else if (field->kind == DG_FIELD_EXCERPT)
        write_text_element(out, field->element, *(const struct dg_excerpt *)member);
    else
        write_list(out, field, record);
}

void dg_record_write_xml(struct dg_buffer *out, const char *name, const struct dg_schema *schema,
                         const struct dg_schema *extra, const void *record)
{
    put(out, "<");
    put(out, name);
    if (extra)
        write_attributes(out, extra, record);
    if (!write_attributes(out, schema, record)) {
        put(out, "/>\n");
        return;
    }
    put(out, ">\n");
    for (const struct dg_field *field = schema->fields; field->name; field++)
        if (field->element && !is_left_out(field, record))
            write_children(out, field, record);
    end_element(out, name);
}
