/* The operations of reductions. */
#ifndef DESKGRID_MINIMPI_DATATYPES_OP_H
#define DESKGRID_MINIMPI_DATATYPES_OP_H

#include "minimpi/datatypes/datatype.h"

/* inout[i] = in[i] op inout[i], on elements as they lie in memory. The two do not overlap. */
typedef void mm_kernel(const void *in, void *inout, size_t count);

struct mm_op {
    MPI_Op handle;
    const char *name;
    mm_kernel *kernels[MM_NUMBER_COUNT]; /* NULL where the operation is not defined */
};

/* NULL if the handle is no operation for reductions. */
const struct mm_op *mm_op_find(MPI_Op handle);

/* An operation as it applies to one datatype: a kernel, or a function of the program's. */
struct mm_operation {
    mm_kernel *kernel;
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    bool is_exact; /* any order and grouping give the same bits */
};

/* Its kernel is NULL if the operation is not defined for such numbers. */
struct mm_operation mm_op_for(const struct mm_op *op, enum mm_number number);

/* inout = in op inout, on whole elements of one type. */
void mm_operation_apply(const struct mm_operation *operation, const struct mm_span *in,
                        const struct mm_span *inout);

#endif
