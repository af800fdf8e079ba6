/* The ways in which a program describes one block of data for each of several ranks. */
#ifndef DESKGRID_MINIMPI_API_COLLECTIVE_BLOCKS_H
#define DESKGRID_MINIMPI_API_COLLECTIVE_BLOCKS_H

#include "minimpi/api/collective.h"

/* An array of int, MPI_Aint or MPI_Count. */
struct mm_numbers {
    const void *values;
    size_t width;
    const char *name, *entry_name;
};

#define MM_NUMBERS(array) \
    ((struct mm_numbers){array, sizeof *(array), #array, "an entry of " #array})

static inline MPI_Count mm_number_at(const struct mm_numbers *numbers, int index)
{
    return numbers->width == sizeof(int) ? ((const int *)numbers->values)[index]
                                         : ((const MPI_Count *)numbers->values)[index];
}

struct mm_blocks {
    enum {
        MM_EQUAL_BLOCKS,   /* `count` elements each, one after another */
        MM_VARYING_BLOCKS, /* displaced by elements */
        MM_TYPED_BLOCKS,   /* each of its own type, and displaced by bytes */
    } kind;
    struct mm_names names;
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
    struct mm_numbers counts, displacements;
    const MPI_Datatype *datatypes;
    const char *datatypes_name;
};

/* These take an entry point's parameters, and their names for errors. */
#define MM_EQUAL(base, elements, type)              \
    (&(struct mm_blocks){MM_EQUAL_BLOCKS,           \
                         {#base, #elements, #type}, \
                         base,                      \
                         .count = (elements),       \
                         .datatype = (type)})
#define MM_VARYING(base, lengths, starts, type)                   \
    (&(struct mm_blocks){MM_VARYING_BLOCKS,                       \
                         {#base, "an entry of " #lengths, #type}, \
                         base,                                    \
                         .datatype = (type),                      \
                         .counts = MM_NUMBERS(lengths),           \
                         .displacements = MM_NUMBERS(starts)})
#define MM_TYPED(base, lengths, starts, types)                                    \
    (&(struct mm_blocks){MM_TYPED_BLOCKS,                                         \
                         {#base, "an entry of " #lengths, "an entry of " #types}, \
                         base,                                                    \
                         .counts = MM_NUMBERS(lengths),                           \
                         .displacements = MM_NUMBERS(starts),                     \
                         .datatypes = (types),                                    \
                         .datatypes_name = #types})

#define MM_SENT_EQUAL MM_EQUAL(sendbuf, sendcount, sendtype)
#define MM_RECEIVED_EQUAL MM_EQUAL(recvbuf, recvcount, recvtype)

/* Returns that many spans, or NULL after an error. */
const struct mm_span *mm_check_blocks(struct mm_collective *collective,
                                      const struct mm_blocks *blocks, int count);

/* For equal blocks of which there is one. */
static inline bool mm_check_block(struct mm_collective *collective, const struct mm_blocks *block,
                                  struct mm_span *data)
{
    return mm_check_data(&collective->call, &block->names, block->buffer, block->count,
                         block->datatype, data);
}

/* Parameter lists for MM_SIX_FORMS that several families have. */
#define MM_EQUAL_PARAMETERS(Count, Displacement)                                                 \
    const void *sendbuf, Count sendcount, MPI_Datatype sendtype, void *recvbuf, Count recvcount, \
        MPI_Datatype recvtype
#define MM_GATHERV_PARAMETERS(Count, Displacement)                              \
    const void *sendbuf, Count sendcount, MPI_Datatype sendtype, void *recvbuf, \
        const Count recvcounts[], const Displacement displs[], MPI_Datatype recvtype
#define MM_ALLTOALLV_PARAMETERS(Count, Displacement)                             \
    const void *sendbuf, const Count sendcounts[], const Displacement sdispls[], \
        MPI_Datatype sendtype, void *recvbuf, const Count recvcounts[],          \
        const Displacement rdispls[], MPI_Datatype recvtype
#define MM_ALLTOALLW_PARAMETERS(Count, Displacement)                             \
    const void *sendbuf, const Count sendcounts[], const Displacement sdispls[], \
        const MPI_Datatype sendtypes[], void *recvbuf, const Count recvcounts[], \
        const Displacement rdispls[], const MPI_Datatype recvtypes[]

#endif
