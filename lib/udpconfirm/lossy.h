/* Both ends of a loss-tolerant lane: numbered messages, cut into fragments that are sent once. */
#ifndef DESKGRID_UDPCONFIRM_LOSSY_H
#define DESKGRID_UDPCONFIRM_LOSSY_H

#include "base/buffer.h"
#include "base/list.h"
#include "base/wire.h"
#include "udpconfirm/message.h"
#include "udpconfirm/ranges.h"

enum {
    DG_LOSSY_ASSEMBLIES = 2, /* so that one message's end may cross the next one's start */
};

/* A message of which some fragments have come. */
struct dg_assembly {
    uint64_t number, size;
    struct dg_ranges present;
    struct dg_buffer bytes;
};

struct dg_lossy {
    struct dg_list queue;
    size_t queued_bytes;
    uint64_t next_to_send, next_to_deliver;
    struct dg_assembly assemblies[DG_LOSSY_ASSEMBLIES];
};

void dg_lossy_init(struct dg_lossy *lane);
void dg_lossy_free(struct dg_lossy *lane);

/* Always copies, and so completes at once. Returns 0, -EMSGSIZE or -ENOMEM. */
int dg_lossy_push(struct dg_lossy *lane, const struct dg_parcel *parcel);

static inline bool dg_lossy_is_ready(const struct dg_lossy *lane)
{
    return !dg_list_is_empty(&lane->queue);
}

/* Writes what follows a data frame's type, and returns its end. The lane must be ready. */
uint8_t *dg_lossy_write(struct dg_lossy *lane, uint8_t *out, const uint8_t *end);

/* Reads the same. Returns 0 or -EPROTO. */
int dg_lossy_input(struct dg_lossy *lane, unsigned number, struct dg_reader *reader,
                   const struct dg_receiver *receiver);

#endif
