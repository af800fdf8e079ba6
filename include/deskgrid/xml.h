/* Reading the XML that a letter carries. All text is UTF-8, and lives as long as the letter.
 *
 * A document holds at most 16 MiB and 262,144 elements, nested at most 32 deep, with at most 64
 * attributes on each. A DOCTYPE is refused. */
#ifndef DESKGRID_XML_H
#define DESKGRID_XML_H

#ifdef __cplusplus
extern "C" {
#endif

/* One element. */
struct dg_xml;

const char *dg_xml_name(const struct dg_xml *element);

/* NULL if the element has no such attribute. */
const char *dg_xml_attribute(const struct dg_xml *element, const char *name);

/* The text directly inside the element, joined; "" if there is none. */
const char *dg_xml_text(const struct dg_xml *element);

/* The first child, and the next sibling, of that name (NULL: of any name); NULL if none. */
const struct dg_xml *dg_xml_child(const struct dg_xml *element, const char *name);
const struct dg_xml *dg_xml_next(const struct dg_xml *element, const char *name);

#ifdef __cplusplus
}
#endif

#endif
