/* Subarrays and distributed arrays, as a selection along each dimension. */
#include <errno.h>

#include "minimpi/api/construction.h"

enum subarray_argument {
    SIZES = 1,
    SUBSIZES,
    STARTS,
};

enum darray_argument {
    PROCESSES,
    RANK,
    NDIMS,
    GSIZES,
    DISTRIBS,
    DARGS,
    PSIZES,
};

static bool select_part(struct mm_call *call, const struct mm_argument *arguments, int dimension,
                        struct mm_selection *selection)
{
    const ptrdiff_t size = mm_argument_at(&arguments[SIZES], dimension);
    const ptrdiff_t length = mm_argument_at(&arguments[SUBSIZES], dimension);
    const ptrdiff_t start = mm_argument_at(&arguments[STARTS], dimension);

    if (!MM_REQUIRE(call, length <= size && start <= size - length, MPI_ERR_ARG,
                    "array_of_subsizes[%d] is %td from %td on, but array_of_sizes[%d] is %td",
                    dimension, length, start, dimension, size))
        return false;
    *selection = (struct mm_selection){size, start, length, DG_MAX(length, 1), start + length};
    return true;
}

/* The grid of processes is in row-major order, whatever the array's is. */
static ptrdiff_t coordinate_in(const struct mm_argument *arguments, int dimension)
{
    MPI_Count rest = mm_argument_at(&arguments[RANK], 0);

    for (MPI_Count later = arguments[PSIZES].length - 1; later > dimension; later--)
        rest /= mm_argument_at(&arguments[PSIZES], later);
    return rest % mm_argument_at(&arguments[PSIZES], dimension);
}

static bool select_share(struct mm_call *call, const struct mm_argument *arguments, int dimension,
                         struct mm_selection *selection)
{
    const ptrdiff_t size = mm_argument_at(&arguments[GSIZES], dimension);
    const ptrdiff_t processes = mm_argument_at(&arguments[PSIZES], dimension);
    const ptrdiff_t even_share = DG_MAX(size / processes + (size % processes > 0), 1);
    const int how = (int)mm_argument_at(&arguments[DISTRIBS], dimension);
    ptrdiff_t length = mm_argument_at(&arguments[DARGS], dimension);

    if (how == MPI_DISTRIBUTE_NONE || length == MPI_DISTRIBUTE_DFLT_DARG)
        length = how == MPI_DISTRIBUTE_CYCLIC ? 1 : even_share;
    if (!MM_REQUIRE(call, how >= MPI_DISTRIBUTE_NONE && how <= MPI_DISTRIBUTE_CYCLIC, MPI_ERR_ARG,
                    "array_of_distribs[%d] is %d, which is no distribution", dimension, how) ||
        !MM_REQUIRE(call, how != MPI_DISTRIBUTE_NONE || processes == 1, MPI_ERR_ARG,
                    "array_of_psizes[%d] must be 1 for MPI_DISTRIBUTE_NONE", dimension) ||
        !MM_REQUIRE(call, length >= (how == MPI_DISTRIBUTE_BLOCK ? even_share : 1), MPI_ERR_ARG,
                    "array_of_dargs[%d] is %td, which is too small", dimension, length))
        return false;
    *selection = (struct mm_selection){size, coordinate_in(arguments, dimension) * length, length,
                                       processes * length, size};
    return true;
}

static bool check_grid(struct mm_call *call, const struct mm_argument *arguments)
{
    const MPI_Count size = mm_argument_at(&arguments[PROCESSES], 0),
                    rank = mm_argument_at(&arguments[RANK], 0);
    MPI_Count product = 1;

    for (MPI_Count i = 0; i < arguments[PSIZES].length && product <= size; i++)
        product *= mm_argument_at(&arguments[PSIZES], i);
    return MM_REQUIRE(call, rank >= 0 && rank < size, MPI_ERR_RANK,
                      "rank is %" PRId64 ", but size is %" PRId64, rank, size) &&
           MM_REQUIRE(call, product == size, MPI_ERR_ARG,
                      "the product of array_of_psizes is not size");
}

int mm_make_array_type(struct mm_call *call, int combiner, const struct mm_argument *arguments,
                       struct mm_type **type)
{
    const bool is_distributed = combiner == MPI_COMBINER_DARRAY;
    const struct mm_argument *order_and_type = &arguments[is_distributed ? PSIZES + 1 : STARTS + 1];
    const int ndims = (int)mm_argument_at(&arguments[is_distributed ? NDIMS : 0], 0);
    const int order = (int)mm_argument_at(order_and_type, 0);

    if (!MM_REQUIRE(call, ndims > 0, MPI_ERR_DIMS, "ndims is %d, which is not positive", ndims) ||
        !MM_REQUIRE(call, order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, MPI_ERR_ARG,
                    "order is %d, and not MPI_ORDER_C or MPI_ORDER_FORTRAN", order) ||
        (is_distributed && !check_grid(call, arguments)))
        return -EINVAL;

    struct mm_selection *selections = calloc(ndims, sizeof *selections);
    int rc = selections ? 0 : -ENOMEM;
    for (int i = 0; rc == 0 && i < ndims; i++)
        if (!(is_distributed ? select_share : select_part)(
                call, arguments, i, &selections[order == MPI_ORDER_C ? ndims - 1 - i : i]))
            rc = -EINVAL;
    if (rc == 0)
        rc = mm_type_select(mm_type_at(order_and_type + 1, 0), selections, ndims, type);
    free(selections);
    return rc;
}
