/* About how much memory a record's texts and lists take, for limits on what a peer may pile up. */
#ifndef DESKGRID_PROTOCOL_WEIGHT_H
#define DESKGRID_PROTOCOL_WEIGHT_H

#include "protocol/schema.h"

size_t dg_record_weight(const struct dg_schema *schema, const void *record);

#endif
