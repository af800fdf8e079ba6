/* Error classes and codes, ours and the program's, and their texts. */
#include <stdio.h>

#include "minimpi/api/objects.h"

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

/* Our error codes are just the classes, which programs like to compare them with. The details of a
 * thread's latest error wait here for MPI_Error_string. */
static _Thread_local struct dg_error latest;

/* A class or code that the program has added. All of it is under mm_lock_objects. */
struct added {
    int class; /* a class is its own */
    char text[MPI_MAX_ERROR_STRING];
};

static struct dg_map added_codes;
static int last_added = MPI_ERR_LASTCODE;
int mm_last_used_code = MPI_ERR_LASTCODE;

static bool is_predefined(int code)
{
    return code >= 0 && code < (int)DG_LENGTH(classes);
}

/* Returns false if it is no error code. */
static bool describe(int code, struct added *description)
{
    if (is_predefined(code)) {
        description->class = code;
        snprintf(description->text, sizeof description->text, "%s (%s)", classes[code].meaning,
                 classes[code].name);
        return true;
    }
    if (code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC) {
        *description = (struct added){code, "minimpi does not support the tool interface"};
        return true;
    }
    mm_lock_objects();
    const struct added *added = dg_map_get(&added_codes, code);
    if (added)
        *description = *added;
    mm_unlock_objects();
    return added;
}

const char *mm_note_error(struct mm_call *call, int code, const char *detail)
{
    struct added description;

    if (!describe(code, &description) || !description.text[0])
        snprintf(description.text, sizeof description.text, "error code %d", code);
    dg_error_set(&latest, code, "%s: %s (%s)", call->name, detail,
                 is_predefined(code) ? classes[code].name : description.text);
    call->error = code;
    return latest.text;
}

static bool check_code(struct mm_call *call, int code, struct added *description)
{
    return MM_REQUIRE(call, describe(code, description), MPI_ERR_ARG,
                      "errorcode is %d, which is no error code", code);
}

int PMPI_Error_class(int errorcode, int *errorclass)
{
    struct mm_call call = MM_CALL;
    struct added description;

    if (check_code(&call, errorcode, &description))
        mm_answer(&call, errorclass, "errorclass", description.class);
    return call.error;
}
MM_ALIAS(Error_class);

int PMPI_Error_string(int errorcode, char *string, int *resultlen)
{
    struct mm_call call = MM_CALL;
    struct added description;
    const bool is_latest =
        errorcode != MPI_SUCCESS && errorcode == latest.code && is_predefined(errorcode);

    if (check_code(&call, errorcode, &description))
        mm_answer_text(&call, string, "string", MPI_MAX_ERROR_STRING, resultlen,
                       is_latest ? latest.text : description.text);
    return call.error;
}
MM_ALIAS(Error_string);

/* Adds a class if there is none to add a code to. */
static int add(struct mm_call *call, const int *class, int *code, const char *name)
{
    if (!mm_check_pointer(call, code, name))
        return call->error;

    struct added *added = calloc(1, sizeof *added);
    mm_lock_objects();
    const bool is_stored = added && dg_map_put(&added_codes, last_added + 1, added) == 0;
    if (is_stored) {
        *code = ++last_added;
        added->class = class ? *class : *code;
        mm_last_used_code = DG_MAX(mm_last_used_code, added->class);
    } else {
        free(added);
    }
    mm_unlock_objects();
    mm_check_memory(call, is_stored ? code : NULL);
    return call->error;
}

int PMPI_Add_error_class(int *errorclass)
{
    return add(&MM_CALL, NULL, errorclass, "errorclass");
}
MM_ALIAS(Add_error_class);

int PMPI_Add_error_code(int errorclass, int *errorcode)
{
    struct mm_call call = MM_CALL;
    struct added description;

    if (MM_REQUIRE(&call, describe(errorclass, &description) && description.class == errorclass,
                   MPI_ERR_ARG, "errorclass is %d, which is no error class", errorclass))
        add(&call, &errorclass, errorcode, "errorcode");
    return call.error;
}
MM_ALIAS(Add_error_code);

static int set_text(struct mm_call *call, int code, const char *text)
{
    if (!mm_check_pointer(call, text, "string") ||
        !MM_REQUIRE(call, strlen(text) < MPI_MAX_ERROR_STRING, MPI_ERR_ARG,
                    "string is longer than %d characters", MPI_MAX_ERROR_STRING - 1))
        return call->error;
    mm_lock_objects();
    struct added *added = dg_map_get(&added_codes, code);
    if (added)
        snprintf(added->text, sizeof added->text, "%s", text);
    mm_unlock_objects();
    if (!added)
        mm_raise(call, MPI_ERR_ARG, "errorcode is %d, which the program has not added", code);
    return call->error;
}

int PMPI_Add_error_string(int errorcode, const char *string)
{
    return set_text(&MM_CALL, errorcode, string);
}
MM_ALIAS(Add_error_string);

int PMPI_Remove_error_string(int errorcode)
{
    return set_text(&MM_CALL, errorcode, "");
}
MM_ALIAS(Remove_error_string);

/* With the lock. Returns what is in the way, or NULL. */
static const char *try_to_remove(int code, bool is_class)
{
    const struct added *added = dg_map_get(&added_codes, code), *other;
    int largest_class = MPI_ERR_LASTCODE;

    if (!added || (added->class == code) != is_class)
        return "the program has not added";
    if (added->text[0])
        return "still has a string";
    for (size_t cursor = 0; (other = dg_map_next(&added_codes, &cursor));) {
        if (other != added && other->class == code)
            return "still has codes";
        if (other != added)
            largest_class = DG_MAX(largest_class, other->class);
    }
    mm_last_used_code = largest_class;
    free(dg_map_remove(&added_codes, code));
    return NULL;
}

static int remove_added(struct mm_call *call, int code, bool is_class)
{
    mm_lock_objects();
    const char *obstacle = try_to_remove(code, is_class);
    mm_unlock_objects();
    if (obstacle)
        mm_raise(call, MPI_ERR_ARG, "%s is %d, which %s", is_class ? "errorclass" : "errorcode",
                 code, obstacle);
    return call->error;
}

int PMPI_Remove_error_class(int errorclass)
{
    return remove_added(&MM_CALL, errorclass, true);
}
MM_ALIAS(Remove_error_class);

int PMPI_Remove_error_code(int errorcode)
{
    return remove_added(&MM_CALL, errorcode, false);
}
MM_ALIAS(Remove_error_code);
