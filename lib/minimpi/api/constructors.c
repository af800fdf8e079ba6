/* The constructors of datatypes. Each is a combiner and a list of arguments, from which come both
 * the type and its recipe. */
#include <errno.h>

#include "minimpi/api/construction.h"

static bool check_argument(struct mm_call *call, const struct mm_argument *argument)
{
    if (argument->length > 0 && !mm_check_pointer(call, argument->values, argument->name))
        return false;
    for (MPI_Count i = 0; i < argument->length; i++) {
        const struct mm_type *type;

        if (argument->role == MM_TYPE_ARGUMENT &&
            !mm_check_type(call, ((const MPI_Datatype *)argument->values)[i], argument->name,
                           &type))
            return false;
        if (argument->role == MM_COUNT_ARGUMENT &&
            !MM_REQUIRE(call, mm_number_at(argument, i) >= 0,
                        strcmp(argument->name, "count") == 0 ? MPI_ERR_COUNT : MPI_ERR_ARG,
                        "%s %s %" PRId64 ", which is negative", argument->name,
                        argument->is_array ? "has" : "is", mm_number_at(argument, i)))
            return false;
    }
    return true;
}

enum shelf {
    LARGE_COUNTS,
    ADDRESSES,
    TYPES,
    INTEGERS,
    SHELVES,
};

static enum shelf shelf_of(const struct mm_argument *argument, bool is_large)
{
    if (argument->role == MM_TYPE_ARGUMENT)
        return TYPES;
    if (is_large && argument->width == sizeof(MPI_Count))
        return LARGE_COUNTS;
    return argument->role == MM_BYTES_ARGUMENT ? ADDRESSES : INTEGERS;
}

/* The standard lists a type's contents as its constructor's arguments, sorted by their C types.
 * NULL if out of memory. */
static struct mm_recipe *write_recipe(int combiner, const struct mm_argument *arguments,
                                      bool is_large)
{
    size_t counts[SHELVES] = {0}, size = sizeof(struct mm_recipe);
    void *starts[SHELVES];

    for (const struct mm_argument *at = arguments; at->name; at++) {
        counts[shelf_of(at, is_large)] += at->length;
        size += at->length * at->width;
    }

    struct mm_recipe *recipe = malloc(size);
    if (!recipe)
        return NULL;

    char *out = (char *)(recipe + 1);
    for (enum shelf shelf = 0; shelf < SHELVES; shelf++) {
        starts[shelf] = out;
        for (const struct mm_argument *at = arguments; at->name; at++)
            if (shelf_of(at, is_large) == shelf && at->length > 0)
                out = mempcpy(out, at->values, at->length * at->width);
    }
    *recipe =
        (struct mm_recipe){combiner,      counts[INTEGERS], counts[ADDRESSES], counts[LARGE_COUNTS],
                           counts[TYPES], starts[INTEGERS], starts[ADDRESSES], starts[LARGE_COUNTS],
                           starts[TYPES]};
    for (size_t i = 0; i < recipe->type_count; i++)
        mm_type_hold(mm_type_find(recipe->types[i]));
    return recipe;
}

/* An argument in bytes, or in extents of the type. Returns whether it fits. */
static bool to_bytes(const struct mm_argument *argument, MPI_Count index,
                     const struct mm_type *type, ptrdiff_t *bytes)
{
    return !__builtin_mul_overflow(mm_number_at(argument, index),
                                   argument->role == MM_BYTES_ARGUMENT ? 1 : type->extent, bytes);
}

/* The arguments are the count, the lengths, the displacements and the types. */
static int make_listed(const struct mm_argument *arguments, bool is_struct, struct mm_type **type)
{
    const MPI_Count count = mm_number_at(&arguments[0], 0);
    struct mm_block *blocks = calloc(count + 1, sizeof *blocks);
    int rc = blocks ? 0 : -ENOMEM;

    for (MPI_Count i = 0; rc == 0 && i < count; i++) {
        blocks[i].length = mm_number_at(&arguments[1], i);
        blocks[i].type = mm_type_at(&arguments[3], i);
        if (blocks[i].length > 0 &&
            !to_bytes(&arguments[2], i, blocks[i].type, &blocks[i].displacement))
            rc = -EOVERFLOW;
    }
    if (rc == 0)
        rc = mm_type_derive(&(struct mm_shape){blocks, count, .repeats = 1, .is_padded = is_struct},
                            type);
    free(blocks);
    return rc;
}

static int make_regular(int combiner, const struct mm_argument *arguments, struct mm_type **type)
{
    struct mm_block block = {.length = 1};
    struct mm_shape shape = {.blocks = &block, .block_count = 1, .repeats = 1};

    if (combiner == MPI_COMBINER_CONTIGUOUS) {
        block.length = mm_number_at(&arguments[0], 0);
        block.type = mm_type_at(&arguments[1], 0);
    } else if (combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_HVECTOR) {
        shape.repeats = mm_number_at(&arguments[0], 0);
        block.length = mm_number_at(&arguments[1], 0);
        block.type = mm_type_at(&arguments[3], 0);
        if (shape.repeats > 1 && !to_bytes(&arguments[2], 0, block.type, &shape.stride))
            return -EOVERFLOW;
    } else {
        block.type = mm_type_at(&arguments[0], 0);
    }
    if (combiner == MPI_COMBINER_RESIZED) {
        shape.is_resized = true;
        shape.lb = mm_number_at(&arguments[1], 0);
        shape.extent = mm_number_at(&arguments[2], 0);
    }
    return mm_type_derive(&shape, type);
}

static bool make(struct mm_call *call, int combiner, const struct mm_argument *arguments,
                 struct mm_type **type)
{
    int rc;

    if (combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY)
        rc = mm_make_array_type(call, combiner, arguments, type);
    else if (combiner >= MPI_COMBINER_INDEXED && combiner <= MPI_COMBINER_STRUCT)
        rc = make_listed(arguments, combiner == MPI_COMBINER_STRUCT, type);
    else
        rc = make_regular(combiner, arguments, type);
    return !call->error &&
           MM_REQUIRE(call, rc != -EOVERFLOW, MPI_ERR_VALUE_TOO_LARGE,
                      "the size or a bound of newtype would not fit an MPI_Aint") &&
           MM_REQUIRE(call, rc != -ELOOP, MPI_ERR_TYPE, "newtype would be nested more than %d deep",
                      MM_NESTING_LIMIT) &&
           MM_REQUIRE(call, rc == 0, MPI_ERR_NO_MEM, "out of memory");
}

static int construct(struct mm_call *call, int combiner, const struct mm_argument *arguments,
                     MPI_Datatype *newtype)
{
    const bool is_large = strcmp(strrchr(call->name, '_'), "_c") == 0;
    bool valid = mm_check_running(call) && mm_check_pointer(call, newtype, "newtype");
    struct mm_type *type;

    for (const struct mm_argument *at = arguments; valid && at->name; at++)
        valid = check_argument(call, at);
    if (!valid || !make(call, combiner, arguments, &type))
        return call->error;

    type->recipe = write_recipe(combiner, arguments, is_large);
    type->handle = type->recipe ? mm_handle_new(MM_TYPE_HANDLE, type) : NULL;
    type->handles_out = 1;
    if (mm_check_memory(call, type->handle))
        *newtype = type->handle;
    else
        mm_type_release(type);
    return call->error;
}

#define CONSTRUCT(combiner, ...)                                                                 \
    construct(&MM_CALL, MPI_COMBINER_##combiner, (const struct mm_argument[]){__VA_ARGS__, {0}}, \
              newtype)
#define ONE(role, value)                                                            \
    {                                                                               \
#value, MM_##role##_ARGUMENT, false, &(value), 1, sizeof(__typeof__(value)) \
    }
#define MANY(role, array, length)                                                       \
    {                                                                                   \
#array, MM_##role##_ARGUMENT, true, array, length, sizeof(__typeof__(*(array))) \
    }

int PMPI_Type_contiguous(int count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONSTRUCT(CONTIGUOUS, ONE(COUNT, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_contiguous);

int PMPI_Type_contiguous_c(MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONSTRUCT(CONTIGUOUS, ONE(COUNT, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_contiguous_c);

int PMPI_Type_vector(int count, int blocklength, int stride, MPI_Datatype oldtype,
                     MPI_Datatype *newtype)
{
    return CONSTRUCT(VECTOR, ONE(COUNT, count), ONE(COUNT, blocklength), ONE(NUMBER, stride),
                     ONE(TYPE, oldtype));
}
MM_ALIAS(Type_vector);

int PMPI_Type_vector_c(MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                       MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONSTRUCT(VECTOR, ONE(COUNT, count), ONE(COUNT, blocklength), ONE(NUMBER, stride),
                     ONE(TYPE, oldtype));
}
MM_ALIAS(Type_vector_c);

int PMPI_Type_create_hvector(int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
                             MPI_Datatype *newtype)
{
    return CONSTRUCT(HVECTOR, ONE(COUNT, count), ONE(COUNT, blocklength), ONE(BYTES, stride),
                     ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_hvector);

int PMPI_Type_create_hvector_c(MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                               MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONSTRUCT(HVECTOR, ONE(COUNT, count), ONE(COUNT, blocklength), ONE(BYTES, stride),
                     ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_hvector_c);

int PMPI_Type_indexed(int count, const int array_of_blocklengths[],
                      const int array_of_displacements[], MPI_Datatype oldtype,
                      MPI_Datatype *newtype)
{
    return CONSTRUCT(INDEXED, ONE(COUNT, count), MANY(COUNT, array_of_blocklengths, count),
                     MANY(NUMBER, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_indexed);

int PMPI_Type_indexed_c(MPI_Count count, const MPI_Count array_of_blocklengths[],
                        const MPI_Count array_of_displacements[], MPI_Datatype oldtype,
                        MPI_Datatype *newtype)
{
    return CONSTRUCT(INDEXED, ONE(COUNT, count), MANY(COUNT, array_of_blocklengths, count),
                     MANY(NUMBER, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_indexed_c);

int PMPI_Type_create_hindexed(int count, const int array_of_blocklengths[],
                              const MPI_Aint array_of_displacements[], MPI_Datatype oldtype,
                              MPI_Datatype *newtype)
{
    return CONSTRUCT(HINDEXED, ONE(COUNT, count), MANY(COUNT, array_of_blocklengths, count),
                     MANY(BYTES, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_hindexed);

int PMPI_Type_create_hindexed_c(MPI_Count count, const MPI_Count array_of_blocklengths[],
                                const MPI_Count array_of_displacements[], MPI_Datatype oldtype,
                                MPI_Datatype *newtype)
{
    return CONSTRUCT(HINDEXED, ONE(COUNT, count), MANY(COUNT, array_of_blocklengths, count),
                     MANY(BYTES, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_hindexed_c);

int PMPI_Type_create_indexed_block(int count, int blocklength, const int array_of_displacements[],
                                   MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONSTRUCT(INDEXED_BLOCK, ONE(COUNT, count), ONE(COUNT, blocklength),
                     MANY(NUMBER, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_indexed_block);

int PMPI_Type_create_indexed_block_c(MPI_Count count, MPI_Count blocklength,
                                     const MPI_Count array_of_displacements[], MPI_Datatype oldtype,
                                     MPI_Datatype *newtype)
{
    return CONSTRUCT(INDEXED_BLOCK, ONE(COUNT, count), ONE(COUNT, blocklength),
                     MANY(NUMBER, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_indexed_block_c);

int PMPI_Type_create_hindexed_block(int count, int blocklength,
                                    const MPI_Aint array_of_displacements[], MPI_Datatype oldtype,
                                    MPI_Datatype *newtype)
{
    return CONSTRUCT(HINDEXED_BLOCK, ONE(COUNT, count), ONE(COUNT, blocklength),
                     MANY(BYTES, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_hindexed_block);

int PMPI_Type_create_hindexed_block_c(MPI_Count count, MPI_Count blocklength,
                                      const MPI_Count array_of_displacements[],
                                      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return CONSTRUCT(HINDEXED_BLOCK, ONE(COUNT, count), ONE(COUNT, blocklength),
                     MANY(BYTES, array_of_displacements, count), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_hindexed_block_c);

int PMPI_Type_create_struct(int count, const int array_of_blocklengths[],
                            const MPI_Aint array_of_displacements[],
                            const MPI_Datatype array_of_types[], MPI_Datatype *newtype)
{
    return CONSTRUCT(STRUCT, ONE(COUNT, count), MANY(COUNT, array_of_blocklengths, count),
                     MANY(BYTES, array_of_displacements, count), MANY(TYPE, array_of_types, count));
}
MM_ALIAS(Type_create_struct);

int PMPI_Type_create_struct_c(MPI_Count count, const MPI_Count array_of_blocklengths[],
                              const MPI_Count array_of_displacements[],
                              const MPI_Datatype array_of_types[], MPI_Datatype *newtype)
{
    return CONSTRUCT(STRUCT, ONE(COUNT, count), MANY(COUNT, array_of_blocklengths, count),
                     MANY(BYTES, array_of_displacements, count), MANY(TYPE, array_of_types, count));
}
MM_ALIAS(Type_create_struct_c);

int PMPI_Type_create_resized(MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent,
                             MPI_Datatype *newtype)
{
    return CONSTRUCT(RESIZED, ONE(TYPE, oldtype), ONE(BYTES, lb), ONE(BYTES, extent));
}
MM_ALIAS(Type_create_resized);

int PMPI_Type_create_resized_c(MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
                               MPI_Datatype *newtype)
{
    return CONSTRUCT(RESIZED, ONE(TYPE, oldtype), ONE(BYTES, lb), ONE(BYTES, extent));
}
MM_ALIAS(Type_create_resized_c);

int PMPI_Type_create_subarray(int ndims, const int array_of_sizes[], const int array_of_subsizes[],
                              const int array_of_starts[], int order, MPI_Datatype oldtype,
                              MPI_Datatype *newtype)
{
    return CONSTRUCT(SUBARRAY, ONE(NUMBER, ndims), MANY(COUNT, array_of_sizes, ndims),
                     MANY(COUNT, array_of_subsizes, ndims), MANY(COUNT, array_of_starts, ndims),
                     ONE(NUMBER, order), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_subarray);

int PMPI_Type_create_subarray_c(int ndims, const MPI_Count array_of_sizes[],
                                const MPI_Count array_of_subsizes[],
                                const MPI_Count array_of_starts[], int order, MPI_Datatype oldtype,
                                MPI_Datatype *newtype)
{
    return CONSTRUCT(SUBARRAY, ONE(NUMBER, ndims), MANY(COUNT, array_of_sizes, ndims),
                     MANY(COUNT, array_of_subsizes, ndims), MANY(COUNT, array_of_starts, ndims),
                     ONE(NUMBER, order), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_subarray_c);

int PMPI_Type_create_darray(int size, int rank, int ndims, const int array_of_gsizes[],
                            const int array_of_distribs[], const int array_of_dargs[],
                            const int array_of_psizes[], int order, MPI_Datatype oldtype,
                            MPI_Datatype *newtype)
{
    return CONSTRUCT(DARRAY, ONE(COUNT, size), ONE(NUMBER, rank), ONE(NUMBER, ndims),
                     MANY(COUNT, array_of_gsizes, ndims), MANY(NUMBER, array_of_distribs, ndims),
                     MANY(NUMBER, array_of_dargs, ndims), MANY(COUNT, array_of_psizes, ndims),
                     ONE(NUMBER, order), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_darray);

int PMPI_Type_create_darray_c(int size, int rank, int ndims, const MPI_Count array_of_gsizes[],
                              const int array_of_distribs[], const int array_of_dargs[],
                              const int array_of_psizes[], int order, MPI_Datatype oldtype,
                              MPI_Datatype *newtype)
{
    return CONSTRUCT(DARRAY, ONE(COUNT, size), ONE(NUMBER, rank), ONE(NUMBER, ndims),
                     MANY(COUNT, array_of_gsizes, ndims), MANY(NUMBER, array_of_distribs, ndims),
                     MANY(NUMBER, array_of_dargs, ndims), MANY(COUNT, array_of_psizes, ndims),
                     ONE(NUMBER, order), ONE(TYPE, oldtype));
}
MM_ALIAS(Type_create_darray_c);

int PMPI_Type_dup(MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct mm_call call = MM_CALL;

    if (construct(&call, MPI_COMBINER_DUP, (const struct mm_argument[]){ONE(TYPE, oldtype), {0}},
                  newtype) != MPI_SUCCESS)
        return call.error;

    const struct mm_type *original = mm_type_find(oldtype), *copy = mm_type_find(*newtype);
    if (original->is_committed)
        PMPI_Type_commit(newtype);
    if (!mm_copy_attributes(&call, mm_type_bearer(original), mm_type_bearer(copy)))
        PMPI_Type_free(newtype);
    return call.error;
}
MM_ALIAS(Type_dup);
