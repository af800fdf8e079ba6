/* Packing by the program: into the form that messages have, or into "external32". */
#include "minimpi/api/call.h"
#include "minimpi/datatypes/external.h"

struct form {
    size_t (*element_size)(const struct mm_type *type);
    void (*pack)(const struct mm_span *span, void *out);
    void (*unpack)(const struct mm_span *span, const void *in);
};

static size_t native_size(const struct mm_type *type)
{
    return type->size;
}

static void native_unpack(const struct mm_span *span, const void *in)
{
    mm_span_store(span, 0, in, span->size);
}

/* These two give NULL after an error. */

static const struct form *native_form(struct mm_call *call, MPI_Comm comm)
{
    static const struct form form = {native_size, mm_span_pack, native_unpack};

    return mm_check_comm(call, comm) ? &form : NULL;
}

static const struct form *external_form(struct mm_call *call, const char *datarep)
{
    static const struct form form = {mm_external_size, mm_external_pack, mm_external_unpack};

    return mm_check_pointer(call, datarep, "datarep") &&
                   MM_REQUIRE(call, strcmp(datarep, "external32") == 0, MPI_ERR_UNSUPPORTED_DATAREP,
                              "datarep is not \"external32\"")
               ? &form
               : NULL;
}

struct typed {
    const void *buffer;
    MPI_Count count;
    MPI_Datatype datatype;
};

struct packed {
    const void *buffer;
    MPI_Count size;
    struct mm_result position;
};

/* Finds the place of the next `size` bytes, and moves the position past them. */
static bool advance(struct mm_call *call, struct packed packed, const char *name,
                    const char *size_name, size_t size, char **place)
{
    if (!mm_check_pointer(call, packed.position.at, "position"))
        return false;

    const MPI_Count position = packed.position.width == sizeof(int)
                                   ? *(int *)packed.position.at
                                   : *(MPI_Count *)packed.position.at;
    *place = mm_displace(packed.buffer, position);
    return mm_check_natural(call, position, "position", MPI_ERR_ARG) &&
           mm_check_natural(call, packed.size, size_name, MPI_ERR_COUNT) &&
           (size == 0 || mm_check_pointer(call, packed.buffer, name)) &&
           MM_REQUIRE(call, (MPI_Count)size <= packed.size - position, MPI_ERR_TRUNCATE,
                      "%s is %" PRId64 ", but the data takes %zu bytes from position %" PRId64,
                      size_name, packed.size, size, position) &&
           mm_give(call, packed.position, position + (MPI_Count)size) == MPI_SUCCESS;
}

static int pack(struct mm_call *call, const struct form *form, struct typed in, struct packed out)
{
    static const struct mm_names names = {"inbuf", "incount", "datatype"};
    struct mm_span data;
    char *place;

    if (form && mm_check_data(call, &names, in.buffer, in.count, in.datatype, &data) &&
        advance(call, out, "outbuf", "outsize", in.count * form->element_size(data.type), &place))
        form->pack(&data, place);
    return call->error;
}

static int unpack(struct mm_call *call, const struct form *form, struct packed in, struct typed out)
{
    static const struct mm_names names = {"outbuf", "outcount", "datatype"};
    struct mm_span data;
    char *place;

    if (form && mm_check_data(call, &names, out.buffer, out.count, out.datatype, &data) &&
        advance(call, in, "inbuf", "insize", out.count * form->element_size(data.type), &place))
        form->unpack(&data, place);
    return call->error;
}

static int measure(struct mm_call *call, const struct form *form, MPI_Count count,
                   MPI_Datatype datatype, struct mm_result size)
{
    const struct mm_type *type;
    MPI_Count bytes;

    if (!form || !mm_check_natural(call, count, "incount", MPI_ERR_COUNT) ||
        !mm_check_type(call, datatype, "datatype", &type))
        return call->error;
    return mm_give(call, size,
                   __builtin_mul_overflow(count, form->element_size(type), &bytes) ? MPI_UNDEFINED
                                                                                   : bytes);
}

#define TYPED(buffer, count) ((struct typed){buffer, count, datatype})
#define PACKED(buffer, size) ((struct packed){buffer, size, MM_RESULT(position)})

int PMPI_Pack(const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize,
              int *position, MPI_Comm comm)
{
    struct mm_call call = MM_CALL;

    return pack(&call, native_form(&call, comm), TYPED(inbuf, incount), PACKED(outbuf, outsize));
}
MM_ALIAS(Pack);

int PMPI_Pack_c(const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
                MPI_Count outsize, MPI_Count *position, MPI_Comm comm)
{
    struct mm_call call = MM_CALL;

    return pack(&call, native_form(&call, comm), TYPED(inbuf, incount), PACKED(outbuf, outsize));
}
MM_ALIAS(Pack_c);

int PMPI_Unpack(const void *inbuf, int insize, int *position, void *outbuf, int outcount,
                MPI_Datatype datatype, MPI_Comm comm)
{
    struct mm_call call = MM_CALL;

    return unpack(&call, native_form(&call, comm), PACKED(inbuf, insize), TYPED(outbuf, outcount));
}
MM_ALIAS(Unpack);

int PMPI_Unpack_c(const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
                  MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm)
{
    struct mm_call call = MM_CALL;

    return unpack(&call, native_form(&call, comm), PACKED(inbuf, insize), TYPED(outbuf, outcount));
}
MM_ALIAS(Unpack_c);

int PMPI_Pack_size(int incount, MPI_Datatype datatype, MPI_Comm comm, int *size)
{
    struct mm_call call = MM_CALL;

    return measure(&call, native_form(&call, comm), incount, datatype, MM_RESULT(size));
}
MM_ALIAS(Pack_size);

int PMPI_Pack_size_c(MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size)
{
    struct mm_call call = MM_CALL;

    return measure(&call, native_form(&call, comm), incount, datatype, MM_RESULT(size));
}
MM_ALIAS(Pack_size_c);

int PMPI_Pack_external(const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype,
                       void *outbuf, MPI_Aint outsize, MPI_Aint *position)
{
    struct mm_call call = MM_CALL;

    return pack(&call, external_form(&call, datarep), TYPED(inbuf, incount),
                PACKED(outbuf, outsize));
}
MM_ALIAS(Pack_external);

int PMPI_Pack_external_c(const char *datarep, const void *inbuf, MPI_Count incount,
                         MPI_Datatype datatype, void *outbuf, MPI_Count outsize,
                         MPI_Count *position)
{
    struct mm_call call = MM_CALL;

    return pack(&call, external_form(&call, datarep), TYPED(inbuf, incount),
                PACKED(outbuf, outsize));
}
MM_ALIAS(Pack_external_c);

int PMPI_Unpack_external(const char datarep[], const void *inbuf, MPI_Aint insize,
                         MPI_Aint *position, void *outbuf, int outcount, MPI_Datatype datatype)
{
    struct mm_call call = MM_CALL;

    return unpack(&call, external_form(&call, datarep), PACKED(inbuf, insize),
                  TYPED(outbuf, outcount));
}
MM_ALIAS(Unpack_external);

int PMPI_Unpack_external_c(const char datarep[], const void *inbuf, MPI_Count insize,
                           MPI_Count *position, void *outbuf, MPI_Count outcount,
                           MPI_Datatype datatype)
{
    struct mm_call call = MM_CALL;

    return unpack(&call, external_form(&call, datarep), PACKED(inbuf, insize),
                  TYPED(outbuf, outcount));
}
MM_ALIAS(Unpack_external_c);

int PMPI_Pack_external_size(const char *datarep, int incount, MPI_Datatype datatype, MPI_Aint *size)
{
    struct mm_call call = MM_CALL;

    return measure(&call, external_form(&call, datarep), incount, datatype, MM_RESULT(size));
}
MM_ALIAS(Pack_external_size);

int PMPI_Pack_external_size_c(const char *datarep, MPI_Count incount, MPI_Datatype datatype,
                              MPI_Count *size)
{
    struct mm_call call = MM_CALL;

    return measure(&call, external_form(&call, datarep), incount, datatype, MM_RESULT(size));
}
MM_ALIAS(Pack_external_size_c);
