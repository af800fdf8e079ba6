#include "master/network.h"

#include <inttypes.h>

#include "protocol/rank_link.h"
#include "scheduler/gang.h"

static const char *keep(struct dg_buffer *text, struct dg_arena *arena)
{
    const char *copy = text->data && !text->failed ? dg_arena_text(arena, text->data) : NULL;

    dg_buffer_free(text);
    return copy;
}

void dg_describe_network(const struct dg_survey *survey, const struct dg_job *job,
                         struct dg_arena *arena, struct dg_cards *network)
{
    const struct dg_gang *gang = job->gang;
    const unsigned hosts = gang->share_count;
    struct dg_buffer host_of = {0};
    struct dg_buffer rtt_us = {0};
    struct dg_buffer kb_per_s = {0};

    for (unsigned rank = 0; rank < job->spec->mpi.ranks; rank++)
        dg_buffer_printf(&host_of, "%td ", gang->ranks[rank].share - gang->shares);
    for (unsigned i = 0; hosts <= DG_NETWORK_HOST_LIMIT && i < hosts * hosts; i++) {
        const struct dg_leg *leg =
            dg_survey_leg(survey, gang->shares[i / hosts].slave, gang->shares[i % hosts].slave);

        dg_buffer_printf(&rtt_us, "%" PRIu64 " ",
                         leg ? DG_CLAMP(leg->rtt_ns / DG_US, 1, INT32_MAX) : 0);
        dg_buffer_printf(&kb_per_s, "0 ");
    }
    *network = (struct dg_cards){.hosts = hosts,
                                 .host_of = keep(&host_of, arena),
                                 .rtt_us = keep(&rtt_us, arena),
                                 .kb_per_s = keep(&kb_per_s, arena)};
}
