/* Cartesian topologies. */
#include "minimpi/api/topologies.h"

static bool check_dims(struct mm_call *call, int ndims, const int *dims, int least)
{
    bool valid = mm_check_natural(call, ndims, "ndims", MPI_ERR_DIMS) &&
                 mm_check_array(call, ndims, "ndims", dims, "dims");

    for (int i = 0; valid && i < ndims; i++)
        valid = MM_REQUIRE(call, dims[i] >= least, MPI_ERR_DIMS,
                           "dims[%d] is %d, which is less than %d", i, dims[i], least);
    return valid;
}

/* Of the entries that are not 0. It stops once it is beyond an int. */
static int64_t product_of(int ndims, const int *dims)
{
    int64_t product = 1;

    for (int i = 0; i < ndims && product <= INT_MAX; i++)
        product *= DG_MAX(dims[i], 1);
    return product;
}

static bool check_shape(struct mm_call *call, int ndims, const int *dims, const int *periods)
{
    return mm_check_intra(call) && check_dims(call, ndims, dims, 1) &&
           mm_check_array(call, ndims, "ndims", periods, "periods") &&
           MM_REQUIRE(call, product_of(ndims, dims) <= call->comm->group->size, MPI_ERR_ARG,
                      "dims asks for more than the communicator's %d ranks",
                      call->comm->group->size);
}

int PMPI_Cart_create(MPI_Comm comm_old, int ndims, const int dims[], const int periods[],
                     int reorder, MPI_Comm *comm_cart)
{
    struct mm_call call = MM_CALL;

    if (mm_begin_creation(&call, comm_old, comm_cart) && check_shape(&call, ndims, dims, periods))
        mm_create_with_topology(&call, mm_grid_new(ndims, dims, periods), reorder, comm_cart);
    return call.error;
}
MM_ALIAS(Cart_create);

int PMPI_Cart_map(MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && check_shape(&call, ndims, dims, periods))
        mm_map_topology(&call, mm_grid_new(ndims, dims, periods), newrank);
    return call.error;
}
MM_ALIAS(Cart_map);

int PMPI_Cart_sub(MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm)
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *grid;

    if (!mm_check_topology(&call, comm, MPI_CART, &grid) ||
        !mm_begin_creation(&call, comm, newcomm) ||
        !mm_check_array(&call, grid->cart.ndims, "ndims", remain_dims, "remain_dims"))
        return call.error;

    struct mm_topology *part = mm_grid_new(grid->cart.ndims, grid->cart.dims, grid->cart.periods);
    int corner = call.comm->group->rank;
    if (!mm_check_memory(&call, part))
        return call.error;
    part->cart.ndims = 0;
    for (int i = 0; i < grid->cart.ndims; i++) {
        if (remain_dims[i]) {
            corner = mm_grid_shift(grid, corner, i, -mm_grid_coordinate(grid, corner, i));
            part->cart.dims[part->cart.ndims] = grid->cart.dims[i];
            part->cart.periods[part->cart.ndims++] = grid->cart.periods[i];
        }
    }

    struct mm_comm *made = mm_split_comm(&call, corner, 0, newcomm);
    if (made) {
        mm_topology_settle(part, made->group->rank);
        made->topology = mm_topology_hold(part);
    }
    mm_topology_release(part);
    return call.error;
}
MM_ALIAS(Cart_sub);

int PMPI_Cartdim_get(MPI_Comm comm, int *ndims)
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *grid;

    return mm_check_topology(&call, comm, MPI_CART, &grid)
               ? mm_answer(&call, ndims, "ndims", grid->cart.ndims)
               : call.error;
}
MM_ALIAS(Cartdim_get);

static bool give_coordinates(struct mm_call *call, const struct mm_topology *grid, int rank,
                             int maxdims, int *coords)
{
    if (!MM_REQUIRE(call, maxdims >= grid->cart.ndims, MPI_ERR_ARG,
                    "maxdims is %d, but the grid has %d dimensions", maxdims, grid->cart.ndims) ||
        !mm_check_array(call, grid->cart.ndims, "ndims", coords, "coords"))
        return false;
    for (int i = 0; i < grid->cart.ndims; i++)
        coords[i] = mm_grid_coordinate(grid, rank, i);
    return true;
}

int PMPI_Cart_coords(MPI_Comm comm, int rank, int maxdims, int coords[])
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *grid;

    if (mm_check_topology(&call, comm, MPI_CART, &grid) &&
        mm_check_rank(&call, rank, "rank", MPI_ERR_RANK))
        give_coordinates(&call, grid, rank, maxdims, coords);
    return call.error;
}
MM_ALIAS(Cart_coords);

int PMPI_Cart_get(MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[])
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *grid;

    if (mm_check_topology(&call, comm, MPI_CART, &grid) &&
        give_coordinates(&call, grid, call.comm->group->rank, maxdims, coords) &&
        mm_answer_list(&call, dims, "dims", maxdims, "maxdims", grid->cart.dims, grid->cart.ndims))
        mm_answer_list(&call, periods, "periods", maxdims, "maxdims", grid->cart.periods,
                       grid->cart.ndims);
    return call.error;
}
MM_ALIAS(Cart_get);

int PMPI_Cart_rank(MPI_Comm comm, const int coords[], int *rank)
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *grid;
    int at = 0;

    if (!mm_check_topology(&call, comm, MPI_CART, &grid) ||
        !mm_check_array(&call, grid->cart.ndims, "ndims", coords, "coords"))
        return call.error;
    for (int i = 0; i < grid->cart.ndims; i++) {
        at = mm_grid_shift(grid, at, i, coords[i]);
        if (!MM_REQUIRE(&call, at != MPI_PROC_NULL, MPI_ERR_ARG,
                        "coords[%d] is %d, but that dimension has size %d and is not periodic", i,
                        coords[i], grid->cart.dims[i]))
            return call.error;
    }
    return mm_answer(&call, rank, "rank", at);
}
MM_ALIAS(Cart_rank);

int PMPI_Cart_shift(MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    struct mm_call call = MM_CALL;
    const struct mm_topology *grid;

    if (!mm_check_topology(&call, comm, MPI_CART, &grid) ||
        !MM_REQUIRE(&call, direction >= 0 && direction < grid->cart.ndims, MPI_ERR_ARG,
                    "direction is %d, but the grid has %d dimensions", direction, grid->cart.ndims))
        return call.error;

    const int rank = call.comm->group->rank;
    mm_answer(&call, rank_source, "rank_source",
              mm_grid_shift(grid, rank, direction, -(int64_t)disp));
    return mm_answer(&call, rank_dest, "rank_dest", mm_grid_shift(grid, rank, direction, disp));
}
MM_ALIAS(Cart_shift);

int PMPI_Dims_create(int nnodes, int ndims, int dims[])
{
    struct mm_call call = MM_CALL;
    int unset = 0;

    if (!MM_REQUIRE(&call, nnodes > 0, MPI_ERR_ARG, "nnodes is %d, which is not positive",
                    nnodes) ||
        !check_dims(&call, ndims, dims, 0))
        return call.error;
    for (int i = 0; i < ndims; i++)
        unset += dims[i] == 0;

    const int64_t given = product_of(ndims, dims);
    int *factors = calloc(unset + 1, sizeof *factors);
    if (mm_check_memory(&call, factors) &&
        MM_REQUIRE(&call,
                   nnodes % given == 0 && mm_factorise((int)(nnodes / given), unset, factors),
                   MPI_ERR_DIMS, "nnodes is %d, which the given dims cannot make up", nnodes))
        for (int i = ndims - 1; i >= 0; i--)
            dims[i] = dims[i] ? dims[i] : factors[--unset];
    free(factors);
    return call.error;
}
MM_ALIAS(Dims_create);
