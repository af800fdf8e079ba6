#include "minimpi/handles/handle.h"

#include <pthread.h>
#include <stdlib.h>

/* Slots never move: shelf k has those numbered from 2^k up to 2^(k+1). */
enum {
    SHELVES = 31,
};

struct slot {
    void *_Atomic object;
    _Atomic uint32_t uses;
    _Atomic enum mm_handle_kind kind;
    uint32_t next_spare;
};

static struct slot *_Atomic shelves[SHELVES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t first_spare, first_unused = MM_FIRST_HANDLE;

static unsigned shelf_of(uint32_t number)
{
    return 31 - __builtin_clz(number | 1);
}

static bool has_slot(uint32_t number)
{
    return shelf_of(number) < SHELVES && shelves[shelf_of(number)];
}

static struct slot *slot_of(uint32_t number)
{
    return &shelves[shelf_of(number)][number - (1U << shelf_of(number))];
}

/* Where pointers have 32 bits, the count of uses drops out. */
static void *handle_of(uint32_t number, uint32_t uses)
{
    return (void *)(uintptr_t)((uint64_t)uses << 32 | number); // NOLINT(performance-no-int-to-ptr)
}

/* 0 if there is none. */
static uint32_t take_number(void)
{
    const uint32_t spare = first_spare;
    const unsigned shelf = shelf_of(first_unused);

    if (spare) {
        first_spare = slot_of(spare)->next_spare;
        return spare;
    }
    if (shelf < SHELVES && !shelves[shelf])
        shelves[shelf] = calloc(1U << shelf, sizeof(struct slot));
    return has_slot(first_unused) ? first_unused++ : 0;
}

void *mm_handle_new(enum mm_handle_kind kind, void *object)
{
    pthread_mutex_lock(&lock);

    const uint32_t number = take_number();
    pthread_mutex_unlock(&lock);
    if (number == 0)
        return NULL;

    struct slot *slot = slot_of(number);
    slot->object = object;
    slot->kind = kind;
    return handle_of(number, slot->uses);
}

void mm_handle_free(const void *handle)
{
    const uint32_t number = (uint32_t)(uintptr_t)handle;
    struct slot *slot = slot_of(number);

    /* Code written for MPICH gets away with a freed datatype's handle that names the next one. */
    if (slot->kind != MM_TYPE_HANDLE)
        slot->uses++;
    slot->kind = MM_NO_HANDLE;
    slot->object = NULL;
    pthread_mutex_lock(&lock);
    slot->next_spare = first_spare;
    first_spare = number;
    pthread_mutex_unlock(&lock);
}

void *mm_handle_find(const void *handle, enum mm_handle_kind kind)
{
    const uint32_t number = (uint32_t)(uintptr_t)handle;
    const struct slot *slot = has_slot(number) ? slot_of(number) : NULL;

    return slot && slot->kind == kind && handle == handle_of(number, slot->uses) ? slot->object
                                                                                 : NULL;
}

void *mm_handle_from_int(int number)
{
    const struct slot *slot = has_slot(number) ? slot_of(number) : NULL;

    return handle_of((uint32_t)number, slot && slot->kind != MM_NO_HANDLE ? slot->uses : 0);
}
