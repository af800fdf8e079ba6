/* What all entry points share: checking arguments and raising errors. A function here that
 * returns false has raised an error, whose class the entry point then returns.
 *
 * There is no lock around a call. Messages are under the engine's lock, handles and reference
 * counts are safe by themselves, and whatever else threads share is under mm_lock_objects. */
#ifndef DESKGRID_MINIMPI_API_CALL_H
#define DESKGRID_MINIMPI_API_CALL_H

#include <inttypes.h>

#include "minimpi/api/process.h"

/* After the definition of PMPI_name: makes MPI_name a weak alias, for a profiler to replace. */
#define MM_ALIAS(name) \
    extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)))

/* Defines a function and its large-count twin by define(name, type of the count, ...). */
#define MM_BOTH_SIZES(define, name, ...)           \
    define(name, int, __VA_ARGS__) MM_ALIAS(name); \
    define(name##_c, MPI_Count, __VA_ARGS__) MM_ALIAS(name##_c)

struct mm_call {
    const char *name;
    struct mm_comm *comm; /* whose error handler applies; NULL until it is known */
    int error;
};

/* In PMPI_Name: a call that goes by MPI_Name. */
#define MM_CALL ((struct mm_call){.name = &__func__[1]})

/* Calls the error handler, which may end the job or be the program's own. Hold no lock. */
__attribute__((cold)) void mm_raise(struct mm_call *call, int class, const char *format, ...)
    DG_PRINTF(3, 4);

/* Is true if the condition holds, and otherwise raises the error. */
#define MM_REQUIRE(call, condition, ...) ((condition) || (mm_raise(call, __VA_ARGS__), false))

/* The names that the standard gives to the three arguments which describe some data. */
struct mm_names {
    const char *buffer, *count, *type;
};

extern const struct mm_names mm_buf_names, mm_sendbuf_names, mm_recvbuf_names;

static inline bool mm_check_running(struct mm_call *call)
{
    const enum mm_phase phase = mm_process.phase;

    return MM_REQUIRE(call, phase == MM_RUNNING, MPI_ERR_OTHER, "it was called %s",
                      phase == MM_BEFORE_INIT ? "before MPI_Init" : "after MPI_Finalize");
}

static inline bool mm_check_pointer(struct mm_call *call, const void *pointer, const char *name)
{
    return MM_REQUIRE(call, pointer, MPI_ERR_ARG, "%s is a null pointer", name);
}

static inline bool mm_check_memory(struct mm_call *call, const void *allocated)
{
    return MM_REQUIRE(call, allocated, MPI_ERR_NO_MEM, "out of memory");
}

static inline bool mm_check_tag(struct mm_call *call, int tag, const char *name)
{
    return MM_REQUIRE(call, tag >= 0, MPI_ERR_TAG, "%s is %d, but tags are not negative", name,
                      tag);
}

/* After mm_check_comm. In an intercommunicator it is a rank of the remote group. */
static inline bool mm_check_rank(struct mm_call *call, int rank, const char *name, int class)
{
    const int size = call->comm->peers->size;

    return MM_REQUIRE(call, rank >= 0 && rank < size, class,
                      "%s is %d, but the communicator has ranks 0 to %d", name, rank, size - 1);
}

/* Also checks that MPI is running, and sets call->comm. */
static inline bool mm_check_comm(struct mm_call *call, MPI_Comm handle)
{
    if (!mm_check_running(call))
        return false;
    if (handle == MPI_COMM_WORLD)
        call->comm = mm_process.world;
    else if (handle == MPI_COMM_SELF)
        call->comm = mm_process.self;
    else
        call->comm = mm_handle_find(handle, MM_COMM_HANDLE);
    return MM_REQUIRE(call, call->comm, MPI_ERR_COMM, "comm is %s",
                      handle == MPI_COMM_NULL ? "MPI_COMM_NULL" : "no communicator, or was freed");
}

static inline bool mm_check_type(struct mm_call *call, MPI_Datatype handle, const char *name,
                                 const struct mm_type **type)
{
    *type = mm_type_find(handle);
    return MM_REQUIRE(call, *type, MPI_ERR_TYPE, "%s is %s", name,
                      handle == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL"
                                                  : "no datatype, or was freed");
}

/* The part of mm_check_data that is for derived types. */
bool mm_check_derived_data(struct mm_call *call, const struct mm_names *names, const void *buffer,
                           MPI_Count count, const struct mm_type *type);

MM_INLINE bool mm_check_data(struct mm_call *call, const struct mm_names *names, const void *buffer,
                             MPI_Count count, MPI_Datatype datatype, struct mm_span *data)
{
    const struct mm_type *type;
    ptrdiff_t reach;

    if (!mm_check_type(call, datatype, names->type, &type))
        return false;
    *data = mm_span_of(buffer, (size_t)count, type);
    if (type->is_derived)
        return mm_check_derived_data(call, names, buffer, count, type);
    return MM_REQUIRE(call, count >= 0 && !__builtin_mul_overflow(count, type->extent, &reach),
                      MPI_ERR_COUNT, "%s is %" PRId64 ", which is %s", names->count, count,
                      count < 0 ? "negative" : "too large") &&
           MM_REQUIRE(call, count == 0 || (buffer && buffer != MPI_IN_PLACE), MPI_ERR_BUFFER,
                      "%s is %s", names->buffer,
                      buffer ? "MPI_IN_PLACE, which is not allowed here" : "a null pointer");
}

/* Also checks that MPI is running. */
bool mm_check_group(struct mm_call *call, MPI_Group handle, const char *name,
                    struct mm_group **group);

/* After mm_check_comm. */
bool mm_check_intra(struct mm_call *call);
bool mm_check_inter(struct mm_call *call);

/* Accepts MPI_INFO_NULL. */
bool mm_check_hints(struct mm_call *call, MPI_Info info);

bool mm_check_natural(struct mm_call *call, MPI_Count value, const char *name, int class);

/* Stores a result through a pointer of the program's, and returns the call's error. */
int mm_answer(struct mm_call *call, int *out, const char *name, int value);

/* The same for a result that is an int, an MPI_Aint or an MPI_Count. A value that does not fit
 * becomes MPI_UNDEFINED. */
struct mm_result {
    void *at;
    size_t width;
    const char *name;
};

#define MM_RESULT(pointer) ((struct mm_result){pointer, sizeof *(pointer), #pointer})

int mm_give(struct mm_call *call, struct mm_result result, MPI_Count value);

/* Copies a string to a buffer of the program's, cut to its capacity, and gives the length. */
int mm_answer_text(struct mm_call *call, char *out, const char *name, size_t capacity,
                   int *resultlen, const char *text);

/* The array may be NULL if it is empty. */
bool mm_check_array(struct mm_call *call, MPI_Count count, const char *count_name,
                    const void *array, const char *name);

/* Raises the code that a function of the program's has returned, unless it is MPI_SUCCESS. */
bool mm_check_callback(struct mm_call *call, int code, const char *name);

/* Whose error handler gets the errors that concern no communicator. MPI must be running. */
struct mm_comm *mm_default_comm(void);

/* Guards attributes, names, info, error handlers and error codes. Hold it only briefly: take no
 * other lock, raise no error and call no function of the program's meanwhile. */
void mm_lock_objects(void);
void mm_unlock_objects(void);

/* With the engine's lock: makes progress until done(context). */
void mm_call_wait(const struct mm_call *call, bool (*done)(void *context), void *context);

#endif
