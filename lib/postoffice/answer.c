#include "postoffice/answer.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>

#include "postoffice/contact.h"
#include "postoffice/line.h"

#define HALF_OPEN_NS (10 * DG_SECOND)
/* Each address may cause 500 key exchanges a second by each carrier, and all together 1,000 by UDP.
 * Two seconds' worth may come at once. */
#define EXCHANGE_COST_NS (2 * DG_MS)
#define UDP_EXCHANGE_COST_NS DG_MS
#define BUCKET_NS (2 * DG_SECOND)

struct half_open {
    struct dg_list node;
    struct dg_session *session;
    uint8_t key[DG_KEY_SIZE];
    uint64_t epoch, peer_epoch;
    /* Only this path learns the session's id, so a packet that uses it proves the path. */
    struct dg_path path;
    uint64_t request_hash;
    uint64_t created_ns, replied_ns;
    uint8_t reply[DG_REPLY_SIZE];
};

static struct half_open *half_open_of(struct dg_list *node)
{
    return DG_OWNER(node, struct half_open, node);
}

static void drop(struct dg_office *office, struct half_open *half)
{
    dg_office_drop_session(office, half->session);
    dg_list_remove(&half->node);
    dg_map_remove(&office->answerer.by_request, half->request_hash);
    free(half);
}

static void expire(struct dg_alarm *timer)
{
    struct dg_office *office = DG_OWNER(timer, struct dg_office, answerer.timer);
    const uint64_t now_ns = dg_engine_now_ns(office->engine);

    DG_LIST_EACH (node, &office->answerer.half_open) {
        const uint64_t end_ns = half_open_of(node)->created_ns + HALF_OPEN_NS;

        if (now_ns < end_ns) {
            dg_engine_set_timer(office->engine, timer, end_ns);
            return;
        }
        drop(office, half_open_of(node));
    }
}

void dg_answerer_init(struct dg_answerer *answerer)
{
    dg_list_init(&answerer->half_open);
    dg_alarm_init(&answerer->timer, expire);
}

void dg_answerer_free(struct dg_office *office)
{
    DG_LIST_EACH (node, &office->answerer.half_open)
        drop(office, half_open_of(node));
    dg_map_free(&office->answerer.by_request);
}

void dg_answer_withdraw(struct dg_office *office, uint64_t epoch)
{
    DG_LIST_EACH (node, &office->answerer.half_open)
        if (half_open_of(node)->epoch == epoch)
            drop(office, half_open_of(node));
}

/* Repeated requests must get the same epoch, or the peer would think that we had restarted. */
static uint64_t epoch_for(struct dg_office *office, const uint8_t key[DG_KEY_SIZE],
                          uint64_t peer_epoch)
{
    const struct dg_line *line = dg_line_find(office, key, peer_epoch);
    const struct dg_contact *contact = dg_contact_find(office, key);

    if (line)
        return line->epoch;
    if (contact)
        return contact->next_epoch;
    DG_LIST_EACH (node, &office->answerer.half_open) {
        const struct half_open *half = half_open_of(node);

        if (half->peer_epoch == peer_epoch && memcmp(half->key, key, DG_KEY_SIZE) == 0)
            return half->epoch;
    }
    return dg_random_id();
}

/* The sender of a datagram can claim any address, so a flood may use up all that UDP is allowed.
 * Those who dial then get in by TCP, which proves an address as a cookie would, and move to UDP
 * without another handshake. */
static bool may_exchange_keys(struct dg_office *office, const struct dg_path *path)
{
    struct dg_answerer *answerer = &office->answerer;
    const uint64_t now_ns = dg_engine_now_ns(office->engine);
    const bool is_udp = path->carrier == DG_OVER_UDP;
    const uint64_t hash =
        dg_office_hash(office, path->remote.ip, sizeof path->remote.ip, path->tunnel);
    uint64_t *refilled_ns = &answerer->refilled_ns[is_udp][hash % DG_ANSWER_BUCKETS];

    if (*refilled_ns > now_ns + BUCKET_NS ||
        (is_udp && answerer->udp_refilled_ns > now_ns + BUCKET_NS))
        return false;
    *refilled_ns = DG_MAX(*refilled_ns, now_ns) + EXCHANGE_COST_NS;
    if (is_udp)
        answerer->udp_refilled_ns =
            DG_MAX(answerer->udp_refilled_ns, now_ns) + UDP_EXCHANGE_COST_NS;
    return true;
}

static bool admits(const struct dg_office *office, const uint8_t key[DG_KEY_SIZE])
{
    return dg_contact_find(office, key) || dg_parties_admit(office, key);
}

/* Fills in the half-open session's reply, and its session if the two sides can agree. */
static int prepare_reply(struct dg_office *office, struct half_open *half, struct dg_noise *noise,
                         const struct dg_greeting *request)
{
    struct dg_greeting reply = dg_greeter_choose(&office->greeter, request);
    const enum dg_cipher cipher = dg_greeter_agreed(&office->greeter, &reply);

    if (!admits(office, half->key) && !dg_line_find(office, half->key, request->epoch))
        return -EACCES;
    half->peer_epoch = request->epoch;
    reply.epoch = half->epoch = epoch_for(office, half->key, request->epoch);
    reply.session_id = dg_random_id();

    const int rc = dg_reply_write(noise, request->session_id, &reply, half->reply);
    if (rc < 0 || cipher == DG_CIPHER_AUTO)
        return rc;
    half->session = dg_session_create(noise, false, cipher, reply.session_id, request->session_id);
    return half->session ? dg_map_put(&office->sessions, reply.session_id, half->session) : -ENOMEM;
}

static struct half_open *open_half(struct dg_office *office, uint64_t hash, const uint8_t *datagram,
                                   size_t size)
{
    struct dg_answerer *answerer = &office->answerer;
    struct half_open *half = calloc(1, sizeof *half);
    struct dg_greeting request;
    struct dg_noise noise;

    if (!half || dg_map_put(&answerer->by_request, hash, half) < 0) {
        free(half);
        return NULL;
    }

    int rc = dg_request_read(&office->greeter, datagram, size, &noise, &request);
    if (rc == 0) {
        memcpy(half->key, noise.remote_key, DG_KEY_SIZE);
        rc = prepare_reply(office, half, &noise, &request);
    }
    sodium_memzero(&noise, sizeof noise);
    if (rc < 0) {
        dg_map_remove(&answerer->by_request, hash);
        dg_session_free(half->session);
        free(half);
        return NULL;
    }
    if (answerer->by_request.count > DG_HALF_OPEN_LIMIT)
        drop(office, half_open_of(answerer->half_open.next));
    half->request_hash = hash;
    half->created_ns = dg_engine_now_ns(office->engine);
    dg_list_append(&answerer->half_open, &half->node);
    if (answerer->timer.due_ns == DG_NEVER)
        dg_engine_set_timer(office->engine, &answerer->timer, half->created_ns + HALF_OPEN_NS);
    return half;
}

/* Of its ephemeral key and its path. */
static uint64_t hash_request(const struct dg_office *office, const struct dg_path *path,
                             const uint8_t *datagram)
{
    uint8_t bytes[DG_KEY_SIZE + DG_WIRE_ADDRESS_SIZE + 5];
    uint8_t *end = dg_put_address(dg_put_bytes(bytes, datagram + 1, DG_KEY_SIZE), &path->remote);

    dg_put_fixed(dg_put_fixed(end, path->remote.scope, 4), path->carrier, 1);
    return dg_office_hash(office, bytes, sizeof bytes, path->tunnel);
}

void dg_answer_request(struct dg_office *office, const struct dg_path *path,
                       const uint8_t *datagram, size_t size)
{
    if (!dg_request_is_for(&office->greeter, datagram, size)) {
        office->stats.stray_datagrams++;
        return;
    }

    const uint64_t hash = hash_request(office, path, datagram);
    struct half_open *half = dg_map_get(&office->answerer.by_request, hash);
    if (!half && may_exchange_keys(office, path))
        half = open_half(office, hash, datagram, size);
    if (!half) {
        office->stats.refused_handshakes++;
        return;
    }
    half->path = *path;
    half->replied_ns = dg_now_ns();
    dg_endpoint_send(office->endpoint, path, half->reply, DG_REPLY_SIZE, DG_REPLY_SIZE);
}

/* The line that the confirmed handshake goes on with, or starts. */
static struct dg_line *line_for(struct dg_office *office, const struct half_open *half)
{
    struct dg_line *line = dg_line_find(office, half->key, half->peer_epoch);

    if (line && line->peer_epoch == 0) {
        /* Both ends dialled, and this handshake has won. */
        dg_dial_stop(line);
        line->epoch = half->epoch;
    }
    if (line)
        return line->epoch == half->epoch ? line : NULL;
    if (!admits(office, half->key))
        return NULL;

    struct dg_contact *contact = dg_contact_find(office, half->key);
    if (contact && contact->line)
        dg_line_end(contact->line, -ECONNRESET);
    if (!contact)
        contact = dg_contact_admit_guest(office, half->key);
    if (!contact || contact->line)
        return NULL;
    line = dg_line_create(contact, half->epoch);
    if (line)
        dg_party_enter(contact, &half->path);
    else if (contact->is_guest)
        dg_contact_free(contact);
    return line;
}

struct dg_line *dg_answer_confirm(struct dg_office *office, struct dg_session *session,
                                  const struct dg_path *path)
{
    struct half_open half = {0};

    DG_LIST_EACH (node, &office->answerer.half_open) {
        if (half_open_of(node)->session == session) {
            half = *half_open_of(node);
            half_open_of(node)->session = NULL;
            drop(office, half_open_of(node));
            break;
        }
    }

    struct dg_line *line = line_for(office, &half);
    if (!line) {
        dg_office_drop_session(office, session);
        return NULL;
    }
    dg_line_attach(line, session, half.peer_epoch);
    if (!line->connection.has_path || dg_path_equal(path, &half.path))
        dg_routes_adopt(line, &half.path, dg_now_ns() - half.replied_ns);
    return line;
}
