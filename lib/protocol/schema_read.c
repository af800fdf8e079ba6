#include <errno.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>

#include "base/text.h"
#include "postoffice/xml_reader.h"
#include "protocol/field.h"

struct reading {
    struct dg_arena *arena;
    struct dg_error *error;
};

static int read_text(const struct reading *reading, const char *text, bool is_base64,
                     const char **out)
{
    char *copy = dg_arena_text(reading->arena, text);
    size_t size = strlen(text);

    if (!copy)
        return dg_error_no_memory(reading->error);
    *out = copy;
    if (!is_base64)
        return 0;
    if (sodium_base642bin((unsigned char *)copy, size, text, size, " \t\r\n", &size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0 ||
        memchr(copy, '\0', size))
        return dg_error_set(reading->error, -EINVAL, "must be base64 of bytes other than NUL");
    copy[size] = '\0';
    return 0;
}

static int read_text_attribute(const struct reading *reading, const struct dg_field *field,
                               const struct dg_xml *element, const char **out)
{
    const char *text = dg_xml_attribute(element, field->name);
    char name[64];

    if (text)
        return read_text(reading, text, false, out);
    snprintf(name, sizeof name, "%s" DG_BASE64_SUFFIX, field->name);
    text = dg_xml_attribute(element, name);
    if (text)
        return read_text(reading, text, true, out);
    return field->required ? dg_error_set(reading->error, -EINVAL, "is missing") : 0;
}

static int read_scalar(const struct dg_field *field, const char *text, void *member,
                       struct dg_error *error)
{
    static const char *const flag_words[] = {"false", "true", NULL};
    const bool is_wide = field->size == sizeof(uint64_t);
    uint64_t value;

    if (field->kind != DG_FIELD_NUMBER) {
        const int index = dg_text_find(field->words ? field->words : flag_words, text);

        if (index < 0)
            return dg_error_set(error, -EINVAL, "\"%.40s\" is not one of its values", text);
        value = (uint64_t)index;
    } else if (!dg_parse_whole(text, is_wide ? INT64_MAX : INT_MAX, &value)) {
        return dg_error_set(error, -EINVAL, "\"%.40s\" is not a whole number in range", text);
    }

    if (field->kind == DG_FIELD_FLAG)
        *(bool *)member = value;
    else if (is_wide)
        *(uint64_t *)member = value;
    else
        *(unsigned *)member = (unsigned)value;
    return 0;
}

static int read_attribute(const struct reading *reading, const struct dg_field *field,
                          const struct dg_xml *element, void *member)
{
    const char *text = dg_xml_attribute(element, field->name);
    int rc = 0;

    if (field->kind == DG_FIELD_TEXT)
        rc = read_text_attribute(reading, field, element, member);
    else if (text)
        rc = read_scalar(field, text, member, reading->error);
    if (rc < 0)
        return dg_error_wrap(reading->error, rc, "attribute %s of <%s>", field->name,
                             dg_xml_name(element));
    return 0;
}

static int read_text_element(const struct reading *reading, const struct dg_xml *element, void *out)
{
    const char *encoding = dg_xml_attribute(element, "encoding");
    const int rc = encoding && strcmp(encoding, "base64") != 0
                       ? dg_error_set(reading->error, -EINVAL, "the only encoding is base64")
                       : read_text(reading, dg_xml_text(element), encoding != NULL, out);

    return rc < 0 ? dg_error_wrap(reading->error, rc, "<%s>", dg_xml_name(element)) : 0;
}

static int read_list(const struct reading *reading, const struct dg_field *field,
                     const struct dg_xml *element, void *member)
{
    const size_t item_size = dg_field_item_size(field);
    struct dg_any_list list = {0};

    DG_XML_EACH (child, element, field->element)
        list.count++;
    if (list.count == 0)
        return 0;
    list.items = dg_arena_array(reading->arena, list.count, item_size);
    if (!list.items)
        return dg_error_no_memory(reading->error);
    memcpy(member, &list, sizeof list);

    DG_XML_EACH (child, element, field->element) {
        const int rc = field->schema ? dg_record_read(field->schema, child, list.items,
                                                      reading->arena, reading->error)
                                     : read_text_element(reading, child, list.items);
        if (rc < 0)
            return rc;
        list.items += item_size;
    }
    return 0;
}

static int read_child(const struct reading *reading, const struct dg_field *field,
                      const struct dg_xml *element, void *member)
{
    const struct dg_xml *child = dg_xml_child(element, field->element);

    if (child)
        return dg_record_read(field->schema, child, member, reading->arena, reading->error);
    if (field->required)
        return dg_error_set(reading->error, -EINVAL, "<%s> lacks a <%s>", dg_xml_name(element),
                            field->element);
    return 0;
}

int dg_record_read(const struct dg_schema *schema, const struct dg_xml *element, void *record,
                   struct dg_arena *arena, struct dg_error *error)
{
    const struct reading reading = {arena, error};
    int rc = 0;

    for (const struct dg_field *field = schema->fields; field->name && rc == 0; field++) {
        void *member = (char *)record + field->offset;

        if (!field->element)
            rc = read_attribute(&reading, field, element, member);
        else if (field->kind == DG_FIELD_RECORD)
            rc = read_child(&reading, field, element, member);
        else
            rc = read_list(&reading, field, element, member);
    }
    return rc;
}
