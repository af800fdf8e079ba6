/* The route of a line. A handshake gives the first. After that a review looks for a better one
 * while the line is on TCP or the relay, and follows a peer whose packets come from somewhere new.
 *
 * A review sends a sealed challenge along each candidate, and trusts only those along which the
 * response returns. Challenges to a peer's outside address are what punches the hole in NAT. */
#ifndef DESKGRID_POSTOFFICE_ROUTES_H
#define DESKGRID_POSTOFFICE_ROUTES_H

#include "postoffice/office.h"

enum {
    DG_CANDIDATE_LIMIT = 2 * DG_CARD_ADDRESS_LIMIT + 4,
};

struct dg_routes {
    struct dg_alarm review_timer, verdict_timer;
    uint64_t nonce;
    uint64_t review_ns, interval_ns; /* the last review, and the least time to the next */
    bool current_was_heard;          /* since then */
    unsigned comparisons_left;       /* reviews that look for a nearer address of the peer */
    bool has_sighting, has_fallback;
    struct dg_path sighting;   /* where the peer's packets came from instead */
    struct dg_path fallback;   /* proved in this review, but no better than the current one */
    struct dg_address outside; /* the peer as its relay sees it; port 0 if unknown */
};

void dg_routes_init(struct dg_routes *routes);
void dg_routes_stop(struct dg_line *line);

/* The current path, and the others that are no worse than `worst`. Returns how many. */
size_t dg_routes_candidates(const struct dg_line *line, enum dg_carrier worst,
                            struct dg_path paths[DG_CANDIDATE_LIMIT]);

/* Moves the line to a path that has been proved. */
void dg_routes_adopt(struct dg_line *line, const struct dg_path *path, uint64_t rtt_ns);

/* An authentic, fresh packet came that way. */
void dg_routes_heard(struct dg_line *line, const struct dg_path *path);

/* Takes what follows the kind of a challenge or a response. */
void dg_routes_take_signal(struct dg_line *line, const struct dg_path *path,
                           enum dg_signal_kind kind, struct dg_reader *reader);

enum dg_route dg_routes_kind(const struct dg_line *line);

#endif
