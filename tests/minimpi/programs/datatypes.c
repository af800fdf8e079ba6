/* Derived datatypes, checked against type maps that are spelled out item by item. */
#include <stdint.h>

#include "cases.h"

#define WORLD MPI_COMM_WORLD

enum {
    ITEM_LIMIT = 4096,
    ARENA = 512 * KIB,
};

/* A datatype as the standard defines it. */
struct model {
    MPI_Datatype type;
    MPI_Aint lb, ub;
    bool is_resized;
    int count, size;
    struct {
        MPI_Aint at;
        int size;
    } items[ITEM_LIMIT];
};

static uint64_t seed;

static int between(int low, int high)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return low + (int)((seed >> 33) % (unsigned)(high - low + 1));
}

static void add_block(struct model *model, const struct model *part, MPI_Aint at, int length)
{
    for (int element = 0; element < length; element++, at += part->ub - part->lb) {
        const bool replaces =
            part->is_resized ? !model->is_resized : !model->is_resized && model->count == 0;

        if (replaces || (part->is_resized == model->is_resized && at + part->lb < model->lb))
            model->lb = at + part->lb;
        if (replaces || (part->is_resized == model->is_resized && at + part->ub > model->ub))
            model->ub = at + part->ub;
        model->is_resized |= part->is_resized;
        model->size += part->size;
        for (int i = 0; i < part->count; i++) {
            model->items[model->count] = part->items[i];
            model->items[model->count++].at += at;
        }
    }
}

static void make_basic(struct model *model)
{
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
    const int choice = between(0, 3);

    MPI_Type_dup(types[choice], &model->type);
    model->ub = model->size = model->items[0].size = 1 << choice;
    model->count = 1;
}

static void pad(struct model *model)
{
    int alignment = 1;

    for (int i = 0; i < model->count; i++)
        alignment = model->items[i].size > alignment ? model->items[i].size : alignment;
    while (!model->is_resized && (model->ub - model->lb) % alignment != 0)
        model->ub++;
}

static void derive(struct model *model, struct model *const parts[2])
{
    const struct model *part = parts[0];
    const MPI_Aint extent = part->ub - part->lb;
    const int count = between(1, 5), stride = between(-3, 4);
    const int lengths[] = {between(1, 3), between(0, 2)}, at[] = {between(-4, 4), between(-4, 4)};
    const MPI_Aint bytes[] = {between(-40, 40), between(-40, 40)};

    switch (between(0, 4)) {
    case 0:
        MPI_Type_contiguous(count, part->type, &model->type);
        add_block(model, part, 0, count);
        break;
    case 1:
        MPI_Type_vector(count, lengths[0], stride, part->type, &model->type);
        for (int i = 0; i < count; i++)
            add_block(model, part, extent * i * stride, lengths[0]);
        break;
    case 2:
        MPI_Type_indexed(2, lengths, at, part->type, &model->type);
        for (int i = 0; i < 2; i++)
            add_block(model, part, at[i] * extent, lengths[i]);
        break;
    case 3:
        MPI_Type_create_struct(2, lengths, bytes, (MPI_Datatype[]){part->type, parts[1]->type},
                               &model->type);
        for (int i = 0; i < 2; i++)
            add_block(model, parts[i], bytes[i], lengths[i]);
        pad(model);
        break;
    default:
        MPI_Type_create_resized(part->type, bytes[0], bytes[1], &model->type);
        add_block(model, part, 0, 1);
        model->lb = bytes[0];
        model->ub = bytes[0] + bytes[1];
        model->is_resized = true;
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct model *make_random(int depth)
{
    struct model *model = malloc(sizeof *model);

    CHECK(model);
    memset(model, 0, offsetof(struct model, items[1]));
    if (depth == 0) {
        make_basic(model);
        return model;
    }

    struct model *const parts[] = {make_random(depth - 1), make_random(between(0, depth - 1))};
    derive(model, parts);
    for (int i = 0; i < 2; i++) {
        MPI_Type_free(&parts[i]->type);
        free(parts[i]);
    }
    return model;
}

/* Sends a part of the packed form into the type. Overlaps do no harm, as each byte gets its own. */
static void check_partial_receive(const struct model *model, int count, const char *memory,
                                  const char *packed)
{
    static char got[ARENA], expected[ARENA];
    const int items = between(0, count * model->count);
    MPI_Status status;
    int size = 0, elements;

    for (int i = 0; i < items; i++) {
        const int within = i % model->count;
        const MPI_Aint at =
            ARENA / 2 + i / model->count * (model->ub - model->lb) + model->items[within].at;

        memcpy(expected + at, memory + at, model->items[within].size);
        size += model->items[within].size;
    }
    MPI_Sendrecv(packed, size, MPI_PACKED, next, 0, got + ARENA / 2, count, model->type, previous,
                 0, WORLD, &status);
    MPI_Get_elements(&status, model->type, &elements);
    CHECK(memcmp(got, expected, ARENA) == 0 && elements == items);
    CHECK(count_of(&status, model->type) ==
          (items % model->count ? MPI_UNDEFINED : items / model->count));
    memset(got, 0, ARENA);
    memset(expected, 0, ARENA);
}

static void random_types_agree_with_their_type_maps(void)
{
    const char *memory = make_pattern(ARENA, 1);
    char *packed = allocate(ARENA, 1);

    for (int round = 0; round < 150; round++) {
        seed = round;
        struct model *model = make_random(1 + round % 3);
        const int count = between(1, 6);
        MPI_Aint lb, extent;
        int position = 0, size;

        MPI_Type_commit(&model->type);
        MPI_Type_get_extent(model->type, &lb, &extent);
        MPI_Type_size(model->type, &size);
        CHECK(lb == model->lb && lb + extent == model->ub && size == model->size);

        MPI_Pack(memory + ARENA / 2, count, model->type, packed, ARENA, &position, WORLD);
        CHECK(position == count * size);
        for (int i = 0, at = 0; i < count * model->count;
             at += model->items[i++ % model->count].size)
            CHECK(memcmp(packed + at,
                         memory + ARENA / 2 + i / model->count * extent +
                             model->items[i % model->count].at,
                         model->items[i % model->count].size) == 0);
        check_partial_receive(model, count, memory, packed);
        MPI_Type_free(&model->type);
        free(model);
    }
}

/* Whether the type picks just these from the numbers 0 to 23, and reaches over them all. */
static bool picks(MPI_Datatype type, int count, const int *expected)
{
    int numbers[24], got[24];
    MPI_Status status;
    MPI_Aint lb = -1, extent = -1;

    for (int i = 0; i < 24; i++)
        numbers[i] = i;
    MPI_Type_commit(&type);
    MPI_Sendrecv(numbers, 1, type, 0, 0, got, 24, MPI_INT, 0, 0, MPI_COMM_SELF, &status);
    MPI_Type_lb(type, &lb);
    MPI_Type_extent(type, &extent);
    MPI_Type_free(&type);
    return lb == 0 && extent == sizeof numbers && count_of(&status, MPI_INT) == count &&
           memcmp(got, expected, count * sizeof *got) == 0;
}

static void arrays_are_cut_in_either_order(void)
{
    const int sizes[] = {4, 6}, ways[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    MPI_Datatype type;

    MPI_Type_create_subarray(2, sizes, (int[]){2, 2}, (int[]){1, 3}, MPI_ORDER_C, MPI_INT, &type);
    CHECK(picks(type, 4, (int[]){9, 10, 15, 16}));
    MPI_Type_create_subarray(2, sizes, (int[]){2, 2}, (int[]){1, 3}, MPI_ORDER_FORTRAN, MPI_INT,
                             &type);
    CHECK(picks(type, 4, (int[]){13, 14, 17, 18}));
    MPI_Type_create_darray(4, 2, 2, sizes, ways, (int[]){MPI_DISTRIBUTE_DFLT_DARG, 2},
                           (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &type);
    CHECK(picks(type, 8, (int[]){12, 13, 16, 17, 18, 19, 22, 23}));
    MPI_Type_create_darray(4, 3, 2, sizes, ways, (int[]){3, 4}, (int[]){2, 2}, MPI_ORDER_FORTRAN,
                           MPI_INT, &type);
    CHECK(picks(type, 2, (int[]){19, 23}));
}

static void contents_give_back_the_arguments_even_of_freed_types(void)
{
    MPI_Datatype inner, outer, part;
    MPI_Count sizes[4], large[3];
    MPI_Aint stride;
    int combiner, integers[2];

    MPI_Type_create_hvector(3, 2, -16, MPI_INT, &inner);
    MPI_Type_vector_c(INT64_C(1) << 32, 1, 2, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_envelope_c(outer, &sizes[0], &sizes[1], &sizes[2], &sizes[3], &combiner);
    CHECK(combiner == MPI_COMBINER_VECTOR &&
          memcmp(sizes, (MPI_Count[]){0, 0, 3, 1}, sizeof sizes) == 0);
    MPI_Type_get_contents_c(outer, 0, 0, 3, 1, NULL, NULL, large, &inner);
    CHECK(large[0] == INT64_C(1) << 32 && large[1] == 1 && large[2] == 2);
    MPI_Type_size(outer, &integers[0]);
    MPI_Type_size_c(outer, &large[0]);
    CHECK(integers[0] == MPI_UNDEFINED && large[0] == INT64_C(24) << 32);
    MPI_Type_free(&outer);

    MPI_Type_get_contents(inner, 2, 1, 1, integers, &stride, &part);
    CHECK(integers[0] == 3 && integers[1] == 2 && stride == -16 && part == MPI_INT);
    MPI_Type_free(&inner);
}

static void addresses_count_from_the_bottom(void)
{
    static double far;
    int near = rank;
    MPI_Aint addresses[2];
    MPI_Datatype type;

    far = rank / 2.0;
    MPI_Get_address(&near, &addresses[0]);
    MPI_Get_address(&far, &addresses[1]);
    MPI_Type_create_struct(2, (int[]){1, 1}, addresses, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE},
                           &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv_replace(MPI_BOTTOM, 1, type, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(near == previous && far == previous / 2.0);
    MPI_Type_free(&type);
}

/* Within the credit and beyond it, with a small one in between, and received in reverse. */
static void large_data_with_holes_goes_in_parts(void)
{
    const int counts[] = {300, 1, 17000, 5000}, row = 1001;
    const char *out = make_pattern((size_t)17000 * 1024, 1);
    char *in = allocate(22301, row);
    MPI_Request requests[8];
    MPI_Datatype line, type;

    MPI_Type_contiguous(row, MPI_CHAR, &line);
    MPI_Type_create_resized(line, 0, 1024, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < 4; i++)
        MPI_Isend(out, counts[i], type, next, i, WORLD, &requests[i]);
    MPI_Type_free(&line);
    MPI_Type_free(&type);
    for (size_t i = 4, at = 0; i-- > 0; at += counts[i])
        MPI_Irecv(in + at * row, counts[i] * row, MPI_CHAR, previous, (int)i, WORLD,
                  &requests[4 + i]);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
    for (size_t i = 4, at = 0; i-- > 0;)
        for (size_t j = 0; j < (size_t)counts[i]; j++)
            CHECK(memcmp(in + at++ * row, out + j * 1024, row) == 0);
}

static void external32_is_big_endian_with_fixed_sizes(void)
{
    struct record {
        long number;
        long double real;
    } out = {-2, 1.5L}, in = {0};
    const unsigned char expected[20] = {0xff, 0xff, 0xff, 0xfe, 0x3f, 0xff, 0x80};
    unsigned char packed[20];
    MPI_Aint size, written = 0, read = 0;
    MPI_Datatype type;

    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offsetof(struct record, real)},
                           (MPI_Datatype[]){MPI_LONG, MPI_LONG_DOUBLE}, &type);
    MPI_Type_commit(&type);
    MPI_Pack_external_size("external32", 1, type, &size);
    MPI_Pack_external("external32", &out, 1, type, packed, sizeof packed, &written);
    MPI_Unpack_external("external32", packed, sizeof packed, &read, &in, 1, type);
    CHECK(size == 20 && written == 20 && read == 20 && memcmp(packed, expected, 20) == 0);
    CHECK(in.number == -2 && in.real == 1.5L);
    MPI_Type_free(&type);
}

static void a_fortran_precision_picks_the_smallest_type_and_always_the_same(void)
{
    MPI_Datatype type, again;
    double sum = 1;
    int digits[2];

    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
    MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
    MPI_Type_get_contents(type, 2, 0, 0, digits, NULL, NULL);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, type, MPI_SUM, WORLD);
    CHECK(type == again && digits[0] == 7 && digits[1] == MPI_UNDEFINED && sum == ranks);
}

const struct test_case cases[] = {
    {CASE(random_types_agree_with_their_type_maps)},
    {CASE(arrays_are_cut_in_either_order)},
    {CASE(contents_give_back_the_arguments_even_of_freed_types)},
    {CASE(addresses_count_from_the_bottom)},
    {CASE(large_data_with_holes_goes_in_parts)},
    {CASE(external32_is_big_endian_with_fixed_sizes)},
    {CASE(a_fortran_precision_picks_the_smallest_type_and_always_the_same)},
    {0},
};
