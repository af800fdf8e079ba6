/* Sessions. A session's secret has two halves, and a request needs both. One is an HttpOnly cookie,
 * which no script can read; but a browser sends it to every port of the host, where anyone may
 * listen. The other is kept by the page, in storage that belongs to this port alone. */
#include "store/logins.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "dashboard/internal.h"
#include "protocol/schema_table.h"

enum {
    SESSION_LIFETIME_S = 7 * 24 * 3600,
    SESSION_TEXT_SIZE = 2 * DG_SECRET_TEXT_SIZE,
};

struct session_view {
    const char *user;
    enum dg_role role;
    const char *release;
    uint64_t now_at;
    const char *key; /* the page's half; only when it logs in */
};

/* clang-format off */
static const struct dg_schema session_schema = SCHEMA(session_view,
    TEXT(session_view, user),
    CHOICE(session_view, role, dg_role_names),
    TEXT(session_view, release),
    NUMBER(session_view, now_at),
    OPTIONAL_TEXT(session_view, key));
/* clang-format on */

struct cookie_name {
    char text[16];
};

/* After the port that the browser uses, so that logins on two ports of a host leave each other be.
 */
static struct cookie_name name_cookie(const struct dg_http_request *request)
{
    const char *colon = strrchr(request->host, ':');
    struct cookie_name name;

    snprintf(name.text, sizeof name.text, "deskgrid-%.5s",
             colon && !strchr(colon, ']') ? colon + 1 : "80");
    return name;
}

static struct dg_login_secret join(const char *cookie, const char *key,
                                   char text[SESSION_TEXT_SIZE])
{
    const int half = DG_SECRET_TEXT_SIZE - 1;
    const bool is_whole = cookie && key && (int)strlen(cookie) == half && (int)strlen(key) == half;

    snprintf(text, SESSION_TEXT_SIZE, "%s%s", is_whole ? cookie : "", is_whole ? key : "");
    return (struct dg_login_secret){DG_LOGIN_SESSION, text};
}

static struct dg_login_secret secret_of(const struct dg_visit *visit, char text[SESSION_TEXT_SIZE])
{
    return join(dg_http_cookie(visit->request, name_cookie(visit->request).text),
                visit->request->bearer, text);
}

static void set_cookie(struct dg_visit *visit, const char *value, int lifetime_s)
{
    snprintf(visit->response->cookie, sizeof visit->response->cookie,
             "%s=%s; Path=/api/; Max-Age=%d; HttpOnly; SameSite=Strict",
             name_cookie(visit->request).text, value, lifetime_s);
}

static int describe(struct dg_visit *visit, const char *key)
{
    const struct session_view view = {visit->member.name, visit->member.role, DG_VERSION,
                                      dg_wall_clock(), key};

    visit->response->type = DG_JSON_TYPE;
    dg_record_write_json(&visit->response->body, &session_schema, &view);
    return 0;
}

int dg_visit_identify(struct dg_visit *visit, struct dg_error *error)
{
    char text[SESSION_TEXT_SIZE];
    const int rc =
        dg_store_find_login(dg_master_store(visit->dashboard->master), secret_of(visit, text),
                            dg_wall_clock(), &visit->member, error);

    if (rc == -ENOENT)
        return dg_error_set(error, -ENOKEY, "log in with a link from 'deskgrid dashboard'");
    return rc;
}

int dg_route_log_in(struct dg_visit *visit, struct dg_error *error)
{
    struct dg_store *store = dg_master_store(visit->dashboard->master);
    const char *bearer = visit->request->bearer;
    const struct dg_login_secret link = {DG_LOGIN_LINK, bearer ? bearer : ""};
    char cookie[DG_SECRET_TEXT_SIZE];
    char key[DG_SECRET_TEXT_SIZE];
    char text[SESSION_TEXT_SIZE];
    int rc = dg_store_find_login(store, link, dg_wall_clock(), &visit->member, error);

    if (rc == -ENOENT)
        return dg_error_set(error, -ENOKEY,
                            "that link has been used, or has expired: get another from 'deskgrid "
                            "dashboard'");
    dg_secret_make(cookie);
    dg_secret_make(key);
    if (rc < 0 || (rc = dg_store_drop_login(store, link, error)) < 0 ||
        (rc = dg_store_add_login(store, join(cookie, key, text), visit->member.id, dg_wall_clock(),
                                 SESSION_LIFETIME_S, error)) < 0)
        return rc;
    set_cookie(visit, cookie, SESSION_LIFETIME_S);
    return describe(visit, key);
}

int dg_route_session(struct dg_visit *visit, struct dg_error *error)
{
    (void)error;
    return describe(visit, NULL);
}

int dg_route_log_out(struct dg_visit *visit, struct dg_error *error)
{
    char text[SESSION_TEXT_SIZE];
    const int rc = dg_store_drop_login(dg_master_store(visit->dashboard->master),
                                       secret_of(visit, text), error);

    if (rc == 0) {
        set_cookie(visit, "", 0);
        visit->response->status = 204;
    }
    return rc;
}
