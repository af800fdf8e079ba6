/* An office's seat in a mailroom: messages to and from the other seats, through their rings. They
 * never leave the machine, so they are neither sealed nor confirmed. Needs the engine's lock. */
#ifndef DESKGRID_POSTOFFICE_MAILROOM_SEAT_H
#define DESKGRID_POSTOFFICE_MAILROOM_SEAT_H

#include "udpconfirm/engine.h"
#include "udpconfirm/message.h"

struct dg_seat;

struct dg_seat_handler {
    void *context;
    void (*piece)(void *context, unsigned from_seat, const struct dg_piece *piece);
};

/* Takes the descriptors, also when it fails. */
int dg_seat_open(struct dg_seat **out, int memory_fd, const int *bell_fds, unsigned seats,
                 unsigned own_seat, const struct dg_seat_handler *handler, struct dg_error *error);

/* Accepts NULL. Completes what is unsent with -ESHUTDOWN. */
void dg_seat_close(struct dg_seat *seat);

/* For the engine. */
struct dg_source *dg_seat_source(struct dg_seat *seat);

/* Like dg_direct_post. Messages to one seat keep their order, whatever their lanes. */
int dg_seat_post(struct dg_seat *seat, unsigned to_seat, unsigned lane,
                 const struct dg_parcel *parcel);

/* Whether some of a message is still waiting for room. */
bool dg_seat_is_backed_up(const struct dg_seat *seat);

#endif
