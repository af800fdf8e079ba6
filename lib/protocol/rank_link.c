#include "protocol/rank_link.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "protocol/frame.h"
#include "protocol/reach.h"

struct dg_rank_link {
    int fd;
    pthread_mutex_t sending;
    struct dg_buffer in;
    struct dg_rank_setup setup;
    struct dg_rank_network network;
    struct dg_message setup_message, cards_message;
};

static int tell(struct dg_rank_link *link, const struct dg_message *message)
{
    pthread_mutex_lock(&link->sending);
    const int rc = dg_frame_send(link->fd, message, 0);
    pthread_mutex_unlock(&link->sending);
    return rc;
}

static void mention(struct dg_rank_link *link, const struct dg_message *message)
{
    if (pthread_mutex_trylock(&link->sending) != 0)
        return;
    dg_frame_send(link->fd, message, MSG_DONTWAIT);
    pthread_mutex_unlock(&link->sending);
}

static int receive(struct dg_rank_link *link, struct dg_message *message, struct dg_error *error)
{
    for (;;) {
        size_t used = 0;
        int rc = dg_frame_read(&link->in, &used, message, error);

        dg_buffer_consume(&link->in, used);
        if (rc != -EAGAIN)
            return rc;
        rc = dg_frame_receive(link->fd, &link->in);
        if (rc < 0)
            return dg_error_set(error, rc, "the slave has gone");
    }
}

static int ask(struct dg_rank_link *link, const struct dg_message *question,
               enum dg_message_type wanted, struct dg_message *answer, struct dg_error *error)
{
    int rc = tell(link, question);

    if (rc < 0)
        return dg_error_set(error, rc, "the slave has gone");
    while ((rc = receive(link, answer, error)) == 0 && answer->type != wanted) {
        if (answer->type == DG_MSG_ERROR)
            rc = dg_error_set(error, -EPROTO, "%s", dg_refusal_text(answer->error.text));
        dg_arena_free(&answer->arena);
        if (rc < 0)
            break;
    }
    return rc;
}

/* A program that this rank starts is not the rank, so it inherits none of this. */
static int claim_descriptor(const char *text, int *fd, struct dg_error *error)
{
    struct stat status;
    uint64_t number;

    if (!dg_parse_whole(text, INT_MAX, &number) || fstat((int)number, &status) < 0 ||
        !S_ISSOCK(status.st_mode))
        return dg_error_set(error, -EBADF,
                            DG_LINK_VARIABLE "=%.20s names no open socket: whatever starts the "
                                             "program must leave inherited descriptors open",
                            text);
    *fd = (int)number;
    fcntl(*fd, F_SETFD, FD_CLOEXEC);
    unsetenv(DG_LINK_VARIABLE);
    return 0;
}

static bool is_within_job(const struct dg_rank_link *link)
{
    const struct dg_setup *told = &link->setup_message.setup;

    for (size_t i = 0; i < told->seats.count; i++)
        if (told->seats.items[i].rank >= told->size)
            return false;
    return link->setup_message.rank < told->size;
}

static int adopt_setup(struct dg_rank_link *link, struct dg_error *error)
{
    const struct dg_setup *told = &link->setup_message.setup;
    const size_t seats = told->seats.count;
    int *numbers = dg_arena_array(&link->setup_message.arena, 2 * seats, sizeof *numbers);

    if (!numbers)
        return dg_error_no_memory(error);
    if (!is_within_job(link))
        return dg_error_set(error, -EPROTO, "the slave has named a rank that the job lacks");
    link->setup = (struct dg_rank_setup){
        .rank = (int)link->setup_message.rank,
        .size = (int)told->size,
        .slave_name = told->slave,
        .office = {.listen = told->listen,
                   .first_port = (uint16_t)told->first_port,
                   .last_port = (uint16_t)told->last_port,
                   .realm = told->realm,
                   .patience_ms = told->patience_ms,
                   .compression = told->compression,
                   .transport = told->transport},
        .relay_card = told->relay_card,
        .relay_pass = told->relay_pass,
        .seats = (unsigned)seats,
        .seat_ranks = numbers,
        .bell_fds = numbers + seats,
        .memory_fd = seats > 0 ? (int)told->memory_fd : -1,
    };
    for (size_t i = 0; i < seats; i++) {
        numbers[i] = (int)told->seats.items[i].rank;
        numbers[seats + i] = (int)told->seats.items[i].bell_fd;
        fcntl(link->setup.bell_fds[i], F_SETFD, FD_CLOEXEC);
    }
    if (seats > 0)
        fcntl(link->setup.memory_fd, F_SETFD, FD_CLOEXEC);
    return 0;
}

int dg_rank_link_open(struct dg_rank_link **out, const struct dg_rank_setup **setup,
                      struct dg_error *error)
{
    const char *variable = getenv(DG_LINK_VARIABLE);
    if (!variable)
        return dg_error_set(error, -ENOENT, "no slave started this program");

    struct dg_rank_link *link = calloc(1, sizeof *link);
    if (!link)
        return dg_error_no_memory(error);
    link->fd = -1;
    pthread_mutex_init(&link->sending, NULL);

    int rc = claim_descriptor(variable, &link->fd, error);
    if (rc == 0)
        rc = ask(link, &(struct dg_message){.type = DG_MSG_INIT}, DG_MSG_SETUP,
                 &link->setup_message, error);
    if (rc == 0)
        rc = adopt_setup(link, error);
    if (rc < 0) {
        dg_rank_link_close(link);
        return rc;
    }
    *out = link;
    *setup = &link->setup;
    return 0;
}

/* Whether the text is `count` numbers below the limit, with a space after each. */
static bool read_numbers(const char *text, size_t count, size_t limit, unsigned *numbers)
{
    for (size_t i = 0; text && i < count; i++) {
        char *end;
        const unsigned long number = strtoul(text, &end, 10);

        numbers[i] = (unsigned)number;
        text = end > text && number < limit ? end : NULL;
    }
    return text != NULL;
}

static int adopt_network(struct dg_rank_link *link, struct dg_error *error)
{
    const struct dg_cards *told = &link->cards_message.cards;
    struct dg_arena *arena = &link->cards_message.arena;
    const size_t ranks = (size_t)link->setup.size;
    const size_t hosts = told->hosts;
    const size_t cells = hosts <= DG_NETWORK_HOST_LIMIT ? hosts * hosts : 0;
    unsigned *host_of = dg_arena_array(arena, ranks, sizeof *host_of);
    float *figures = dg_arena_array(arena, 2 * cells, sizeof *figures);

    if (!host_of || !figures)
        return dg_error_no_memory(error);
    if (hosts > ranks || !read_numbers(told->host_of, ranks, hosts, host_of))
        return 0;
    link->network = (struct dg_rank_network){.hosts = told->hosts, .host_of = host_of};

    unsigned *table = dg_arena_array(arena, 2 * cells, sizeof *table);
    if (!table)
        return dg_error_no_memory(error);
    if (cells == 0 || !read_numbers(told->rtt_us, cells, UINT_MAX, table) ||
        !read_numbers(told->kb_per_s, cells, UINT_MAX, table + cells))
        return 0;
    for (size_t i = 0; i < cells; i++) {
        figures[i] = (float)table[i];
        figures[cells + i] = 1000 * (float)table[cells + i];
    }
    link->network.rtt_us = figures;
    link->network.bytes_per_s = figures + cells;
    return 0;
}

const struct dg_rank_network *dg_rank_link_network(const struct dg_rank_link *link)
{
    return link->network.hosts > 0 ? &link->network : NULL;
}

int dg_rank_link_exchange(struct dg_rank_link *link, const char *card, const char *const **cards,
                          struct dg_error *error)
{
    const struct dg_texts *all = &link->cards_message.cards.cards;
    const int rc = ask(link, &(struct dg_message){.type = DG_MSG_JOINED, .joined = {card}},
                       DG_MSG_CARDS, &link->cards_message, error);

    if (rc < 0)
        return rc;
    if (all->count != (size_t)link->setup.size)
        return dg_error_set(error, -EPROTO, "got %zu cards for %d ranks", all->count,
                            link->setup.size);
    *cards = all->items;
    return adopt_network(link, error);
}

/* On a wired network, a message takes about as long as 16 KiB more in one. */
static uint64_t burden_of(const struct dg_flow *flow)
{
    return flow->messages + flow->bytes / (16 * DG_KIB);
}

/* `list` has room for one more than the limit. Among equals it keeps the ranks that follow this
 * one, so that no rank seems more popular than it is. */
static struct dg_flows busiest_flows(const struct dg_rank_link *link,
                                     const struct dg_rank_traffic *traffic, struct dg_flow *list,
                                     size_t limit)
{
    size_t count = 0;

    for (int step = 1; step < link->setup.size; step++) {
        const int peer = (link->setup.rank + step) % link->setup.size;
        const struct dg_flow flow = {(unsigned)peer, traffic[peer].messages, traffic[peer].bytes};
        size_t at = count;

        if (flow.messages == 0)
            continue;
        for (; at > 0 && burden_of(&list[at - 1]) < burden_of(&flow); at--)
            list[at] = list[at - 1];
        list[at] = flow;
        count = DG_MIN(count + 1, limit);
    }
    return (struct dg_flows){list, count};
}

int dg_rank_link_finalize(struct dg_rank_link *link, const struct dg_rank_traffic *traffic,
                          struct dg_error *error)
{
    struct dg_flow flows[DG_RANK_FLOW_LIMIT + 1];
    const struct dg_message question = {
        .type = DG_MSG_FINALIZING,
        .finalizing = {busiest_flows(link, traffic, flows, DG_RANK_FLOW_LIMIT)},
    };
    struct dg_message answer;

    return ask(link, &question, DG_MSG_FINALIZED, &answer, error);
}

void dg_rank_link_abort(struct dg_rank_link *link, int code, const char *reason)
{
    char cause[512];

    if (reason)
        snprintf(cause, sizeof cause, "failed: %s", reason);
    else
        snprintf(cause, sizeof cause, "called MPI_Abort with code %d", code);
    tell(link,
         &(struct dg_message){.type = DG_MSG_ABORTED, .aborted = {code & 0xff, .cause = cause}});
}

void dg_rank_link_report_silence(struct dg_rank_link *link, int peer_rank)
{
    tell(link, &(struct dg_message){.type = DG_MSG_SILENCE, .silence = {(unsigned)peer_rank}});
}

static struct dg_connection_view view_connection(const struct dg_rank_connection *connection)
{
    const struct dg_peer_stats *stats = &connection->stats;

    return (struct dg_connection_view){
        .peer = (unsigned)connection->peer_rank,
        .route = stats->route,
        .cipher = stats->cipher,
        .compression = stats->compression,
        .rtt_us = stats->link.rtt_ns / DG_US,
        .sent_packets = stats->link.sent_packets,
        .lost_packets = stats->link.lost_packets,
        .resent_packets = stats->link.resent_packets,
        .plain_bytes = stats->plain_bytes,
        .packed_bytes = stats->packed_bytes,
        .kb_per_s = stats->link.rate_bytes_per_s / 1000,
    };
}

void dg_rank_link_report_connections(struct dg_rank_link *link,
                                     const struct dg_rank_connection *connections, size_t count,
                                     const struct dg_rank_traffic *traffic)
{
    struct dg_connection_view views[DG_RANK_CONNECTION_LIMIT];
    struct dg_flow flows[DG_RANK_CONNECTION_LIMIT + 1];
    const struct dg_message report = {
        .type = DG_MSG_CONNECTIONS,
        .connections = {{views, DG_MIN(count, DG_LENGTH(views))},
                        busiest_flows(link, traffic, flows, DG_RANK_CONNECTION_LIMIT)},
    };

    for (size_t i = 0; i < report.connections.connections.count; i++)
        views[i] = view_connection(&connections[i]);
    mention(link, &report);
}

void dg_rank_link_report_summary(struct dg_rank_link *link, const struct dg_summary *summary)
{
    mention(link, &(struct dg_message){.type = DG_MSG_SUMMARY, .summary = *summary});
}

bool dg_rank_link_take_advice(struct dg_rank_link *link, struct dg_message *advice)
{
    for (;;) {
        struct pollfd end = {.fd = link->fd, .events = POLLIN};
        size_t used = 0;
        const int rc = dg_frame_read(&link->in, &used, advice, NULL);

        dg_buffer_consume(&link->in, used);
        if (rc == 0 && advice->type == DG_MSG_ADVICE)
            return true;
        if (rc == 0)
            dg_arena_free(&advice->arena);
        else if (rc != -EAGAIN || poll(&end, 1, 0) <= 0 ||
                 dg_frame_receive(link->fd, &link->in) < 0)
            return false;
    }
}

bool dg_rank_link_has_hung_up(const struct dg_rank_link *link)
{
    struct pollfd end = {.fd = link->fd};

    return poll(&end, 1, 0) > 0 && (end.revents & POLLHUP);
}

void dg_rank_link_close(struct dg_rank_link *link)
{
    if (!link)
        return;
    if (link->fd >= 0)
        close(link->fd);
    pthread_mutex_destroy(&link->sending);
    dg_buffer_free(&link->in);
    dg_arena_free(&link->setup_message.arena);
    dg_arena_free(&link->cards_message.arena);
    free(link);
}
