#include "postoffice/sorter.h"

#include <errno.h>

#include "postoffice/line.h"

/* A datagram that came wrapped in another, from the relay. */
struct wrapped {
    struct dg_path path;
    uint8_t *datagram;
    size_t size;
};

static void take_signal(struct dg_line *line, const struct dg_path *path, uint8_t *signal,
                        size_t size, struct wrapped *wrapped)
{
    struct dg_reader reader = dg_reader_of(signal, size);
    const enum dg_signal_kind kind = (enum dg_signal_kind)dg_get_fixed(&reader, 1);

    if (kind == DG_SIGNAL_CHALLENGE || kind == DG_SIGNAL_RESPONSE) {
        dg_routes_take_signal(line, path, kind, &reader);
    } else if (kind != DG_SIGNAL_FORWARDED) {
        dg_relay_take_signal(line, path, kind, &reader);
    } else if (line->contact == line->contact->office->relay.contact) {
        wrapped->path = (struct dg_path){.carrier = DG_OVER_TUNNEL,
                                         .tunnel = dg_get_fixed(&reader, DG_RELAY_NAME_SIZE)};
        wrapped->size = reader.failed ? 0 : dg_reader_left(&reader);
        wrapped->datagram = signal + size - wrapped->size;
    }
}

static void take_sealed(struct dg_office *office, const struct dg_path *path, uint8_t *datagram,
                        size_t size, struct wrapped *wrapped)
{
    uint8_t *const packet = datagram + DG_SEAL_HEADER_SIZE;
    struct dg_session *session =
        dg_map_get(&office->sessions, dg_load_fixed(datagram + 1, DG_SESSION_ID_SIZE));
    struct dg_signal signal;
    uint64_t number;

    if (!session) {
        office->stats.stray_datagrams++;
        return;
    }
    if (!dg_session_open(session, datagram, size, &number)) {
        office->stats.damaged_datagrams++;
        return;
    }

    struct dg_line *line = session->line ? session->line : dg_answer_confirm(office, session, path);
    if (!line)
        return;

    const int rc =
        dg_connection_input(&line->connection, number, packet, size - DG_SEAL_SIZE, &signal);
    if (rc == -EALREADY)
        office->stats.replayed_datagrams++;
    if (rc < 0)
        return;
    line->receiving = session;
    dg_routes_heard(line, path);
    if (signal.data)
        take_signal(line, path, packet + (signal.data - packet), signal.size, wrapped);
}

static void sort(struct dg_office *office, const struct dg_path *path, uint8_t *datagram,
                 size_t size, struct wrapped *wrapped)
{
    if (datagram[0] == DG_DATAGRAM_SEALED && size > DG_SEAL_SIZE)
        take_sealed(office, path, datagram, size, wrapped);
    else if (datagram[0] == DG_DATAGRAM_REQUEST)
        dg_answer_request(office, path, datagram, size);
    else if (datagram[0] == DG_DATAGRAM_REPLY)
        dg_dial_take_reply(office, path, datagram, size);
    else
        office->stats.stray_datagrams++;
}

void dg_sort_datagram(void *context, const struct dg_path *path, uint8_t *datagram, size_t size)
{
    struct dg_office *office = context;
    struct wrapped inner, ignored;

    if (path->carrier == DG_OVER_UDP && office->transport == DG_TRANSPORT_TCP) {
        office->stats.stray_datagrams++;
        return;
    }
    inner.size = 0;
    sort(office, path, datagram, size, &inner);
    if (inner.size > 0)
        sort(office, &inner.path, inner.datagram, inner.size, &ignored);
}
