/* The built-in operations of reductions. */
#ifndef DESKGRID_MINIMPI_OP_H
#define DESKGRID_MINIMPI_OP_H

#include "minimpi/datatype.h"

/* inout[i] = in[i] op inout[i], on elements as they lie in memory. The two do not overlap. */
typedef void mm_kernel(const void *in, void *inout, size_t count);

struct mm_op {
    MPI_Op handle;
    const char *name;
    mm_kernel *kernels[MM_NUMBER_COUNT]; /* NULL where the operation is not defined */
};

/* NULL if the handle is no operation for reductions. */
const struct mm_op *mm_op_find(MPI_Op handle);

#endif
