/* The desk of an ordinary office: it keeps letters until they are fetched, within a budget.
 *
 * Over the budget, a lane that holds more than a little gets no more credit. Two kinds go on even
 * so, or a large letter could never be finished: those of a peer for whom a caller waits by name,
 * and one other at a time. In a guarded office all unfinished letters go on, since a peer might
 * never finish its own; there each party has a limit instead. */
#ifndef DESKGRID_POSTOFFICE_MAILBOX_H
#define DESKGRID_POSTOFFICE_MAILBOX_H

#include "postoffice/letter.h"
#include "postoffice/office.h"

/* One lane of one peer. */
struct dg_tray {
    struct dg_list in_held;
    struct dg_inbox *inbox;
    struct dg_letter *arriving;
    struct dg_letter *newest; /* of this connection, while it is unfetched */
    size_t unfetched;         /* the cost of its whole letters */
    uint64_t dropped;         /* on a loss-tolerant lane, since the last that was kept */
};

/* What the mailbox has of one peer. */
struct dg_inbox {
    struct dg_contact *contact;
    struct dg_pile *pile;
    size_t cost;         /* its part of the pile's */
    uint64_t plain_size; /* of all the letters that it has begun */
    struct dg_list letters;
    struct dg_letter *notice; /* made in advance, so that an end can always be told */
    struct dg_tray trays[DG_LANES];
    unsigned waiters;
    unsigned ends; /* how many connections have ended, and the last one's reason */
    int end_code;
    int loss_code; /* why letters were lost, until a flush reports it */
};

struct dg_mailbox {
    struct dg_office *office;
    size_t letter_limit, budget;
    size_t unfetched, arriving;
    struct dg_pile common; /* of the contacts that have no party */
    struct dg_list piles;  /* those that have letters, in the order of their turns */
    struct dg_list held;
    struct dg_tray *favourite;
    int loss_code;
    int ready_fd; /* -1 until it is asked for */
};

/* Gives the office a mailbox as its desk. Returns 0 or -ENOMEM. */
int dg_mailbox_create(struct dg_office *office, const struct dg_office_options *options);

/* Makes it ready for a connection. NULL if out of memory. */
struct dg_inbox *dg_mailbox_inbox(struct dg_contact *contact);

/* Takes out the oldest letter or notice, of one inbox or (NULL) of all, and sets *sender. After a
 * guest's notice, its contact is gone. Returns 0, -EAGAIN if there is none, or -ENOMEM. */
int dg_mailbox_take(struct dg_mailbox *mailbox, struct dg_inbox *inbox, dg_peer *sender,
                    struct dg_letter **out);

/* From now on, what the contact has sent and will send lies on that pile. */
void dg_mailbox_move(struct dg_contact *contact, struct dg_pile *pile);
size_t dg_mailbox_cost(const struct dg_contact *contact);

/* Lets held lanes go on where they now may. */
void dg_mailbox_review(struct dg_mailbox *mailbox);

/* See dg_office_fd. */
int dg_mailbox_fd(struct dg_mailbox *mailbox);

#endif
