#include "udpsocket/streams.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"
#include "base/map.h"
#include "base/prng.h"
#include "base/wire.h"
#include "udpsocket/address.h"

enum {
    PREFIX_SIZE = 2,
    READ_SIZE = 65536,
    /* Short queues, here and in the kernel, keep one lane's bulk from delaying the others. */
    OUTPUT_LIMIT = 65536,
    KERNEL_UNSENT_LIMIT = 131072,
    /* A new stream is quicker than waiting out the backoff of one that has stalled. */
    STALL_LIMIT_MS = 3000,
    FIRST_SWEEPS = 2,
    KEPT_SWEEPS = 16,
    TRIAL_LIMIT = 256, /* peers that are slow to answer must not use up the program's descriptors */
    CALLER_LIMIT = 1024,
    EVENTS = 32,
};

struct stream {
    struct dg_list node;
    struct dg_list in_callers; /* accepted, and not yet kept */
    struct dg_address remote;
    int fd;
    unsigned sweeps_left;
    bool is_on_trial; /* dialled, and not yet kept */
    bool watching_output;
    struct dg_buffer input; /* the start of a datagram */
    struct dg_buffer output;
};

struct dg_streams {
    struct dg_streams_handler handler;
    struct dg_address local;
    int listener_fd, epoll_fd;
    bool listener_paused;
    unsigned trials;
    struct dg_list callers; /* the oldest first */
    size_t caller_count, caller_limit;
    uint64_t hash_seed;
    struct dg_map by_remote;
    struct dg_list all;
    uint8_t scratch[PREFIX_SIZE + DG_STREAM_DATAGRAM_LIMIT + READ_SIZE];
};

static uint64_t key_of(const struct dg_streams *streams, const struct dg_address *remote)
{
    uint64_t state = streams->hash_seed ^ dg_load_fixed(remote->ip, 8);

    state = dg_prng_next(&state) ^ dg_load_fixed(remote->ip + 8, 8);
    state = dg_prng_next(&state) ^ remote->port;
    return dg_prng_next(&state);
}

static struct stream *find(const struct dg_streams *streams, const struct dg_address *remote)
{
    return dg_map_get(&streams->by_remote, key_of(streams, remote));
}

static int watch(struct dg_streams *streams, int operation, int fd, uint32_t events, void *owner)
{
    struct epoll_event event = {.events = events, .data.ptr = owner};

    return epoll_ctl(streams->epoll_fd, operation, fd, &event);
}

static void pause_listener(struct dg_streams *streams, bool paused)
{
    if (paused != streams->listener_paused)
        watch(streams, EPOLL_CTL_MOD, streams->listener_fd, paused ? 0 : EPOLLIN, NULL);
    streams->listener_paused = paused;
}

static void strike_caller(struct dg_streams *streams, struct stream *stream)
{
    streams->caller_count -= !dg_list_is_empty(&stream->in_callers);
    dg_list_remove(&stream->in_callers);
}

/* One from the newcomer's own address if there is any, so that a flood displaces only itself. */
static void hang_up_on_a_caller(struct dg_streams *streams, const struct dg_address *newcomer)
{
    struct stream *chosen = DG_OWNER(streams->callers.next, struct stream, in_callers);

    DG_LIST_EACH (node, &streams->callers) {
        if (dg_address_same_host(&DG_OWNER(node, struct stream, in_callers)->remote, newcomer)) {
            chosen = DG_OWNER(node, struct stream, in_callers);
            break;
        }
    }
    strike_caller(streams, chosen);
    shutdown(chosen->fd, SHUT_RDWR);
}

static void drop(struct dg_streams *streams, struct stream *stream)
{
    /* A forked child may still hold the socket, and closing alone would leave it watched, and
     * open at the far end. */
    watch(streams, EPOLL_CTL_DEL, stream->fd, 0, NULL);
    shutdown(stream->fd, SHUT_RDWR);
    close(stream->fd);
    dg_map_remove(&streams->by_remote, key_of(streams, &stream->remote));
    dg_list_remove(&stream->node);
    strike_caller(streams, stream);
    streams->trials -= stream->is_on_trial;
    dg_buffer_free(&stream->input);
    dg_buffer_free(&stream->output);
    free(stream);
}

/* Takes the descriptor, also when it fails. */
static void adopt(struct dg_streams *streams, int fd, const struct dg_address *remote,
                  bool was_dialled)
{
    const int on = 1, unsent_limit = KERNEL_UNSENT_LIMIT, stall_limit = STALL_LIMIT_MS;
    struct stream *stream = NULL;

    if (streams->by_remote.count < DG_STREAM_LIMIT && !find(streams, remote))
        stream = malloc(sizeof *stream);
    if (!stream) {
        close(fd);
        return;
    }
    *stream = (struct stream){
        .remote = *remote, .fd = fd, .sweeps_left = FIRST_SWEEPS, .is_on_trial = was_dialled};
    streams->trials += was_dialled;
    dg_list_append(&streams->all, &stream->node);
    dg_list_init(&stream->in_callers);
    if (!was_dialled) {
        if (streams->caller_count == streams->caller_limit)
            hang_up_on_a_caller(streams, remote);
        dg_list_append(&streams->callers, &stream->in_callers);
        streams->caller_count++;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_limit, sizeof unsent_limit);
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &stall_limit, sizeof stall_limit);
    if (dg_map_put(&streams->by_remote, key_of(streams, remote), stream) < 0 ||
        watch(streams, EPOLL_CTL_ADD, fd, EPOLLIN, stream) < 0)
        drop(streams, stream);
}

int dg_streams_open(struct dg_streams **out, const struct dg_address *local,
                    const struct dg_streams_handler *handler, struct dg_error *error)
{
    struct dg_streams *streams = malloc(sizeof *streams); /* calloc would touch the scratch */
    char text[DG_ADDRESS_TEXT_SIZE];
    int family;

    if (!streams)
        return dg_error_no_memory(error);
    memset(streams, 0, offsetof(struct dg_streams, scratch));
    streams->handler = *handler;
    streams->local = *local;
    dg_list_init(&streams->all);
    dg_list_init(&streams->callers);
    streams->caller_limit = (size_t)DG_CLAMP(sysconf(_SC_OPEN_MAX) / 2, 1, CALLER_LIMIT);
    streams->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    streams->listener_fd = dg_address_bind(&streams->local, SOCK_STREAM, false, &family);

    if (streams->listener_fd < 0 || streams->epoll_fd < 0 ||
        listen(streams->listener_fd, SOMAXCONN) < 0 ||
        watch(streams, EPOLL_CTL_ADD, streams->listener_fd, EPOLLIN, NULL) < 0 ||
        getrandom(&streams->hash_seed, sizeof streams->hash_seed, 0) < 0) {
        const int number = errno;

        dg_address_format(local, text);
        dg_streams_close(streams);
        errno = number;
        return dg_error_errno(error, "cannot listen on TCP %s", text);
    }
    *out = streams;
    return 0;
}

void dg_streams_close(struct dg_streams *streams)
{
    if (!streams)
        return;
    DG_LIST_EACH (node, &streams->all)
        drop(streams, DG_OWNER(node, struct stream, node));
    if (streams->listener_fd >= 0)
        close(streams->listener_fd);
    if (streams->epoll_fd >= 0)
        close(streams->epoll_fd);
    dg_map_free(&streams->by_remote);
    free(streams);
}

int dg_streams_fd(const struct dg_streams *streams)
{
    return streams->epoll_fd;
}

void dg_streams_dial(struct dg_streams *streams, const struct dg_address *remote)
{
    const int family = dg_address_is_ipv4(remote) ? AF_INET : AF_INET6;
    struct dg_sockaddr system;

    if (find(streams, remote) || streams->trials >= TRIAL_LIMIT)
        return;

    const int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    dg_address_to_system(remote, family, &system);
    if (connect(fd, &system.any, system.size) < 0 && errno != EINPROGRESS)
        close(fd);
    else
        adopt(streams, fd, remote, true);
}

/* A broken stream is only shut down here, since its reader may be further up the stack. The next
 * poll drops it. */
static void write_output(struct dg_streams *streams, struct stream *stream)
{
    const ssize_t sent = send(stream->fd, stream->output.data, stream->output.size, MSG_NOSIGNAL);

    if (stream->output.failed || (sent < 0 && errno != EAGAIN && errno != EINTR)) {
        shutdown(stream->fd, SHUT_RDWR);
        dg_buffer_free(&stream->output);
    } else if (sent > 0) {
        dg_buffer_consume(&stream->output, (size_t)sent);
    }

    const bool has_output = stream->output.size > 0;
    if (has_output != stream->watching_output)
        watch(streams, EPOLL_CTL_MOD, stream->fd, EPOLLIN | (has_output ? EPOLLOUT : 0), stream);
    stream->watching_output = has_output;
}

void dg_streams_send(struct dg_streams *streams, const struct dg_batch *batch)
{
    struct stream *stream = find(streams, &batch->remote);

    if (!stream || stream->output.size >= OUTPUT_LIMIT)
        return;
    for (size_t at = 0; at < batch->size; at += batch->segment_size) {
        const size_t size = DG_MIN(batch->segment_size, batch->size - at);
        uint8_t prefix[PREFIX_SIZE];

        dg_put_fixed(prefix, size, sizeof prefix);
        dg_buffer_append(&stream->output, prefix, sizeof prefix);
        dg_buffer_append(&stream->output, batch->data + at, size);
    }
    if (!stream->watching_output)
        write_output(streams, stream);
}

bool dg_streams_is_full(const struct dg_streams *streams, const struct dg_address *remote)
{
    const struct stream *stream = find(streams, remote);

    return stream && stream->output.size >= OUTPUT_LIMIT;
}

/* Returns false if the stream has ended. */
static bool read_input(struct dg_streams *streams, struct stream *stream)
{
    uint8_t *at = streams->scratch;
    uint8_t *end = dg_put_bytes(at, stream->input.data, stream->input.size);
    const ssize_t received = recv(stream->fd, end, READ_SIZE, 0);

    if (received <= 0)
        return received < 0 && (errno == EAGAIN || errno == EINTR);
    for (end += received; end - at >= PREFIX_SIZE;) {
        const size_t size = dg_load_fixed(at, PREFIX_SIZE);

        if (size == 0 || size > DG_STREAM_DATAGRAM_LIMIT)
            return false;
        if ((size_t)(end - at) < PREFIX_SIZE + size)
            break;
        streams->handler.datagram(streams->handler.context, &stream->remote, at + PREFIX_SIZE,
                                  size);
        at += PREFIX_SIZE + size;
    }
    stream->input.size = 0;
    return dg_buffer_append(&stream->input, at, (size_t)(end - at)) == 0;
}

static void accept_stream(struct dg_streams *streams)
{
    struct dg_sockaddr system = {.size = sizeof system.v6};
    const int fd =
        accept4(streams->listener_fd, &system.any, &system.size, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd >= 0) {
        const struct dg_address remote = dg_address_from_system(&system.any);

        adopt(streams, fd, &remote, false);
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) {
        /* The listener would stay readable, and we would spin. The next sweep tries again. */
        pause_listener(streams, true);
    }
}

static void serve(struct dg_streams *streams, struct stream *stream, uint32_t events)
{
    const bool was_full = stream->output.size >= OUTPUT_LIMIT;

    if (events & EPOLLOUT)
        write_output(streams, stream);
    if ((events & ~(uint32_t)EPOLLOUT) && !read_input(streams, stream))
        drop(streams, stream);
    if (was_full)
        streams->handler.room(streams->handler.context);
}

bool dg_streams_poll(struct dg_streams *streams)
{
    struct epoll_event events[EVENTS];
    const int count = epoll_wait(streams->epoll_fd, events, EVENTS, 0);

    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            serve(streams, events[i].data.ptr, events[i].events);
        else
            accept_stream(streams);
    }
    return count > 0;
}

void dg_streams_keep(struct dg_streams *streams, const struct dg_address *remote)
{
    struct stream *stream = find(streams, remote);

    if (!stream)
        return;
    stream->sweeps_left = KEPT_SWEEPS;
    streams->trials -= stream->is_on_trial;
    stream->is_on_trial = false;
    strike_caller(streams, stream);
}

void dg_streams_abandon(struct dg_streams *streams, const struct dg_address *remote)
{
    const struct stream *stream = find(streams, remote);

    if (stream && stream->is_on_trial)
        shutdown(stream->fd, SHUT_RDWR);
}

bool dg_streams_sweep(struct dg_streams *streams)
{
    pause_listener(streams, false);
    DG_LIST_EACH (node, &streams->all) {
        struct stream *stream = DG_OWNER(node, struct stream, node);

        if (stream->sweeps_left-- == 0)
            drop(streams, stream);
    }
    streams->handler.room(streams->handler.context);
    return !dg_list_is_empty(&streams->all);
}
