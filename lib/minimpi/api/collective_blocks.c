#include "minimpi/api/collective_blocks.h"

/* They are cuts of one span, by which a plan can tell that they are adjacent. */
static bool check_equal(struct mm_call *call, const struct mm_blocks *blocks, int count,
                        struct mm_span *spans)
{
    struct mm_span one, all;
    MPI_Count total;

    if (!mm_check_data(call, &blocks->names, blocks->buffer, blocks->count, blocks->datatype,
                       &one) ||
        !MM_REQUIRE(call, !__builtin_mul_overflow(blocks->count, count, &total), MPI_ERR_COUNT,
                    "%s is %" PRId64 ", which is too large", blocks->names.count, blocks->count) ||
        !mm_check_data(call, &blocks->names, blocks->buffer, total, blocks->datatype, &all))
        return false;
    for (int i = 0; i < count; i++)
        spans[i] = mm_span_cut(all, i * one.size, one.size);
    return true;
}

static bool check_displaced(struct mm_call *call, const struct mm_blocks *blocks, int index,
                            struct mm_span *span)
{
    const bool is_typed = blocks->kind == MM_TYPED_BLOCKS;
    const MPI_Count count = mm_number_at(&blocks->counts, index);
    const MPI_Count displacement = mm_number_at(&blocks->displacements, index);
    ptrdiff_t bytes;

    /* Programs leave the types of empty blocks unset, or displace them from MPI_BOTTOM. */
    if (is_typed)
        return mm_check_data(call, &blocks->names,
                             blocks->buffer == MPI_IN_PLACE
                                 ? MPI_IN_PLACE
                                 : mm_displace(blocks->buffer, displacement),
                             count, count == 0 ? MPI_BYTE : blocks->datatypes[index], span);
    if (!mm_check_data(call, &blocks->names, blocks->buffer, count, blocks->datatype, span) ||
        !MM_REQUIRE(call,
                    !__builtin_mul_overflow(count ? displacement : 0, span->type->extent, &bytes),
                    MPI_ERR_ARG, "%s is %" PRId64 ", which is too large",
                    blocks->displacements.entry_name, displacement))
        return false;
    span->base = mm_displace(span->base, bytes);
    return true;
}

static bool check_arrays(struct mm_call *call, const struct mm_blocks *blocks)
{
    return mm_check_pointer(call, blocks->counts.values, blocks->counts.name) &&
           mm_check_pointer(call, blocks->displacements.values, blocks->displacements.name) &&
           (blocks->kind != MM_TYPED_BLOCKS ||
            mm_check_pointer(call, blocks->datatypes, blocks->datatypes_name));
}

const struct mm_span *mm_check_blocks(struct mm_collective *collective,
                                      const struct mm_blocks *blocks, int count)
{
    struct mm_call *call = &collective->call;
    struct mm_span *spans = mm_schedule_allocate(&collective->schedule, count, sizeof *spans);

    if (!mm_check_memory(call, spans) || count == 0)
        return spans;
    if (blocks->kind == MM_EQUAL_BLOCKS)
        return check_equal(call, blocks, count, spans) ? spans : NULL;
    if (!check_arrays(call, blocks))
        return NULL;
    for (int i = 0; i < count; i++)
        if (!check_displaced(call, blocks, i, &spans[i]))
            return NULL;
    return spans;
}
