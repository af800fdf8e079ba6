/* Reaching the master: where, how patiently, and what to say when it fails. */
#ifndef DESKGRID_PROTOCOL_REACH_H
#define DESKGRID_PROTOCOL_REACH_H

#include <stdbool.h>

#include "base/error.h"

enum {
    DG_MASTER_PORT = 7411,
    /* With the office's keep-alive, silence shows within a quarter more than this. */
    DG_POOL_PATIENCE_MS = 10000,
    /* The parts of a private pool are one process, which can only fall silent as a whole: under
     * Ctrl-Z, say. */
    DG_PRIVATE_PATIENCE_MS = 24 * 24 * 3600 * 1000,
    /* How long someone at a terminal is left waiting for a master that may not be there. */
    DG_FIRST_CONTACT_MS = 5000,
};

/* Says that the master with that card does not answer, and returns -EHOSTUNREACH. */
int dg_error_unreachable(struct dg_error *error, const char *card);

/* The text of an <error>, or something to say if it has none. */
static inline const char *dg_refusal_text(const char *text)
{
    return *text ? text : "it was refused, with no reason given";
}

/* The master's <error>, or else why its message could not be read. Where the cause is that the two
 * are of different releases, these say which side to upgrade. */
int dg_error_refused(struct dg_error *error, const char *card, const char *text, bool is_bad_input);
int dg_error_garbled(struct dg_error *error, const char *card, const struct dg_error *cause);

#endif
