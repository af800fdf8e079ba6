/* Parsing XML into a tree, within the limits that <deskgrid/xml.h> states. */
#ifndef DESKGRID_POSTOFFICE_XML_READER_H
#define DESKGRID_POSTOFFICE_XML_READER_H

#include <stddef.h>

#include <deskgrid/error.h>
#include <deskgrid/xml.h>

#define DG_XML_EACH(child, parent, name)                                     \
    for (const struct dg_xml *(child) = dg_xml_child(parent, name); (child); \
         (child) = dg_xml_next(child, name))

/* With a NULL `root` it only checks. -EINVAL names the line and the cause; or -ENOMEM. */
int dg_xml_parse(struct dg_xml **root, const void *data, size_t size, struct dg_error *error);

/* Takes a root, or NULL. */
void dg_xml_free(struct dg_xml *root);

/* Where the element starts, from 1. */
unsigned dg_xml_line(const struct dg_xml *element);

/* Name, value, name, value, ..., NULL. */
const char *const *dg_xml_attributes(const struct dg_xml *element);

#endif
