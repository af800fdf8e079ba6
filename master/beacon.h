/* Answers the members that look for this master on the LAN. It starts zeroed. */
#ifndef DESKGRID_MASTER_BEACON_H
#define DESKGRID_MASTER_BEACON_H

#include "base/loop.h"
#include "protocol/hail.h"
#include "protocol/lan.h"

struct dg_beacon {
    struct dg_address own;
    uint8_t key[DG_KEY_SIZE];
    struct dg_lan_receiver receiver;
    uint64_t second;
    unsigned answers; /* in that second */
};

/* `listen` is the office's address, with its port. On loopback the beacon stays closed. False if it
 * should be open and is not. */
bool dg_beacon_open(struct dg_beacon *beacon, struct dg_loop *loop, const char *card,
                    const char *listen);
void dg_beacon_close(struct dg_beacon *beacon);

#endif
