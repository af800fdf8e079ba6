/* Job files. docs/job-options.md describes them. */
#ifndef DESKGRID_ORDER_JOB_FILE_H
#define DESKGRID_ORDER_JOB_FILE_H

#include "order/order.h"
#include "order/xml_form.h"

struct dg_job_element {
    const char *name, *parent;
    bool repeats, has_text;
};

/* The first is the root, and the last has no name. */
extern const struct dg_job_element dg_job_elements[];

struct dg_form dg_job_element_form(const struct dg_job_element *element);

/* Adds what a <job> says to the order, which keeps nothing of the tree. `path` is that of its file,
 * or NULL. -EINVAL names the file and the line. */
int dg_job_file_take(struct dg_order *order, const struct dg_xml *job, const char *path,
                     struct dg_error *error);

int dg_job_file_read(struct dg_order *order, const char *path, struct dg_error *error);

#endif
