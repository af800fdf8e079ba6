/* Questions about datatypes. */
#include "minimpi/api/call.h"

int PMPI_Type_size(MPI_Datatype datatype, int *size)
{
    struct mm_call call = MM_CALL;
    const struct mm_type *type;

    if (mm_check_type(&call, datatype, "datatype", &type) && mm_check_pointer(&call, size, "size"))
        *size = (int)type->size;
    return call.error;
}
MM_ALIAS(Type_size);
