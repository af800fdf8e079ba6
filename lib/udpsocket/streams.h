/* Datagrams over TCP, for networks that block UDP: a listener, and the streams that it accepted or
 * that were dialled. Each datagram follows its size in two bytes. A stream is known by the address
 * of its far end, and comes and goes unannounced, so that to its user it is one more way to lose a
 * datagram. One thread at a time. */
#ifndef DESKGRID_UDPSOCKET_STREAMS_H
#define DESKGRID_UDPSOCKET_STREAMS_H

#include <deskgrid/udpsocket.h>

enum {
    DG_STREAM_LIMIT = 4096,
    DG_STREAM_DATAGRAM_LIMIT = 16000,
};

struct dg_streams;

struct dg_streams_handler {
    void *context;
    /* May send, dial and keep. */
    void (*datagram)(void *context, const struct dg_address *remote, uint8_t *data, size_t size);
    /* A stream that was full has room again. */
    void (*room)(void *context);
};

/* -EADDRINUSE if the port is taken. */
int dg_streams_open(struct dg_streams **out, const struct dg_address *local,
                    const struct dg_streams_handler *handler, struct dg_error *error);

/* Accepts NULL. */
void dg_streams_close(struct dg_streams *streams);

/* Readable when dg_streams_poll has work. */
int dg_streams_fd(const struct dg_streams *streams);

/* Accepts, reads and writes what it can without waiting. Returns whether there was any. */
bool dg_streams_poll(struct dg_streams *streams);

/* Starts a stream unless there is one. Datagrams may be sent at once. */
void dg_streams_dial(struct dg_streams *streams, const struct dg_address *remote);

/* Drops the batch if there is no such stream, or it is full. */
void dg_streams_send(struct dg_streams *streams, const struct dg_batch *batch);

bool dg_streams_is_full(const struct dg_streams *streams, const struct dg_address *remote);

/* Says that the stream has brought something authentic. Of those that were accepted and have not,
 * there are at most 1,024, or half of the process's descriptors: a new one displaces an old one. */
void dg_streams_keep(struct dg_streams *streams, const struct dg_address *remote);

/* Ends the stream, unless it has been kept. */
void dg_streams_abandon(struct dg_streams *streams, const struct dg_address *remote);

/* Call it every few seconds. Closes streams that were never kept within 2 calls, and those that
 * were not kept again within 16. Returns whether any are left. */
bool dg_streams_sweep(struct dg_streams *streams);

#endif
