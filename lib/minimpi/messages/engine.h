/* Sends and receives between the ranks of a job, which it knows by their rank in MPI_COMM_WORLD.
 *
 * The engine hangs on the lock and the thread of the office, if there is one. Hold the lock for
 * all but _init, _free and _lock. Running out of memory here ends the job, since a message that
 * has arrived cannot be refused. */
#ifndef DESKGRID_MINIMPI_MESSAGES_ENGINE_H
#define DESKGRID_MINIMPI_MESSAGES_ENGINE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "minimpi/datatypes/datatype.h"
#include "minimpi/messages/match.h"
#include "minimpi/messages/pool.h"
#include "postoffice/direct.h"
#include "protocol/rank_link.h"

/* Up to here a copy of a message costs less than waiting for the acknowledgement of a loan. */
#define MM_COPY_LIMIT (64 * DG_KIB)

enum mm_mode {
    MM_STANDARD,
    MM_SYNCHRONOUS,
    MM_COPIED, /* standard, but it copies large data too, and so needs no acknowledgement */
};

/* The data of a message that comes in parts. */
struct mm_inflow {
    struct dg_list in_peer;
    uint64_t filled, size;
    bool is_early; /* it belongs to an arrival, and not yet to a receive */
};

/* A message that came before its receive. */
struct mm_arrival;

/* One send or receive. Fill in the first three fields, and keep it in place until it is done. */
struct mm_transfer {
    struct mm_span data;
    struct mm_label label; /* a receive's pattern is replaced by the label of its message */
    /* Optional. The engine's last use of the transfer, maybe before the call that started it
     * returns. It may start other transfers. */
    void (*finished)(struct mm_transfer *transfer);

    atomic_bool done;
    bool cancelled;
    uint64_t message_size; /* of a receive; more than data.size if the message was truncated */

    union {
        struct {
            struct dg_completion completion;
            struct mm_peer *peer;
            uint64_t ticket;
            unsigned awaited; /* events: the end of the data, the receiver's answers */
            bool offered;     /* and not yet matched */
            bool may_lend, lent, was_recalled;
            size_t posted; /* of data that goes in parts */
            struct dg_list in_outflow, in_recalls;
        } send;
        struct {
            struct mm_posted posted;
            bool unmatched;
            struct mm_inflow inflow;
        } receive;
    };
};

/* Needs no lock. Once it is true, a transfer without `finished` is its owner's again. */
static inline bool mm_transfer_is_done(struct mm_transfer *transfer)
{
    return atomic_load_explicit(&transfer->done, memory_order_acquire);
}

/* Marks it as done, and calls its `finished`. */
static inline void mm_transfer_finish(struct mm_transfer *transfer)
{
    void (*finished)(struct mm_transfer *) = transfer->finished;

    atomic_store_explicit(&transfer->done, true, memory_order_release);
    if (finished)
        finished(transfer);
}

/* Work that calls the program's own code, and so is only for a thread of the program's that waits
 * or polls. It is run with the lock, which it may release meanwhile. */
struct mm_chore {
    struct dg_list in_engine;
    void (*run)(struct mm_chore *chore);
};

struct mm_engine {
    struct dg_office *office; /* NULL in a job of one rank */
    struct mm_peer *peers;
    struct dg_rank_traffic *traffic; /* by rank */
    uint64_t random;
    struct dg_list chores;
    int rank, size;
    size_t full_credit;
    struct dg_map unanswered; /* sends that wait for MM_MATCHED, by rank and ticket */
    struct mm_pool arrivals, parts;
    struct mm_matcher matcher;
    /* The processor time that has gone into waiting, while a performance agent asks for that. */
    atomic_bool times_cpu;
    uint64_t waiting_cpu_ns;
    /* Whether several of the program's threads may call at once. The other two
     * then stand in for a missing office. */
    bool is_shared;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

/* Returns 0 or -ENOMEM. */
int mm_engine_init(struct mm_engine *engine, int rank, int size);
/* After the office is closed. */
void mm_engine_free(struct mm_engine *engine);

/* Lets several of the program's threads call at once. Call it first, without the lock. */
void mm_engine_share(struct mm_engine *engine);

static inline void mm_engine_lock(struct mm_engine *engine)
{
    if (engine->office)
        dg_direct_lock(engine->office);
    else if (engine->is_shared)
        pthread_mutex_lock(&engine->lock);
}

static inline void mm_engine_unlock(struct mm_engine *engine)
{
    if (engine->office)
        dg_direct_unlock(engine->office);
    else if (engine->is_shared)
        pthread_mutex_unlock(&engine->lock);
}

void mm_engine_add_chore(struct mm_engine *engine, struct mm_chore *chore);
void mm_engine_do_chores(struct mm_engine *engine);

static inline void mm_engine_poll(struct mm_engine *engine)
{
    if (engine->office)
        dg_direct_poll(engine->office);
    if (!dg_list_is_empty(&engine->chores))
        mm_engine_do_chores(engine);
}

/* Makes progress until done(context). Returns false if that can never come, because the job has
 * no other rank and the program no other thread. */
bool mm_engine_wait(struct mm_engine *engine, bool (*done)(void *context), void *context);

static inline uint64_t mm_engine_waited_ns(const struct mm_engine *engine)
{
    return engine->office ? dg_direct_waited_ns(engine->office) : 0;
}

/* Has the program's other threads look again, after a change that no other rank brought. */
void mm_engine_wake(struct mm_engine *engine);

/* Books a message of the program's, by which its next run is placed. */
static inline void mm_count_traffic(struct mm_engine *engine, int to, size_t size)
{
    engine->traffic[to].messages++;
    engine->traffic[to].bytes += size;
}

void mm_send(struct mm_engine *engine, struct mm_transfer *send, int to, enum mm_mode mode);

/* A standard send that needs no transfer, because it is small, dense and within the credit. Returns
 * false, having done nothing, for any other. */
bool mm_send_at_once(struct mm_engine *engine, const struct mm_span *data, struct mm_label label,
                     int to);

/* For a send whose end the program will not see. It may then learn from a third rank that the
 * message has arrived, and free the data, while the office would still resend from it. So this
 * waits until a loan is back, and prevents a later one. */
void mm_send_stop_lending(struct mm_engine *engine, struct mm_transfer *send);

/* Makes a send that is done, and by which the message of another can be cancelled. */
void mm_send_stand_in(struct mm_transfer *stand_in, const struct mm_transfer *send);

/* Asks the receiver to drop the message. Even a send that was done is pending until the answer,
 * which sets `cancelled` unless a receive was first. */
void mm_cancel_send(struct mm_transfer *send);

/* Whether a message of that size would leave now, without waiting for its receive. */
bool mm_has_credit(const struct mm_engine *engine, int to, size_t size);

void mm_receive(struct mm_engine *engine, struct mm_transfer *receive);

/* Finishes the receive as `cancelled`, if no message has matched it yet. */
void mm_cancel_receive(struct mm_engine *engine, struct mm_transfer *receive);

/* Finds and describes the message that a receive with this pattern would get now, or gives NULL. */
struct mm_arrival *mm_probe(struct mm_engine *engine, struct mm_label pattern,
                            struct mm_label *label, uint64_t *size);

/* Hides a message that was just found from all receives but mm_receive_claimed. */
void mm_claim(struct mm_arrival *arrival);
void mm_receive_claimed(struct mm_arrival *arrival, struct mm_transfer *receive);

#endif
