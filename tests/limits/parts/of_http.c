/* The dashboard's HTTP server, on loopback. */
#include <unistd.h>

#include "dashboard/http.h"
#include "trial.h"

#define REQUEST "GET / HTTP/1.1\r\nHost: a\r\n\r\n"

enum {
    NO_ANSWER,
    CLOSED,
};

static struct dg_address address;
static uint64_t cost_ns, used_ns; /* of each request, and of all */

WRAP(uint64_t, dg_thread_cpu_ns, void)
{
    return used_ns;
}

static void serve(void *context, const struct dg_http_request *request,
                  struct dg_http_response *response)
{
    (void)context, (void)request, (void)response;
    used_ns += cost_ns;
    stage_move_clock(cost_ns);
}

static void open_server(void)
{
    struct dg_http_server *server;
    int family;

    stage_open();
    assert_int_equal(dg_address_parse(&address, "127.0.0.1:0", NULL), 0);

    const int fd = dg_address_bind(&address, SOCK_STREAM, false, &family);
    assert_int_equal(listen(fd, SOMAXCONN), 0);
    assert_int_equal(dg_http_open(&server, &loop, fd, serve, NULL, NULL), 0);
}

/* Sends as much as the server takes. */
static void put(int fd, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t size = send(fd, text, left, MSG_DONTWAIT);

        pass(0);
        if (size < 0 && errno != EAGAIN)
            return;
        text += DG_MAX(size, 0);
        left -= (size_t)DG_MAX(size, 0);
    }
}

/* The status of the answer that has come, or one of the values above. */
static long hear(int fd)
{
    char answer[4096] = "";

    pass(0);

    const ssize_t size = recv(fd, answer, sizeof answer - 1, MSG_DONTWAIT);
    if (size > 0)
        return strtol(answer + strlen("HTTP/1.1"), NULL, 10);
    return size < 0 && errno == EAGAIN ? NO_ANSWER : CLOSED;
}

/* Waits in real time, and moves the stage's clock along only if `moves`. */
static long await(int fd, bool moves)
{
    long status;

    for (int ticks = 0; (status = hear(fd)) == NO_ANSWER; ticks++) {
        assert_true(ticks < 6000);
        usleep(10000);
        stage_move_clock(moves ? 10 * DG_MS : 0);
    }
    return status;
}

static long status_of(const char *format, ...) DG_PRINTF(1, 2);

static long status_of(const char *format, ...)
{
    const int fd = dial(&address);
    va_list arguments;
    char *request;

    va_start(arguments, format);
    assert_true(vasprintf(&request, format, arguments) > 0);
    va_end(arguments);
    put(fd, request);
    free(request);

    const long status = await(fd, false);
    close(fd);
    return status;
}

static void connections(const size_t *limits)
{
    int fds[4 * DG_HTTP_CONNECTION_LIMIT];

    open_server();
    for (size_t i = 0; i < DG_LENGTH(fds); i++) {
        put(fds[i] = dial(&address), REQUEST);
        assert_int_equal(i < limits[0] ? await(fds[i], false) : hear(fds[i]),
                         i < limits[0] ? 200 : NO_ANSWER);
    }
    close(fds[0]);
    assert_int_equal(await(fds[limits[0]], false), 200);
    assert_int_equal(hear(fds[limits[0] + 1]), NO_ANSWER);
}

/* The library needs some of the room for itself. */
static void heads(const size_t *limits)
{
    open_server();
    assert_int_equal(status_of("GET / HTTP/1.1\r\nA: %s\r\n\r\n", filler(limits[0] - DG_KIB)), 200);
    for (size_t size = limits[0]; size <= 100 * limits[0]; size *= 100) {
        assert_int_equal(status_of("GET / HTTP/1.1\r\nA: %s\r\n\r\n", filler(size)), 431);
        assert_int_equal(status_of("GET /%s HTTP/1.1\r\n\r\n", filler(size)), 414);
    }
}

static void parameters(const size_t *limits)
{
    struct dg_buffer query = {0};

    open_server();
    for (size_t count = 1; count <= FAR * limits[0]; count++) {
        dg_buffer_printf(&query, "%cp=1", count == 1 ? '?' : '&');
        assert_int_equal(status_of("GET /%s HTTP/1.1\r\n\r\n", query.data),
                         count <= limits[0] ? 200 : 414);
    }
}

/* The library times silence by a clock of its own, so that takes real time. */
static void times(const size_t *limits)
{
    open_server();

    const int slow = dial(&address);
    put(slow, "GET / HTTP/1.1\r\nA: ");
    for (size_t second = 1; second <= limits[1]; second++) {
        put(slow, "x");
        assert_int_equal(hear(slow), NO_ANSWER);
        stage_move_clock(DG_SECOND - DG_MS);
    }
    pass(DG_SECOND);
    assert_int_equal(hear(slow), CLOSED);

    const time_t start = time(NULL);
    assert_int_equal(await(dial(&address), true), CLOSED);
    assert_in_range(time(NULL) - start, limits[0] - 1, 3 * limits[0]);
}

static void share_of_the_loop(const size_t *limits)
{
    const uint64_t burst_ns = limits[1] * DG_MS, span_ns = 20 * DG_SECOND;

    open_server();
    cost_ns = 10 * DG_MS;

    const int fd = dial(&address);
    do
        put(fd, REQUEST);
    while (hear(fd) == 200);
    assert_in_range(used_ns, burst_ns, burst_ns * 100 / (100 - limits[0]) + 2 * cost_ns);

    used_ns = 0;
    for (const uint64_t end_ns = dg_now_ns() + span_ns; dg_now_ns() < end_ns; pass(cost_ns))
        if (hear(fd) == 200)
            put(fd, REQUEST);
    assert_in_range(used_ns * 1000 / span_ns, 10 * limits[0] - 2, 10 * limits[0] + 2);
}

const struct trial http_trials[] = {
    {"HTTP connections", .run = connections},
    {"Request line and headers", .run = heads},
    {"Parameters of an HTTP request", .run = parameters},
    {"A connection's time", times, .waits = true},
    {"Its share of the master's event loop", .run = share_of_the_loop},
    {0},
};
