/* The office without its mailbox, for a layer that matches messages itself and cannot afford a
 * copy: messages are handed over piece by piece as they arrive, inside the progress engine.
 *
 * There is one lock. The handler and every completion run with it held, on whichever thread drives
 * the engine: a caller of dg_direct_wait or dg_direct_poll, or the resend thread while the program
 * is away. They may post, but not wait or poll. The functions of <deskgrid/postoffice.h> take the
 * lock themselves; those that send, fetch or flush letters are not for a direct office. */
#ifndef DESKGRID_POSTOFFICE_DIRECT_H
#define DESKGRID_POSTOFFICE_DIRECT_H

#include <deskgrid/postoffice.h>

#include "udpconfirm/message.h"

enum {
    DG_DIRECT_HEAD_LIMIT = 48,
};

/* A peer of a direct office. It lives as long as the office. */
struct dg_contact;

struct dg_direct_handler {
    void *context;
    /* The pieces of one contact and lane come in order, one message after another. */
    void (*piece)(void *context, void *contact_context, const struct dg_piece *piece);
    /* -ETIMEDOUT: the contact has answered nothing for patience_ms while a message waited for it.
     * The office goes on trying for ever, and says so again after each such time. Any other code is
     * the end of the connection, as in dg_office_receive; -ESHUTDOWN is normal once the other side
     * has finished. */
    void (*trouble)(void *context, void *contact_context, int code);
    /* Optional. Every DG_DIRECT_TICK_MS. */
    void (*tick)(void *context);
};

enum {
    DG_DIRECT_TICK_MS = 2000,
};

/* Like dg_office_open, with no limit on a message's size. Close it with dg_office_close. Until
 * dg_direct_start, nobody is let in, and those who dial keep trying. */
int dg_direct_open(struct dg_office **out, const struct dg_office_options *options,
                   const struct dg_direct_handler *handler, struct dg_error *error);

/* Sets up, before dg_direct_start and without the lock: */

/* Cheap: a contact costs a few hundred bytes until it is used. Not for the office's own card. */
int dg_direct_introduce(struct dg_office *office, const char *card, void *contact_context,
                        struct dg_contact **out, struct dg_error *error);

/* Takes a seat in a mailroom (mailroom.h), with the descriptors that its maker passed on. The
 * office owns them from here on. */
int dg_direct_enter_mailroom(struct dg_office *office, int memory_fd, const int *bell_fds,
                             unsigned seats, unsigned own_seat, struct dg_error *error);

/* Says that the contact sits in the same mailroom, so that its messages go through memory. */
void dg_direct_seat(struct dg_contact *contact, unsigned seat);

void dg_direct_start(struct dg_office *office);

void dg_direct_lock(struct dg_office *office);
/* Sends what was posted, unless it is part of a burst and worth holding for at most 1 ms. */
void dg_direct_unlock(struct dg_office *office);

/* The rest need the lock. */

/* Queues a message on a reliable lane, with a head of at most DG_DIRECT_HEAD_LIMIT bytes. It never
 * waits and sets no limit on the queue: flow control is the caller's. Returns 0, -ENOMEM, or the
 * code that ended the connection; a post that fails never also calls its completion, and one that
 * succeeds may call it before it returns. */
int dg_direct_post(struct dg_contact *contact, unsigned lane, const struct dg_parcel *parcel);

/* Drives the engine until done(context), which is asked first and with the lock held. It releases
 * the lock while it sleeps, and several threads may wait. Returns 0, or -ETIMEDOUT at the deadline
 * (DG_NEVER for none). */
int dg_direct_wait(struct dg_office *office, bool (*done)(void *context), void *context,
                   uint64_t deadline_ns);

/* One step of the engine, without waiting. */
void dg_direct_poll(struct dg_office *office);

/* How long callers have spent in those two with nothing to do. */
uint64_t dg_direct_waited_ns(const struct dg_office *office);

/* Has waiting threads ask `done` again, after a change that no message brought. */
void dg_direct_wake(struct dg_office *office);

void dg_direct_stats(const struct dg_contact *contact, struct dg_peer_stats *stats);

#endif
