/* Giving members their way into the dashboard. */
#include <errno.h>

#include "master/internal.h"
#include "store/logins.h"

int dg_on_dashboard(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_master *master = session->master;
    char secret[DG_SECRET_TEXT_SIZE];

    (void)message;
    if (!*master->http)
        return dg_error_set(error, -ENOTSUP,
                            "this master serves no dashboard: start it without --http none");
    dg_secret_make(secret);

    const int rc =
        dg_store_add_login(master->store, (struct dg_login_secret){DG_LOGIN_LINK, secret},
                           session->member.id, dg_wall_clock(), DG_LINK_LIFETIME_S, error);
    if (rc < 0)
        return rc;
    return dg_session_reply(session, (struct dg_reply){.token = secret, .http = master->http},
                            error);
}
