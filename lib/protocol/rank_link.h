/* A rank's end of its one control link: a socket to its slave, inherited as the descriptor that
 * DESKGRID_LINK_FD names. One thread may wait in _exchange or _finalize while others report. */
#ifndef DESKGRID_PROTOCOL_RANK_LINK_H
#define DESKGRID_PROTOCOL_RANK_LINK_H

#include <deskgrid/postoffice.h>

struct dg_message;
struct dg_rank_link;
struct dg_summary;

/* What the slave tells a rank about its job. It lives as long as the link. */
struct dg_rank_setup {
    int rank, size;
    const char *slave_name;
    struct dg_office_options office;
    const char *relay_card, *relay_pass; /* NULL if the job needs no relay */
    /* The mailroom of the job's ranks on this slave; no seats if there is none. */
    unsigned seats;
    const int *seat_ranks;
    const int *bell_fds;
    int memory_fd;
};

/* What the master knows of the network among the job's slaves. Every rank gets the same. */
struct dg_rank_network {
    unsigned hosts;
    const unsigned *host_of; /* by rank */
    /* hosts x hosts, and 0 where unmeasured. NULL above DG_NETWORK_HOST_LIMIT hosts. */
    const float *rtt_us, *bytes_per_s;
};

struct dg_rank_connection {
    int peer_rank;
    struct dg_peer_stats stats;
};

/* What this rank's program has sent to one other. Reports take an array of them, by rank. */
struct dg_rank_traffic {
    uint64_t messages, bytes;
};

enum {
    DG_RANK_CONNECTION_LIMIT = 16, /* in one report; and as many flows */
    DG_RANK_FLOW_LIMIT = 64,       /* in the last */
    DG_NETWORK_HOST_LIMIT = 256,
};

/* From here until _finalize, the rank's exit is a failure. -ENOENT if no slave started it. */
int dg_rank_link_open(struct dg_rank_link **out, const struct dg_rank_setup **setup,
                      struct dg_error *error);

/* Publishes this rank's card and waits for everyone's, by rank. They live as long as the link. */
int dg_rank_link_exchange(struct dg_rank_link *link, const char *card, const char *const **cards,
                          struct dg_error *error);

/* After _exchange. It lives as long as the link; NULL if the master sent none. */
const struct dg_rank_network *dg_rank_link_network(const struct dg_rank_link *link);

/* Waits until every rank has called it. */
int dg_rank_link_finalize(struct dg_rank_link *link, const struct dg_rank_traffic *traffic,
                          struct dg_error *error);

/* Ends the job with that status. `reason` is NULL for the program's own MPI_Abort. The caller
 * flushes its output first, and exits afterwards. */
void dg_rank_link_abort(struct dg_rank_link *link, int code, const char *reason);

/* Says that another rank has not answered for the office's patience. The master decides. */
void dg_rank_link_report_silence(struct dg_rank_link *link, int peer_rank);

/* Counters for `deskgrid status`. Never blocks: a report that does not fit is dropped. */
void dg_rank_link_report_connections(struct dg_rank_link *link,
                                     const struct dg_rank_connection *connections, size_t count,
                                     const struct dg_rank_traffic *traffic);

/* For the slave's performance agent. Like those, it is dropped if it does not fit. */
void dg_rank_link_report_summary(struct dg_rank_link *link, const struct dg_summary *summary);

/* Gives the next <advice> that has come, if there is one, with an arena to free. Never blocks. Only
 * between _exchange and _finalize. */
bool dg_rank_link_take_advice(struct dg_rank_link *link, struct dg_message *advice);

/* Whether the slave has closed its end. Never blocks. */
bool dg_rank_link_has_hung_up(const struct dg_rank_link *link);

/* Accepts NULL. */
void dg_rank_link_close(struct dg_rank_link *link);

#endif
