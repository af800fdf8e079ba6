/* The program's handles for objects that are not predefined, and reference counts. All of it is
 * for any thread, and finding an object takes no lock.
 *
 * A handle is a number: its low half names a slot, and its high half counts the slot's uses, so
 * that a stale handle is noticed (a datatype's, until its slot is used again). The low half alone
 * is the handle as an int. */
#ifndef DESKGRID_MINIMPI_HANDLES_HANDLE_H
#define DESKGRID_MINIMPI_HANDLES_HANDLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    /* The ABI keeps smaller values for predefined handles. */
    MM_FIRST_HANDLE = 4096,
};

enum mm_handle_kind {
    MM_NO_HANDLE,
    MM_COMM_HANDLE,
    MM_ERRHANDLER_HANDLE,
    MM_GROUP_HANDLE,
    MM_INFO_HANDLE,
    MM_KEYVAL_HANDLE,
    MM_MESSAGE_HANDLE,
    MM_OP_HANDLE,
    MM_REQUEST_HANDLE,
    MM_TYPE_HANDLE,
};

/* NULL if out of memory. */
void *mm_handle_new(enum mm_handle_kind kind, void *object);
void mm_handle_free(const void *handle);

/* NULL unless the handle is live and of that kind. */
void *mm_handle_find(const void *handle, enum mm_handle_kind kind);

static inline int mm_handle_to_int(const void *handle)
{
    return (int)((uintptr_t)handle & INT32_MAX);
}

/* A number that names no live slot, such as that of a predefined handle, stays as it is. */
void *mm_handle_from_int(int number);

typedef atomic_uint mm_references;

static inline void mm_count_up(mm_references *references)
{
    atomic_fetch_add_explicit(references, 1, memory_order_relaxed);
}

/* Returns whether that was the last one. */
static inline bool mm_count_down(mm_references *references)
{
    return atomic_fetch_sub_explicit(references, 1, memory_order_acq_rel) == 1;
}

#endif
