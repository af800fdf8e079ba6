/* Datatypes by Fortran's precision and range. They count as predefined, so each is made once. */
#include <float.h>

#include "minimpi/api/objects.h"
#include "minimpi/datatypes/derived.h"

struct choice {
    MPI_Datatype datatype;
    int precision, range; /* in decimal digits */
};

struct made {
    struct made *next;
    struct mm_type *type;
    struct mm_recipe recipe;
    int arguments[2];
};

static struct made *all_made; /* under mm_lock_objects */

/* NULL if out of memory. */
static struct made *make(const struct mm_type *basic, int combiner, const int arguments[2])
{
    const struct mm_block block = {.length = 1, .type = basic};
    struct made *made = malloc(sizeof *made);
    struct mm_type *type;

    if (!made || mm_type_derive(&(struct mm_type_map){&block, 1, .repeats = 1}, &type) < 0) {
        free(made);
        return NULL;
    }
    type->handle = mm_handle_new(MM_TYPE_HANDLE, type);
    if (!type->handle) {
        mm_type_release(type);
        free(made);
        return NULL;
    }
    *made = (struct made){all_made, type, {.combiner = combiner}, {arguments[0], arguments[1]}};
    made->recipe.integer_count = combiner == MPI_COMBINER_F90_INTEGER ? 1 : 2;
    made->recipe.integers = made->arguments + 2 - made->recipe.integer_count;
    type->recipe = &made->recipe;
    type->is_committed = type->is_permanent = true;
    type->handles_out = 1;
    return all_made = made;
}

static int choose(struct mm_call *call, int combiner, const struct choice *choice, int p, int r,
                  MPI_Datatype *newtype)
{
    while (choice->datatype && (choice->precision < p || choice->range < r))
        choice++;
    if (!mm_check_pointer(call, newtype, "newtype") ||
        !MM_REQUIRE(call, choice->datatype, MPI_ERR_ARG, "p or r is more than any datatype has") ||
        !MM_REQUIRE(call, p != MPI_UNDEFINED || r != MPI_UNDEFINED, MPI_ERR_ARG,
                    "neither p nor r is defined"))
        return call->error;

    mm_lock_objects();
    const struct made *made = all_made;
    while (made && (made->recipe.combiner != combiner || made->arguments[0] != p ||
                    made->arguments[1] != r))
        made = made->next;
    if (!made)
        made = make(mm_type_find(choice->datatype), combiner, (int[]){p, r});
    mm_unlock_objects();
    if (mm_check_memory(call, made))
        *newtype = made->type->handle;
    return call->error;
}

int PMPI_Type_create_f90_integer(int r, MPI_Datatype *newtype)
{
    static const struct choice choices[] = {{MPI_INTEGER1, 0, 2},
                                            {MPI_INTEGER2, 0, 4},
                                            {MPI_INTEGER4, 0, 9},
                                            {MPI_INTEGER8, 0, 18},
                                            {0}};

    return choose(&MM_CALL, MPI_COMBINER_F90_INTEGER, choices, MPI_UNDEFINED, r, newtype);
}
MM_ALIAS(Type_create_f90_integer);

#define DIGITS(prefix) prefix##_DIG, -(prefix##_MIN_10_EXP)

int PMPI_Type_create_f90_real(int p, int r, MPI_Datatype *newtype)
{
    static const struct choice choices[] = {
        {MPI_REAL4, DIGITS(FLT)}, {MPI_REAL8, DIGITS(DBL)}, {MPI_LONG_DOUBLE, DIGITS(LDBL)}, {0}};

    return choose(&MM_CALL, MPI_COMBINER_F90_REAL, choices, p, r, newtype);
}
MM_ALIAS(Type_create_f90_real);

int PMPI_Type_create_f90_complex(int p, int r, MPI_Datatype *newtype)
{
    static const struct choice choices[] = {{MPI_COMPLEX8, DIGITS(FLT)},
                                            {MPI_COMPLEX16, DIGITS(DBL)},
                                            {MPI_C_LONG_DOUBLE_COMPLEX, DIGITS(LDBL)},
                                            {0}};

    return choose(&MM_CALL, MPI_COMBINER_F90_COMPLEX, choices, p, r, newtype);
}
MM_ALIAS(Type_create_f90_complex);
