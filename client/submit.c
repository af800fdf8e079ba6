#include "client/submit.h"

#include <errno.h>

#include "client/ask.h"

int dg_client_prepare(const struct dg_client *client, struct dg_order *order, bool is_gang,
                      struct dg_error *error)
{
    const int rc = dg_order_complete(order, is_gang, error);

    for (size_t i = 0; i < order->warnings.count; i++)
        dg_client_notice(client, "warning: %s", order->warnings.items[i]);
    return rc;
}

int dg_client_submit(struct dg_client *client, const struct dg_order *order,
                     struct dg_message *reply, struct dg_error *error)
{
    const struct dg_message request = {.type = DG_MSG_SUBMIT,
                                       .submit = {order->ticket, order->spec}};
    const int rc = dg_client_offer(client, &request, &order->bundle, reply, error);

    if (rc == -EHOSTUNREACH && client->has_met)
        return dg_error_wrap(error, rc,
                             "the job may have been accepted, so see 'deskgrid jobs' first");
    if (rc == 0 && reply->reply.warning)
        dg_client_notice(client, "warning: %s", reply->reply.warning);
    return rc;
}

int dg_client_dry_run(struct dg_client *client, const struct dg_order *order,
                      struct dg_message *reply, struct dg_error *error)
{
    return dg_client_ask(
        client, &(struct dg_message){.type = DG_MSG_DRY_RUN, .dry_run = {.spec = order->spec}},
        reply, error);
}
