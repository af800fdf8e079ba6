#ifndef DESKGRID_MINIMPI_API_OPERATIONS_H
#define DESKGRID_MINIMPI_API_OPERATIONS_H

#include "minimpi/api/call.h"
#include "minimpi/datatypes/op.h"

/* Finds what the operation does to elements of the type. The result outlives MPI_Op_free. */
bool mm_check_op(struct mm_call *call, MPI_Op handle, const struct mm_type *type,
                 struct mm_operation *operation);

/* The data as the operation takes it: a kernel sees a derived type as its basic elements. */
static inline struct mm_span mm_operand(const struct mm_operation *operation, struct mm_span data)
{
    if (operation->kernel && data.type->is_derived && data.type->basic)
        return (struct mm_span){mm_span_bytes(&data), data.type->basic, 0, data.size};
    return data;
}

#endif
