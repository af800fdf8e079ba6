/* The constructors of datatypes. Each is a combiner and a list of arguments. */
#include "minimpi/api/construction.h"

#define ONE(role, value)                                                            \
    {                                                                               \
#value, MM_##role##_ARGUMENT, false, &(value), 1, sizeof(__typeof__(value)) \
    }
#define MANY(role, array, length)                                                       \
    {                                                                                   \
#array, MM_##role##_ARGUMENT, true, array, length, sizeof(__typeof__(*(array))) \
    }

#define CONSTRUCTOR(name, combiner, parameters, ...)                      \
    int PMPI_##name parameters                                            \
    {                                                                     \
        const struct mm_argument arguments[] = {__VA_ARGS__, {0}};        \
                                                                          \
        return mm_construct_type(&MM_CALL, combiner, arguments, newtype); \
    }                                                                     \
    MM_ALIAS(name)

/* With its large-count twin. `parameters` is a macro of the types of counts and of bytes. */
#define BOTH_SIZES(name, combiner, parameters, ...)                                                \
    CONSTRUCTOR(name, combiner, (parameters(int, MPI_Aint), MPI_Datatype * newtype), __VA_ARGS__); \
    CONSTRUCTOR(name##_c, combiner, (parameters(MPI_Count, MPI_Count), MPI_Datatype * newtype),    \
                __VA_ARGS__)

#define CONTIGUOUS(Count, Bytes) Count count, MPI_Datatype oldtype
BOTH_SIZES(Type_contiguous, MPI_COMBINER_CONTIGUOUS, CONTIGUOUS, ONE(COUNT, count),
           ONE(TYPE, oldtype));

#define VECTOR(Count, Bytes) Count count, Count blocklength, Count stride, MPI_Datatype oldtype
BOTH_SIZES(Type_vector, MPI_COMBINER_VECTOR, VECTOR, ONE(COUNT, count), ONE(COUNT, blocklength),
           ONE(NUMBER, stride), ONE(TYPE, oldtype));

#define HVECTOR(Count, Bytes) Count count, Count blocklength, Bytes stride, MPI_Datatype oldtype
BOTH_SIZES(Type_create_hvector, MPI_COMBINER_HVECTOR, HVECTOR, ONE(COUNT, count),
           ONE(COUNT, blocklength), ONE(BYTES, stride), ONE(TYPE, oldtype));

#define INDEXED(Count, Bytes)                                                               \
    Count count, const Count array_of_blocklengths[], const Count array_of_displacements[], \
        MPI_Datatype oldtype
BOTH_SIZES(Type_indexed, MPI_COMBINER_INDEXED, INDEXED, ONE(COUNT, count),
           MANY(COUNT, array_of_blocklengths, count), MANY(NUMBER, array_of_displacements, count),
           ONE(TYPE, oldtype));

#define HINDEXED(Count, Bytes)                                                              \
    Count count, const Count array_of_blocklengths[], const Bytes array_of_displacements[], \
        MPI_Datatype oldtype
BOTH_SIZES(Type_create_hindexed, MPI_COMBINER_HINDEXED, HINDEXED, ONE(COUNT, count),
           MANY(COUNT, array_of_blocklengths, count), MANY(BYTES, array_of_displacements, count),
           ONE(TYPE, oldtype));

#define INDEXED_BLOCK(Count, Bytes) \
    Count count, Count blocklength, const Count array_of_displacements[], MPI_Datatype oldtype
BOTH_SIZES(Type_create_indexed_block, MPI_COMBINER_INDEXED_BLOCK, INDEXED_BLOCK, ONE(COUNT, count),
           ONE(COUNT, blocklength), MANY(NUMBER, array_of_displacements, count),
           ONE(TYPE, oldtype));

#define HINDEXED_BLOCK(Count, Bytes) \
    Count count, Count blocklength, const Bytes array_of_displacements[], MPI_Datatype oldtype
BOTH_SIZES(Type_create_hindexed_block, MPI_COMBINER_HINDEXED_BLOCK, HINDEXED_BLOCK,
           ONE(COUNT, count), ONE(COUNT, blocklength), MANY(BYTES, array_of_displacements, count),
           ONE(TYPE, oldtype));

#define STRUCT(Count, Bytes)                                                                \
    Count count, const Count array_of_blocklengths[], const Bytes array_of_displacements[], \
        const MPI_Datatype array_of_types[]
BOTH_SIZES(Type_create_struct, MPI_COMBINER_STRUCT, STRUCT, ONE(COUNT, count),
           MANY(COUNT, array_of_blocklengths, count), MANY(BYTES, array_of_displacements, count),
           MANY(TYPE, array_of_types, count));

#define RESIZED(Count, Bytes) MPI_Datatype oldtype, Bytes lb, Bytes extent
BOTH_SIZES(Type_create_resized, MPI_COMBINER_RESIZED, RESIZED, ONE(TYPE, oldtype), ONE(BYTES, lb),
           ONE(BYTES, extent));

#define SUBARRAY(Count, Bytes)                                                \
    int ndims, const Count array_of_sizes[], const Count array_of_subsizes[], \
        const Count array_of_starts[], int order, MPI_Datatype oldtype
BOTH_SIZES(Type_create_subarray, MPI_COMBINER_SUBARRAY, SUBARRAY, ONE(NUMBER, ndims),
           MANY(COUNT, array_of_sizes, ndims), MANY(COUNT, array_of_subsizes, ndims),
           MANY(COUNT, array_of_starts, ndims), ONE(NUMBER, order), ONE(TYPE, oldtype));

#define DARRAY(Count, Bytes)                                                                     \
    int size, int rank, int ndims, const Count array_of_gsizes[], const int array_of_distribs[], \
        const int array_of_dargs[], const int array_of_psizes[], int order, MPI_Datatype oldtype
BOTH_SIZES(Type_create_darray, MPI_COMBINER_DARRAY, DARRAY, ONE(COUNT, size), ONE(NUMBER, rank),
           ONE(NUMBER, ndims), MANY(COUNT, array_of_gsizes, ndims),
           MANY(NUMBER, array_of_distribs, ndims), MANY(NUMBER, array_of_dargs, ndims),
           MANY(COUNT, array_of_psizes, ndims), ONE(NUMBER, order), ONE(TYPE, oldtype));

int PMPI_Type_dup(MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct mm_call call = MM_CALL;
    const struct mm_argument arguments[] = {ONE(TYPE, oldtype), {0}};

    if (mm_construct_type(&call, MPI_COMBINER_DUP, arguments, newtype) != MPI_SUCCESS)
        return call.error;

    const struct mm_type *original = mm_type_find(oldtype), *copy = mm_type_find(*newtype);
    if (original->is_committed)
        PMPI_Type_commit(newtype);
    if (!mm_copy_attributes(&call, mm_type_bearer(original), mm_type_bearer(copy)))
        PMPI_Type_free(newtype);
    return call.error;
}
MM_ALIAS(Type_dup);
