/* UDPConfirm: reliable, ordered messages over datagrams. */
#ifndef DESKGRID_UDPCONFIRM_H
#define DESKGRID_UDPCONFIRM_H

#include <stddef.h>
#include <stdint.h>

#define DG_FOREVER (-1)

/* Lanes below DG_FIRST_LOSSY_LANE are reliable. The others tolerate loss: their messages are
 * paced but never resent, arrive whole or not at all, and hold at most DG_LOSSY_LIMIT bytes. */
#define DG_LANES 12
#define DG_FIRST_LOSSY_LANE 8
#define DG_LOSSY_LIMIT (1024 * 1024)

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

#endif
