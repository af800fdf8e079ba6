#include "postoffice/dial.h"

#include <errno.h>
#include <sodium.h>

#include "postoffice/line.h"

enum {
    HEAD_START_ATTEMPTS = 2,
    DISTRUST_AFTER = 2,
};

#define REDIAL_SILENCE_NS (700 * DG_MS)
#define FIRST_INTERVAL_NS (60 * DG_MS)
#define INTERVAL_LIMIT_NS (250 * DG_MS)
/* A peer that has been away so long is probably frozen or switched off. */
#define LONG_WAIT_NS (20 * DG_SECOND)
#define LONG_INTERVAL_NS DG_SECOND

static uint64_t interval_ns(const struct dg_dial *dial)
{
    if (dial->waited_ns >= LONG_WAIT_NS)
        return LONG_INTERVAL_NS;
    return DG_MIN(FIRST_INTERVAL_NS << DG_MIN(dial->attempts, 3), INTERVAL_LIMIT_NS);
}

/* The best carrier has a head start, unless it has let handshakes through and nothing else. */
static bool is_its_turn(const struct dg_line *line, enum dg_carrier carrier)
{
    const bool tcp_is_best = line->contact->office->transport == DG_TRANSPORT_TCP;

    if (line->dial.attempts >= HEAD_START_ATTEMPTS)
        return true;
    if (line->dial.in_vain >= DISTRUST_AFTER)
        return carrier != line->connection.path.carrier;
    return carrier == (tcp_is_best ? DG_OVER_TCP : DG_OVER_UDP);
}

static void send_request(struct dg_line *line)
{
    struct dg_office *office = line->contact->office;
    struct dg_dial *dial = &line->dial;
    struct dg_path paths[DG_CANDIDATE_LIMIT];
    const size_t count = dg_routes_candidates(line, DG_OVER_TUNNEL, paths);

    for (size_t i = 0; i < count; i++) {
        if (!is_its_turn(line, paths[i].carrier))
            continue;
        /* The source address that used to work may be the very trouble. */
        paths[i].local = (struct dg_address){0};
        dg_endpoint_prepare(office->endpoint, &paths[i]);
        dg_endpoint_send(office->endpoint, &paths[i], dial->request, DG_REQUEST_SIZE,
                         DG_REQUEST_SIZE);
    }
    dial->sent_ns = dg_now_ns();
    dg_engine_set_timer(office->engine, &dial->timer, dial->sent_ns + interval_ns(dial));
}

static void try_again(struct dg_alarm *timer)
{
    struct dg_line *line = DG_OWNER(timer, struct dg_line, dial.timer);

    line->dial.waited_ns += interval_ns(&line->dial);
    line->dial.attempts++;
    if (!line->connection.has_path)
        dg_line_check_patience(line, line->dial.waited_ns);
    send_request(line);
}

void dg_dial_init(struct dg_dial *dial)
{
    dg_alarm_init(&dial->timer, try_again);
}

void dg_dial_start(struct dg_line *line)
{
    struct dg_office *office = line->contact->office;
    struct dg_dial *dial = &line->dial;

    if (dial->session_id)
        return;

    struct dg_greeting greeting = dg_greeter_offer(&office->greeter);
    greeting.session_id = dial->session_id = dg_random_id();
    greeting.epoch = line->epoch;
    dial->attempts = 0;
    dial->waited_ns = 0;

    const uint8_t *prologue = line->contact == office->relay.contact ? office->relay.pass.prologue
                                                                     : office->greeter.prologue;
    int rc = dg_request_write(&office->greeter, prologue, line->contact->key, &greeting,
                              &dial->noise, dial->request);
    if (rc == 0)
        rc = dg_map_put(&office->dials, dial->session_id, line);
    if (rc == 0)
        send_request(line);
    else
        dg_connection_end(&line->connection, rc == -ENOMEM ? rc : -EPROTO);
}

void dg_dial_if_silent(struct dg_line *line, uint64_t silence_ns)
{
    if (silence_ns == 0) {
        line->dial.in_vain = 0;
        line->dial.silence_ns = 0;
    } else if (silence_ns >= line->dial.silence_ns + REDIAL_SILENCE_NS) {
        dg_dial_start(line);
    }
}

void dg_dial_stop(struct dg_line *line)
{
    struct dg_office *office = line->contact->office;

    dg_engine_set_timer(office->engine, &line->dial.timer, DG_NEVER);
    dg_map_remove(&office->dials, line->dial.session_id);
    line->dial.session_id = 0;
    sodium_memzero(&line->dial.noise, sizeof line->dial.noise);
}

/* Returns 0, or the code that ends the line. */
static int accept_reply(struct dg_line *line, const struct dg_path *path,
                        const struct dg_greeting *reply)
{
    struct dg_office *office = line->contact->office;
    struct dg_dial *dial = &line->dial;
    const enum dg_cipher cipher = dg_greeter_agreed(&office->greeter, reply);
    const uint64_t rtt_ns = dg_now_ns() - dial->sent_ns;

    if (cipher == DG_CIPHER_AUTO)
        return -EPROTO;
    if (line->peer_epoch && line->peer_epoch != reply->epoch)
        return -ECONNRESET;

    struct dg_session *session =
        dg_session_create(&dial->noise, true, cipher, dial->session_id, reply->session_id);
    if (!session || dg_map_put(&office->sessions, session->id, session) < 0) {
        dg_session_free(session);
        return -ENOMEM;
    }
    dg_dial_stop(line);
    dg_line_attach(line, session, reply->epoch);
    dial->silence_ns = dg_link_silence_ns(line->connection.link);
    dial->in_vain += dial->silence_ns > 0;
    if (!line->connection.has_path || dial->silence_ns > 0)
        dg_routes_adopt(line, path, rtt_ns);
    /* The peer takes the session only once it has seen it used. */
    dg_link_ping(line->connection.link);
    dg_connection_flush(&line->connection);
    return 0;
}

void dg_dial_take_reply(struct dg_office *office, const struct dg_path *path,
                        const uint8_t *datagram, size_t size)
{
    struct dg_line *line = NULL;
    struct dg_greeting reply;

    if (size >= DG_REPLY_SIZE)
        line = dg_map_get(&office->dials, dg_load_fixed(datagram + 1, DG_SESSION_ID_SIZE));
    if (!line) {
        /* The answers from a peer's other addresses are expected, and no stray's. */
        if (size < DG_REPLY_SIZE ||
            !dg_map_get(&office->sessions, dg_load_fixed(datagram + 1, DG_SESSION_ID_SIZE)))
            office->stats.stray_datagrams++;
        return;
    }
    if (dg_reply_read(&line->dial.noise, datagram, size, &reply) < 0) {
        office->stats.damaged_datagrams++;
        return;
    }

    const int rc = accept_reply(line, path, &reply);
    if (rc < 0)
        dg_line_end(line, rc);
}
