#include "order/xml_form.h"

#include <errno.h>
#include <string.h>

#include "base/prose.h"
#include "base/spelling.h"
#include "base/text.h"
#include "postoffice/xml_reader.h"

#define SPACES " \t\r\n"

void dg_form_allow(const char **names, const char *name)
{
    size_t count = 0;

    while (names[count])
        count++;
    if (count < DG_FORM_LIMIT)
        names[count] = name;
}

/* Ends the error's text with the name that was probably meant, or else with all that are right. */
static int add_hint(const char *name, const char *const *right, const char *before,
                    const char *after, struct dg_error *error)
{
    struct dg_guess guess = {.typed = name};

    for (const char *const *word = right; *word; word++)
        dg_guess_offer(&guess, *word);
    if (guess.best)
        return dg_error_set(error, -EINVAL, "%s%s", error->text,
                            dg_guess_hint(&guess, before, after).text);
    for (const char *const *word = right; *word; word++)
        dg_error_set(error, -EINVAL, "%s%s%s%s%s", error->text,
                     word == right ? "; choose from " : ", ", before, *word, after);
    return -EINVAL;
}

int dg_form_refuse_element(const char *name, const char *parent, const char *const *right,
                           struct dg_error *error)
{
    if (parent)
        dg_error_set(error, -EINVAL, "<%s> cannot hold <%.60s>", parent, name);
    else
        dg_error_set(error, -EINVAL, "there is no request <%.60s>", name);
    return add_hint(name, right, "<", ">", error);
}

/* Those that point an editor to the schema. */
static bool is_for_tools(const char *attribute)
{
    return strncmp(attribute, "xmlns", 5) == 0 || strncmp(attribute, "xsi:", 4) == 0;
}

int dg_form_check(const struct dg_form *form, const struct dg_xml *element, unsigned *line,
                  struct dg_error *error)
{
    const char *name = dg_xml_name(element);
    const char *text = dg_xml_text(element);

    *line = dg_xml_line(element);
    for (const char *const *pair = dg_xml_attributes(element); *pair; pair += 2) {
        if (dg_text_find(form->attributes, *pair) >= 0 || is_for_tools(*pair))
            continue;
        dg_error_set(error, -EINVAL, "<%s> has no attribute \"%.60s\"", name, *pair);
        return add_hint(*pair, form->attributes, "\"", "\"", error);
    }
    DG_XML_EACH (child, element, NULL) {
        if (dg_text_find(form->children, dg_xml_name(child)) >= 0)
            continue;
        *line = dg_xml_line(child);
        return dg_form_refuse_element(dg_xml_name(child), name, form->children, error);
    }
    text += strspn(text, SPACES);
    if (*text && !form->has_text)
        return dg_error_set(error, -EINVAL, "<%s> cannot hold text, but has \"%.*s\"", name,
                            (int)DG_MIN(strcspn(text, "\n"), 40), text);
    return 0;
}

/* The declaration is made blank, so that lines keep their numbers. */
static void erase_declaration(char *text)
{
    const char *end = strncmp(text, "<?xml ", 6) == 0 ? strstr(text, "?>") : NULL;

    for (; end && text < end + 2; text++)
        if (!strchr(SPACES, *text))
            *text = ' ';
}

int dg_form_parse(struct dg_xml **root, const void *xml, size_t size, struct dg_error *error)
{
    struct dg_buffer text = {0};
    int rc = dg_buffer_append(&text, xml, size) < 0 ? dg_error_no_memory(error)
                                                    : dg_prose_decode(&text, error);

    /* An editor that saves as UTF-16 leaves the declared encoding as it was. */
    if (rc == 1)
        erase_declaration(text.data);
    if (rc >= 0)
        rc = dg_xml_parse(root, text.data, text.size, error);
    dg_buffer_free(&text);
    return rc;
}
