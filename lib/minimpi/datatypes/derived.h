/* Making datatypes of others. */
#ifndef DESKGRID_MINIMPI_DATATYPES_DERIVED_H
#define DESKGRID_MINIMPI_DATATYPES_DERIVED_H

#include "minimpi/datatypes/datatype.h"

enum {
    MM_NESTING_LIMIT = 1000,
};

/* How the program made a type, for MPI_Type_get_contents. One allocation, which holds the types. */
struct mm_recipe {
    int combiner;
    size_t integer_count, address_count, large_count, type_count;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *large_counts;
    MPI_Datatype *types;
};

/* The blocks, `repeats` times at intervals of `stride` bytes. */
struct mm_type_map {
    const struct mm_block *blocks; /* their packed offsets are ignored */
    size_t block_count, repeats;
    ptrdiff_t stride;
    bool is_padded; /* as a struct is, to a multiple of its alignment */
    bool is_resized;
    ptrdiff_t lb, extent; /* if it is resized */
};

/* The new type has one reference and no handle. Returns 0, -ENOMEM, -EOVERFLOW if a size or bound
 * does not fit an MPI_Aint, or -ELOOP beyond MM_NESTING_LIMIT. */
int mm_type_derive(const struct mm_type_map *map, struct mm_type **out);

/* The indices that are chosen along one dimension of an array: from `start` on, `length` in every
 * `period`, up to but not including `end`. */
struct mm_selection {
    ptrdiff_t size, start, length, period, end;
};

/* A part of an array, with the extent of the whole. The first dimension varies fastest, and there
 * is at least one. Returns as mm_type_derive. */
int mm_type_select(const struct mm_type *element, const struct mm_selection *dimensions,
                   size_t count, struct mm_type **out);

/* The basic items in so many packed bytes of a row of elements; -1 if they end inside an item. */
MPI_Count mm_type_count_items(const struct mm_type *type, uint64_t bytes);

/* The reverse. */
uint64_t mm_type_measure_items(const struct mm_type *type, uint64_t items);

#endif
