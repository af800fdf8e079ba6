/* Wrong arguments, with errors returned. */
#include <stdio.h>

#include "cases.h"

#define WORLD MPI_COMM_WORLD
#define REFUSED(call, class, words) CHECK(is_refusal(call, class, #call, words))

/* Whether the error has the class, and its text begins with the call's name and has the words. */
static bool is_refusal(int code, int expected_class, const char *call, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, length;

    MPI_Error_class(code, &class);
    MPI_Error_string(code, text, &length);
    if (rank == 0)
        puts(text);
    return class == expected_class && length == (int)strlen(text) &&
           strncmp(text, call, strcspn(call, "(")) == 0 && strstr(text, words);
}

static void handlers_are_fatal_at_first_and_inherited(void)
{
    MPI_Errhandler handler;
    MPI_Comm copy;

    MPI_Comm_get_errhandler(WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_split(WORLD, 0, 0, &copy);
    MPI_Comm_get_errhandler(copy, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
    CHECK(handler == MPI_ERRHANDLER_NULL);
    REFUSED(MPI_Comm_set_errhandler(copy, handler), MPI_ERR_ERRHANDLER, "errhandler");
    MPI_Comm_free(&copy);
}

static void wrong_messages_are_refused(void)
{
    MPI_Request request, stale;
    int n = 0;

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REFUSED(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "buf is a null pointer");
    REFUSED(MPI_Send(&n, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT, "count is -1");
    REFUSED(MPI_Send(&n, 1, MPI_DATATYPE_NULL, 0, 0, WORLD), MPI_ERR_TYPE, "datatype");
    REFUSED(MPI_Send(&n, 1, MPI_INT, ranks, 0, WORLD), MPI_ERR_RANK, "dest");
    REFUSED(MPI_Ssend(&n, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK, "dest is -1");
    REFUSED(MPI_Isend(&n, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request), MPI_ERR_TAG, "tag is -2");
    REFUSED(MPI_Irecv(&n, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG, "request");
    REFUSED(MPI_Recv(&n, 1, MPI_INT, 0, 0, MPI_COMM_NULL, MPI_STATUS_IGNORE), MPI_ERR_COMM, "comm");
    REFUSED(MPI_Probe(-9, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_RANK, "source is -9");
    REFUSED(MPI_Sendrecv(&n, 1, MPI_INT, 0, 0, &n, 1, MPI_INT, 0, -5, WORLD, MPI_STATUS_IGNORE),
            MPI_ERR_TAG, "recvtag");
    REFUSED(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &n), MPI_ERR_ARG, "status");
    REFUSED(MPI_Type_size((MPI_Datatype)MPI_SUM, &n), MPI_ERR_TYPE, "no datatype");

    MPI_Isend(&n, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    stale = request;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REFUSED(MPI_Wait(&stale, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "completed");
    REFUSED(MPI_Waitall(1, (MPI_Request[]){0}, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST,
            "array_of_requests");
    REFUSED(MPI_Cancel(&request), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
}

/* On one rank only, which must stay in step with the others. */
static void wrong_collectives_are_refused(void)
{
    double x = 0, y;

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank != 0)
        return;
    REFUSED(MPI_Bcast(&x, 1, MPI_DOUBLE, ranks, WORLD), MPI_ERR_ROOT, "root");
    REFUSED(MPI_Bcast(MPI_IN_PLACE, 1, MPI_DOUBLE, 0, WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    REFUSED(MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_BAND, WORLD), MPI_ERR_OP, "MPI_BAND");
    REFUSED(MPI_Reduce(&x, &y, 1, MPI_DOUBLE, MPI_OP_NULL, 0, WORLD), MPI_ERR_OP, "MPI_OP_NULL");
    REFUSED(MPI_Reduce(&x, NULL, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD), MPI_ERR_BUFFER, "recvbuf");
    REFUSED(MPI_Gather(&x, 1, MPI_DOUBLE, &y, -1, MPI_DOUBLE, 0, WORLD), MPI_ERR_COUNT,
            "recvcount");
    REFUSED(MPI_Scatterv(&x, &rank, NULL, MPI_DOUBLE, &y, 1, MPI_DOUBLE, 0, WORLD), MPI_ERR_ARG,
            "displs");
    REFUSED(MPI_Allreduce(&x, &x, 1, MPI_DOUBLE, MPI_SUM, WORLD), MPI_ERR_BUFFER, "overlaps");
    REFUSED(MPI_Exscan(&x, &x, 1, MPI_DOUBLE, MPI_SUM, WORLD), MPI_ERR_BUFFER, "overlaps");
    REFUSED(MPI_Reduce_scatter_block(&x, &x, 1, MPI_DOUBLE, MPI_SUM, WORLD), MPI_ERR_BUFFER,
            "overlaps");
    REFUSED(MPI_Allgather(&x, 1, MPI_DOUBLE, &x, 1, MPI_DOUBLE, WORLD), MPI_ERR_BUFFER, "overlaps");
    REFUSED(MPI_Scatter(&x, 1, MPI_DOUBLE, &x, 1, MPI_DOUBLE, 0, WORLD), MPI_ERR_BUFFER,
            "overlaps");
}

static void counts_that_disagree_are_a_truncation(void)
{
    int pair[2] = {0}, *all = allocate(ranks + 1, sizeof *all);

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    all[ranks] = -1;
    if (rank == 0)
        REFUSED(MPI_Gather(pair, 2, MPI_INT, all, 1, MPI_INT, 0, WORLD), MPI_ERR_TRUNCATE,
                "8 bytes");
    else
        MPI_Gather(pair, 2, MPI_INT, NULL, 1, MPI_INT, 0, WORLD);
    CHECK(all[ranks] == -1);
}

static void wrong_communicators_and_groups_are_refused(void)
{
    MPI_Comm comm = WORLD, stale;
    MPI_Group world, group;
    int n;

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    REFUSED(MPI_Init(NULL, NULL), MPI_ERR_OTHER, "only once");
    REFUSED(MPI_Comm_free(&comm), MPI_ERR_COMM, "predefined");
    REFUSED(MPI_Comm_split(WORLD, -5, 0, &comm), MPI_ERR_ARG, "color is -5");
    REFUSED(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG, "rank");
    MPI_Comm_dup(WORLD, &comm);
    stale = comm;
    MPI_Comm_free(&comm);
    REFUSED(MPI_Comm_size(stale, &n), MPI_ERR_COMM, "freed");

    MPI_Comm_group(WORLD, &world);
    REFUSED(MPI_Group_incl(world, 1, &ranks, &group), MPI_ERR_RANK, "ranks[0]");
    REFUSED(MPI_Group_incl(world, 2, (int[]){0, 0}, &group), MPI_ERR_RANK, "twice");
    REFUSED(MPI_Group_size(MPI_GROUP_NULL, &n), MPI_ERR_GROUP, "MPI_GROUP_NULL");
    if (ranks > 1)
        REFUSED(MPI_Comm_create_group(MPI_COMM_SELF, world, 0, &comm), MPI_ERR_GROUP,
                "not in comm");
    MPI_Group_free(&world);
}

static void wrong_datatypes_are_refused(void)
{
    MPI_Datatype type = MPI_INT, stale;
    int n = 0, position = 0;

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REFUSED(MPI_Type_free(&type), MPI_ERR_TYPE, "predefined");
    REFUSED(MPI_Type_vector(-1, 1, 1, MPI_INT, &type), MPI_ERR_COUNT, "count is -1");
    REFUSED(MPI_Type_indexed(1, (int[]){-2}, &n, MPI_INT, &type), MPI_ERR_ARG,
            "array_of_blocklengths has -2");
    REFUSED(MPI_Type_contiguous_c(INT64_MAX, MPI_INT, &type), MPI_ERR_VALUE_TOO_LARGE, "newtype");
    REFUSED(MPI_Type_create_subarray(1, &ranks, &ranks, &ranks, MPI_ORDER_C, MPI_INT, &type),
            MPI_ERR_ARG, "array_of_subsizes[0]");
    REFUSED(MPI_Pack(&n, 1, MPI_INT, &n, 3, &position, WORLD), MPI_ERR_TRUNCATE, "outsize is 3");

    MPI_Type_contiguous(1, MPI_INT, &type);
    REFUSED(MPI_Send(&n, 1, type, 0, 0, WORLD), MPI_ERR_TYPE, "MPI_Type_commit");
    for (int depth = 1; depth < 1000; depth++) {
        stale = type;
        CHECK(MPI_Type_contiguous(1, stale, &type) == MPI_SUCCESS);
        MPI_Type_free(&stale);
    }
    REFUSED(MPI_Type_dup(type, &stale), MPI_ERR_TYPE, "nested more than 1000");
    stale = type;
    MPI_Type_free(&type);
    REFUSED(MPI_Type_size(stale, &n), MPI_ERR_TYPE, "freed");
}

static void other_wrong_objects_are_refused(void)
{
    MPI_Request request;
    MPI_Comm comm;
    int n = 0;

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    REFUSED(MPI_Bsend(&n, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER, "MPI_Buffer_attach");
    REFUSED(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, &n), MPI_ERR_KEYVAL, "predefined");
    REFUSED(MPI_Info_set(MPI_INFO_NULL, "a", "b"), MPI_ERR_INFO, "MPI_INFO_NULL");
    REFUSED(MPI_Cart_shift(WORLD, 0, 1, &n, &n), MPI_ERR_TOPOLOGY, "Cartesian");
    REFUSED(MPI_Cart_create(WORLD, 1, (int[]){ranks + 1}, &n, 0, &comm), MPI_ERR_ARG, "dims");
    REFUSED(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS, "nnodes is 7");
    REFUSED(MPI_Comm_remote_size(WORLD, &n), MPI_ERR_COMM, "intercommunicator");
    MPI_Isend(&n, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    REFUSED(MPI_Start(&request), MPI_ERR_REQUEST, "not persistent");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void every_class_has_a_text(void)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;

    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int class = MPI_SUCCESS; class <= MPI_ERR_ABI; class ++)
        CHECK(MPI_Error_string(class, text, &length) == MPI_SUCCESS && strstr(text, "(MPI_"));
    REFUSED(MPI_Error_string(MPI_ERR_ABI + 1, text, &length), MPI_ERR_ARG, "errorcode");
}

const struct test_case cases[] = {
    {CASE(handlers_are_fatal_at_first_and_inherited)},
    {CASE(wrong_messages_are_refused)},
    {CASE(wrong_collectives_are_refused)},
    {CASE(counts_that_disagree_are_a_truncation)},
    {CASE(wrong_communicators_and_groups_are_refused)},
    {CASE(wrong_datatypes_are_refused)},
    {CASE(other_wrong_objects_are_refused)},
    {CASE(every_class_has_a_text)},
    {0},
};
