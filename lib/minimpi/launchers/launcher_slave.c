/* A rank that a slave started, under `deskgrid run` or minimpiexec. */
#include "minimpi/launchers/launcher.h"

static struct dg_rank_link *slave;
static const char *own_card;
static const char *const *cards;

static int slave_open(const struct dg_rank_setup **setup, struct dg_error *error)
{
    return dg_rank_link_open(&slave, setup, error);
}

static int slave_put(const char *card, struct dg_error *error)
{
    (void)error;
    own_card = card;
    return 0;
}

static int slave_fence(struct dg_error *error)
{
    return dg_rank_link_exchange(slave, own_card, &cards, error);
}

static int slave_get(int rank, const char **card, struct dg_error *error)
{
    (void)error;
    *card = cards[rank];
    return 0;
}

static const struct dg_rank_network *slave_network(void)
{
    return dg_rank_link_network(slave);
}

static int slave_finalize(const struct dg_rank_traffic *traffic, struct dg_error *error)
{
    return dg_rank_link_finalize(slave, traffic, error);
}

static void slave_abort(int code, const char *reason)
{
    dg_rank_link_abort(slave, code, reason);
}

static void slave_report_silence(int rank)
{
    dg_rank_link_report_silence(slave, rank);
}

static void slave_report_connections(const struct dg_rank_connection *connections, size_t count,
                                     const struct dg_rank_traffic *traffic)
{
    dg_rank_link_report_connections(slave, connections, count, traffic);
}

static void slave_report_summary(const struct dg_summary *summary)
{
    dg_rank_link_report_summary(slave, summary);
}

static bool slave_take_advice(struct dg_message *advice)
{
    return dg_rank_link_take_advice(slave, advice);
}

static bool slave_has_gone(void)
{
    return dg_rank_link_has_hung_up(slave);
}

static void slave_close(void)
{
    dg_rank_link_close(slave);
}

const struct mm_launcher mm_slave_launcher = {
    .open = slave_open,
    .put = slave_put,
    .fence = slave_fence,
    .get = slave_get,
    .network = slave_network,
    .finalize = slave_finalize,
    .abort = slave_abort,
    .report_silence = slave_report_silence,
    .report_connections = slave_report_connections,
    .report_summary = slave_report_summary,
    .take_advice = slave_take_advice,
    .has_gone = slave_has_gone,
    .close = slave_close,
};
