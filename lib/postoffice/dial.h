/* The initiator's side of a handshake. The request goes to every address on the contact's card at
 * once, and soon also over TCP and through the relay. Whichever way an authentic reply comes back
 * has the right peer behind it. */
#ifndef DESKGRID_POSTOFFICE_DIAL_H
#define DESKGRID_POSTOFFICE_DIAL_H

#include "postoffice/office.h"

struct dg_dial {
    struct dg_alarm timer;
    uint64_t session_id; /* 0 unless it is dialling */
    struct dg_noise noise;
    uint8_t request[DG_REQUEST_SIZE];
    unsigned attempts;
    uint64_t sent_ns;
    uint64_t waited_ns; /* the sum of the intervals, so that a frozen process counts no time */
    /* Handshakes that succeeded without ending the link's silence, and how long it was then. */
    unsigned in_vain;
    uint64_t silence_ns;
};

void dg_dial_init(struct dg_dial *dial);

/* Does nothing if the line is already dialling. */
void dg_dial_start(struct dg_line *line);
void dg_dial_stop(struct dg_line *line);

/* A long silence may mean that the peer has restarted, or that the route is gone. */
void dg_dial_if_silent(struct dg_line *line, uint64_t silence_ns);

void dg_dial_take_reply(struct dg_office *office, const struct dg_path *path,
                        const uint8_t *datagram, size_t size);

#endif
