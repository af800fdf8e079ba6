/* Finds the largest datagram that a path carries, by trying (RFC 8899), and notices when large
 * ones start to vanish. It trusts no ICMP. */
#ifndef DESKGRID_UDPCONFIRM_MTU_H
#define DESKGRID_UDPCONFIRM_MTU_H

#include "udpconfirm/ledger.h"

struct dg_mtu {
    size_t size;      /* known to get through */
    size_t ceiling;   /* what the interface takes */
    size_t too_large; /* known not to */
    size_t candidate; /* 0 when the search is over */
    bool probe_in_flight;
    unsigned probes_lost;
    uint64_t search_again_ns;
    uint64_t newest_large_acked; /* a packet number */
    uint64_t newest_acked;       /* the same for any packet, and its size */
    size_t newest_acked_size;
    unsigned large_losses; /* of packets after the large one */
};

/* Searches between the two sizes. */
void dg_mtu_init(struct dg_mtu *mtu, size_t size, size_t ceiling);

/* The size of a probe that must now be sent, or 0. Ask only when there is data to fill packets. */
size_t dg_mtu_take_probe(struct dg_mtu *mtu, uint64_t now_ns);

void dg_mtu_acked(struct dg_mtu *mtu, uint64_t now_ns, const struct dg_sent *packet);
void dg_mtu_lost(struct dg_mtu *mtu, uint64_t now_ns, const struct dg_sent *packet);

#endif
