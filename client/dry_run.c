#include "client/dry_run.h"

#include <inttypes.h>

#include "client/ask.h"
#include "client/table.h"
#include "client/terminal.h"

int dg_client_dry_run(struct dg_client *client, const struct dg_order *order,
                      struct dg_message *reply, struct dg_error *error)
{
    return dg_client_ask(
        client, &(struct dg_message){.type = DG_MSG_DRY_RUN, .dry_run = {.spec = order->spec}},
        reply, error);
}

static void write_placement(struct dg_buffer *out, const struct dg_placement_view *placement)
{
    struct dg_table table = dg_table_of(">RANK,SLAVE");

    for (size_t i = 0; i < placement->ranks.count; i++) {
        dg_table_cell(&table, "%u", placement->ranks.items[i].rank);
        dg_table_word(&table, DG_PLAIN, placement->ranks.items[i].slave);
    }
    dg_table_write(&table, out);
    dg_write_line(out, "method: %s", placement->method ? placement->method : "");
    if (placement->plan == DG_PLAN_RECORDED)
        dg_write_line(out, "plan:   recorded, from the traffic of job %" PRIu64,
                      placement->recorded_job);
    else
        dg_write_line(out, "plan:   %s",
                      placement->plan == DG_PLAN_GIVEN
                          ? "given with the job"
                          : "default, since no run of this program at this size is recorded");
    dg_write_line(out, "cost:   %" PRIu64 " us", placement->cost_us);
}

int dg_show_dry_run(struct dg_client *client, const struct dg_order *order, struct dg_error *error)
{
    struct dg_buffer text = {0};
    struct dg_message reply;
    const int rc = dg_client_dry_run(client, order, &reply, error);

    if (rc < 0)
        return rc;
    if (reply.reply.warning)
        dg_client_notice(client, "warning: %s", reply.reply.warning);
    write_placement(&text, &reply.reply.placement);
    dg_arena_free(&reply.arena);
    return dg_print(&text, error);
}
