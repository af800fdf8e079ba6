#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "base/base64.h"
#include "base/text.h"
#include "postoffice/xml_reader.h"
#include "protocol/field.h"

struct reading {
    struct dg_arena *arena;
    struct dg_error *error;
};

static int read_bytes(const struct reading *reading, const char *text, bool is_base64,
                      const char **out, size_t *size)
{
    char *copy = dg_arena_text(reading->arena, text);

    if (!copy)
        return dg_error_no_memory(reading->error);
    *out = copy;
    *size = strlen(text);
    if (is_base64 && !dg_base64_decode(copy, size))
        return dg_error_set(reading->error, -EINVAL, "must be base64");
    return 0;
}

static int read_text(const struct reading *reading, const char *text, bool is_base64,
                     const char **out)
{
    size_t size = 0;
    const int rc = read_bytes(reading, text, is_base64, out, &size);

    if (rc == 0 && is_base64 && strlen(*out) < size)
        return dg_error_set(reading->error, -EINVAL, "must be base64 of bytes other than NUL");
    return rc;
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
    const bool is_negative = field->kind == DG_FIELD_SIGNED && *text == '-';
    uint64_t value;

    if (field->kind == DG_FIELD_FLAG || field->kind == DG_FIELD_CHOICE) {
        const int index = dg_text_find(field->words ? field->words : flag_words, text);

        if (index < 0)
            return dg_error_set(error, -EINVAL, "\"%.40s\" is not one of its values", text);
        value = (uint64_t)index;
    } else if (!dg_parse_whole(text + is_negative, is_wide ? INT64_MAX : INT_MAX, &value)) {
        return dg_error_set(error, -EINVAL, "\"%.40s\" is not a whole number in range", text);
    }

    if (field->kind == DG_FIELD_FLAG)
        *(bool *)member = value;
    else if (is_negative)
        *(int *)member = -(int)value;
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

/* Returns whether the element's text is in base64. */
static int read_encoding(const struct dg_xml *element, struct dg_error *error)
{
    const char *encoding = dg_xml_attribute(element, "encoding");

    if (encoding && strcmp(encoding, "base64") != 0)
        return dg_error_set(error, -EINVAL, "the only encoding is base64");
    return encoding != NULL;
}

static int read_text_element(const struct reading *reading, const struct dg_xml *element, void *out)
{
    int rc = read_encoding(element, reading->error);

    if (rc >= 0)
        rc = read_text(reading, dg_xml_text(element), rc, out);
    return rc < 0 ? dg_error_wrap(reading->error, rc, "<%s>", dg_xml_name(element)) : 0;
}

static int read_excerpt(const struct reading *reading, const struct dg_xml *element,
                        struct dg_excerpt *excerpt)
{
    static const struct dg_field offset = {"offset", .size = sizeof excerpt->offset};

    if (!element)
        return 0;

    int rc = read_attribute(reading, &offset, element, &excerpt->offset);
    if (rc < 0)
        return rc;
    if ((rc = read_encoding(element, reading->error)) >= 0)
        rc = read_bytes(reading, dg_xml_text(element), rc, &excerpt->data, &excerpt->size);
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
        else if (field->kind == DG_FIELD_EXCERPT)
            rc = read_excerpt(&reading, dg_xml_child(element, field->element), member);
        else
            rc = read_list(&reading, field, element, member);
    }
    return rc;
}

int dg_record_parse(const struct dg_schema *schema, const char *xml, void *record,
                    struct dg_arena *arena, struct dg_error *error)
{
    struct dg_xml *root;
    int rc = dg_xml_parse(&root, xml, strlen(xml), error);

    if (rc < 0)
        return rc;
    rc = dg_record_read(schema, root, record, arena, error);
    dg_xml_free(root);
    return rc;
}
