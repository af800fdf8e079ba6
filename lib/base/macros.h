/* The few macros that every layer uses. */
#ifndef DESKGRID_BASE_MACROS_H
#define DESKGRID_BASE_MACROS_H

#include <stddef.h>

#define DG_LENGTH(array) (sizeof(array) / sizeof *(array))

/* These evaluate their arguments more than once. */
#define DG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define DG_MAX(a, b) ((a) > (b) ? (a) : (b))
#define DG_CLAMP(value, low, high) DG_MIN(DG_MAX(value, low), high)

/* The struct of the given type whose member the pointer points to. */
#define DG_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define DG_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

#define DG_KIB ((size_t)1024)
#define DG_MIB (1024 * DG_KIB)

#endif
