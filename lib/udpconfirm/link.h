/* What deskgrid's own layers can do with a link, beyond <deskgrid/udpconfirm.h>. */
#ifndef DESKGRID_UDPCONFIRM_LINK_H
#define DESKGRID_UDPCONFIRM_LINK_H

#include "udpconfirm/congestion.h"
#include "udpconfirm/credit.h"
#include "udpconfirm/message.h"

enum {
    DG_SIGNAL_OVERHEAD = 1,
};

struct dg_link_options {
    struct dg_receiver receiver;
    /* Optional, and called with the receiver's context. The bytes are part of the packet that
     * dg_link_input was given. */
    void (*signal)(void *context, const uint8_t *data, size_t size);
    struct dg_credit_pool *pool; /* NULL: one of its own */
    uint64_t keepalive_ns;       /* after so long without a packet, asks for one; 0: never */
};

struct dg_link_path {
    size_t largest_datagram;
    uint64_t rtt_guess_ns;                       /* 0 if unknown */
    bool is_stream;                              /* it loses nothing, but may be slow about it */
    const struct dg_congestion_type *congestion; /* NULL: the one that suits it */
};

/* It queues messages, but sends nothing until it has a path. NULL if out of memory. */
struct dg_link *dg_link_create_with(const struct dg_link_options *options);

/* Forgets what it knew of the old path, and sends again what was in flight on it. */
void dg_link_set_path(struct dg_link *link, const struct dg_link_path *path);

/* Like dg_link_send. */
int dg_link_post(struct dg_link *link, unsigned lane, const struct dg_parcel *parcel);

/* While a reliable lane is held, its sender gets no more credit. */
void dg_link_hold(struct dg_link *link, unsigned lane, bool is_held);

/* Only the lowest `count` lanes take data. The peer sends the rest again, as if it were lost. */
void dg_link_limit_lanes(struct dg_link *link, unsigned count);

/* Makes the next packet ask for an ACK, even if there is nothing to say. */
void dg_link_ping(struct dg_link *link);

/* Ends the link with a code, unless it has ended. Its completions get the code when it is freed.
 * Safe inside the link's own callbacks. */
void dg_link_end(struct dg_link *link, int code);

/* 0, or the code that ended it. */
int dg_link_status(const struct dg_link *link);

/* For how long the peer has left probes unanswered. Time in which the link itself was not run
 * does not count. */
uint64_t dg_link_silence_ns(const struct dg_link *link);

/* Bytes of a reliable lane that have never been sent. */
uint64_t dg_link_unsent(const struct dg_link *link, unsigned lane);

size_t dg_link_mtu(const struct dg_link *link);
size_t dg_link_in_flight(const struct dg_link *link); /* bytes */

/* These write a packet outside the flow of the link, which is neither paced nor confirmed, and
 * return its size. A signal's bytes are already in place, at out + DG_SIGNAL_OVERHEAD. */
size_t dg_link_output_signal(struct dg_link *link, uint8_t *out, size_t size, uint64_t *number);
size_t dg_link_output_close(struct dg_link *link, uint8_t *out, uint64_t *number);

#endif
