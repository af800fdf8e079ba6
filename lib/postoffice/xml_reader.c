#include "postoffice/xml_reader.h"

#include <errno.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    MAX_BYTES = 16 << 20,
    MAX_ELEMENTS = 262144,
    MAX_DEPTH = 32,
    MAX_ATTRIBUTES = 64,
    /* What expat may allocate: a base, a share for each byte of the document, and a ceiling. */
    BUDGET_BASE = 1 << 20,
    BUDGET_PER_BYTE = 32,
    BUDGET_MAX = 128 << 20,
};

/* The name and the attributes' strings follow in the same allocation. */
struct dg_xml {
    struct dg_xml *child, *next;
    const char *name;
    char *text; /* NULL if empty */
    unsigned line;
    const char *attributes[];
};

struct open_element {
    struct dg_xml *element;
    size_t text_start;
};

struct reading {
    XML_Parser parser;
    struct dg_error *error;
    int rc;
    bool wants_tree;
    unsigned depth, element_count;
    struct dg_xml **vacancy; /* where the next element gets linked */
    struct open_element open[MAX_DEPTH];
    struct dg_buffer text; /* that of every open element, the innermost last */
};

/* Expat's allocator takes no context, so the budget belongs to the thread. */
static _Thread_local struct {
    size_t left;
    bool exceeded;
} budget;

union block_header {
    size_t size;
    max_align_t alignment;
};

static void *budget_realloc(void *memory, size_t size)
{
    union block_header *block = memory ? (union block_header *)memory - 1 : NULL;
    const size_t available = budget.left + (block ? block->size : 0);

    if (size > available) {
        budget.exceeded = true;
        return NULL;
    }
    block = realloc(block, sizeof *block + size);
    if (!block)
        return NULL;
    block->size = size;
    budget.left = available - size;
    return block + 1;
}

static void *budget_malloc(size_t size)
{
    return budget_realloc(NULL, size);
}

static void budget_free(void *memory)
{
    if (memory) {
        union block_header *block = (union block_header *)memory - 1;

        budget.left += block->size;
        free(block);
    }
}

static unsigned current_line(const struct reading *reading)
{
    return (unsigned)XML_GetCurrentLineNumber(reading->parser);
}

/* Expat may still call a handler after this, so each of them looks at `rc` first. */
static void stop(struct reading *reading, int rc)
{
    reading->rc = rc;
    XML_StopParser(reading->parser, XML_FALSE);
}

static int check_limits(const struct reading *reading, size_t attribute_count)
{
    const char *excess = NULL;
    int limit = 0;

    if (reading->depth == MAX_DEPTH) {
        excess = "levels of nesting";
        limit = MAX_DEPTH;
    } else if (reading->element_count == MAX_ELEMENTS) {
        excess = "elements";
        limit = MAX_ELEMENTS;
    } else if (attribute_count > MAX_ATTRIBUTES) {
        excess = "attributes on one element";
        limit = MAX_ATTRIBUTES;
    }
    if (!excess)
        return 0;
    return dg_error_set(reading->error, -EINVAL, "line %u: the XML has more than %d %s: split it",
                        current_line(reading), limit, excess);
}

static struct dg_xml *create_element(const char *name, const char **strings, size_t string_count)
{
    size_t size = sizeof(struct dg_xml) + (string_count + 1) * sizeof(char *) + strlen(name) + 1;

    for (size_t i = 0; i < string_count; i++)
        size += strlen(strings[i]) + 1;
    struct dg_xml *element = malloc(size);
    if (!element)
        return NULL;

    char *end = (char *)&element->attributes[string_count + 1];
    *element = (struct dg_xml){.name = end};
    end = stpcpy(end, name) + 1;
    for (size_t i = 0; i < string_count; i++) {
        element->attributes[i] = end;
        end = stpcpy(end, strings[i]) + 1;
    }
    element->attributes[string_count] = NULL;
    return element;
}

static int open_element(struct reading *reading, const char *name, const char **attributes)
{
    const size_t string_count = (size_t)XML_GetSpecifiedAttributeCount(reading->parser);
    const int rc = check_limits(reading, string_count / 2);

    if (rc < 0)
        return rc;
    if (reading->wants_tree) {
        struct dg_xml *element = create_element(name, attributes, string_count);

        if (!element)
            return dg_error_no_memory(reading->error);
        element->line = current_line(reading);
        *reading->vacancy = element;
        reading->vacancy = &element->child;
        reading->open[reading->depth] = (struct open_element){element, reading->text.size};
    }
    reading->depth++;
    reading->element_count++;
    return 0;
}

static int close_element(struct reading *reading)
{
    const struct open_element *open = &reading->open[--reading->depth];

    if (!reading->wants_tree)
        return 0;
    reading->vacancy = &open->element->next;
    if (reading->text.size == open->text_start)
        return 0;
    open->element->text =
        strndup(reading->text.data + open->text_start, reading->text.size - open->text_start);
    reading->text.size = open->text_start;
    return open->element->text ? 0 : dg_error_no_memory(reading->error);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct reading *reading = context;
    const int rc = reading->rc ? 0 : open_element(reading, name, attributes);

    if (rc < 0)
        stop(reading, rc);
}

static void on_end(void *context, const char *name)
{
    struct reading *reading = context;
    const int rc = reading->rc ? 0 : close_element(reading);

    (void)name;
    if (rc < 0)
        stop(reading, rc);
}

static void on_text(void *context, const char *text, int size)
{
    struct reading *reading = context;

    if (reading->rc == 0 && dg_buffer_append(&reading->text, text, (size_t)size) < 0)
        stop(reading, dg_error_no_memory(reading->error));
}

/* Stopping here means that no entity is ever declared. */
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    struct reading *reading = context;

    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    stop(reading, dg_error_set(reading->error, -EINVAL,
                               "line %u: a DOCTYPE is not allowed in the XML; remove it",
                               current_line(reading)));
}

static int explain_failure(const struct reading *reading)
{
    const enum XML_Error code = XML_GetErrorCode(reading->parser);

    if (reading->rc < 0)
        return reading->rc;
    if (budget.exceeded)
        return dg_error_set(reading->error, -EINVAL,
                            "line %u: the XML has too many attributes or different names",
                            current_line(reading));
    if (code == XML_ERROR_NO_MEMORY)
        return dg_error_no_memory(reading->error);
    if (code == XML_ERROR_NO_ELEMENTS && reading->depth > 0)
        return dg_error_set(reading->error, -EINVAL, "line %u: the XML ends inside an element",
                            current_line(reading));
    return dg_error_set(reading->error, -EINVAL, "line %u: bad XML at column %lu: %s",
                        current_line(reading), XML_GetCurrentColumnNumber(reading->parser) + 1,
                        XML_ErrorString(code));
}

int dg_xml_parse(struct dg_xml **root, const void *data, size_t size, struct dg_error *error)
{
    static const XML_Memory_Handling_Suite allocator = {budget_malloc, budget_realloc, budget_free};
    struct dg_xml *tree = NULL;
    struct reading reading = {.error = error, .wants_tree = root != NULL, .vacancy = &tree};

    if (size > MAX_BYTES)
        return dg_error_set(error, -EINVAL, "the XML is larger than %d MiB: split it",
                            MAX_BYTES >> 20);

    budget.left = DG_MIN(BUDGET_BASE + BUDGET_PER_BYTE * size, (size_t)BUDGET_MAX);
    budget.exceeded = false;
    reading.parser = XML_ParserCreate_MM(NULL, &allocator, NULL);
    if (!reading.parser)
        return dg_error_no_memory(error);
    XML_SetUserData(reading.parser, &reading);
    XML_SetStartDoctypeDeclHandler(reading.parser, on_doctype);
    XML_SetElementHandler(reading.parser, on_start, on_end);
    if (root)
        XML_SetCharacterDataHandler(reading.parser, on_text);

    /* In one call: fed in pieces, expat takes quadratic time over a long token. */
    const bool parsed = XML_Parse(reading.parser, data, (int)size, XML_TRUE) == XML_STATUS_OK;
    const int rc = parsed ? reading.rc : explain_failure(&reading);

    XML_ParserFree(reading.parser);
    dg_buffer_free(&reading.text);
    if (rc == 0 && root)
        *root = tree;
    else
        dg_xml_free(tree);
    return rc;
}

void dg_xml_free(struct dg_xml *root)
{
    while (root) {
        struct dg_xml *next = root->next;

        dg_xml_free(root->child);
        free(root->text);
        free(root);
        root = next;
    }
}

unsigned dg_xml_line(const struct dg_xml *element)
{
    return element->line;
}

const char *const *dg_xml_attributes(const struct dg_xml *element)
{
    return element->attributes;
}

const char *dg_xml_name(const struct dg_xml *element)
{
    return element->name;
}

const char *dg_xml_attribute(const struct dg_xml *element, const char *name)
{
    for (const char *const *pair = element->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return NULL;
}

const char *dg_xml_text(const struct dg_xml *element)
{
    return element->text ? element->text : "";
}

static const struct dg_xml *first_named(const struct dg_xml *element, const char *name)
{
    while (element && name && strcmp(element->name, name) != 0)
        element = element->next;
    return element;
}

const struct dg_xml *dg_xml_child(const struct dg_xml *element, const char *name)
{
    return first_named(element->child, name);
}

const struct dg_xml *dg_xml_next(const struct dg_xml *element, const char *name)
{
    return first_named(element->next, name);
}
