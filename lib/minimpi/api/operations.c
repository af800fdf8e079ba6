/* Making operations, and applying them without a collective. */
#include "minimpi/api/operations.h"

/* Whether it commutes only matters to MPI_Op_commutative. It may still round, so it always gets
 * the fixed order. */
struct user_op {
    struct mm_operation operation;
    bool commutes;
};

/* Gives one of the two. */
static bool find_op(struct mm_call *call, MPI_Op handle, const struct mm_op **predefined,
                    struct user_op **user)
{
    *predefined = mm_op_find(handle);
    *user = *predefined ? NULL : mm_handle_find(handle, MM_OP_HANDLE);
    return MM_REQUIRE(call, *predefined || *user, MPI_ERR_OP, "op is %s",
                      handle == MPI_OP_NULL ? "MPI_OP_NULL"
                                            : "no operation for reductions, or was freed");
}

bool mm_check_op(struct mm_call *call, MPI_Op handle, const struct mm_type *type,
                 struct mm_operation *operation)
{
    const struct mm_op *predefined;
    struct user_op *user;

    if (!find_op(call, handle, &predefined, &user))
        return false;
    if (user) {
        *operation = user->operation;
        return true;
    }

    /* The standard has no predefined operation on derived types, but a plain array is harmless. */
    const bool is_array =
        type->is_derived && type->is_dense && type->basic && type->basic->is_dense;
    *operation = mm_op_for(predefined, is_array ? type->basic->number : type->number);
    return MM_REQUIRE(call, operation->kernel, MPI_ERR_OP,
                      "op is %s, which is not defined for %s%s", predefined->name,
                      type->is_derived ? "" : "the datatype ", type->name);
}

static int create(struct mm_call *call, struct user_op wanted, MPI_Op *op)
{
    const bool has_function = wanted.operation.function || wanted.operation.large_function;

    if (!mm_check_running(call) || !mm_check_pointer(call, op, "op") ||
        !MM_REQUIRE(call, has_function, MPI_ERR_ARG, "user_fn is a null pointer"))
        return call->error;

    struct user_op *user = malloc(sizeof *user);
    MPI_Op handle = user ? mm_handle_new(MM_OP_HANDLE, user) : NULL;
    if (!mm_check_memory(call, handle)) {
        free(user);
        return call->error;
    }
    *user = wanted;
    *op = handle;
    return MPI_SUCCESS;
}

int PMPI_Op_create(MPI_User_function *user_fn, int commute, MPI_Op *op)
{
    return create(&MM_CALL, (struct user_op){{.function = user_fn}, commute}, op);
}
MM_ALIAS(Op_create);

int PMPI_Op_create_c(MPI_User_function_c *user_fn, int commute, MPI_Op *op)
{
    return create(&MM_CALL, (struct user_op){{.large_function = user_fn}, commute}, op);
}
MM_ALIAS(Op_create_c);

int PMPI_Op_free(MPI_Op *op)
{
    struct mm_call call = MM_CALL;
    const struct mm_op *predefined;
    struct user_op *user;

    if (!mm_check_running(&call) || !mm_check_pointer(&call, op, "op") ||
        !find_op(&call, *op, &predefined, &user) ||
        !MM_REQUIRE(&call, user, MPI_ERR_OP, "op is %s, which cannot be freed", predefined->name))
        return call.error;
    mm_handle_free(*op);
    free(user);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}
MM_ALIAS(Op_free);

int PMPI_Op_commutative(MPI_Op op, int *commute)
{
    struct mm_call call = MM_CALL;
    const struct mm_op *predefined;
    struct user_op *user;

    if (op == MPI_REPLACE || op == MPI_NO_OP)
        return mm_answer(&call, commute, "commute", false);
    if (!find_op(&call, op, &predefined, &user))
        return call.error;
    return mm_answer(&call, commute, "commute", !user || user->commutes);
}
MM_ALIAS(Op_commutative);

static int reduce_local(struct mm_call *call, const void *inbuf, void *inoutbuf, MPI_Count count,
                        MPI_Datatype datatype, MPI_Op op)
{
    static const struct mm_names in_names = {"inbuf", "count", "datatype"};
    static const struct mm_names inout_names = {"inoutbuf", "count", "datatype"};
    struct mm_operation operation;
    struct mm_span in, inout;

    if (!mm_check_running(call) || !mm_check_data(call, &in_names, inbuf, count, datatype, &in) ||
        !mm_check_data(call, &inout_names, inoutbuf, count, datatype, &inout) ||
        !mm_check_op(call, op, in.type, &operation) ||
        !MM_REQUIRE(call, in.size == 0 || inbuf != inoutbuf, MPI_ERR_BUFFER,
                    "inbuf and inoutbuf are the same"))
        return call->error;
    in = mm_operand(&operation, in);
    inout = mm_operand(&operation, inout);
    mm_operation_apply(&operation, &in, &inout);
    return MPI_SUCCESS;
}

int PMPI_Reduce_local(const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype,
                      MPI_Op op)
{
    return reduce_local(&MM_CALL, inbuf, inoutbuf, count, datatype, op);
}
MM_ALIAS(Reduce_local);

int PMPI_Reduce_local_c(const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype,
                        MPI_Op op)
{
    return reduce_local(&MM_CALL, inbuf, inoutbuf, count, datatype, op);
}
MM_ALIAS(Reduce_local_c);
