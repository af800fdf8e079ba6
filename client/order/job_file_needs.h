/* The elements of a job file that describe a sub-network: <rank> and <link> in <needs>. */
#ifndef DESKGRID_ORDER_JOB_FILE_NEEDS_H
#define DESKGRID_ORDER_JOB_FILE_NEEDS_H

#include <deskgrid/xml.h>

#include "protocol/spec.h"

int dg_take_rank_need(struct dg_needs *needs, const struct dg_xml *element, struct dg_arena *arena,
                      struct dg_error *error);
int dg_take_link_need(struct dg_needs *needs, const struct dg_xml *element, struct dg_arena *arena,
                      struct dg_error *error);

#endif
