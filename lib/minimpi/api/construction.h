/* The arguments of a datatype's constructor, whatever their C types. */
#ifndef DESKGRID_MINIMPI_API_CONSTRUCTION_H
#define DESKGRID_MINIMPI_API_CONSTRUCTION_H

#include "minimpi/api/objects.h"
#include "minimpi/datatypes/derived.h"

enum mm_argument_role {
    MM_NUMBER_ARGUMENT,
    MM_COUNT_ARGUMENT, /* a number that is not negative */
    MM_BYTES_ARGUMENT,
    MM_TYPE_ARGUMENT,
};

/* One that is no array has the same value at every index. */
struct mm_argument {
    const char *name; /* NULL ends a list */
    enum mm_argument_role role;
    bool is_array;
    const void *values;
    MPI_Count length;
    size_t width;
};

static inline MPI_Count mm_argument_at(const struct mm_argument *argument, MPI_Count index)
{
    index = argument->is_array ? index : 0;
    return argument->width == sizeof(int) ? ((const int *)argument->values)[index]
                                          : ((const MPI_Count *)argument->values)[index];
}

static inline const struct mm_type *mm_type_at(const struct mm_argument *argument, MPI_Count index)
{
    return mm_type_find(((const MPI_Datatype *)argument->values)[argument->is_array ? index : 0]);
}

/* Checks the arguments, and makes the type and its handle. Returns the call's error. */
int mm_construct_type(struct mm_call *call, int combiner, const struct mm_argument *arguments,
                      MPI_Datatype *newtype);

/* For subarrays and distributed arrays. Returns as mm_type_derive, or -EINVAL after an error. */
int mm_make_array_type(struct mm_call *call, int combiner, const struct mm_argument *arguments,
                       struct mm_type **type);

#endif
