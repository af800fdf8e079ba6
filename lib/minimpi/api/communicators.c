/* Questions about communicators, their names and hints, and freeing them. */
#include "minimpi/api/message.h"
#include "minimpi/api/objects.h"

int PMPI_Comm_rank(MPI_Comm comm, int *rank)
{
    struct mm_call call = MM_CALL;

    return mm_check_comm(&call, comm) ? mm_answer(&call, rank, "rank", call.comm->group->rank)
                                      : call.error;
}
MM_ALIAS(Comm_rank);

int PMPI_Comm_size(MPI_Comm comm, int *size)
{
    struct mm_call call = MM_CALL;

    return mm_check_comm(&call, comm) ? mm_answer(&call, size, "size", call.comm->group->size)
                                      : call.error;
}
MM_ALIAS(Comm_size);

int PMPI_Comm_test_inter(MPI_Comm comm, int *flag)
{
    struct mm_call call = MM_CALL;

    return mm_check_comm(&call, comm) ? mm_answer(&call, flag, "flag", mm_comm_is_inter(call.comm))
                                      : call.error;
}
MM_ALIAS(Comm_test_inter);

int PMPI_Comm_remote_size(MPI_Comm comm, int *size)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_inter(&call))
        mm_answer(&call, size, "size", call.comm->peers->size);
    return call.error;
}
MM_ALIAS(Comm_remote_size);

int PMPI_Comm_group(MPI_Comm comm, MPI_Group *group)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_pointer(&call, group, "group"))
        mm_publish_group(&call, mm_group_hold(call.comm->group), group);
    return call.error;
}
MM_ALIAS(Comm_group);

int PMPI_Comm_remote_group(MPI_Comm comm, MPI_Group *group)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_inter(&call) &&
        mm_check_pointer(&call, group, "group"))
        mm_publish_group(&call, mm_group_hold(call.comm->peers), group);
    return call.error;
}
MM_ALIAS(Comm_remote_group);

/* 0 if out of memory. */
static int compare(const struct mm_comm *one, const struct mm_comm *other)
{
    if (one == other)
        return MPI_IDENT;

    const int local = mm_group_compare(one->group, other->group, mm_engine()->size);
    const int remote = mm_group_compare(one->peers, other->peers, mm_engine()->size);
    return local && remote ? DG_MAX(DG_MAX(local, remote), MPI_CONGRUENT) : 0;
}

int PMPI_Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int *result)
{
    struct mm_call call = MM_CALL, second = MM_CALL;

    if (!mm_check_comm(&call, comm1) || !mm_check_comm(&second, comm2))
        return call.error ? call.error : second.error;

    const int likeness = compare(call.comm, second.comm);
    if (MM_REQUIRE(&call, likeness, MPI_ERR_NO_MEM, "out of memory"))
        mm_answer(&call, result, "result", likeness);
    return call.error;
}
MM_ALIAS(Comm_compare);

/* No process is ever spawned. */
int PMPI_Comm_get_parent(MPI_Comm *parent)
{
    struct mm_call call = MM_CALL;

    if (mm_check_running(&call) && mm_check_pointer(&call, parent, "parent"))
        *parent = MPI_COMM_NULL;
    return call.error;
}
MM_ALIAS(Comm_get_parent);

int PMPI_Comm_set_name(MPI_Comm comm, const char *comm_name)
{
    struct mm_call call = MM_CALL;

    return mm_check_comm(&call, comm) ? mm_set_name(&call, &call.comm->name, comm_name, "comm_name")
                                      : call.error;
}
MM_ALIAS(Comm_set_name);

int PMPI_Comm_get_name(MPI_Comm comm, char *comm_name, int *resultlen)
{
    struct mm_call call = MM_CALL;
    const char *fallback = "";

    if (comm == MPI_COMM_NULL)
        return mm_answer_text(&call, comm_name, "comm_name", MPI_MAX_OBJECT_NAME, resultlen,
                              "MPI_COMM_NULL");
    if (!mm_check_comm(&call, comm))
        return call.error;
    if (comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF)
        fallback = comm == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
    return mm_get_name(&call, &call.comm->name, fallback, comm_name, "comm_name", resultlen);
}
MM_ALIAS(Comm_get_name);

/* No hint changes what we do, and the standard has those left out that are ignored. */
int PMPI_Comm_set_info(MPI_Comm comm, MPI_Info info)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm))
        mm_check_hints(&call, info);
    return call.error;
}
MM_ALIAS(Comm_set_info);

int PMPI_Comm_get_info(MPI_Comm comm, MPI_Info *info_used)
{
    static const char *const pairs[] = {"mpi_memory_alloc_kinds", "mpi,system", NULL};
    struct mm_call call = MM_CALL;

    return mm_check_comm(&call, comm) ? mm_info_make(&call, pairs, info_used, "info_used")
                                      : call.error;
}
MM_ALIAS(Comm_get_info);

static bool check_freeable(struct mm_call *call, const MPI_Comm *comm)
{
    return mm_check_pointer(call, comm, "comm") && mm_check_comm(call, *comm) &&
           MM_REQUIRE(call, call->comm->id >= MM_FIRST_NEW_ID, MPI_ERR_COMM,
                      "comm is predefined, and cannot be freed");
}

static void free_comm(struct mm_call *call, MPI_Comm *comm)
{
    if (!mm_delete_attributes(call, mm_comm_bearer(call->comm)))
        return;
    mm_drop_send_buffer(call);
    mm_handle_free(call->comm->handle);
    mm_comm_release(call->comm);
    *comm = MPI_COMM_NULL;
}

int PMPI_Comm_free(MPI_Comm *comm)
{
    struct mm_call call = MM_CALL;

    if (check_freeable(&call, comm))
        free_comm(&call, comm);
    return call.error;
}
MM_ALIAS(Comm_free);

int PMPI_Comm_disconnect(MPI_Comm *comm)
{
    struct mm_call call = MM_CALL;

    if (check_freeable(&call, comm) && (call.error = PMPI_Barrier(*comm)) == MPI_SUCCESS)
        free_comm(&call, comm);
    return call.error;
}
MM_ALIAS(Comm_disconnect);
