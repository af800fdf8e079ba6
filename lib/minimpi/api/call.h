/* What all entry points share: checking arguments and raising errors. A function here that
 * returns false has raised an error, whose class the entry point then returns. */
#ifndef DESKGRID_MINIMPI_API_CALL_H
#define DESKGRID_MINIMPI_API_CALL_H

#include "minimpi/api/process.h"

/* After the definition of PMPI_name: makes MPI_name a weak alias, for a profiler to replace. */
#define MM_ALIAS(name) \
    extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)))

struct mm_call {
    const char *name;
    struct mm_comm *comm; /* whose error handler applies; NULL until it is known */
    int error;
};

/* In PMPI_Name: a call that goes by MPI_Name. */
#define MM_CALL ((struct mm_call){.name = &__func__[1]})

/* Ends the job, unless the error handler lets the error be returned. Not with the engine's lock. */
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

/* After mm_check_comm. */
static inline bool mm_check_rank(struct mm_call *call, int rank, const char *name, int class)
{
    const int size = call->comm->group->size;

    return MM_REQUIRE(call, rank >= 0 && rank < size, class,
                      "%s is %d, but the communicator has ranks 0 to %d", name, rank, size - 1);
}

/* These two also check that MPI is running. The first sets call->comm. */
bool mm_check_comm(struct mm_call *call, MPI_Comm handle);
bool mm_check_group(struct mm_call *call, MPI_Group handle, const char *name,
                    struct mm_group **group);

bool mm_check_type(struct mm_call *call, MPI_Datatype handle, const char *name,
                   const struct mm_type **type);
bool mm_check_data(struct mm_call *call, const struct mm_names *names, const void *buffer,
                   MPI_Count count, MPI_Datatype datatype, struct mm_span *data);

/* Files an object in one of mm_process's tables, and returns its handle, or NULL after an error. */
void *mm_new_handle(struct mm_call *call, struct dg_map *table, void *object);

/* With the engine's lock: makes progress until done(context). */
void mm_call_wait(const struct mm_call *call, bool (*done)(void *context), void *context);

#endif
