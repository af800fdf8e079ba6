/* What the files for communicators, datatypes, attributes, info and errors need of each other. */
#ifndef DESKGRID_MINIMPI_API_OBJECTS_H
#define DESKGRID_MINIMPI_API_OBJECTS_H

#include "minimpi/api/call.h"

/* A communicator or a datatype, as what attributes hang on. */
struct mm_bearer {
    enum mm_handle_kind kind;
    void *handle;
    struct mm_attribute **attributes;
};

static inline struct mm_bearer mm_comm_bearer(struct mm_comm *comm)
{
    return (struct mm_bearer){MM_COMM_HANDLE, comm->handle, &comm->attributes};
}

static inline struct mm_bearer mm_type_bearer(const struct mm_type *type)
{
    return (struct mm_bearer){MM_TYPE_HANDLE, type->handle, &((struct mm_type *)type)->attributes};
}

/* Both call the program's functions, and stop at the first that fails. Deleting begins with the
 * newest. */
bool mm_copy_attributes(struct mm_call *call, struct mm_bearer from, struct mm_bearer to);
bool mm_delete_attributes(struct mm_call *call, struct mm_bearer bearer);

/* `name` is where an object keeps the one that the program gave it. */
int mm_set_name(struct mm_call *call, char **name, const char *text, const char *argument);
int mm_get_name(struct mm_call *call, char *const *name, const char *fallback, char *out,
                const char *argument, int *resultlen);

/* An info object with the pairs in a list that ends with NULL. Returns the call's error. */
int mm_info_make(struct mm_call *call, const char *const *pairs, MPI_Info *info, const char *name);
/* Copies as much of a value as fits, and returns whether there is one. Accepts MPI_INFO_NULL. */
bool mm_info_read(MPI_Info info, const char *key, char *out, size_t capacity);

/* Takes over a reference to the group, which is NULL if there was no memory for it. Returns the
 * call's error. */
int mm_publish_group(struct mm_call *call, struct mm_group *group, MPI_Group *handle);

/* Holds the handler. */
bool mm_check_errhandler(struct mm_call *call, MPI_Errhandler handle,
                         struct mm_errhandler **handler);
struct mm_errhandler *mm_comm_hold_errhandler(const struct mm_comm *comm);

/* Passes an error code to the handler of the call's communicator. A fatal one shows the text. */
void mm_call_errhandler(const struct mm_call *call, int code, const char *text);

/* Makes it the call's error, and keeps the details for MPI_Error_string. Returns the whole text. */
const char *mm_note_error(struct mm_call *call, int code, const char *detail);
/* The value of MPI_LASTUSEDCODE. */
extern int mm_last_used_code;

/* Whether errors of MPI_FILE_NULL are returned to the program. */
bool mm_file_errors_return(void);

#endif
