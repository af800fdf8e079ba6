#include "work/steward.h"

#include <errno.h>

#include "work/ranks.h"

/* From a summary to the digest that has it. The kernel counts load in hundredths of a second. */
#define DIGEST_NS (250 * DG_MS)

int dg_steward_open(struct dg_steward *steward, struct dg_ranks *ranks)
{
    *steward = (struct dg_steward){.ranks = ranks, .agent = dg_host_agent_new(ranks->count)};
    return steward->agent ? 0 : -ENOMEM;
}

void dg_steward_close(struct dg_steward *steward)
{
    dg_timer_stop(&steward->timer);
    dg_host_agent_free(steward->agent);
}

static void advise(const struct dg_steward *steward)
{
    for (size_t seat = 0; seat < steward->ranks->count; seat++) {
        struct dg_channel *link = &steward->ranks->items[seat].link;
        struct dg_message message = {.type = DG_MSG_ADVICE};

        /* Advice replaces what came before, so a rank that is not reading can do without this. */
        if (link->out.size == 0 && dg_host_agent_advise(steward->agent, seat, &message.advice))
            dg_channel_send(link, &message);
    }
}

static void send_digest(const struct dg_steward *steward)
{
    const struct dg_message message = {.type = DG_MSG_DIGEST,
                                       .digest = dg_host_agent_digest(steward->agent)};

    if (message.digest.summaries.count > 0)
        dg_channel_send(&steward->ranks->keeper->slave, &message);
}

static void on_timer(void *context)
{
    struct dg_steward *steward = context;
    const struct dg_strain *strain = &steward->strain;

    if (dg_strain_measure(&steward->strain))
        dg_host_agent_sense(steward->agent, strain->busy_cores, strain->cores,
                            strain->memory_percent);
    send_digest(steward);
    advise(steward);
}

void dg_steward_hear(struct dg_steward *steward, size_t seat, struct dg_message *summary)
{
    const bool is_last = summary->summary.is_last;

    summary->summary.rank = steward->ranks->items[seat].station.unit.task;
    if (dg_host_agent_hear(steward->agent, seat, summary))
        advise(steward);
    if (dg_host_agent_is_urgent(steward->agent))
        send_digest(steward);
    if (dg_timer_is_started(&steward->timer))
        return;
    if (!is_last && steward->strain.cores == 0)
        dg_strain_measure(&steward->strain);
    dg_timer_start(&steward->ranks->keeper->loop, &steward->timer, DIGEST_NS, on_timer, steward);
}

void dg_steward_pin(struct dg_steward *steward, struct dg_message *tune)
{
    dg_host_agent_pin(steward->agent, tune);
    advise(steward);
}
