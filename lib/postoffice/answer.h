/* The responder's side of a handshake. A request can be replayed, so it changes nothing: it only
 * makes a half-open session, which joins a line once a packet sealed with it arrives. */
#ifndef DESKGRID_POSTOFFICE_ANSWER_H
#define DESKGRID_POSTOFFICE_ANSWER_H

#include "base/map.h"
#include "postoffice/session.h"
#include "udpconfirm/endpoint.h"

enum {
    DG_HALF_OPEN_LIMIT = 2048, /* beyond it, the oldest goes */
    DG_ANSWER_BUCKETS = 64,
};

struct dg_answerer {
    struct dg_list half_open; /* the oldest first */
    struct dg_map by_request;
    struct dg_alarm timer;
    /* Rate limits: when each bucket is full again. The first are by whether the request came by
     * UDP, and by a hash of its address. */
    uint64_t refilled_ns[2][DG_ANSWER_BUCKETS], udp_refilled_ns;
};

void dg_answerer_init(struct dg_answerer *answerer);
void dg_answerer_free(struct dg_office *office);

void dg_answer_request(struct dg_office *office, const struct dg_path *path,
                       const uint8_t *datagram, size_t size);

/* A half-open session has brought an authentic packet. Returns its line, or NULL after freeing it.
 */
struct dg_line *dg_answer_confirm(struct dg_office *office, struct dg_session *session,
                                  const struct dg_path *path);

/* Drops the half-open sessions of an epoch that has ended, so that none can revive it. */
void dg_answer_withdraw(struct dg_office *office, uint64_t epoch);

#endif
