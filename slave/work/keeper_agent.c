#include "work/keeper_agent.h"

#include <errno.h>

#include "work/ranks.h"

/* From a summary to the digest that has it. The kernel counts load in hundredths of a second. */
#define DIGEST_NS (250 * DG_MS)

enum {
    URGENT_DIGEST_LIMIT = 4, /* within that time */
};

int dg_keeper_agent_open(struct dg_keeper_agent *agent, struct dg_ranks *ranks)
{
    *agent = (struct dg_keeper_agent){.ranks = ranks, .host = dg_host_agent_new(ranks->count)};
    return agent->host ? 0 : -ENOMEM;
}

void dg_keeper_agent_close(struct dg_keeper_agent *agent)
{
    dg_timer_stop(&agent->timer);
    dg_host_agent_free(agent->host);
}

static void advise(const struct dg_keeper_agent *agent)
{
    for (size_t seat = 0; seat < agent->ranks->count; seat++) {
        struct dg_channel *link = &agent->ranks->items[seat].link;
        struct dg_message message = {.type = DG_MSG_ADVICE};

        /* Advice replaces what came before, so a rank that is not reading can do without this. */
        if (link->out.size == 0 && dg_host_agent_advise(agent->host, seat, &message.advice))
            dg_channel_send(link, &message);
    }
}

static void send_digest(const struct dg_keeper_agent *agent)
{
    const struct dg_message message = {.type = DG_MSG_DIGEST,
                                       .digest = dg_host_agent_digest(agent->host)};

    if (message.digest.summaries.count > 0)
        dg_channel_offer(&agent->ranks->keeper->slave, &message);
}

static void on_timer(void *context)
{
    struct dg_keeper_agent *agent = context;
    const struct dg_strain *strain = &agent->strain;

    if (dg_strain_measure(&agent->strain))
        dg_host_agent_sense(agent->host, strain->busy_cores, strain->cores, strain->memory_percent);
    agent->urgent_digests = 0;
    send_digest(agent);
    advise(agent);
}

void dg_keeper_agent_hear(struct dg_keeper_agent *agent, size_t seat, struct dg_message *summary)
{
    const bool is_last = summary->summary.is_last;

    summary->summary.rank = agent->ranks->items[seat].station.unit.task;
    if (dg_host_agent_hear(agent->host, seat, summary))
        advise(agent);
    if (dg_host_agent_is_urgent(agent->host) && agent->urgent_digests < URGENT_DIGEST_LIMIT) {
        agent->urgent_digests++;
        send_digest(agent);
    }
    if (dg_timer_is_started(&agent->timer))
        return;
    if (!is_last && agent->strain.cores == 0)
        dg_strain_measure(&agent->strain);
    dg_timer_start(&agent->ranks->keeper->loop, &agent->timer, DIGEST_NS, on_timer, agent);
}

void dg_keeper_agent_pin(struct dg_keeper_agent *agent, struct dg_message *tune)
{
    dg_host_agent_pin(agent->host, tune);
    advise(agent);
}
