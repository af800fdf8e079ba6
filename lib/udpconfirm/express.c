#include "udpconfirm/express.h"

#include "base/clock.h"
#include "base/macros.h"

enum {
    WINNING_LEAD = 200,
    /* In one period: more than a gigabit carries. */
    FAST_BULK_BYTES = 32 << 20,
};

#define REVIEW_PERIOD_NS (200 * DG_MS)

/* A spool is memory that an idle program should not keep. */
static void review(struct dg_alarm *timer)
{
    struct dg_express *express = DG_OWNER(timer, struct dg_express, review_timer);

    if (express->bulk_bytes < FAST_BULK_BYTES) {
        dg_spool_close(express->spool);
        express->spool = NULL;
    }
    express->bulk_bytes = 0;
    if (express->spool)
        dg_engine_set_timer(express->engine, timer,
                            dg_engine_now_ns(express->engine) + REVIEW_PERIOD_NS);
}

void dg_express_init(struct dg_express *express, struct dg_engine *engine)
{
    *express = (struct dg_express){.engine = engine};
    dg_alarm_init(&express->review_timer, review);
}

void dg_express_free(struct dg_express *express)
{
    dg_socket_close(express->socket);
    dg_spool_close(express->spool);
}

/* Boyer and Moore's vote for a majority. */
void dg_express_vote(struct dg_express *express, const struct dg_path *path)
{
    if (express->lead == 0)
        express->candidate = *path;
    if (!dg_address_equal(&path->remote, &express->candidate.remote))
        express->lead--;
    else if (express->lead < WINNING_LEAD)
        express->lead++;
}

bool dg_express_has_winner(const struct dg_express *express)
{
    return express->lead == WINNING_LEAD;
}

void dg_express_serve(struct dg_express *express, struct dg_socket *shared,
                      const struct dg_path *path)
{
    dg_socket_close(express->socket);
    express->socket = dg_socket_open_beside(shared, &path->remote, &path->local);
    express->path = *path;
    express->lead = 0;
}

static void count_bulk(struct dg_express *express, size_t size)
{
    const bool was_fast = express->bulk_bytes >= FAST_BULK_BYTES;

    if (express->review_timer.due_ns == DG_NEVER)
        dg_engine_set_timer(express->engine, &express->review_timer,
                            dg_engine_now_ns(express->engine) + REVIEW_PERIOD_NS);
    express->bulk_bytes += size;
    if (!express->spool && !was_fast && express->bulk_bytes >= FAST_BULK_BYTES)
        express->spool = dg_spool_open();
}

bool dg_express_send(struct dg_express *express, const struct dg_batch *batch, size_t in_flight)
{
    if (!express->socket || !dg_address_equal(&batch->remote, &express->path.remote) ||
        !dg_address_equal(&batch->local, &express->path.local))
        return false;
    if (batch->size >= DG_SPOOL_LEAST_BATCH &&
        dg_socket_offloads(express->socket, &batch->remote)) {
        count_bulk(express, batch->size);
        if (express->spool && in_flight <= DG_SPOOL_DEPTH &&
            dg_spool_send(express->spool, dg_socket_fd(express->socket), batch))
            return true;
    }
    /* A connected socket also fails for old ICMP errors, and when its address has gone. */
    return dg_socket_send(express->socket, batch) == 0;
}
