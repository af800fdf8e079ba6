/* A link's life, its lanes and its counters. */
#include <errno.h>
#include <stdlib.h>

#include "udpconfirm/link_state.h"
#include "udpconfirm/recovery.h"

#define OWN_POOL_SIZE (32 * DG_MIB)
#define LARGEST_DATAGRAM ((size_t)65000)

static const int close_codes[] = {
    [DG_CLOSE_GOODBYE] = -ESHUTDOWN,
    [DG_CLOSE_PROTOCOL] = -EPROTO,
    [DG_CLOSE_TOO_LARGE] = -EMSGSIZE,
    [DG_CLOSE_GAVE_UP] = -ECONNRESET,
};

struct dg_link *dg_link_create_with(const struct dg_link_options *options)
{
    struct dg_link *link = calloc(1, sizeof *link);

    if (!link)
        return NULL;
    link->options = *options;
    link->open_lanes = DG_LANES;
    dg_mtu_init(&link->mtu, DG_BASE_MTU, DG_BASE_MTU);
    link->own_pool.size = OWN_POOL_SIZE;
    if (!options->pool)
        link->options.pool = &link->own_pool;
    return link;
}

struct dg_link *dg_link_create(void (*receive)(void *context, const struct dg_piece *piece),
                               void *context, size_t largest_datagram)
{
    struct dg_link *link =
        dg_link_create_with(&(struct dg_link_options){.receiver = {receive, context}});

    if (!link)
        return NULL;
    dg_link_set_path(link, &(struct dg_link_path){.largest_datagram = largest_datagram});
    if (link->status < 0) {
        dg_link_free(link);
        return NULL;
    }
    return link;
}

void dg_link_free(struct dg_link *link)
{
    if (!link)
        return;
    dg_link_end(link, -ESHUTDOWN);
    for (size_t i = 0; i < DG_LENGTH(link->lanes); i++) {
        if (link->lanes[i]) {
            dg_outlane_free(&link->lanes[i]->out, link->status);
            dg_inlane_free(&link->lanes[i]->in);
            dg_credit_release(&link->lanes[i]->credit, link->options.pool);
        }
    }
    for (size_t i = 0; i < DG_LENGTH(link->lanes); i++)
        free(link->lanes[i]);
    for (size_t i = 0; i < DG_LENGTH(link->lossy_lanes); i++) {
        if (link->lossy_lanes[i])
            dg_lossy_free(link->lossy_lanes[i]);
        free(link->lossy_lanes[i]);
    }
    dg_receipts_free(&link->receipts);
    dg_ledger_free(&link->ledger);
    free(link->congestion);
    free(link);
}

void dg_link_set_path(struct dg_link *link, const struct dg_link_path *path)
{
    const struct dg_congestion_type *suited =
        path->is_stream ? &dg_no_congestion : &dg_default_congestion;
    const struct dg_congestion_type *type = path->congestion ? path->congestion : suited;
    const size_t ceiling = DG_MIN(path->largest_datagram, LARGEST_DATAGRAM);
    struct dg_congestion *congestion = calloc(1, type->state_size);

    if (!congestion) {
        dg_link_end(link, -ENOMEM);
        return;
    }
    dg_recovery_leave_path(link);
    link->is_stream = path->is_stream;
    dg_pacer_init(&link->pacer, DG_BASE_MTU);
    link->stats.rate_bytes_per_s = 0;
    dg_rtt_init(&link->rtt, path->rtt_guess_ns);
    dg_mtu_init(&link->mtu, path->is_stream ? ceiling : DG_BASE_MTU, ceiling);

    free(link->congestion);
    link->congestion = congestion;
    *congestion = (struct dg_congestion){.type = type, .rtt = &link->rtt, .mtu = link->mtu.size};
    type->start(congestion);
}

struct dg_lane *dg_link_lane(struct dg_link *link, unsigned lane)
{
    struct dg_lane **slot = &link->lanes[lane];

    if (!*slot) {
        *slot = calloc(1, sizeof **slot);
        if (!*slot)
            return NULL;
        dg_outlane_init(&(*slot)->out);
        dg_credit_init(&(*slot)->credit);
    }
    return *slot;
}

struct dg_lossy *dg_link_lossy_lane(struct dg_link *link, unsigned lane)
{
    struct dg_lossy **slot = &link->lossy_lanes[lane - DG_FIRST_LOSSY_LANE];

    if (!*slot) {
        *slot = malloc(sizeof **slot);
        if (*slot)
            dg_lossy_init(*slot);
    }
    return *slot;
}

void dg_link_review_lane(struct dg_link *link, unsigned lane)
{
    const bool is_ready = lane < DG_FIRST_LOSSY_LANE
                              ? dg_outlane_is_ready(&link->lanes[lane]->out)
                              : dg_lossy_is_ready(link->lossy_lanes[lane - DG_FIRST_LOSSY_LANE]);

    link->ready_lanes = (link->ready_lanes & ~(1U << lane)) | (unsigned)is_ready << lane;
}

void dg_link_review_credit(struct dg_link *link, unsigned lane)
{
    struct dg_lane *state = link->lanes[lane];

    if (dg_credit_update(&state->credit, link->options.pool, state->in.delivered,
                         dg_inlane_received(&state->in)))
        link->credit_lanes |= 1U << lane;
}

static int push(struct dg_link *link, unsigned lane, const struct dg_parcel *parcel)
{
    if (lane < DG_FIRST_LOSSY_LANE) {
        struct dg_lane *reliable = dg_link_lane(link, lane);

        return reliable ? dg_outlane_push(&reliable->out, parcel) : -ENOMEM;
    }

    struct dg_lossy *lossy = dg_link_lossy_lane(link, lane);
    return lossy ? dg_lossy_push(lossy, parcel) : -ENOMEM;
}

int dg_link_post(struct dg_link *link, unsigned lane, const struct dg_parcel *parcel)
{
    if (link->status < 0)
        return link->status;
    if (lane >= DG_LANES || parcel->head_size > DG_HEAD_LIMIT)
        return -EINVAL;
    if (parcel->body_size >= DG_NUMBER_LIMIT)
        return -EMSGSIZE;

    const int rc = push(link, lane, parcel);
    if (rc == 0)
        dg_link_review_lane(link, lane);
    return rc;
}

int dg_link_send(struct dg_link *link, unsigned lane, const void *data, size_t size)
{
    return dg_link_post(link, lane, &(struct dg_parcel){.body = data, .body_size = size});
}

uint64_t dg_link_backlog(const struct dg_link *link, unsigned lane)
{
    if (lane >= DG_LANES)
        return 0;
    if (lane >= DG_FIRST_LOSSY_LANE) {
        const struct dg_lossy *lossy = link->lossy_lanes[lane - DG_FIRST_LOSSY_LANE];

        return lossy ? lossy->queued_bytes : 0;
    }
    return link->lanes[lane] ? link->lanes[lane]->out.end - link->lanes[lane]->out.confirmed : 0;
}

uint64_t dg_link_unsent(const struct dg_link *link, unsigned lane)
{
    return link->lanes[lane] ? link->lanes[lane]->out.end - link->lanes[lane]->out.unsent : 0;
}

void dg_link_hold(struct dg_link *link, unsigned lane, bool is_held)
{
    if (lane < DG_FIRST_LOSSY_LANE && link->lanes[lane]) {
        link->lanes[lane]->credit.is_held = is_held;
        dg_link_review_credit(link, lane);
    }
}

void dg_link_limit_lanes(struct dg_link *link, unsigned count)
{
    link->open_lanes = count;
}

void dg_link_ping(struct dg_link *link)
{
    link->ping_owed = true;
}

void dg_link_end(struct dg_link *link, int code)
{
    if (link->status == 0)
        link->status = code;
}

int dg_link_status(const struct dg_link *link)
{
    return link->status;
}

int dg_link_close_code(uint64_t reason)
{
    return reason < DG_LENGTH(close_codes) ? close_codes[reason] : -ECONNRESET;
}

size_t dg_link_output_close(struct dg_link *link, uint8_t *out, uint64_t *number)
{
    uint8_t reason = DG_CLOSE_GOODBYE;

    while (reason < DG_CLOSE_GAVE_UP && close_codes[reason] != link->status)
        reason++;

    /* The peer must not think that its last messages were lost. */
    uint8_t *at = out;
    if (link->receipts.next_to_confirm > 0)
        at = dg_receipts_write_ack(&link->receipts, link->now_ns, at);
    *at++ = DG_FRAME_CLOSE;
    *at++ = reason;
    *number = link->next_number++;
    return (size_t)(at - out);
}

size_t dg_link_output_signal(struct dg_link *link, uint8_t *out, size_t size, uint64_t *number)
{
    out[0] = DG_FRAME_SIGNAL;
    *number = link->next_number++;
    return DG_SIGNAL_OVERHEAD + size;
}

uint64_t dg_link_silence_ns(const struct dg_link *link)
{
    return link->silence_ns;
}

size_t dg_link_in_flight(const struct dg_link *link)
{
    return link->ledger.in_flight;
}

size_t dg_link_mtu(const struct dg_link *link)
{
    return link->mtu.size;
}

void dg_link_stats(const struct dg_link *link, struct dg_link_stats *stats)
{
    *stats = link->stats;
    stats->rtt_ns = link->rtt.smoothed_ns;
    stats->min_rtt_ns = link->rtt.min_ns;
    stats->mtu = link->mtu.size;
}
