/* Pairing requests for resources with offers of them.
 *
 * One call is one round, and nothing is kept between rounds: the caller brings the requests that
 * still wait to the next. No I/O and no clock. Errors are -EINVAL or -ENOMEM. */
#ifndef DESKGRID_MATCHMAKING_H
#define DESKGRID_MATCHMAKING_H

#include <deskgrid/placement.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An offer or a request. An offer fits a request if neither has expired and it is at least as large
 * in all four amounts. Those are finite and 0 or more, in any units that both sides share. */
struct dg_resources {
    double cpu, memory, bandwidth, disk;
    uint64_t expiry; /* the first moment at which it is void; UINT64_MAX for never */
    size_t host;     /* where it is, or comes from; only "least-distance" reads it */
};

/* Start from {0}. Both lists are oldest first, and hold at most 16,777,216 items. */
struct dg_match_round {
    const char *policy; /* "first" (the default), "least-difference", "least-distance" or "batch" */
    uint64_t now;
    const struct dg_resources *offers, *requests;
    size_t offer_count, request_count;

    const struct dg_hosts *hosts; /* the latencies, for "least-distance" */
};

#define DG_MATCH_WAITS SIZE_MAX
#define DG_MATCH_EXPIRED (SIZE_MAX - 1)

/* 0 if dg_match knows the policy. The error lists those that it knows. */
int dg_match_check_policy(const char *policy, struct dg_error *error);

/* Writes to offer_of[request] the offer that it uses up, or one of the two values above. */
int dg_match(const struct dg_match_round *round, size_t *offer_of, struct dg_error *error);

#ifdef __cplusplus
}
#endif

#endif
