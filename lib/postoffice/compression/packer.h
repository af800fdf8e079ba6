/* Puts an office's messages on a connection, in envelopes. A message worth compressing is cut into
 * blocks, which are packed one at a time as the link takes them. */
#ifndef DESKGRID_POSTOFFICE_COMPRESSION_PACKER_H
#define DESKGRID_POSTOFFICE_COMPRESSION_PACKER_H

#include "postoffice/compression/chooser.h"
#include "postoffice/compression/codec.h"
#include "udpconfirm/connection.h"

/* What an office's packers share. Start from {0}. */
struct dg_workbench {
    struct dg_codec codec;
    uint8_t *block; /* DG_BLOCK_SIZE bytes, made on first use */
};

/* NULL if out of memory. */
uint8_t *dg_workbench_block(struct dg_workbench *workbench);
void dg_workbench_free(struct dg_workbench *workbench);

struct dg_packer {
    struct dg_connection *connection;
    struct dg_workbench *workbench;
    struct dg_chooser chooser;
    struct dg_list queues[DG_FIRST_LOSSY_LANE];
    uint64_t queued_bytes[DG_FIRST_LOSSY_LANE];
    size_t queued_count;
    enum dg_compression last_choice;
    uint64_t plain_bytes, packed_bytes;
};

void dg_packer_init(struct dg_packer *packer, struct dg_connection *connection,
                    struct dg_workbench *workbench, enum dg_compression setting);

/* Completes the queued messages with `status`. */
void dg_packer_free(struct dg_packer *packer, int status);

/* Like dg_connection_post. */
int dg_packer_post(struct dg_packer *packer, unsigned lane, const struct dg_parcel *parcel);

/* Whether a lane will soon need its next block. */
bool dg_packer_has_work(const struct dg_packer *packer);

/* Packs a block for each such lane. */
void dg_packer_pump(struct dg_packer *packer);

/* Bytes of that lane that the peer has not yet confirmed. */
uint64_t dg_packer_backlog(const struct dg_packer *packer, unsigned lane);

#endif
