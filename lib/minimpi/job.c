#include "minimpi/job.h"

#include <errno.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "minimpi/messages/peer.h"
#include "protocol/tuning.h"

static void on_piece(void *job, void *peer, const struct dg_piece *piece)
{
    (void)job;
    mm_peer_deliver(peer, piece);
}

/* A rank that has died or left is the launcher's to report: it knows the first cause. */
static void on_trouble(void *context, void *peer, int code)
{
    const struct mm_job *job = context;

    if (code == -ETIMEDOUT || code == -ECONNRESET || code == -EHOSTUNREACH)
        job->launcher->report_silence(mm_peer_rank(peer));
    else if (code != -ESHUTDOWN)
        mm_fail_job("the connection to rank %d failed: %s", mm_peer_rank(peer), strerror(-code));
}

static uint64_t activity_of(const struct dg_rank_connection *connection)
{
    const struct dg_peer_stats *stats = &connection->stats;

    return stats->plain_bytes + stats->link.sent_packets + stats->link.received_packets;
}

/* Keeps the list sorted, busiest first. It has room for one more than a report. */
static size_t rank_connection(struct dg_rank_connection *list, size_t count,
                              const struct dg_rank_connection *connection)
{
    size_t at = count;

    for (; at > 0 && activity_of(&list[at - 1]) < activity_of(connection); at--)
        list[at] = list[at - 1];
    list[at] = *connection;
    return DG_MIN(count + 1, (size_t)DG_RANK_CONNECTION_LIMIT);
}

static void report_connections(void *context)
{
    struct mm_job *job = context;
    struct dg_rank_connection busiest[DG_RANK_CONNECTION_LIMIT + 1];
    size_t count = 0;
    uint64_t activity = 0;

    if (!job->launcher->report_connections)
        return;
    for (int rank = 0; rank < job->engine.size; rank++) {
        struct dg_rank_connection connection = {.peer_rank = rank};

        if (job->engine.peers[rank].contact)
            dg_direct_stats(job->engine.peers[rank].contact, &connection.stats);
        if (activity_of(&connection) > 0)
            count = rank_connection(busiest, count, &connection);
        activity += activity_of(&connection);
    }
    if (activity != job->reported_activity)
        job->launcher->report_connections(busiest, count, job->engine.traffic);
    job->reported_activity = activity;
}

void mm_job_summarize(const struct mm_job *job, struct dg_summary *summary)
{
    const uint64_t elapsed_ns = dg_now_ns() - job->joined_ns;
    const uint64_t waited_ns = DG_MIN(mm_engine_waited_ns(&job->engine), elapsed_ns);

    if (!job->launcher->report_summary)
        return;
    summary->total.compute_us = (elapsed_ns - waited_ns) / DG_US;
    summary->total.wait_us = waited_ns / DG_US;
    summary->cpu_us = (dg_process_cpu_ns() - job->joined_cpu_ns) / DG_US;
    job->launcher->report_summary(summary);
}

static void on_tick(void *context)
{
    struct mm_job *job = context;

    /* Under a wrapper script, nothing else is left to end this process. */
    if (job->launcher->has_gone && job->launcher->has_gone())
        _exit(1);
    report_connections(job);
    if (job->joined_ns != 0)
        mm_job_summarize(job, &(struct dg_summary){0});
}

static int open_office(struct mm_job *job, struct dg_error *error)
{
    const struct dg_rank_setup *setup = job->setup;
    const struct dg_direct_handler handler = {
        .context = job,
        .piece = on_piece,
        .trouble = on_trouble,
        .tick = on_tick,
    };
    struct dg_office_options options = setup->office;
    struct dg_buffer realm = {0};

    if (dg_buffer_printf(&realm, MM_WIRE_NAME " %s", options.realm ? options.realm : "") < 0)
        return dg_error_no_memory(error);
    options.realm = realm.data;

    const int rc = dg_direct_open(&job->engine.office, &options, &handler, error);
    dg_buffer_free(&realm);
    if (rc < 0 || !setup->relay_card)
        return rc;
    return dg_office_use_relay(job->engine.office, setup->relay_card, setup->relay_pass, error);
}

static int introduce(struct mm_job *job, int rank, uint64_t *host_key, struct dg_error *error)
{
    struct mm_peer *peer = &job->engine.peers[rank];
    const char *card;
    int rc = job->launcher->get(rank, &card, error);

    if (rc == 0)
        *host_key = mm_host_key(card);
    if (rc == 0 && rank != job->engine.rank)
        rc = dg_direct_introduce(job->engine.office, card, peer, &peer->contact, error);
    return rc < 0 ? dg_error_wrap(error, rc, "cannot learn the address of rank %d", rank) : 0;
}

static int learn_network(struct mm_job *job, const uint64_t *host_keys, struct dg_error *error)
{
    const int size = job->engine.size;
    const struct dg_rank_network *table =
        job->launcher->network && size > 1 ? job->launcher->network() : NULL;

    job->table = table;
    job->network = table ? mm_network_new(table, size, true) : mm_network_guess(host_keys, size);
    return job->network ? 0 : dg_error_no_memory(error);
}

static int exchange_cards(struct mm_job *job, struct dg_error *error)
{
    uint64_t *host_keys = calloc(job->engine.size, sizeof *host_keys);
    char card[DG_CARD_SIZE];

    if (!host_keys)
        return dg_error_no_memory(error);
    dg_office_card(job->engine.office, card);

    int rc = job->launcher->put(card, error);
    if (rc == 0)
        rc = job->launcher->fence(error);
    for (int rank = 0; rank < job->engine.size && rc == 0; rank++)
        rc = introduce(job, rank, &host_keys[rank], error);
    if (rc == 0)
        rc = learn_network(job, host_keys, error);
    free(host_keys);
    return rc;
}

static int enter_mailroom(struct mm_job *job, struct dg_error *error)
{
    const struct dg_rank_setup *setup = job->setup;
    unsigned own_seat = 0;

    if (setup->seats == 0)
        return 0;
    while (own_seat < setup->seats && setup->seat_ranks[own_seat] != setup->rank)
        own_seat++;

    const int rc = dg_direct_enter_mailroom(job->engine.office, setup->memory_fd, setup->bell_fds,
                                            setup->seats, own_seat, error);
    for (unsigned seat = 0; seat < setup->seats && rc == 0; seat++)
        if (seat != own_seat)
            dg_direct_seat(job->engine.peers[setup->seat_ranks[seat]].contact, seat);
    return rc;
}

static void start_clocks(struct mm_job *job)
{
    mm_engine_lock(&job->engine);
    job->joined_ns = dg_now_ns();
    job->joined_cpu_ns = dg_process_cpu_ns();
    mm_engine_unlock(&job->engine);
}

int mm_job_join(struct mm_job *job, struct dg_error *error)
{
    int rc = mm_launcher_open(&job->launcher, &job->setup, error);

    if (rc < 0)
        return rc;
    if (mm_engine_init(&job->engine, job->setup->rank, job->setup->size) < 0)
        return dg_error_no_memory(error);
    if (job->setup->size == 1) {
        start_clocks(job);
        return learn_network(job, &(uint64_t){0}, error);
    }

    rc = open_office(job, error);
    if (rc == 0)
        rc = exchange_cards(job, error);
    if (rc == 0)
        rc = enter_mailroom(job, error);
    if (rc < 0)
        return rc;
    start_clocks(job);
    dg_direct_start(job->engine.office);
    return 0;
}

int mm_job_leave(struct mm_job *job, struct dg_error *error)
{
    mm_engine_lock(&job->engine);
    report_connections(job);
    mm_job_summarize(job, &(struct dg_summary){.is_last = true});
    job->joined_ns = 0;
    mm_engine_unlock(&job->engine);

    /* Meanwhile the office's thread delivers what we sent. No rank reaches the fence before its
     * receives are done, so once all have, nothing that is left matters. */
    const int rc = job->launcher->finalize(job->engine.traffic, error);
    if (rc < 0)
        return rc;

    dg_office_close(job->engine.office);
    mm_engine_free(&job->engine);
    free(job->network);
    mm_launcher_close();
    return 0;
}
