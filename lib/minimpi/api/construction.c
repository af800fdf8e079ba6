/* From a constructor's combiner and arguments come both the type and its recipe. */
#include "minimpi/api/construction.h"

#include <errno.h>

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
            !MM_REQUIRE(call, mm_argument_at(argument, i) >= 0,
                        strcmp(argument->name, "count") == 0 ? MPI_ERR_COUNT : MPI_ERR_ARG,
                        "%s %s %" PRId64 ", which is negative", argument->name,
                        argument->is_array ? "has" : "is", mm_argument_at(argument, i)))
            return false;
    }
    return true;
}

/* Of a recipe, in the order of their alignment. */
enum section {
    LARGE_COUNTS,
    ADDRESSES,
    TYPES,
    INTEGERS,
    SECTIONS,
};

static enum section section_of(const struct mm_argument *argument, bool is_large)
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
    size_t counts[SECTIONS] = {0}, size = sizeof(struct mm_recipe);
    void *starts[SECTIONS];

    for (const struct mm_argument *at = arguments; at->name; at++) {
        counts[section_of(at, is_large)] += at->length;
        size += at->length * at->width;
    }

    struct mm_recipe *recipe = malloc(size);
    if (!recipe)
        return NULL;

    char *out = (char *)(recipe + 1);
    for (enum section section = 0; section < SECTIONS; section++) {
        starts[section] = out;
        for (const struct mm_argument *at = arguments; at->name; at++)
            if (section_of(at, is_large) == section && at->length > 0)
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
    return !__builtin_mul_overflow(mm_argument_at(argument, index),
                                   argument->role == MM_BYTES_ARGUMENT ? 1 : type->extent, bytes);
}

/* The arguments are the count, the lengths, the displacements and the types. */
static int make_listed(const struct mm_argument *arguments, bool is_struct, struct mm_type **type)
{
    const MPI_Count count = mm_argument_at(&arguments[0], 0);
    struct mm_block *blocks = calloc(count + 1, sizeof *blocks);
    int rc = blocks ? 0 : -ENOMEM;

    for (MPI_Count i = 0; rc == 0 && i < count; i++) {
        blocks[i].length = mm_argument_at(&arguments[1], i);
        blocks[i].type = mm_type_at(&arguments[3], i);
        if (blocks[i].length > 0 &&
            !to_bytes(&arguments[2], i, blocks[i].type, &blocks[i].displacement))
            rc = -EOVERFLOW;
    }
    if (rc == 0)
        rc = mm_type_derive(
            &(struct mm_type_map){blocks, count, .repeats = 1, .is_padded = is_struct}, type);
    free(blocks);
    return rc;
}

static int make_regular(int combiner, const struct mm_argument *arguments, struct mm_type **type)
{
    struct mm_block block = {.length = 1};
    struct mm_type_map map = {.blocks = &block, .block_count = 1, .repeats = 1};

    if (combiner == MPI_COMBINER_CONTIGUOUS) {
        block.length = mm_argument_at(&arguments[0], 0);
        block.type = mm_type_at(&arguments[1], 0);
    } else if (combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_HVECTOR) {
        map.repeats = mm_argument_at(&arguments[0], 0);
        block.length = mm_argument_at(&arguments[1], 0);
        block.type = mm_type_at(&arguments[3], 0);
        if (map.repeats > 1 && !to_bytes(&arguments[2], 0, block.type, &map.stride))
            return -EOVERFLOW;
    } else {
        block.type = mm_type_at(&arguments[0], 0);
    }
    if (combiner == MPI_COMBINER_RESIZED) {
        map.is_resized = true;
        map.lb = mm_argument_at(&arguments[1], 0);
        map.extent = mm_argument_at(&arguments[2], 0);
    }
    return mm_type_derive(&map, type);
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
           MM_REQUIRE(
               call, rc != -ELOOP, MPI_ERR_TYPE,
               "newtype would be nested more than %d deep: build it from one struct of many blocks",
               MM_NESTING_LIMIT) &&
           MM_REQUIRE(call, rc == 0, MPI_ERR_NO_MEM, "out of memory");
}

int mm_construct_type(struct mm_call *call, int combiner, const struct mm_argument *arguments,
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
