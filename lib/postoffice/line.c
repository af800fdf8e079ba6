#include "postoffice/line.h"

#include <errno.h>
#include <stdlib.h>

#include "postoffice/contact.h"

/* NAT forgets a mapping after about 30 s. */
#define KEEPALIVE_LIMIT_NS (15 * DG_SECOND)
#define REKEY_NS (3600 * DG_SECOND)

static struct dg_line *line_of(struct dg_connection *connection)
{
    return DG_OWNER(connection, struct dg_line, connection);
}

static int seal(struct dg_connection *connection, uint64_t number, uint8_t *datagram,
                size_t packet_size)
{
    return dg_session_seal(line_of(connection)->sending, number, datagram, packet_size);
}

static void on_piece(struct dg_connection *connection, const struct dg_piece *piece)
{
    struct dg_line *line = line_of(connection);
    struct dg_part part;
    int rc = -EPROTO;

    if (dg_link_status(connection->link) < 0)
        return;
    line->was_used = true;
    if (dg_envelope_read(&line->readers[piece->lane], piece, &part))
        rc = line->contact->office->desk->part(line->contact, &part);
    if (rc < 0)
        dg_connection_end(connection, rc);
}

void dg_line_check_patience(struct dg_line *line, uint64_t silence_ns)
{
    const struct dg_office *office = line->contact->office;

    if (silence_ns < line->reported_silence_ns)
        line->reported_silence_ns = 0;
    /* Again after each such time, since a report may be excused by a freeze, or find no master. */
    if (silence_ns - line->reported_silence_ns >= office->patience_ns) {
        line->reported_silence_ns = silence_ns;
        if (office->desk->silent(line->contact))
            dg_connection_end(&line->connection, -EHOSTUNREACH);
    }
}

void dg_line_keep_path(const struct dg_line *line, const struct dg_path *path)
{
    if (!dg_is_stranger(line->contact))
        dg_endpoint_keep(line->connection.endpoint, path);
}

static void on_flushed(struct dg_connection *connection)
{
    struct dg_line *line = line_of(connection);
    struct dg_office *office = line->contact->office;

    if (!connection->has_path)
        return;

    const uint64_t silence_ns = dg_link_silence_ns(connection->link);
    if (silence_ns == 0)
        dg_line_keep_path(line, &connection->path);
    if (!line->contact->is_guest)
        dg_dial_if_silent(line, silence_ns);
    dg_line_check_patience(line, silence_ns);
    /* At the next step, so that ACKs are read between blocks. */
    if (dg_packer_has_work(&line->packer))
        dg_engine_set_timer(office->engine, &line->pump_timer, 0);
}

static void on_ended(struct dg_connection *connection, int code)
{
    dg_line_end(line_of(connection), code);
}

static void pump(struct dg_alarm *timer)
{
    dg_packer_pump(&DG_OWNER(timer, struct dg_line, pump_timer)->packer);
}

static void rekey(struct dg_alarm *timer)
{
    dg_dial_start(DG_OWNER(timer, struct dg_line, rekey_timer));
}

struct dg_line *dg_line_create(struct dg_contact *contact, uint64_t epoch)
{
    static const struct dg_connection_hooks hooks = {seal, on_piece, on_flushed, on_ended};
    struct dg_office *office = contact->office;
    const uint64_t keepalive_ns = DG_MIN(office->patience_ns / 4, KEEPALIVE_LIMIT_NS);
    struct dg_line *line = calloc(1, sizeof *line);

    if (!line ||
        dg_connection_open(&line->connection, office->endpoint, &hooks, keepalive_ns) < 0) {
        free(line);
        return NULL;
    }
    line->contact = contact;
    line->epoch = epoch;
    dg_alarm_init(&line->rekey_timer, rekey);
    dg_alarm_init(&line->pump_timer, pump);
    dg_dial_init(&line->dial);
    dg_routes_init(&line->routes);
    dg_packer_init(&line->packer, &line->connection, &office->workbench, office->compression);
    contact->line = line;
    contact->next_epoch = dg_random_id();
    return line;
}

struct dg_line *dg_line_open(struct dg_contact *contact)
{
    if (contact->line)
        return contact->line;

    struct dg_line *line = dg_line_create(contact, contact->next_epoch);
    if (line)
        dg_dial_start(line);
    return line;
}

static uint64_t guest_hash(const struct dg_office *office, const uint8_t *key, uint64_t peer_epoch)
{
    return dg_office_hash(office, key, DG_KEY_SIZE, peer_epoch);
}

struct dg_line *dg_line_find(struct dg_office *office, const uint8_t key[DG_KEY_SIZE],
                             uint64_t peer_epoch)
{
    struct dg_line *line = dg_map_get(&office->guests, guest_hash(office, key, peer_epoch));
    const struct dg_contact *contact = line ? line->contact : dg_contact_find(office, key);

    line = contact && memcmp(contact->key, key, DG_KEY_SIZE) == 0 ? contact->line : NULL;
    return line && (line->peer_epoch == 0 || line->peer_epoch == peer_epoch) ? line : NULL;
}

void dg_line_attach(struct dg_line *line, struct dg_session *session, uint64_t peer_epoch)
{
    struct dg_contact *contact = line->contact;
    struct dg_office *office = contact->office;
    size_t evicted = DG_LINE_SESSIONS - 1;

    if (line->receiving && line->sessions[evicted] == line->receiving)
        evicted--;
    dg_office_drop_session(office, line->sessions[evicted]);
    for (; evicted > 0; evicted--)
        line->sessions[evicted] = line->sessions[evicted - 1];
    line->sessions[0] = line->sending = session;
    session->line = line;
    line->peer_epoch = peer_epoch;

    if (!contact->is_guest)
        dg_engine_set_timer(office->engine, &line->rekey_timer,
                            dg_engine_now_ns(office->engine) + REKEY_NS);
    else if (dg_map_put(&office->guests, guest_hash(office, contact->key, peer_epoch), line) < 0)
        dg_connection_end(&line->connection, -ENOMEM);
}

void dg_line_free(struct dg_line *line, int code)
{
    struct dg_contact *contact = line->contact;
    struct dg_office *office = contact->office;

    line->end_code = code;
    dg_connection_close(&line->connection, code);
    dg_packer_free(&line->packer, code);
    dg_dial_stop(line);
    dg_routes_stop(line);
    dg_relay_line_ended(line);
    dg_party_leave(contact);
    dg_answer_withdraw(office, line->epoch);
    dg_engine_set_timer(office->engine, &line->rekey_timer, DG_NEVER);
    dg_engine_set_timer(office->engine, &line->pump_timer, DG_NEVER);
    for (size_t i = 0; i < DG_LINE_SESSIONS; i++)
        dg_office_drop_session(office, line->sessions[i]);
    if (contact->is_guest)
        dg_map_remove(&office->guests, guest_hash(office, contact->key, line->peer_epoch));
    contact->line = NULL;
    free(line);
}

void dg_line_end(struct dg_line *line, int code)
{
    struct dg_contact *contact = line->contact;
    const bool was_used = line->was_used, lost_messages = dg_line_has_backlog(line);

    dg_line_free(line, code);
    contact->office->desk->ended(contact, code, was_used, lost_messages);
}

int dg_line_post(struct dg_contact *contact, unsigned lane, const struct dg_parcel *parcel)
{
    struct dg_line *line = dg_line_open(contact);

    if (!line)
        return -ENOMEM;
    if (line->end_code < 0)
        return line->end_code;
    line->was_used = true;
    return dg_packer_post(&line->packer, lane, parcel);
}

bool dg_line_has_backlog(const struct dg_line *line)
{
    for (unsigned lane = 0; lane < DG_LANES; lane++)
        if (dg_packer_backlog(&line->packer, lane) > 0)
            return true;
    return false;
}
