/* The standard's portable representation, "external32": big-endian, and of fixed sizes. */
#ifndef DESKGRID_MINIMPI_DATATYPES_EXTERNAL_H
#define DESKGRID_MINIMPI_DATATYPES_EXTERNAL_H

#include "minimpi/datatypes/datatype.h"

/* Of one element. */
size_t mm_external_size(const struct mm_type *type);

/* The spans are of whole elements, from the first on. */
void mm_external_pack(const struct mm_span *span, void *out);
void mm_external_unpack(const struct mm_span *span, const void *in);

#endif
