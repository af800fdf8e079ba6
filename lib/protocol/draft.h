/* A file that is being received. It lies beside its path until it is whole and has its hash. */
#ifndef DESKGRID_PROTOCOL_DRAFT_H
#define DESKGRID_PROTOCOL_DRAFT_H

#include <sys/types.h>

#include "protocol/hash.h"

/* A lasting draft has the hash after this, and any other has random letters. */
#define DG_DRAFT_PREFIX ".deskgrid-"

struct dg_draft;

/* These return 0 or -errno. `path` must outlive the draft. */

/* Starts an empty draft. */
int dg_draft_start(struct dg_draft **out, const char *path);

/* Takes up the lasting draft of a file with that hash and size, or starts it. While someone else
 * has that, it starts an ordinary one. */
int dg_draft_resume(struct dg_draft **out, const char *path, const char *hash, uint64_t size);

/* How many bytes it had when it was taken up. They must be reviewed before any is appended. */
uint64_t dg_draft_inherited(const struct dg_draft *draft);
int dg_draft_review(struct dg_draft *draft, size_t size);

int dg_draft_append(struct dg_draft *draft, const void *data, size_t size);

/* Moves it to its path. -EBADMSG if it has another hash. Then it can only be closed. */
int dg_draft_publish(struct dg_draft *draft, const char *hash, mode_t mode);

/* Removes it, unless it is published or lasting. Both accept NULL. */
void dg_draft_close(struct dg_draft *draft);
/* Removes a lasting one too. */
void dg_draft_discard(struct dg_draft *draft);

#endif
