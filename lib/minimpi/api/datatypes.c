/* Questions about datatypes, committing and freeing them, and addresses. */
#include "minimpi/api/objects.h"
#include "minimpi/datatypes/derived.h"

/* The parts of a type that are the program's to change. */
static bool check_own(struct mm_call *call, MPI_Datatype handle, struct mm_type **type)
{
    const struct mm_type *found;

    if (!mm_check_type(call, handle, "datatype", &found))
        return false;
    *type = (struct mm_type *)found;
    return MM_REQUIRE(call, !found->is_derived || found->handles_out > 0, MPI_ERR_TYPE,
                      "datatype was freed");
}

int PMPI_Type_commit(MPI_Datatype *datatype)
{
    struct mm_call call = MM_CALL;
    struct mm_type *type;

    if (mm_check_pointer(&call, datatype, "datatype") && check_own(&call, *datatype, &type) &&
        !type->is_committed)
        type->is_committed = true;
    return call.error;
}
MM_ALIAS(Type_commit);

int PMPI_Type_free(MPI_Datatype *datatype)
{
    struct mm_call call = MM_CALL;
    struct mm_type *type;

    if (!mm_check_pointer(&call, datatype, "datatype") || !check_own(&call, *datatype, &type) ||
        !MM_REQUIRE(&call, type->is_derived && !type->is_permanent, MPI_ERR_TYPE,
                    "datatype is predefined, and cannot be freed") ||
        (type->handles_out == 1 && !mm_delete_attributes(&call, mm_type_bearer(type))))
        return call.error;
    mm_count_down(&type->handles_out);
    mm_type_release(type);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}
MM_ALIAS(Type_free);

static int give_size(struct mm_call *call, MPI_Datatype datatype, struct mm_result size)
{
    const struct mm_type *type;

    return mm_check_type(call, datatype, "datatype", &type)
               ? mm_give(call, size, (MPI_Count)type->size)
               : call->error;
}

static int give_bounds(struct mm_call *call, MPI_Datatype datatype, bool of_data,
                       struct mm_result lb, struct mm_result extent)
{
    const struct mm_type *type;

    if (!mm_check_type(call, datatype, "datatype", &type))
        return call->error;
    mm_give(call, lb, of_data ? type->true_lb : type->lb);
    return mm_give(call, extent, of_data ? type->true_extent : type->extent);
}

int PMPI_Type_size(MPI_Datatype datatype, int *size)
{
    return give_size(&MM_CALL, datatype, MM_RESULT(size));
}
MM_ALIAS(Type_size);

int PMPI_Type_size_c(MPI_Datatype datatype, MPI_Count *size)
{
    return give_size(&MM_CALL, datatype, MM_RESULT(size));
}
MM_ALIAS(Type_size_c);

int PMPI_Type_size_x(MPI_Datatype datatype, MPI_Count *size)
{
    return give_size(&MM_CALL, datatype, MM_RESULT(size));
}
MM_ALIAS(Type_size_x);

int PMPI_Type_get_extent(MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent)
{
    return give_bounds(&MM_CALL, datatype, false, MM_RESULT(lb), MM_RESULT(extent));
}
MM_ALIAS(Type_get_extent);

int PMPI_Type_get_extent_c(MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    return give_bounds(&MM_CALL, datatype, false, MM_RESULT(lb), MM_RESULT(extent));
}
MM_ALIAS(Type_get_extent_c);

int PMPI_Type_get_extent_x(MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent)
{
    return give_bounds(&MM_CALL, datatype, false, MM_RESULT(lb), MM_RESULT(extent));
}
MM_ALIAS(Type_get_extent_x);

int PMPI_Type_get_true_extent(MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent)
{
    return give_bounds(&MM_CALL, datatype, true, MM_RESULT(true_lb), MM_RESULT(true_extent));
}
MM_ALIAS(Type_get_true_extent);

int PMPI_Type_get_true_extent_c(MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    return give_bounds(&MM_CALL, datatype, true, MM_RESULT(true_lb), MM_RESULT(true_extent));
}
MM_ALIAS(Type_get_true_extent_c);

int PMPI_Type_get_true_extent_x(MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent)
{
    return give_bounds(&MM_CALL, datatype, true, MM_RESULT(true_lb), MM_RESULT(true_extent));
}
MM_ALIAS(Type_get_true_extent_x);

static bool check_recipe(struct mm_call *call, MPI_Datatype datatype, bool takes_large_counts,
                         const struct mm_recipe **recipe)
{
    static const struct mm_recipe named = {.combiner = MPI_COMBINER_NAMED};
    const struct mm_type *type;

    if (!mm_check_type(call, datatype, "datatype", &type))
        return false;
    *recipe = type->is_derived ? type->recipe : &named;
    return MM_REQUIRE(call, takes_large_counts || (*recipe)->large_count == 0, MPI_ERR_TYPE,
                      "datatype was made with large counts; call %s_c", call->name);
}

static int give_envelope(struct mm_call *call, MPI_Datatype datatype, struct mm_result integers,
                         struct mm_result addresses, const struct mm_result *large_counts,
                         struct mm_result types, int *combiner)
{
    const struct mm_recipe *recipe;

    if (!check_recipe(call, datatype, large_counts, &recipe))
        return call->error;
    mm_give(call, integers, (MPI_Count)recipe->integer_count);
    mm_give(call, addresses, (MPI_Count)recipe->address_count);
    if (large_counts)
        mm_give(call, *large_counts, (MPI_Count)recipe->large_count);
    mm_give(call, types, (MPI_Count)recipe->type_count);
    return mm_answer(call, combiner, "combiner", recipe->combiner);
}

int PMPI_Type_get_envelope(MPI_Datatype datatype, int *num_integers, int *num_addresses,
                           int *num_datatypes, int *combiner)
{
    return give_envelope(&MM_CALL, datatype, MM_RESULT(num_integers), MM_RESULT(num_addresses),
                         NULL, MM_RESULT(num_datatypes), combiner);
}
MM_ALIAS(Type_get_envelope);

int PMPI_Type_get_envelope_c(MPI_Datatype datatype, MPI_Count *num_integers,
                             MPI_Count *num_addresses, MPI_Count *num_large_counts,
                             MPI_Count *num_datatypes, int *combiner)
{
    return give_envelope(&MM_CALL, datatype, MM_RESULT(num_integers), MM_RESULT(num_addresses),
                         &MM_RESULT(num_large_counts), MM_RESULT(num_datatypes), combiner);
}
MM_ALIAS(Type_get_envelope_c);

/* An array of the program's, and its length. */
struct room {
    struct mm_result array;
    MPI_Count length;
};

#define ROOM(array, length) (&(struct room){MM_RESULT(array), length})

static bool fill(struct mm_call *call, const struct room *room, const void *values, size_t count)
{
    if (count == 0 || !room)
        return true;
    if (!mm_check_pointer(call, room->array.at, room->array.name) ||
        !MM_REQUIRE(call, room->length >= (MPI_Count)count, MPI_ERR_ARG,
                    "%s has room for %" PRId64 ", but needs it for %zu", room->array.name,
                    room->length, count))
        return false;
    memcpy(room->array.at, values, count * room->array.width);
    return true;
}

static int give_contents(struct mm_call *call, MPI_Datatype datatype, const struct room *integers,
                         const struct room *addresses, const struct room *large_counts,
                         const struct room *types)
{
    const struct mm_recipe *recipe;

    if (!check_recipe(call, datatype, large_counts, &recipe) ||
        !MM_REQUIRE(call, recipe->combiner != MPI_COMBINER_NAMED, MPI_ERR_TYPE,
                    "datatype is predefined") ||
        !fill(call, integers, recipe->integers, recipe->integer_count) ||
        !fill(call, addresses, recipe->addresses, recipe->address_count) ||
        !fill(call, large_counts, recipe->large_counts, recipe->large_count) ||
        !fill(call, types, recipe->types, recipe->type_count))
        return call->error;
    for (size_t i = 0; i < recipe->type_count; i++)
        mm_count_up(&((struct mm_type *)mm_type_hold(mm_type_find(recipe->types[i])))->handles_out);
    return MPI_SUCCESS;
}

int PMPI_Type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses,
                           int max_datatypes, int array_of_integers[],
                           MPI_Aint array_of_addresses[], MPI_Datatype array_of_datatypes[])
{
    return give_contents(&MM_CALL, datatype, ROOM(array_of_integers, max_integers),
                         ROOM(array_of_addresses, max_addresses), NULL,
                         ROOM(array_of_datatypes, max_datatypes));
}
MM_ALIAS(Type_get_contents);

int PMPI_Type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                             MPI_Count max_large_counts, MPI_Count max_datatypes,
                             int array_of_integers[], MPI_Aint array_of_addresses[],
                             MPI_Count array_of_large_counts[], MPI_Datatype array_of_datatypes[])
{
    return give_contents(&MM_CALL, datatype, ROOM(array_of_integers, max_integers),
                         ROOM(array_of_addresses, max_addresses),
                         ROOM(array_of_large_counts, max_large_counts),
                         ROOM(array_of_datatypes, max_datatypes));
}
MM_ALIAS(Type_get_contents_c);

int PMPI_Type_set_name(MPI_Datatype datatype, const char *type_name)
{
    struct mm_call call = MM_CALL;
    struct mm_type *type;

    return check_own(&call, datatype, &type)
               ? mm_set_name(&call, &type->given_name, type_name, "type_name")
               : call.error;
}
MM_ALIAS(Type_set_name);

int PMPI_Type_get_name(MPI_Datatype datatype, char *type_name, int *resultlen)
{
    struct mm_call call = MM_CALL;
    struct mm_type *type;

    if (datatype == MPI_DATATYPE_NULL)
        return mm_answer_text(&call, type_name, "type_name", MPI_MAX_OBJECT_NAME, resultlen,
                              "MPI_DATATYPE_NULL");
    if (!check_own(&call, datatype, &type))
        return call.error;
    return mm_get_name(&call, &type->given_name, type->is_derived ? "" : type->name, type_name,
                       "type_name", resultlen);
}
MM_ALIAS(Type_get_name);

int PMPI_Type_match_size(int typeclass, int size, MPI_Datatype *datatype)
{
    static const struct {
        int typeclass;
        MPI_Datatype datatype;
    } choices[] = {
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER1},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER2},
        {MPI_TYPECLASS_INTEGER, MPI_INTEGER4},  {MPI_TYPECLASS_INTEGER, MPI_INTEGER8},
        {MPI_TYPECLASS_REAL, MPI_REAL4},        {MPI_TYPECLASS_REAL, MPI_REAL8},
        {MPI_TYPECLASS_REAL, MPI_LONG_DOUBLE},  {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8},
        {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16}, {MPI_TYPECLASS_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX},
    };
    struct mm_call call = MM_CALL;

    if (!mm_check_pointer(&call, datatype, "datatype"))
        return call.error;
    for (size_t i = 0; i < DG_LENGTH(choices); i++) {
        if (choices[i].typeclass == typeclass &&
            mm_type_find(choices[i].datatype)->size == (size_t)size) {
            *datatype = choices[i].datatype;
            return MPI_SUCCESS;
        }
    }
    mm_raise(&call, MPI_ERR_ARG, "typeclass %d has no datatype of size %d", typeclass, size);
    return call.error;
}
MM_ALIAS(Type_match_size);

int PMPI_Type_get_value_index(MPI_Datatype value_type, MPI_Datatype index_type,
                              MPI_Datatype *pair_type)
{
    static const MPI_Datatype pairs[] = {MPI_SHORT_INT, MPI_2INT,       MPI_LONG_INT,
                                         MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT};
    struct mm_call call = MM_CALL;
    const struct mm_type *value, *index;

    if (!mm_check_type(&call, value_type, "value_type", &value) ||
        !mm_check_type(&call, index_type, "index_type", &index) ||
        !mm_check_pointer(&call, pair_type, "pair_type"))
        return call.error;
    *pair_type = MPI_DATATYPE_NULL;
    for (size_t i = 0; i < DG_LENGTH(pairs); i++) {
        const struct mm_block *parts = mm_type_find(pairs[i])->blocks;

        if (parts[0].type == value && parts[1].type == index)
            *pair_type = pairs[i];
    }
    return MPI_SUCCESS;
}
MM_ALIAS(Type_get_value_index);

int PMPI_Get_address(const void *location, MPI_Aint *address)
{
    struct mm_call call = MM_CALL;

    if (mm_check_pointer(&call, address, "address"))
        *address = (MPI_Aint)location;
    return call.error;
}
MM_ALIAS(Get_address);

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}
MM_ALIAS(Aint_add);

MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2)
{
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
MM_ALIAS(Aint_diff);
