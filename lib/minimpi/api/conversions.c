/* Handles as integers. A predefined handle is its own number. */
#include "minimpi/api/request.h"

#define CONVERSIONS(name, type)            \
    int PMPI_##name##_toint(type handle)   \
    {                                      \
        return mm_handle_to_int(handle);   \
    }                                      \
    type PMPI_##name##_fromint(int number) \
    {                                      \
        return mm_handle_from_int(number); \
    }                                      \
    MM_ALIAS(name##_toint);                \
    MM_ALIAS(name##_fromint)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CONVERSIONS(Comm, MPI_Comm);
CONVERSIONS(Errhandler, MPI_Errhandler);
CONVERSIONS(File, MPI_File);
CONVERSIONS(Group, MPI_Group);
CONVERSIONS(Info, MPI_Info);
CONVERSIONS(Message, MPI_Message);
CONVERSIONS(Op, MPI_Op);
CONVERSIONS(Session, MPI_Session);
CONVERSIONS(Type, MPI_Datatype);
CONVERSIONS(Win, MPI_Win);
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* A request is a pointer, and gets a number only when one is asked for. */
int PMPI_Request_toint(MPI_Request request)
{
    struct mm_call call = MM_CALL;

    if (request == MPI_REQUEST_NULL || !mm_check_request(&call, request, "request"))
        return mm_handle_to_int(MPI_REQUEST_NULL);
    if (!request->number)
        request->number = mm_handle_new(MM_REQUEST_HANDLE, request);
    return mm_handle_to_int(mm_check_memory(&call, request->number) ? request->number
                                                                    : MPI_REQUEST_NULL);
}
MM_ALIAS(Request_toint);

MPI_Request PMPI_Request_fromint(int request)
{
    void *handle = mm_handle_from_int(request);

    return request < MM_FIRST_HANDLE && request >= 0 ? handle
                                                     : mm_handle_find(handle, MM_REQUEST_HANDLE);
}
MM_ALIAS(Request_fromint);
