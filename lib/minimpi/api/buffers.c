/* Buffered sends. The attached buffer only sets how much may wait for its receive: the copies are
 * on the heap, where they cannot fragment it. All of it is under the engine's lock. */
#include "minimpi/api/message.h"

struct mm_send_buffer {
    void *address; /* or MPI_BUFFER_AUTOMATIC */
    size_t capacity, used;
    struct dg_list entries; /* oldest first */
};

/* A message, or a flush that waits for those before it. */
struct entry {
    struct dg_list in_buffer;
    struct mm_send_buffer *buffer;
    MPI_Request flush;
    bool awaits_receive;
    struct mm_transfer send;
    char data[];
};

static struct mm_send_buffer *process_buffer;

static struct entry *entry_of(struct dg_list *node)
{
    return DG_OWNER(node, struct entry, in_buffer);
}

static void finish_flushes(struct mm_send_buffer *buffer)
{
    while (!dg_list_is_empty(&buffer->entries) && entry_of(buffer->entries.next)->flush)
        mm_request_finish(entry_of(dg_list_pop(&buffer->entries))->flush);
}

static void on_sent(struct mm_transfer *send)
{
    struct entry *entry = DG_OWNER(send, struct entry, send);
    struct mm_send_buffer *buffer = entry->buffer;

    buffer->used -= send->data.size;
    dg_list_remove(&entry->in_buffer);
    free(entry);
    finish_flushes(buffer);
}

static bool has_room(struct mm_send_buffer *buffer, size_t size)
{
    if (buffer->address == MPI_BUFFER_AUTOMATIC || buffer->used + size <= buffer->capacity)
        return true;
    /* What has left does not count: the program may know that it arrived before we do. */
    DG_LIST_EACH (node, &buffer->entries)
        if (entry_of(node)->awaits_receive || entry_of(node)->send.send.offered)
            size += entry_of(node)->send.data.size;
    return size <= buffer->capacity;
}

static void send_entry(struct mm_send_buffer *buffer, struct entry *entry, MPI_Request request)
{
    /* No credit bounds what a rank sends to itself, so there the buffer has to. */
    entry->awaits_receive = entry->send.data.size > MM_COPY_LIMIT &&
                            request->comm->peers->world_ranks[request->peer] == mm_engine()->rank;
    mm_start_send_of(request, &entry->send, entry->awaits_receive ? MM_SYNCHRONOUS : MM_STANDARD);
    mm_send_stand_in(&request->transfer, &entry->send);
    if (mm_transfer_is_done(&entry->send)) {
        free(entry);
        return;
    }
    entry->buffer = buffer;
    entry->send.finished = on_sent;
    buffer->used += entry->send.data.size;
    dg_list_append(&buffer->entries, &entry->in_buffer);
}

bool mm_start_buffered_send(struct mm_call *call, MPI_Request request)
{
    const size_t size = request->transfer.data.size;
    struct entry *entry = malloc(sizeof *entry + size);

    if (!mm_check_memory(call, entry))
        return false;
    mm_span_pack(&request->transfer.data, entry->data);
    *entry = (struct entry){.send.data = mm_span_of_bytes(entry->data, size)};

    mm_engine_lock(mm_engine());
    struct mm_send_buffer *buffer =
        request->comm->send_buffer ? request->comm->send_buffer : process_buffer;
    const size_t capacity = buffer ? buffer->capacity : 0;
    const bool fits = buffer && has_room(buffer, size);
    if (fits)
        send_entry(buffer, entry, request);
    else
        free(entry);
    mm_engine_unlock(mm_engine());

    return MM_REQUIRE(call, buffer, MPI_ERR_BUFFER,
                      "no buffer is attached; call MPI_Buffer_attach first") &&
           MM_REQUIRE(call, fits, MPI_ERR_BUFFER,
                      "the attached buffer of %zu bytes has no room for %zu more", capacity, size);
}

/* Where the buffer of the process is kept, or that of a communicator. NULL after an error. */
static struct mm_send_buffer **find_place(struct mm_call *call, const MPI_Comm *comm)
{
    if (comm)
        return mm_check_comm(call, *comm) ? &call->comm->send_buffer : NULL;
    return mm_check_running(call) ? &process_buffer : NULL;
}

static int attach(struct mm_call *call, const MPI_Comm *comm, void *address, MPI_Count size)
{
    struct mm_send_buffer **place = find_place(call, comm);

    if (address == MPI_BUFFER_AUTOMATIC)
        size = 0;
    if (!place || !mm_check_natural(call, size, "size", MPI_ERR_ARG) ||
        !MM_REQUIRE(call, address || size == 0, MPI_ERR_BUFFER, "buffer is a null pointer") ||
        !MM_REQUIRE(call, !*place, MPI_ERR_BUFFER, "a buffer is attached already; detach it first"))
        return call->error;

    struct mm_send_buffer *buffer = malloc(sizeof *buffer);
    if (!mm_check_memory(call, buffer))
        return call->error;
    *buffer = (struct mm_send_buffer){.address = address, .capacity = size};
    dg_list_init(&buffer->entries);
    mm_engine_lock(mm_engine());
    *place = buffer;
    mm_engine_unlock(mm_engine());
    return MPI_SUCCESS;
}

static bool is_empty(void *buffer)
{
    return dg_list_is_empty(&((struct mm_send_buffer *)buffer)->entries);
}

/* Returns what was attached, or zeros. */
static struct mm_send_buffer take_away(const struct mm_call *call, struct mm_send_buffer **place)
{
    struct mm_send_buffer attached = {0};

    mm_engine_lock(mm_engine());
    struct mm_send_buffer *buffer = *place;
    *place = NULL;
    if (buffer) {
        mm_call_wait(call, is_empty, buffer);
        attached = *buffer;
    }
    mm_engine_unlock(mm_engine());
    free(buffer);
    return attached;
}

void mm_drop_send_buffer(struct mm_call *call)
{
    if (call->comm->send_buffer)
        take_away(call, &call->comm->send_buffer);
}

/* Messages that are still there were never received. A flush belongs to its request. */
static void free_buffer(struct mm_send_buffer **place)
{
    if (!*place)
        return;
    DG_LIST_EACH (node, &(*place)->entries)
        if (!entry_of(node)->flush)
            free(entry_of(node));
    free(*place);
    *place = NULL;
}

void mm_free_send_buffers(void)
{
    free_buffer(&process_buffer);
    free_buffer(&mm_process.world->send_buffer);
    free_buffer(&mm_process.self->send_buffer);
}

static int detach(struct mm_call *call, const MPI_Comm *comm, void *buffer_addr,
                  struct mm_result size)
{
    struct mm_send_buffer **place = find_place(call, comm);

    if (!place || !mm_check_pointer(call, buffer_addr, "buffer_addr") ||
        !mm_check_pointer(call, size.at, "size"))
        return call->error;

    const struct mm_send_buffer attached = take_away(call, place);
    memcpy(buffer_addr, &attached.address, sizeof attached.address);
    return mm_give(call, size, (MPI_Count)attached.capacity);
}

static void start_flush(MPI_Request request)
{
    struct entry *entry = request->task;

    if (!entry->buffer) {
        mm_request_finish(request);
        return;
    }
    entry->flush = request;
    dg_list_append(&entry->buffer->entries, &entry->in_buffer);
    finish_flushes(entry->buffer);
}

static int flush_immediate(struct mm_call *call, const MPI_Comm *comm, MPI_Request *request)
{
    static const struct mm_task_methods methods = {.start = start_flush, .free = free};
    struct mm_send_buffer **place = find_place(call, comm);
    struct entry *entry = place ? calloc(1, sizeof *entry) : NULL;

    if (!place || !mm_check_memory(call, entry))
        return call->error;
    entry->buffer = *place;
    mm_request_for_task(call, &methods, entry, false, request);
    return call->error;
}

static int flush_blocking(struct mm_call *call, const MPI_Comm *comm)
{
    MPI_Request request = MPI_REQUEST_NULL;

    if (flush_immediate(call, comm, &request) == MPI_SUCCESS)
        mm_request_conclude(call, request, MPI_STATUS_IGNORE);
    return call->error;
}

int PMPI_Buffer_attach(void *buffer, int size)
{
    return attach(&MM_CALL, NULL, buffer, size);
}
MM_ALIAS(Buffer_attach);

int PMPI_Buffer_attach_c(void *buffer, MPI_Count size)
{
    return attach(&MM_CALL, NULL, buffer, size);
}
MM_ALIAS(Buffer_attach_c);

int PMPI_Buffer_detach(void *buffer_addr, int *size)
{
    return detach(&MM_CALL, NULL, buffer_addr, MM_RESULT(size));
}
MM_ALIAS(Buffer_detach);

int PMPI_Buffer_detach_c(void *buffer_addr, MPI_Count *size)
{
    return detach(&MM_CALL, NULL, buffer_addr, MM_RESULT(size));
}
MM_ALIAS(Buffer_detach_c);

int PMPI_Buffer_flush(void)
{
    return flush_blocking(&MM_CALL, NULL);
}
MM_ALIAS(Buffer_flush);

int PMPI_Buffer_iflush(MPI_Request *request)
{
    return flush_immediate(&MM_CALL, NULL, request);
}
MM_ALIAS(Buffer_iflush);

int PMPI_Comm_attach_buffer(MPI_Comm comm, void *buffer, int size)
{
    return attach(&MM_CALL, &comm, buffer, size);
}
MM_ALIAS(Comm_attach_buffer);

int PMPI_Comm_attach_buffer_c(MPI_Comm comm, void *buffer, MPI_Count size)
{
    return attach(&MM_CALL, &comm, buffer, size);
}
MM_ALIAS(Comm_attach_buffer_c);

int PMPI_Comm_detach_buffer(MPI_Comm comm, void *buffer_addr, int *size)
{
    return detach(&MM_CALL, &comm, buffer_addr, MM_RESULT(size));
}
MM_ALIAS(Comm_detach_buffer);

int PMPI_Comm_detach_buffer_c(MPI_Comm comm, void *buffer_addr, MPI_Count *size)
{
    return detach(&MM_CALL, &comm, buffer_addr, MM_RESULT(size));
}
MM_ALIAS(Comm_detach_buffer_c);

int PMPI_Comm_flush_buffer(MPI_Comm comm)
{
    return flush_blocking(&MM_CALL, &comm);
}
MM_ALIAS(Comm_flush_buffer);

int PMPI_Comm_iflush_buffer(MPI_Comm comm, MPI_Request *request)
{
    return flush_immediate(&MM_CALL, &comm, request);
}
MM_ALIAS(Comm_iflush_buffer);
