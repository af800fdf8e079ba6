/* Reading and writing statuses. */
#include "minimpi/api/request.h"
#include "minimpi/datatypes/derived.h"

/* Places in MPI_Status.MPI_internal. */
enum {
    BYTES_AT = 0, /* 64 bits, not aligned */
    CANCELLED_AT = 2,
};

enum unit {
    ELEMENTS,
    BASIC_ITEMS,
};

void mm_status_set(MPI_Status *status, struct mm_label label, uint64_t bytes, bool cancelled)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = label.source;
    status->MPI_TAG = label.tag;
    memcpy(&status->MPI_internal[BYTES_AT], &bytes, sizeof bytes);
    status->MPI_internal[CANCELLED_AT] = cancelled;
}

/* Negative if it is no whole number. */
static MPI_Count count_in(uint64_t bytes, const struct mm_type *type, enum unit unit)
{
    if (type->size == 0)
        return bytes == 0 ? 0 : -1;
    if (unit == BASIC_ITEMS)
        return mm_type_count_items(type, bytes);
    return bytes % type->size == 0 ? (MPI_Count)(bytes / type->size) : -1;
}

static int get_count(struct mm_call *call, const MPI_Status *status, MPI_Datatype datatype,
                     enum unit unit, struct mm_result result)
{
    const struct mm_type *type;
    uint64_t bytes;

    if (!mm_check_pointer(call, status, "status") ||
        !mm_check_type(call, datatype, "datatype", &type))
        return call->error;
    memcpy(&bytes, &status->MPI_internal[BYTES_AT], sizeof bytes);

    const MPI_Count count = count_in(bytes, type, unit);
    return mm_give(call, result, count < 0 ? MPI_UNDEFINED : count);
}

static int set_items(struct mm_call *call, MPI_Status *status, MPI_Datatype datatype,
                     MPI_Count count)
{
    const struct mm_type *type;

    if (mm_check_pointer(call, status, "status") &&
        mm_check_type(call, datatype, "datatype", &type) &&
        mm_check_natural(call, count, "count", MPI_ERR_COUNT)) {
        const uint64_t bytes = mm_type_measure_items(type, count);

        memcpy(&status->MPI_internal[BYTES_AT], &bytes, sizeof bytes);
    }
    return call->error;
}

int PMPI_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    return get_count(&MM_CALL, status, datatype, ELEMENTS, MM_RESULT(count));
}
MM_ALIAS(Get_count);

int PMPI_Get_count_c(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return get_count(&MM_CALL, status, datatype, ELEMENTS, MM_RESULT(count));
}
MM_ALIAS(Get_count_c);

int PMPI_Get_elements(const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    return get_count(&MM_CALL, status, datatype, BASIC_ITEMS, MM_RESULT(count));
}
MM_ALIAS(Get_elements);

int PMPI_Get_elements_c(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return get_count(&MM_CALL, status, datatype, BASIC_ITEMS, MM_RESULT(count));
}
MM_ALIAS(Get_elements_c);

int PMPI_Get_elements_x(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return get_count(&MM_CALL, status, datatype, BASIC_ITEMS, MM_RESULT(count));
}
MM_ALIAS(Get_elements_x);

int PMPI_Status_set_elements(MPI_Status *status, MPI_Datatype datatype, int count)
{
    return set_items(&MM_CALL, status, datatype, count);
}
MM_ALIAS(Status_set_elements);

int PMPI_Status_set_elements_c(MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return set_items(&MM_CALL, status, datatype, count);
}
MM_ALIAS(Status_set_elements_c);

int PMPI_Status_set_elements_x(MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return set_items(&MM_CALL, status, datatype, count);
}
MM_ALIAS(Status_set_elements_x);

#define FIELD(getter, setter, field, argument)                        \
    int PMPI_##getter(const MPI_Status *status, int *value)           \
    {                                                                 \
        struct mm_call call = MM_CALL;                                \
        return mm_check_pointer(&call, status, "status")              \
                   ? mm_answer(&call, value, argument, status->field) \
                   : call.error;                                      \
    }                                                                 \
    int PMPI_##setter(MPI_Status *status, int value)                  \
    {                                                                 \
        struct mm_call call = MM_CALL;                                \
        if (mm_check_pointer(&call, status, "status"))                \
            status->field = value;                                    \
        return call.error;                                            \
    }                                                                 \
    MM_ALIAS(getter);                                                 \
    MM_ALIAS(setter)

FIELD(Status_get_source, Status_set_source, MPI_SOURCE, "source");
FIELD(Status_get_tag, Status_set_tag, MPI_TAG, "tag");
FIELD(Status_get_error, Status_set_error, MPI_ERROR, "error");
FIELD(Test_cancelled, Status_set_cancelled, MPI_internal[CANCELLED_AT], "flag");
