#include "minimpi/datatypes/op.h"

#include <limits.h>

#include "base/macros.h"

/* The formula combines `a` from the input with `b` from the output. */
#define KERNEL(name, type, formula)                                                \
    static void name(const void *restrict in, void *restrict inout, size_t count)  \
    {                                                                              \
        typedef type element;                                                      \
        for (size_t i = 0; i < count; i++) {                                       \
            const element a = ((const element *)in)[i], b = ((element *)inout)[i]; \
            ((element *)inout)[i] = (element)(formula);                            \
        }                                                                          \
    }

#define ORDER_KERNELS(name, type)             \
    KERNEL(min_##name, type, (a < b ? a : b)) \
    KERNEL(max_##name, type, (a > b ? a : b))

#define ARITHMETIC_KERNELS(name, type) \
    KERNEL(sum_##name, type, (a + b))  \
    KERNEL(prod_##name, type, (a * b))

/* Only order depends on the sign. The rest is done unsigned, where overflow wraps; 1U keeps
 * narrow factors from being promoted to int. */
#define INTEGER_KERNELS(bits)                         \
    ORDER_KERNELS(int##bits, int##bits##_t)           \
    ORDER_KERNELS(uint##bits, uint##bits##_t)         \
    KERNEL(sum_##bits, uint##bits##_t, (a + b))       \
    KERNEL(prod_##bits, uint##bits##_t, (1U * a * b)) \
    KERNEL(band_##bits, uint##bits##_t, (a & b))      \
    KERNEL(bor_##bits, uint##bits##_t, (a | b))       \
    KERNEL(bxor_##bits, uint##bits##_t, (a ^ b))      \
    KERNEL(land_##bits, uint##bits##_t, (a && b))     \
    KERNEL(lor_##bits, uint##bits##_t, (a || b))      \
    KERNEL(lxor_##bits, uint##bits##_t, (!a != !b))

/* Member by member, because the padding is not ours to write. */
#define LOCATION_KERNEL(name, pair, better)                                                \
    static void name##_##pair(const void *restrict in, void *restrict inout, size_t count) \
    {                                                                                      \
        const struct mm_##pair *a = in;                                                    \
        struct mm_##pair *b = inout;                                                       \
        for (; count > 0; count--, a++, b++) {                                             \
            if ((better) || (a->value == b->value && a->index < b->index)) {               \
                b->value = a->value;                                                       \
                b->index = a->index;                                                       \
            }                                                                              \
        }                                                                                  \
    }

#define LOCATION_KERNELS(pair)                           \
    LOCATION_KERNEL(minloc, pair, (a->value < b->value)) \
    LOCATION_KERNEL(maxloc, pair, (a->value > b->value))

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
ORDER_KERNELS(float, float)
ORDER_KERNELS(double, double)
ORDER_KERNELS(long_double, long double)
ARITHMETIC_KERNELS(float, float)
ARITHMETIC_KERNELS(double, double)
ARITHMETIC_KERNELS(long_double, long double)
ARITHMETIC_KERNELS(float_complex, float _Complex)
ARITHMETIC_KERNELS(double_complex, double _Complex)
ARITHMETIC_KERNELS(long_double_complex, long double _Complex)
LOCATION_KERNELS(short_int)
LOCATION_KERNELS(int_int)
LOCATION_KERNELS(long_int)
LOCATION_KERNELS(float_int)
LOCATION_KERNELS(double_int)
LOCATION_KERNELS(long_double_int)
LOCATION_KERNELS(float_float)
LOCATION_KERNELS(double_double)

#define ON_SIGNED(op) \
    [MM_INT8] = op##8, [MM_INT16] = op##16, [MM_INT32] = op##32, [MM_INT64] = op##64
#define ON_UNSIGNED(op) \
    [MM_UINT8] = op##8, [MM_UINT16] = op##16, [MM_UINT32] = op##32, [MM_UINT64] = op##64
#define ON_INTEGERS(op) ON_SIGNED(op##_), ON_UNSIGNED(op##_)
#define ON_REALS(op) \
    [MM_FLOAT] = op##_float, [MM_DOUBLE] = op##_double, [MM_LONG_DOUBLE] = op##_long_double
#define ON_COMPLEX(op)                                                                  \
    [MM_FLOAT_COMPLEX] = op##_float_complex, [MM_DOUBLE_COMPLEX] = op##_double_complex, \
    [MM_LONG_DOUBLE_COMPLEX] = op##_long_double_complex
#define ON_PAIRS(op)                                                                             \
    [MM_SHORT_INT] = op##_short_int, [MM_INT_INT] = op##_int_int, [MM_LONG_INT] = op##_long_int, \
    [MM_FLOAT_INT] = op##_float_int, [MM_DOUBLE_INT] = op##_double_int,                          \
    [MM_LONG_DOUBLE_INT] = op##_long_double_int, [MM_FLOAT_FLOAT] = op##_float_float,            \
    [MM_DOUBLE_DOUBLE] = op##_double_double

_Static_assert(sizeof(bool) == 1, "bool shares the kernels of uint8_t");

static const struct mm_op ops[] = {
    {MPI_SUM, "MPI_SUM", {ON_INTEGERS(sum), ON_REALS(sum), ON_COMPLEX(sum)}},
    {MPI_MAX, "MPI_MAX", {ON_SIGNED(max_int), ON_UNSIGNED(max_uint), ON_REALS(max)}},
    {MPI_MIN, "MPI_MIN", {ON_SIGNED(min_int), ON_UNSIGNED(min_uint), ON_REALS(min)}},
    {MPI_PROD, "MPI_PROD", {ON_INTEGERS(prod), ON_REALS(prod), ON_COMPLEX(prod)}},
    {MPI_LAND, "MPI_LAND", {ON_INTEGERS(land), [MM_BOOL] = land_8}},
    {MPI_LOR, "MPI_LOR", {ON_INTEGERS(lor), [MM_BOOL] = lor_8}},
    {MPI_LXOR, "MPI_LXOR", {ON_INTEGERS(lxor), [MM_BOOL] = lxor_8}},
    {MPI_BAND, "MPI_BAND", {ON_INTEGERS(band), [MM_BITS] = band_8}},
    {MPI_BOR, "MPI_BOR", {ON_INTEGERS(bor), [MM_BITS] = bor_8}},
    {MPI_BXOR, "MPI_BXOR", {ON_INTEGERS(bxor), [MM_BITS] = bxor_8}},
    {MPI_MINLOC, "MPI_MINLOC", {ON_PAIRS(minloc)}},
    {MPI_MAXLOC, "MPI_MAXLOC", {ON_PAIRS(maxloc)}},
};

const struct mm_op *mm_op_find(MPI_Op handle)
{
    for (size_t i = 0; i < DG_LENGTH(ops); i++)
        if (ops[i].handle == handle)
            return &ops[i];
    return NULL;
}

/* Even the minimum of floating-point numbers depends on the order, if there is a NaN or a -0. */
struct mm_operation mm_op_for(const struct mm_op *op, enum mm_number number)
{
    const bool is_exact =
        (number >= MM_INT8 && number <= MM_UINT64) || (number >= MM_BOOL && number <= MM_LONG_INT);

    return (struct mm_operation){.kernel = op->kernels[number], .is_exact = is_exact};
}

static void call_function(const struct mm_operation *operation, const struct mm_span *in,
                          const struct mm_span *inout)
{
    const size_t limit = operation->function ? INT_MAX : INT64_MAX, size = inout->type->size;

    for (size_t done = 0, count = mm_span_count(inout); done < count; done += limit) {
        const size_t step = DG_MIN(count - done, limit);
        const struct mm_span from = mm_span_cut(*in, done * size, step * size);
        const struct mm_span to = mm_span_cut(*inout, done * size, step * size);
        MPI_Datatype datatype = inout->type->handle;

        if (operation->function)
            operation->function(mm_span_start(&from), mm_span_start(&to), &(int){(int)step},
                                &datatype);
        else
            operation->large_function(mm_span_start(&from), mm_span_start(&to),
                                      &(MPI_Count){(MPI_Count)step}, &datatype);
    }
}

void mm_operation_apply(const struct mm_operation *operation, const struct mm_span *in,
                        const struct mm_span *inout)
{
    if (operation->kernel)
        operation->kernel(mm_span_start(in), mm_span_start(inout), mm_span_count(inout));
    else
        call_function(operation, in, inout);
}
