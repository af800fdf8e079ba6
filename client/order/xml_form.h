/* Holding what a person has written in XML to its form. Between programs an unknown name may be a
 * newer release's, and is ignored; here it is a slip, and is refused with a guess at the right one.
 */
#ifndef DESKGRID_ORDER_XML_FORM_H
#define DESKGRID_ORDER_XML_FORM_H

#include <stdbool.h>

#include <deskgrid/xml.h>

#include "base/error.h"

enum {
    DG_FORM_LIMIT = 24,
};

/* What an element may have. The lists end with NULL. */
struct dg_form {
    const char *attributes[DG_FORM_LIMIT + 1];
    const char *children[DG_FORM_LIMIT + 1];
    bool has_text;
};

/* Adds to one of the lists. */
void dg_form_allow(const char **names, const char *name);

/* Looks at the names of the attributes and children, and no deeper. After -EINVAL, *line says where
 * the fault is. */
int dg_form_check(const struct dg_form *form, const struct dg_xml *element, unsigned *line,
                  struct dg_error *error);

/* Refuses a name that is none of the right ones, which end with NULL. */
int dg_form_refuse_element(const char *name, const char *parent, const char *const *right,
                           struct dg_error *error);

/* Parses a document that may have a byte order mark, or be in UTF-16. As dg_xml_parse. */
int dg_form_parse(struct dg_xml **root, const void *xml, size_t size, struct dg_error *error);

#endif
