/* Messages on a local stream socket: each follows its size, in four bytes. */
#ifndef DESKGRID_PROTOCOL_FRAME_H
#define DESKGRID_PROTOCOL_FRAME_H

#include "protocol/message.h"

/* Names the rank's end of its link to the slave. */
#define DG_LINK_VARIABLE "DESKGRID_LINK_FD"

/* Appends one frame. -ENOMEM or -EMSGSIZE, after which the buffer is of no more use. */
int dg_frame_write(struct dg_buffer *out, const struct dg_message *message);

/* Decodes the frame at *offset and moves past it. -EAGAIN if it is not all there yet, and otherwise
 * as dg_message_decode. Frames that this version does not know are skipped. */
int dg_frame_read(const struct dg_buffer *in, size_t *offset, struct dg_message *message,
                  struct dg_error *error);

/* Appends what one recv gives. Returns 0, -EPIPE at the end of the stream, or -errno. */
int dg_frame_receive(int fd, struct dg_buffer *in);

/* Writes to a blocking socket, without SIGPIPE. With MSG_DONTWAIT in `flags`, it returns -EAGAIN
 * rather than wait for room for the first byte. */
int dg_frame_send(int fd, const struct dg_message *message, int flags);

#endif
