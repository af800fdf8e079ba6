/* Error classes and error handlers. */
#include <stdarg.h>
#include <stdio.h>

#include "minimpi/api/call.h"

#define CLASS(name, meaning) [name] = {#name, meaning}

static const struct {
    const char *name, *meaning;
} classes[] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    CLASS(MPI_ERR_COUNT, "invalid count"),
    CLASS(MPI_ERR_TYPE, "invalid datatype"),
    CLASS(MPI_ERR_TAG, "invalid tag"),
    CLASS(MPI_ERR_COMM, "invalid communicator"),
    CLASS(MPI_ERR_RANK, "invalid rank"),
    CLASS(MPI_ERR_REQUEST, "invalid request"),
    CLASS(MPI_ERR_ROOT, "invalid root"),
    CLASS(MPI_ERR_GROUP, "invalid group"),
    CLASS(MPI_ERR_OP, "invalid operation"),
    CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    CLASS(MPI_ERR_ARG, "invalid argument"),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    CLASS(MPI_ERR_TRUNCATE, "message truncated"),
    CLASS(MPI_ERR_OTHER, "error of no other class"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_PENDING, "request still pending"),
    CLASS(MPI_ERR_IN_STATUS, "the error is in a status"),
    CLASS(MPI_ERR_ACCESS, "permission denied"),
    CLASS(MPI_ERR_AMODE, "invalid access mode"),
    CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    CLASS(MPI_ERR_BASE, "invalid base address"),
    CLASS(MPI_ERR_CONVERSION, "data conversion failed"),
    CLASS(MPI_ERR_DISP, "invalid displacement"),
    CLASS(MPI_ERR_DUP_DATAREP, "data representation already defined"),
    CLASS(MPI_ERR_FILE_EXISTS, "file exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "file in use"),
    CLASS(MPI_ERR_FILE, "invalid file handle"),
    CLASS(MPI_ERR_INFO_KEY, "info key too long"),
    CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    CLASS(MPI_ERR_INFO_VALUE, "info value too long"),
    CLASS(MPI_ERR_INFO, "invalid info"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    CLASS(MPI_ERR_NAME, "no such service name"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "arguments differ between ranks"),
    CLASS(MPI_ERR_NO_SPACE, "not enough space"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    CLASS(MPI_ERR_PORT, "invalid port name"),
    CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    CLASS(MPI_ERR_READ_ONLY, "file is read-only"),
    CLASS(MPI_ERR_RMA_ATTACH, "memory cannot be attached"),
    CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    CLASS(MPI_ERR_RMA_RANGE, "access outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "wrong synchronisation of a window"),
    CLASS(MPI_ERR_SERVICE, "invalid service name"),
    CLASS(MPI_ERR_SIZE, "invalid size"),
    CLASS(MPI_ERR_SPAWN, "processes cannot be spawned"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(MPI_ERR_WIN, "invalid window"),
    CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavour of window"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "value too large to store"),
    CLASS(MPI_ERR_SESSION, "invalid session"),
    CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    CLASS(MPI_ERR_ABI, "error in the ABI"),
};

/* Error codes are just the classes, which programs like to compare them with. The details of a
 * thread's latest error wait here for MPI_Error_string. */
static _Thread_local struct dg_error latest;

struct mm_errhandler mm_errors_are_fatal = {.handle = MPI_ERRORS_ARE_FATAL};
static struct mm_errhandler errors_return = {.handle = MPI_ERRORS_RETURN};

static MPI_Errhandler errhandler_of(const struct mm_call *call)
{
    if (call->comm)
        return call->comm->errhandler->handle;
    if (mm_process.phase != MM_RUNNING)
        return MPI_ERRORS_ARE_FATAL;
    /* MPI 4 moved these errors from the world to self; older programs set only the former. */
    return (mm_process.self_has_errhandler ? mm_process.self : mm_process.world)
        ->errhandler->handle;
}

void mm_raise(struct mm_call *call, int class, const char *format, ...)
{
    char detail[sizeof latest.text];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    call->error =
        dg_error_set(&latest, class, "%s: %s (%s)", call->name, detail, classes[class].name);
    if (errhandler_of(call) != MPI_ERRORS_RETURN) {
        fflush(NULL);
        mm_abort_job(class, latest.text);
    }
}

static bool check_code(struct mm_call *call, int code)
{
    return MM_REQUIRE(call, code >= 0 && code < (int)DG_LENGTH(classes), MPI_ERR_ARG,
                      "errorcode is %d, which is no error code", code);
}

int PMPI_Error_class(int errorcode, int *errorclass)
{
    struct mm_call call = MM_CALL;

    if (check_code(&call, errorcode) && mm_check_pointer(&call, errorclass, "errorclass"))
        *errorclass = errorcode;
    return call.error;
}
MM_ALIAS(Error_class);

int PMPI_Error_string(int errorcode, char *string, int *resultlen)
{
    struct mm_call call = MM_CALL;

    if (!check_code(&call, errorcode) || !mm_check_pointer(&call, string, "string") ||
        !mm_check_pointer(&call, resultlen, "resultlen"))
        return call.error;
    if (errorcode != MPI_SUCCESS && errorcode == latest.code)
        *resultlen = snprintf(string, MPI_MAX_ERROR_STRING, "%s", latest.text);
    else
        *resultlen = snprintf(string, MPI_MAX_ERROR_STRING, "%s (%s)", classes[errorcode].meaning,
                              classes[errorcode].name);
    return MPI_SUCCESS;
}
MM_ALIAS(Error_string);

static bool check_errhandler(struct mm_call *call, MPI_Errhandler handler)
{
    return MM_REQUIRE(call,
                      handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_ABORT ||
                          handler == MPI_ERRORS_RETURN,
                      MPI_ERR_ERRHANDLER, "errhandler is none of the predefined error handlers");
}

int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && check_errhandler(&call, errhandler)) {
        call.comm->errhandler =
            errhandler == MPI_ERRORS_RETURN ? &errors_return : &mm_errors_are_fatal;
        mm_process.self_has_errhandler |= comm == MPI_COMM_SELF;
    }
    return call.error;
}
MM_ALIAS(Comm_set_errhandler);

int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_pointer(&call, errhandler, "errhandler"))
        *errhandler = call.comm->errhandler->handle;
    return call.error;
}
MM_ALIAS(Comm_get_errhandler);

int PMPI_Errhandler_free(MPI_Errhandler *errhandler)
{
    struct mm_call call = MM_CALL;

    if (mm_check_pointer(&call, errhandler, "errhandler") && check_errhandler(&call, *errhandler))
        *errhandler = MPI_ERRHANDLER_NULL;
    return call.error;
}
MM_ALIAS(Errhandler_free);
