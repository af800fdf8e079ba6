/* One HTTP connection to the dashboard of a master that has jobs of two users, as if from another
 * machine. The input is the file metrics.token, a separator, and the bytes of the connection.
 *
 * Nothing is the master's fault, nothing but the page is shown without a secret, and ann, whose
 * secrets are below, is never shown bob's job. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <unistd.h>

#include "dashboard/dashboard.h"
#include "dashboard/internal.h"
#include "fuzz.h"
#include "pool.h"
#include "store/logins.h"
#include "udpsocket/address.h"

#define LINK "11111111111111111111111111111111"
#define COOKIE "22222222222222222222222222222222"
#define KEY "33333333333333333333333333333333"
#define BOBS_JOB "confidential"
#define ELSEWHERE 0xc0000201 /* 192.0.2.1, which is only ever named */

/* clang-format off */
#define HELLO(card) \
    "<hello host='h' card='" card "' slots='2' level='2' returning='true'>" \
    "<machine os='linux' arch='x86_64' memory='999999999' speed='100'/></hello>|"
static const char history[] =
    "s" HELLO("s@a") "t" HELLO("t@a")
    "s<measured slave='6' rtt_ns='9000' samples='5' done='true'/>|+2|"
    "a<submit><job><command program='p'/><array tasks='1-2'/></job></submit>|"
    "s<results job='1' batch='1'><result task='1' attempt='1' status='1'>"
    "<stdout offset='0'>one\ntwo\n</stdout></result></results>|"
    "a<submit><job><command program='p'/><mpi ranks='2'/></job></submit>|"
    "b<submit><job name='" BOBS_JOB "'><command program='p'/></job></submit>|+2";
/* clang-format on */

static struct MHD_Daemon *http;

WRAP(const union MHD_DaemonInfo *, MHD_get_daemon_info, struct MHD_Daemon *daemon,
     enum MHD_DaemonInfoType type)
{
    http = daemon;
    return __real_MHD_get_daemon_info(daemon, type);
}

/* It listens on loopback, but must think otherwise to read its token. */
WRAP(int, dg_listener_open, struct dg_store *store, const char *asked, struct dg_address *address,
     struct dg_error *error)
{
    const int fd = __real_dg_listener_open(store, asked, address, error);

    *address = dg_address_from_ipv4((struct in_addr){htonl(ELSEWHERE)});
    return fd;
}

/* So that it never has to rest. */
WRAP(uint64_t, dg_thread_cpu_ns, void)
{
    return 0;
}

static bool has_secret(const struct dg_dashboard *dashboard, const struct dg_http_request *request)
{
    if (strcmp(request->path, "/metrics") == 0)
        return request->bearer && strcmp(request->bearer, dashboard->guard.metrics_token) == 0;
    if (strcmp(request->method, "POST") == 0)
        return request->bearer && strcmp(request->bearer, LINK) == 0;
    return request->bearer && strcmp(request->bearer, KEY) == 0;
}

WRAP(void, dg_dashboard_serve, void *dashboard, const struct dg_http_request *request,
     struct dg_http_response *response)
{
    const struct dg_buffer *body = &response->body;

    __real_dg_dashboard_serve(dashboard, request, response);
    require(response->status < 500 && !strpbrk(response->cookie, "\r\n"));
    if (response->status >= 400) {
        require(body->size > 1 && !*response->cookie);
    } else if (strchr(request->path + 1, '/') || strcmp(request->path, "/metrics") == 0) {
        require(has_secret(dashboard, request));
        require(!body->data || !memmem(body->data, body->size, BOBS_JOB, strlen(BOBS_JOB)));
    }
}

/* The last input may have used it up. */
static void renew_login(enum dg_login_kind kind, const char *text)
{
    const struct dg_login_secret secret = {kind, text};
    struct dg_store *store = pool_master()->store;
    struct dg_member ann;

    require(dg_store_find_member(store, "a", &ann, NULL) == 0);
    require(dg_store_drop_login(store, secret, NULL) == 0);
    require(dg_store_add_login(store, secret, ann.id, dg_wall_clock(), 3600, NULL) == 0);
}

static void visit(const struct dg_reader *bytes)
{
    const struct sockaddr_in peer = {AF_INET, .sin_addr = {htonl(ELSEWHERE)}};
    static char answer[1 << 16];
    int ends[2];

    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    require(MHD_add_connection(http, ends[1], (const void *)&peer, sizeof peer) == MHD_YES);
    send(ends[0], bytes->at, dg_reader_left(bytes), MSG_NOSIGNAL);
    do
        pool_let_pass(0);
    while (read(ends[0], answer, sizeof answer) > 0);
    close(ends[0]);
}

void fuzz(struct dg_reader *input)
{
    const struct dg_reader token = fuzz_until_separator(input);
    struct dg_dashboard *dashboard;
    struct dg_error error = {0};

    if (!pool_master()) {
        struct dg_reader script = dg_reader_of(history, strlen(history));

        pool_open();
        pool_play(&script);
    }
    renew_login(DG_LOGIN_LINK, LINK);
    renew_login(DG_LOGIN_SESSION, COOKIE KEY);
    fuzz_write_file(POOL_STATE "/metrics.token", token.at, dg_reader_left(&token));
    if (fuzz_succeeds(
            dg_dashboard_open(&dashboard, pool_master(), POOL_STATE, "127.0.0.1:0", &error),
            &error))
        visit(input);
    dg_dashboard_close(dashboard);
}
