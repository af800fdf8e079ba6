/* UDPConfirm: reliable, ordered messages over datagrams that may be lost, doubled or reordered.
 *
 * A link does no I/O: its user carries the packets and supplies the time, from any clock that never
 * goes back. The user also seals them, since a link believes what it is given; a packet's number
 * is never used twice, so it can be the nonce. For links that come with sockets, keys and a resend
 * thread, see <deskgrid/postoffice.h>. One thread at a time for each link. */
#ifndef DESKGRID_UDPCONFIRM_H
#define DESKGRID_UDPCONFIRM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DG_FOREVER (-1)

/* Lanes below DG_FIRST_LOSSY_LANE are reliable. The others tolerate loss: their messages hold at
 * most DG_LOSSY_LIMIT bytes, are paced but never resent, and arrive whole and in order or not at
 * all. When more than twice that limit waits on such a lane, the oldest are dropped. */
#define DG_LANES 12
#define DG_FIRST_LOSSY_LANE 8
#define DG_LOSSY_LIMIT 1048576

/* A link leaves this much of each datagram free for the packet's number and seal. */
#define DG_SEAL_SIZE 32

/* The next bytes of a message's body. An empty body comes as one piece of size 0. The pointers are
 * valid only during the call, and have no alignment. Fields are only ever added. */
struct dg_piece {
    unsigned lane;
    const uint8_t *head; /* what an upper layer put before the body; the same in each piece */
    size_t head_size;
    uint64_t body_size; /* as the peer claims it */
    uint64_t offset;    /* of `data` in the body; only the first piece has 0 */
    const uint8_t *data;
    size_t size;
    uint64_t gap; /* on a loss-tolerant lane: messages lost just before this one */
};

/* Fields are only ever added. */
struct dg_link_stats {
    uint64_t rtt_ns;     /* smoothed */
    uint64_t min_rtt_ns; /* recent lowest */
    uint64_t sent_packets;
    uint64_t lost_packets;
    uint64_t resent_packets;   /* after a loss or a timeout */
    uint64_t repeated_packets; /* sent twice in advance, on a path that loses packets */
    uint64_t received_packets;
    uint64_t rate_bytes_per_s; /* what the path has recently carried; 0 if unknown */
    size_t mtu;                /* the largest datagram known to get through */
};

struct dg_link;

/* `receive` is called from dg_link_input, and may send. Datagrams start at 1,180 bytes and grow
 * up to largest_datagram as the path proves able. NULL if out of memory. */
struct dg_link *dg_link_create(void (*receive)(void *context, const struct dg_piece *piece),
                               void *context, size_t largest_datagram);

/* Accepts NULL. */
void dg_link_free(struct dg_link *link);

/* Queues a copy of the message; bound the queue with dg_link_backlog. Returns 0, or, with the link
 * unchanged: -EINVAL (no such lane), -EMSGSIZE, -ENOMEM, or the code that ended the link. */
int dg_link_send(struct dg_link *link, unsigned lane, const void *data, size_t size);

/* Bytes of that lane that the peer has not yet confirmed (loss-tolerant: that have not left). */
uint64_t dg_link_backlog(const struct dg_link *link, unsigned lane);

/* Writes the next packet that is due, and its number. Returns its size, or 0 if none is. `out` has
 * room for the larger of largest_datagram and 1,180 bytes. */
size_t dg_link_output(struct dg_link *link, uint64_t now_ns, uint8_t *out, uint64_t *number);

/* Takes an authentic packet. Returns 0, or:
 *   -EALREADY  it was seen before, and is ignored
 *   -ENOBUFS   there is no room for it; the peer will send its content again
 *   any other code ends the link: -EPROTO, -ENOMEM, or -ESHUTDOWN if the peer said goodbye */
int dg_link_input(struct dg_link *link, uint64_t now_ns, uint64_t number, const uint8_t *packet,
                  size_t size);

/* Once dg_link_output has returned 0: when to call it again if nothing is sent or arrives before;
 * UINT64_MAX if never. */
uint64_t dg_link_deadline_ns(const struct dg_link *link);

void dg_link_stats(const struct dg_link *link, struct dg_link_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
