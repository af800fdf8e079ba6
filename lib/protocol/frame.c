#include "protocol/frame.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/wire.h"

enum {
    HEADER_SIZE = 4,
    LEAST_READ = 4096,
};

int dg_frame_write(struct dg_buffer *out, const struct dg_message *message)
{
    const size_t start = out->size;

    dg_buffer_append(out, (char[HEADER_SIZE]){0}, HEADER_SIZE);
    const int rc = dg_message_encode(message, out);
    if (rc == 0)
        dg_put_fixed((uint8_t *)out->data + start, out->size - start - HEADER_SIZE, HEADER_SIZE);
    return rc;
}

int dg_frame_read(const struct dg_buffer *in, size_t *offset, struct dg_message *message,
                  struct dg_error *error)
{
    int rc = -ENOMSG;

    while (rc == -ENOMSG) {
        if (in->size - *offset < HEADER_SIZE)
            return -EAGAIN;

        struct dg_reader reader = dg_reader_of(in->data + *offset, in->size - *offset);
        const uint64_t size = dg_get_fixed(&reader, HEADER_SIZE);
        if (size > DG_MESSAGE_LIMIT)
            return dg_error_set(error, -EINVAL, "the bytes are not a control message");
        if (size > dg_reader_left(&reader))
            return -EAGAIN;
        *offset += HEADER_SIZE + size;
        rc = dg_message_decode(message, reader.at, size, error);
    }
    return rc;
}

int dg_frame_receive(int fd, struct dg_buffer *in)
{
    char *end = dg_buffer_reserve(in, DG_MAX((size_t)LEAST_READ, in->size));
    if (!end)
        return -ENOMEM;

    const ssize_t size = TEMP_FAILURE_RETRY(recv(fd, end, in->capacity - in->size - 1, 0));
    if (size <= 0)
        return size == 0 ? -EPIPE : -errno;
    dg_buffer_commit(in, (size_t)size);
    return 0;
}

int dg_frame_send(int fd, const struct dg_message *message, int flags)
{
    struct dg_buffer frame = {0};
    int rc = dg_frame_write(&frame, message);

    for (size_t sent = 0; rc == 0 && sent < frame.size; flags = 0) {
        const ssize_t size = TEMP_FAILURE_RETRY(
            send(fd, frame.data + sent, frame.size - sent, flags | MSG_NOSIGNAL));

        if (size < 0)
            rc = -errno;
        else
            sent += (size_t)size;
    }
    dg_buffer_free(&frame);
    return rc;
}
