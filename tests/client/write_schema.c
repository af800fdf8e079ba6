/* Prints docs/deskgrid.xsd, from the tables that the programs themselves read and write by. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "order/job_file.h"
#include "protocol/field.h"
#include "protocol/message.h"

/* All that a client sends or is sent. */
static const enum dg_message_type messages[] = {
    DG_MSG_SUBMIT,        DG_MSG_DRY_RUN, DG_MSG_WAIT,           DG_MSG_STATUS,  DG_MSG_TASKS,
    DG_MSG_WHY,           DG_MSG_LOGS,    DG_MSG_CANCEL,         DG_MSG_RETRY,   DG_MSG_REMOVE,
    DG_MSG_JOBS,          DG_MSG_SLAVES,  DG_MSG_LATENCY,        DG_MSG_USAGE,   DG_MSG_LOGIN,
    DG_MSG_INVITE,        DG_MSG_MEMBERS, DG_MSG_REVOKE,         DG_MSG_REPLY,   DG_MSG_ERROR,
    DG_MSG_FETCH,         DG_MSG_CHUNK,   DG_MSG_MISMATCH,       DG_MSG_RUN,     DG_MSG_ATTACH,
    DG_MSG_ACCEPTED,      DG_MSG_WAITING, DG_MSG_STARTED,        DG_MSG_SIGNAL,  DG_MSG_INPUT,
    DG_MSG_INPUT_RECEIPT, DG_MSG_OUTPUT,  DG_MSG_OUTPUT_RECEIPT, DG_MSG_SKIPPED, DG_MSG_FAILING,
    DG_MSG_RESTARTING,    DG_MSG_ENDED,   DG_MSG_TUNE,           DG_MSG_DOCTOR,  DG_MSG_EXAMINING,
    DG_MSG_DASHBOARD,
};

static const char preamble[] =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
    "<!-- Job files, and all messages between a client and the master: see xml.md.\n"
    "     Made by tests/client/write_schema.c, so change the tables and not this file. -->\n"
    "<xs:schema xmlns:xs=\"http://www.w3.org/2001/XMLSchema\">\n"
    "  <xs:simpleType name=\"flag\">\n"
    "    <xs:restriction base=\"xs:string\"><xs:pattern value=\"true|false\"/></xs:restriction>\n"
    "  </xs:simpleType>\n"
    "  <xs:complexType name=\"text\">\n"
    "    <xs:simpleContent><xs:extension base=\"xs:string\">\n"
    "      <xs:attribute name=\"encoding\" type=\"xs:string\" fixed=\"base64\"/>\n"
    "    </xs:extension></xs:simpleContent>\n"
    "  </xs:complexType>\n"
    "  <xs:complexType name=\"excerpt\">\n"
    "    <xs:simpleContent><xs:extension base=\"text\">\n"
    "      <xs:attribute name=\"offset\" type=\"xs:unsignedLong\"/>\n"
    "    </xs:extension></xs:simpleContent>\n"
    "  </xs:complexType>\n"
    "  <xs:attributeGroup name=\"envelope\">\n"
    "    <xs:attribute name=\"version\" type=\"xs:unsignedInt\"/>\n"
    "    <xs:attribute name=\"job\" type=\"xs:unsignedLong\"/>\n"
    "    <xs:attribute name=\"attempt\" type=\"xs:unsignedInt\"/>\n"
    "    <xs:attribute name=\"rank\" type=\"xs:unsignedInt\"/>\n"
    "  </xs:attributeGroup>\n";

static int depth = 1;

/* `step` is 1 for a line that opens elements, and -1 for the one that closes them. */
DG_PRINTF(2, 3)
static void line(int step, const char *format, ...)
{
    va_list arguments;

    depth += DG_MIN(step, 0);
    printf("%*s", 2 * depth, "");
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    depth += DG_MAX(step, 0);
}

static void attribute(const char *name, const char *type, bool is_required)
{
    line(0, "<xs:attribute name=\"%s\" type=\"%s\"%s/>", name, type,
         is_required ? " use=\"required\"" : "");
}

/* The records, each named after the first element that has it. */
static struct {
    const struct dg_schema *schema;
    char name[64];
} types[64];
static size_t type_count;

static const char *type_of(const struct dg_field *field)
{
    if (!field->schema)
        return field->kind == DG_FIELD_EXCERPT ? "excerpt" : "text";

    char *name = types[type_count].name;
    snprintf(name, sizeof types->name, "%s-%s", field->element,
             field->schema == &dg_job_spec_schema ? "spec" : "record");
    for (size_t i = 0; i < type_count; i++) {
        if (types[i].schema == field->schema)
            return types[i].name;
        if (strcmp(types[i].name, name) == 0)
            snprintf(name, sizeof types->name, "%s-%s-record", field->element,
                     field->schema->fields->name);
    }
    types[type_count].schema = field->schema;
    return types[type_count++].name;
}

static void write_choice(const struct dg_field *field)
{
    line(1, "<xs:attribute name=\"%s\"><xs:simpleType><xs:restriction base=\"xs:string\">",
         field->name);
    for (const char *const *word = field->words; *word; word++)
        line(0, "<xs:enumeration value=\"%s\"/>", *word);
    line(-1, "</xs:restriction></xs:simpleType></xs:attribute>");
}

static void write_attribute(const struct dg_field *field)
{
    if (field->kind == DG_FIELD_CHOICE) {
        write_choice(field);
    } else if (field->kind == DG_FIELD_TEXT) {
        attribute(field->name, "xs:string", false);
        line(0, "<xs:attribute name=\"%s" DG_BASE64_SUFFIX "\" type=\"xs:base64Binary\"/>",
             field->name);
    } else if (field->kind == DG_FIELD_NUMBER) {
        attribute(field->name,
                  field->size == sizeof(uint64_t) ? "xs:unsignedLong" : "xs:unsignedInt", false);
    } else {
        attribute(field->name, field->kind == DG_FIELD_FLAG ? "flag" : "xs:int", false);
    }
}

static void write_fields(const struct dg_schema *schema)
{
    bool has_children = false;

    for (const struct dg_field *field = schema->fields; field->name; field++) {
        const bool is_list = field->kind == DG_FIELD_TEXTS || field->kind == DG_FIELD_RECORDS;

        if (!field->element)
            continue;
        if (!has_children)
            line(1, "<xs:sequence>");
        has_children = true;
        line(0, "<xs:element name=\"%s\" type=\"%s\"%s%s/>", field->element, type_of(field),
             field->required ? "" : " minOccurs=\"0\"", is_list ? " maxOccurs=\"unbounded\"" : "");
    }
    if (has_children)
        line(-1, "</xs:sequence>");
    for (const struct dg_field *field = schema->fields; field->name; field++)
        if (!field->element)
            write_attribute(field);
}

static void write_message(enum dg_message_type type)
{
    line(1, "<xs:element name=\"%s\"><xs:complexType>", dg_message_name(type));
    write_fields(dg_message_schema(type));
    if (type == DG_MSG_LOGIN) /* these three are for `deskgrid xml` */
        attribute("token", "xs:string", false);
    if (type == DG_MSG_FETCH) {
        attribute("task", "xs:unsignedInt", false);
        attribute("to", "xs:string", false);
    }
    line(0, "<xs:attributeGroup ref=\"envelope\"/>");
    line(-1, "</xs:complexType></xs:element>");
}

static const struct dg_job_element *job_element(const char *name)
{
    const struct dg_job_element *element = dg_job_elements;

    while (strcmp(element->name, name) != 0)
        element++;
    return element;
}

static void write_job_children(const struct dg_form *form)
{
    line(1, "<xs:choice minOccurs=\"0\" maxOccurs=\"unbounded\">");
    for (const char *const *child = form->children; *child; child++) {
        if (job_element(*child)->has_text)
            line(0, "<xs:element name=\"%s\" type=\"text\"/>", *child);
        else
            line(0, "<xs:element name=\"%s\" type=\"file-%s\"/>", *child, *child);
    }
    line(-1, "</xs:choice>");
}

static const char *job_attribute_type(const char *name)
{
    if (dg_text_find((const char *[]){"ranks", "cores", "speed", NULL}, name) >= 0)
        return "xs:positiveInteger";
    if (dg_text_find((const char *[]){"speculate", "library", NULL}, name) >= 0)
        return "xs:boolean";
    if (strcmp(name, "retries") == 0)
        return "xs:nonNegativeInteger";
    return strcmp(name, "priority") == 0 ? "xs:int" : "xs:string";
}

static void write_job_element(const struct dg_job_element *element)
{
    const struct dg_form form = dg_job_element_form(element);

    line(1, "<xs:complexType name=\"file-%s\">", element->name);
    if (*form.children)
        write_job_children(&form);
    for (const char *const *name = form.attributes; *name; name++)
        attribute(*name, job_attribute_type(*name),
                  strcmp(*name, "program") == 0 || strcmp(*name, "job") == 0);
    line(-1, "</xs:complexType>");
}

int main(void)
{
    printf("%s\n  <!-- Job files -->\n", preamble);
    line(0, "<xs:element name=\"job\" type=\"file-job\"/>");
    for (const struct dg_job_element *element = dg_job_elements; element->name; element++)
        if (!element->has_text)
            write_job_element(element);

    printf("\n  <!-- Messages -->\n");
    for (size_t i = 0; i < DG_LENGTH(messages); i++)
        write_message(messages[i]);

    printf("\n  <!-- The records in them -->\n");
    for (size_t i = 0; i < type_count; i++) {
        line(1, "<xs:complexType name=\"%s\">", types[i].name);
        write_fields(types[i].schema);
        line(-1, "</xs:complexType>");
    }
    printf("</xs:schema>\n");
    return 0;
}
