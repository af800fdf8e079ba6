/* A ring of memory that the kernel sends datagrams from where they lie. For an ordinary send it
 * clears fresh pages and copies into them, which above a gigabit costs more than the cipher.
 *
 * The kernel does not say when it has done with a batch, and the ring comes round regardless. A
 * datagram that still waits then is damaged, so use it only for what the receiver authenticates. */
#ifndef DESKGRID_UDPSOCKET_SPOOL_H
#define DESKGRID_UDPSOCKET_SPOOL_H

#include <deskgrid/udpsocket.h>

enum {
    /* A smaller batch gains nothing. */
    DG_SPOOL_LEAST_BATCH = 32768,
    /* A batch stays whole until so many more bytes have been spooled. */
    DG_SPOOL_DEPTH = 3 << 19,
};

struct dg_spool;

/* NULL if out of memory, or if this system would gain nothing. */
struct dg_spool *dg_spool_open(void);

/* Accepts NULL. Batches that still wait are not harmed. */
void dg_spool_close(struct dg_spool *spool);

/* Through a connected UDP socket that has segmentation offload. Returns whether it has left. */
bool dg_spool_send(struct dg_spool *spool, int socket_fd, const struct dg_batch *batch);

#endif
