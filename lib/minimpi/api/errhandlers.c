/* Raising errors, and error handlers. */
#include <stdarg.h>
#include <stdio.h>

#include "minimpi/api/objects.h"

struct mm_errhandler mm_errors_are_fatal = {.handle = MPI_ERRORS_ARE_FATAL};
static struct mm_errhandler errors_abort = {.handle = MPI_ERRORS_ABORT};
static struct mm_errhandler errors_return = {.handle = MPI_ERRORS_RETURN};

static atomic_bool self_has_errhandler;
static struct mm_errhandler *_Atomic file_errhandler = &errors_return;

struct mm_comm *mm_default_comm(void)
{
    /* MPI 4 moved these errors from the world to self; older programs set only the former. */
    return self_has_errhandler ? mm_process.self : mm_process.world;
}

struct mm_errhandler *mm_comm_hold_errhandler(const struct mm_comm *comm)
{
    mm_lock_objects();
    struct mm_errhandler *handler = mm_errhandler_hold(comm->errhandler);
    mm_unlock_objects();
    return handler;
}

void mm_call_errhandler(const struct mm_call *call, int code, const char *text)
{
    const struct mm_comm *comm =
        call->comm || mm_process.phase != MM_RUNNING ? call->comm : mm_default_comm();
    struct mm_errhandler *handler = comm ? mm_comm_hold_errhandler(comm) : &mm_errors_are_fatal;

    if (comm && handler->function) {
        handler->function(&(MPI_Comm){comm->handle}, &code);
    } else if (handler != &errors_return) {
        fflush(NULL);
        mm_abort_job(code, text);
    }
    mm_errhandler_release(handler);
}

void mm_raise(struct mm_call *call, int class, const char *format, ...)
{
    char detail[MPI_MAX_ERROR_STRING];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    mm_call_errhandler(call, class, mm_note_error(call, class, detail));
}

static struct mm_errhandler *errhandler_of(MPI_Errhandler handle)
{
    if (handle == MPI_ERRORS_ARE_FATAL)
        return &mm_errors_are_fatal;
    if (handle == MPI_ERRORS_ABORT)
        return &errors_abort;
    return handle == MPI_ERRORS_RETURN ? &errors_return
                                       : mm_handle_find(handle, MM_ERRHANDLER_HANDLE);
}

bool mm_check_errhandler(struct mm_call *call, MPI_Errhandler handle,
                         struct mm_errhandler **handler)
{
    *handler = errhandler_of(handle);
    if (!MM_REQUIRE(call, *handler, MPI_ERR_ERRHANDLER, "errhandler is %s",
                    handle == MPI_ERRHANDLER_NULL ? "MPI_ERRHANDLER_NULL"
                                                  : "no error handler, or was freed"))
        return false;
    mm_errhandler_hold(*handler);
    return true;
}

int PMPI_Comm_create_errhandler(MPI_Comm_errhandler_function *comm_errhandler_fn,
                                MPI_Errhandler *errhandler)
{
    struct mm_call call = MM_CALL;

    if (!MM_REQUIRE(&call, comm_errhandler_fn, MPI_ERR_ARG,
                    "comm_errhandler_fn is a null pointer") ||
        !mm_check_pointer(&call, errhandler, "errhandler"))
        return call.error;

    struct mm_errhandler *handler = malloc(sizeof *handler);
    MPI_Errhandler handle = handler ? mm_handle_new(MM_ERRHANDLER_HANDLE, handler) : NULL;
    if (!mm_check_memory(&call, handle)) {
        free(handler);
        return call.error;
    }
    *handler = (struct mm_errhandler){1, handle, comm_errhandler_fn, 1};
    *errhandler = handle;
    return MPI_SUCCESS;
}
MM_ALIAS(Comm_create_errhandler);

int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler)
{
    struct mm_call call = MM_CALL;
    struct mm_errhandler *handler;

    if (!mm_check_comm(&call, comm) || !mm_check_errhandler(&call, errhandler, &handler))
        return call.error;
    mm_lock_objects();
    struct mm_errhandler *former = call.comm->errhandler;
    call.comm->errhandler = handler;
    mm_unlock_objects();
    mm_errhandler_release(former);
    if (comm == MPI_COMM_SELF)
        self_has_errhandler = true;
    return MPI_SUCCESS;
}
MM_ALIAS(Comm_set_errhandler);

int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm) && mm_check_pointer(&call, errhandler, "errhandler")) {
        struct mm_errhandler *handler = mm_comm_hold_errhandler(call.comm);

        mm_count_up(&handler->handles_out);
        *errhandler = handler->handle;
    }
    return call.error;
}
MM_ALIAS(Comm_get_errhandler);

int PMPI_Comm_call_errhandler(MPI_Comm comm, int errorcode)
{
    struct mm_call call = MM_CALL;

    if (mm_check_comm(&call, comm))
        mm_call_errhandler(&call, errorcode,
                           mm_note_error(&MM_CALL, errorcode, "the program raised an error"));
    return call.error;
}
MM_ALIAS(Comm_call_errhandler);

int PMPI_Errhandler_free(MPI_Errhandler *errhandler)
{
    struct mm_call call = MM_CALL;
    struct mm_errhandler *handler;

    if (!mm_check_pointer(&call, errhandler, "errhandler") ||
        !mm_check_errhandler(&call, *errhandler, &handler))
        return call.error;
    if (MM_REQUIRE(&call, !handler->function || handler->handles_out > 0, MPI_ERR_ERRHANDLER,
                   "errhandler was freed")) {
        mm_count_down(&handler->handles_out);
        mm_count_down(&handler->references); /* the program's; ours is still there */
        *errhandler = MPI_ERRHANDLER_NULL;
    }
    mm_errhandler_release(handler);
    return call.error;
}
MM_ALIAS(Errhandler_free);

/* No file can be opened, so there is only the handler that decides how MPI_File_open fails. */
bool mm_file_errors_return(void)
{
    return file_errhandler == &errors_return;
}

static bool check_file(struct mm_call *call, MPI_File file)
{
    return MM_REQUIRE(call, file == MPI_FILE_NULL, MPI_ERR_FILE,
                      "file is not MPI_FILE_NULL, and minimpi has no others");
}

int PMPI_File_set_errhandler(MPI_File file, MPI_Errhandler errhandler)
{
    struct mm_call call = MM_CALL;
    struct mm_errhandler *handler = errhandler_of(errhandler);

    if (check_file(&call, file) &&
        MM_REQUIRE(&call, handler && !handler->function, MPI_ERR_ERRHANDLER,
                   "errhandler is none of the predefined error handlers"))
        file_errhandler = handler;
    return call.error;
}
MM_ALIAS(File_set_errhandler);

int PMPI_File_get_errhandler(MPI_File file, MPI_Errhandler *errhandler)
{
    struct mm_call call = MM_CALL;

    if (check_file(&call, file) && mm_check_pointer(&call, errhandler, "errhandler"))
        *errhandler = file_errhandler->handle;
    return call.error;
}
MM_ALIAS(File_get_errhandler);
