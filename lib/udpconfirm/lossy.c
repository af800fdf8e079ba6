#include "udpconfirm/lossy.h"

#include <errno.h>
#include <stdlib.h>

#include "udpconfirm/format.h"

enum {
    QUEUE_LIMIT = 2 * DG_LOSSY_LIMIT,
    HOLE_LIMIT = 1024,
};

struct outgoing {
    struct dg_list node;
    uint64_t number;
    size_t head_size, size, sent;
    uint8_t bytes[];
};

void dg_lossy_init(struct dg_lossy *lane)
{
    *lane = (struct dg_lossy){0};
    dg_list_init(&lane->queue);
}

static void drop_outgoing(struct dg_lossy *lane, struct dg_list *node)
{
    struct outgoing *message = DG_OWNER(node, struct outgoing, node);

    lane->queued_bytes -= sizeof *message + message->size;
    dg_list_remove(node);
    free(message);
}

static void clear_assembly(struct dg_assembly *assembly)
{
    dg_ranges_free(&assembly->present);
    dg_buffer_free(&assembly->bytes);
}

void dg_lossy_free(struct dg_lossy *lane)
{
    DG_LIST_EACH (node, &lane->queue)
        drop_outgoing(lane, node);
    for (size_t i = 0; i < DG_LOSSY_ASSEMBLIES; i++)
        clear_assembly(&lane->assemblies[i]);
}

/* Fresh messages matter more than old ones, but one that has begun to leave may finish. */
static void trim_queue(struct dg_lossy *lane)
{
    DG_LIST_EACH (node, &lane->queue) {
        if (lane->queued_bytes <= QUEUE_LIMIT)
            return;
        if (DG_OWNER(node, struct outgoing, node)->sent == 0)
            drop_outgoing(lane, node);
    }
}

int dg_lossy_push(struct dg_lossy *lane, const struct dg_parcel *parcel)
{
    if (parcel->body_size > DG_LOSSY_LIMIT)
        return -EMSGSIZE;

    const size_t size = parcel->head_size + parcel->body_size;
    struct outgoing *message = malloc(sizeof *message + size);
    if (!message)
        return -ENOMEM;
    *message = (struct outgoing){
        .number = lane->next_to_send++, .head_size = parcel->head_size, .size = size};
    dg_put_bytes(dg_put_bytes(message->bytes, parcel->head, parcel->head_size), parcel->body,
                 parcel->body_size);
    lane->queued_bytes += sizeof *message + size;
    trim_queue(lane);
    dg_list_append(&lane->queue, &message->node);
    if (parcel->completion)
        parcel->completion->call(parcel->completion, 0);
    return 0;
}

uint8_t *dg_lossy_write(struct dg_lossy *lane, uint8_t *out, const uint8_t *end)
{
    struct outgoing *message = DG_OWNER(lane->queue.next, struct outgoing, node);

    out = dg_put_varint(out, message->number);
    out = dg_put_varint(out, message->head_size);
    out = dg_put_varint(out, message->size);
    out = dg_put_varint(out, message->sent);

    const size_t size = DG_MIN(message->size - message->sent, (size_t)(end - out));
    out = dg_put_bytes(out, message->bytes + message->sent, size);
    message->sent += size;
    if (message->sent == message->size)
        drop_outgoing(lane, &message->node);
    return out;
}

/* Returns whether the message is now whole. Running out of memory is one more way to lose it. */
static bool assemble(struct dg_assembly *assembly, uint64_t offset, const uint8_t *data,
                     size_t size)
{
    struct dg_buffer *bytes = &assembly->bytes;
    const size_t extra = offset + size > bytes->size ? offset + size - bytes->size : 0;

    if (size == 0 || assembly->present.count >= HOLE_LIMIT || !dg_buffer_reserve(bytes, extra) ||
        dg_ranges_add(&assembly->present, offset, offset + size) < 0)
        return false;
    dg_buffer_commit(bytes, extra);
    memcpy(bytes->data + offset, data, size);
    return assembly->present.items[0].start == 0 &&
           assembly->present.items[0].end == assembly->size;
}

int dg_lossy_input(struct dg_lossy *lane, unsigned number, struct dg_reader *reader,
                   const struct dg_receiver *receiver)
{
    const uint64_t message = dg_get_varint(reader), head_size = dg_get_varint(reader);
    const uint64_t total = dg_get_varint(reader), offset = dg_get_varint(reader);
    const size_t size = dg_reader_left(reader);
    const uint8_t *data = dg_get_bytes(reader, size);
    struct dg_assembly *assembly = &lane->assemblies[message % DG_LOSSY_ASSEMBLIES];

    if (reader->failed || message >= DG_NUMBER_LIMIT || head_size > DG_HEAD_LIMIT ||
        total < head_size || total - head_size > DG_LOSSY_LIMIT || offset > total ||
        size > total - offset)
        return -EPROTO;
    if (message < lane->next_to_deliver || message < assembly->number)
        return 0;
    if (message != assembly->number || total != assembly->size) {
        clear_assembly(assembly);
        *assembly = (struct dg_assembly){.number = message, .size = total};
    }
    if (size < total) {
        if (!assemble(assembly, offset, data, size))
            return 0;
        data = (const uint8_t *)assembly->bytes.data;
    }

    const struct dg_piece piece = {.lane = number,
                                   .head = data,
                                   .head_size = head_size,
                                   .body_size = total - head_size,
                                   .data = data + head_size,
                                   .size = total - head_size,
                                   .gap = message - lane->next_to_deliver};
    lane->next_to_deliver = message + 1;
    receiver->piece(receiver->context, &piece);
    clear_assembly(assembly);
    return 0;
}
