/* Carries control messages through a post office, on an event loop. It never blocks. */
#ifndef DESKGRID_PROTOCOL_COURIER_H
#define DESKGRID_PROTOCOL_COURIER_H

#include "base/loop.h"
#include "protocol/message.h"

/* No callback runs from within dg_courier_send. */
struct dg_courier_handler {
    /* May take the message's arena. */
    void (*message)(void *context, dg_peer from, struct dg_message *message,
                    const struct dg_letter *letter);
    /* A letter was no message; the codes are those of dg_message_decode. */
    void (*garbled)(void *context, dg_peer from, const struct dg_error *error,
                    const struct dg_letter *letter);
    /* The connection has ended, with a code of dg_office_receive, or because a message could not
     * be sent. */
    void (*gone)(void *context, dg_peer peer, int code);
};

struct dg_courier {
    struct dg_office *office;
    struct dg_loop *loop;
    const struct dg_courier_handler *handler;
    void *context;
    struct dg_watch watch;
    struct dg_list backlogs;
    size_t backlog_size;
    struct dg_timer retry;
};

int dg_courier_open(struct dg_courier *courier, struct dg_loop *loop,
                    const struct dg_office_options *options,
                    const struct dg_courier_handler *handler, void *context,
                    struct dg_error *error);

/* Keeps what the office has no room for, and sends it later. Senders of bulk data bound that with
 * windows of their own; beyond 256 MiB, the peer that is furthest behind is dropped. Returns
 * -EMSGSIZE, with nothing sent, or 0. */
int dg_courier_send(struct dg_courier *courier, dg_peer to, const struct dg_message *message);

/* Messages that are to be sent later, in order. Start from {0}. */
struct dg_mailbag {
    struct dg_buffer letters;
};

/* Returns -EMSGSIZE, with nothing added, or 0. */
int dg_mailbag_add(struct dg_mailbag *bag, dg_peer to, const struct dg_message *message);

/* Whether a message is missing, because memory ran out. */
static inline bool dg_mailbag_has_lost(const struct dg_mailbag *bag)
{
    return bag->letters.failed;
}

void dg_mailbag_free(struct dg_mailbag *bag);

/* Sends them all; to `instead`, unless that is DG_ANYONE. */
void dg_courier_empty(struct dg_courier *courier, struct dg_mailbag *bag, dg_peer instead);

void dg_courier_forget(struct dg_courier *courier, dg_peer peer);

/* Accepts a zeroed courier. */
void dg_courier_close(struct dg_courier *courier);

/* Why a connection ended, to follow the peer's name: "has stopped answering". */
const char *dg_courier_explain(int code);

#endif
