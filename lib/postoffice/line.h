/* A connection to one contact, from the first handshake to its end. Later handshakes renew its
 * keys, find it a new route, or reveal that the peer has restarted. */
#ifndef DESKGRID_POSTOFFICE_LINE_H
#define DESKGRID_POSTOFFICE_LINE_H

#include "postoffice/dial.h"
#include "postoffice/office.h"
#include "postoffice/routes.h"
#include "postoffice/session.h"

enum {
    DG_LINE_SESSIONS = 4, /* both ends may dial at once, and packets may be late */
};

struct dg_line {
    struct dg_contact *contact;
    struct dg_connection connection;
    uint64_t epoch, peer_epoch; /* the peer's is 0 until the first handshake */
    bool was_used;              /* for messages, and not only for a relay's signals */
    uint64_t reported_silence_ns;
    int end_code; /* while it is being freed, for completions that try to post */

    struct dg_session *sessions[DG_LINE_SESSIONS]; /* the newest first */
    struct dg_session *sending, *receiving;
    struct dg_alarm rekey_timer;
    struct dg_dial dial;
    struct dg_routes routes;
    struct dg_membership membership;

    struct dg_packer packer;
    struct dg_alarm pump_timer;
    struct dg_envelope_reader readers[DG_LANES];
};

/* The contact's line, dialling it if there is none. NULL if out of memory. */
struct dg_line *dg_line_open(struct dg_contact *contact);

/* A line for a handshake that the peer began. */
struct dg_line *dg_line_create(struct dg_contact *contact, uint64_t epoch);

/* Frees the line, and tells the desk. Not from inside the line's own messages. */
void dg_line_end(struct dg_line *line, int code);

/* The same without telling. */
void dg_line_free(struct dg_line *line, int code);

/* The line that a handshake with that key and epoch would go on with; NULL if none. */
struct dg_line *dg_line_find(struct dg_office *office, const uint8_t key[DG_KEY_SIZE],
                             uint64_t peer_epoch);

/* Takes a session, which is already among the office's, and sends with it from now on. */
void dg_line_attach(struct dg_line *line, struct dg_session *session, uint64_t peer_epoch);

/* Like dg_connection_post, opening the line if need be. */
int dg_line_post(struct dg_contact *contact, unsigned lane, const struct dg_parcel *parcel);

/* Like dg_endpoint_keep, except that a stranger's streams stay on trial. */
void dg_line_keep_path(const struct dg_line *line, const struct dg_path *path);

/* Whether any message is still unconfirmed. */
bool dg_line_has_backlog(const struct dg_line *line);

/* Takes note of how long the peer has been silent, and may end the line. */
void dg_line_check_patience(struct dg_line *line, uint64_t silence_ns);

#endif
