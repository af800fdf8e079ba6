/* Messages as they go into a link and come out of it. A message is a short head, which the
 * receiver gets in one piece, and a body of any size. */
#ifndef DESKGRID_UDPCONFIRM_MESSAGE_H
#define DESKGRID_UDPCONFIRM_MESSAGE_H

#include <stdbool.h>

#include <deskgrid/udpconfirm.h>

#include "base/wire.h"

enum {
    DG_HEAD_LIMIT = 80,
};

/* Embed one in your request. It is called once, when the body is no longer needed: with 0, or
 * with the code that ended the connection. */
struct dg_completion {
    void (*call)(struct dg_completion *completion, int status);
};

struct dg_parcel {
    const void *head; /* always copied */
    size_t head_size;
    const void *body;
    size_t body_size;
    /* NULL: the body is copied. Otherwise it is lent, and is sent and resent from where it is. */
    struct dg_completion *completion;
};

/* For keeping a parcel beyond the call: the room that its copied parts need, and the copying. */
static inline size_t dg_parcel_kept_size(const struct dg_parcel *parcel)
{
    return parcel->head_size + (parcel->completion ? 0 : parcel->body_size);
}

static inline void dg_parcel_keep(struct dg_parcel *kept, const struct dg_parcel *parcel,
                                  uint8_t *room)
{
    *kept = *parcel;
    kept->head = room;
    room = dg_put_bytes(room, parcel->head, parcel->head_size);
    if (!parcel->completion) {
        kept->body = room;
        dg_put_bytes(room, parcel->body, parcel->body_size);
    }
}

/* Where a link's messages go. */
struct dg_receiver {
    void (*piece)(void *context, const struct dg_piece *piece);
    void *context;
};

static inline bool dg_piece_is_last(const struct dg_piece *piece)
{
    return piece->offset + piece->size == piece->body_size;
}

#endif
