/* Attributes, info, names, the program's own errors, topologies and intercommunicators. */
#include "cases.h"

#define WORLD MPI_COMM_WORLD
#define HOLDS(array, ...) (memcmp(array, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__})) == 0)

static int note_deletion(MPI_Comm comm, int keyval, void *value, void *log)
{
    (void)comm, (void)keyval;
    ((char *)log)[strlen(log)] = *(char *)value;
    return MPI_SUCCESS;
}

static void attributes_are_copied_by_dup_and_deleted_newest_first(void)
{
    char log[8] = "", *value;
    MPI_Comm first, second;
    MPI_Request request;
    int copied, kept, flag, *tag_ub;

    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &copied, log);
    MPI_Keyval_create(MPI_NULL_COPY_FN, note_deletion, &kept, log);
    MPI_Comm_dup(WORLD, &first);
    MPI_Comm_set_attr(first, copied, "a");
    MPI_Comm_set_attr(first, copied, "b");
    MPI_Attr_put(first, kept, "c");
    MPI_Comm_idup(first, &second, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_get_attr(second, kept, &value, &flag);
    CHECK(!flag);
    MPI_Comm_get_attr(second, copied, &value, &flag);
    CHECK(flag && *value == 'b');
    MPI_Comm_get_attr(second, MPI_TAG_UB, &tag_ub, &flag);
    CHECK(flag && *tag_ub >= 32767);

    MPI_Comm_free_keyval(&copied);
    MPI_Keyval_free(&kept);
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
    CHECK(strcmp(log, "acbb") == 0 && copied == MPI_KEYVAL_INVALID);
}

static void info_and_names_keep_their_text(void)
{
    char text[MPI_MAX_INFO_KEY];
    MPI_Info info, copy;
    int length = 3, flag, keys;

    MPI_Info_create(&info);
    MPI_Info_set(info, "one", "1");
    MPI_Info_set(info, "two", "2");
    MPI_Info_set(info, "one", "first");
    MPI_Info_dup(MPI_Info_fromint(MPI_Info_toint(info)), &copy);
    MPI_Info_free(&info);
    MPI_Info_get_string(copy, "one", &length, text, &flag);
    CHECK(flag && length == 6 && strcmp(text, "fi") == 0);
    MPI_Info_delete(copy, "one");
    MPI_Info_get_nkeys(copy, &keys);
    MPI_Info_get_nthkey(copy, 0, text);
    CHECK(keys == 1 && strcmp(text, "two") == 0);
    MPI_Info_free(&copy);

    MPI_Type_get_name(MPI_DOUBLE, text, &length);
    CHECK(strcmp(text, "MPI_DOUBLE") == 0 && MPI_Type_toint(MPI_DOUBLE) == 0x214);
    MPI_Comm_set_name(WORLD, " all  ");
    MPI_Comm_get_name(WORLD, text, &length);
    CHECK(strcmp(text, " all") == 0 && length == 4);
}

static MPI_Comm handled_comm;
static int handled_code;

// NOLINTNEXTLINE(readability-non-const-parameter): the standard's signature
static void note_error(MPI_Comm *comm, int *code, ...)
{
    handled_comm = *comm;
    handled_code = *code;
}

static void the_programs_handler_gets_its_own_errors_and_ours(void)
{
    char text[MPI_MAX_ERROR_STRING];
    MPI_Errhandler handler;
    MPI_Comm comm;
    int class, code, got;

    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    CHECK(MPI_Send(NULL, 0, MPI_INT, ranks, 0, comm) == MPI_ERR_RANK);
    CHECK(handled_comm == comm && handled_code == MPI_ERR_RANK);

    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "100% wrong");
    CHECK(MPI_Comm_call_errhandler(comm, code) == MPI_SUCCESS && handled_code == code);
    MPI_Error_class(code, &got);
    CHECK(got == class && class > MPI_ERR_LASTCODE);
    MPI_Error_string(code, text, &got);
    CHECK(strcmp(text, "100% wrong") == 0);
    MPI_Comm_free(&comm);
}

static void groups_combine_like_ordered_sets(void)
{
    MPI_Group world, reversed, evens, odds, both;
    int likeness[3], size;

    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{last, 0, -1}}, &reversed);
    MPI_Group_range_incl(world, 1, (int[][3]){{0, last, 2}}, &evens);
    MPI_Group_difference(world, evens, &odds);
    MPI_Group_size(odds, &size);
    MPI_Group_union(odds, reversed, &both);
    MPI_Group_compare(both, world, &likeness[0]);
    MPI_Group_compare(evens, odds, &likeness[1]);
    MPI_Group_intersection(world, reversed, &both);
    MPI_Group_compare(both, world, &likeness[2]);
    CHECK(size == ranks / 2 &&
          HOLDS(likeness, ranks > 1 ? MPI_SIMILAR : MPI_IDENT, MPI_UNEQUAL, MPI_IDENT));
}

static void dims_are_as_equal_as_can_be(void)
{
    int three[3] = {0}, fixed[3] = {0, 7, 0}, many[40] = {0};

    MPI_Dims_create(5040, 3, three);
    MPI_Dims_create(84, 3, fixed);
    MPI_Dims_create(2095133040, 40, many);
    CHECK(HOLDS(three, 21, 16, 15) && HOLDS(fixed, 4, 7, 3) &&
          HOLDS(many, 19, 17, 13, 11, 7, 5, 3) && many[39] == 1);
}

static void a_grid_wraps_only_where_it_is_periodic(void)
{
    const int rows = ranks / 2, row = rank / 2;
    int at[2], up, down, left, right, size;
    MPI_Comm grid, column;

    if (rows == 0)
        return;
    MPI_Cart_create(WORLD, 2, (int[]){rows, 2}, (int[]){true, false}, false, &grid);
    CHECK((grid == MPI_COMM_NULL) == (row == rows));
    if (grid == MPI_COMM_NULL)
        return;
    MPI_Cart_coords(grid, rank, 2, at);
    MPI_Cart_shift(grid, 0, 1, &up, &down);
    MPI_Cart_shift(grid, 1, 1, &left, &right);
    CHECK(HOLDS(at, row, rank % 2) && down == (rank + 2) % (2 * rows));
    CHECK(rank % 2 ? left == rank - 1 && right == MPI_PROC_NULL : left == MPI_PROC_NULL);
    MPI_Cart_rank(grid, (int[]){row - 1, rank % 2}, &down);
    CHECK(down == up);

    MPI_Cart_sub(grid, (int[]){true, false}, &column);
    MPI_Cart_get(column, 1, &size, &left, at);
    CHECK(size == rows && left && at[0] == row);
    MPI_Comm_free(&column);
    MPI_Comm_free(&grid);
}

static void graphs_know_their_neighbours_whoever_named_them(void)
{
    int *index = allocate(ranks, sizeof *index), *edges = allocate(ranks, sizeof *edges), got[4];
    MPI_Comm graph, copy;

    for (int i = 0; i < ranks; i++) {
        index[i] = i + 1;
        edges[i] = (i + 1) % ranks;
    }
    MPI_Graph_create(WORLD, ranks, index, edges, false, &graph);
    MPI_Comm_dup(graph, &copy);
    MPI_Comm_free(&graph);
    MPI_Graph_neighbors(copy, previous, 4, got);
    MPI_Topo_test(copy, &got[1]);
    CHECK(HOLDS(got, rank, MPI_GRAPH));
    MPI_Comm_free(&copy);

    MPI_Dist_graph_create(WORLD, 1, &previous, (int[]){1}, &rank, (int[]){10 + rank}, MPI_INFO_NULL,
                          false, &graph);
    MPI_Dist_graph_neighbors(graph, 1, &got[0], &got[1], 1, &got[2], &got[3]);
    CHECK(HOLDS(got, previous, 10 + rank, next, 10 + next));
    MPI_Comm_free(&graph);
}

static void an_intercommunicator_joins_evens_and_odds(void)
{
    const int side = rank % 2, others = (ranks + side) / 2;
    MPI_Comm half, inter, copy, pair, merged;
    MPI_Status status;
    int got;

    if (ranks == 1)
        return;
    MPI_Comm_split(WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - side, 7, &inter);
    MPI_Comm_dup(inter, &copy);
    MPI_Comm_compare(inter, copy, &got);
    CHECK(got == MPI_CONGRUENT);
    MPI_Comm_remote_size(copy, &got);
    CHECK(got == others);

    MPI_Comm_split(copy, rank / 2, 0, &pair);
    CHECK((pair == MPI_COMM_NULL) == (rank / 2 == others));
    if (pair != MPI_COMM_NULL) {
        MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, MPI_ANY_SOURCE, 0, pair, &status);
        CHECK(got == (rank ^ 1) && status.MPI_SOURCE == 0);
    }
    MPI_Intercomm_merge(inter, side == 0, &merged);
    MPI_Comm_rank(merged, &got);
    CHECK(got == rank / 2 + (side == 0 ? others : 0));
}

static void ranks_on_one_slave_share_a_host(void)
{
    MPI_Comm host;
    int got;

    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &got);
    CHECK(got == last - rank);
    MPI_Comm_free(&host);
}

const struct test_case cases[] = {
    {CASE(attributes_are_copied_by_dup_and_deleted_newest_first)},
    {CASE(info_and_names_keep_their_text)},
    {CASE(the_programs_handler_gets_its_own_errors_and_ours)},
    {CASE(groups_combine_like_ordered_sets)},
    {CASE(dims_are_as_equal_as_can_be)},
    {CASE(a_grid_wraps_only_where_it_is_periodic)},
    {CASE(graphs_know_their_neighbours_whoever_named_them)},
    {CASE(an_intercommunicator_joins_evens_and_odds)},
    {CASE(ranks_on_one_slave_share_a_host)},
    {0},
};
