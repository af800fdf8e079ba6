#include "commands/dry_run.h"

#include "commands/common.h"
#include "views/views.h"

int dg_show_dry_run(struct dg_client *client, const struct dg_order *order, struct dg_error *error)
{
    struct dg_buffer text = {0};
    struct dg_message reply;
    const int rc = dg_client_dry_run(client, order, &reply, error);

    if (rc < 0)
        return rc;
    if (reply.reply.warning)
        dg_client_notice(client, "warning: %s", reply.reply.warning);
    dg_write_placement(&text, &reply.reply.placement);
    dg_arena_free(&reply.arena);
    return dg_print(&text, error);
}
