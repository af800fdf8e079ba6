#include "postoffice/inspect.h"

#include "postoffice/line.h"

static struct dg_line *line_with_path(const struct dg_office *office, dg_peer peer)
{
    const struct dg_contact *contact = dg_map_get(&office->contacts, peer);

    return contact && contact->line && contact->line->connection.has_path ? contact->line : NULL;
}

bool dg_office_peer_address(struct dg_office *office, dg_peer peer, struct dg_address *address)
{
    dg_engine_lock(office->engine);

    const struct dg_line *line = line_with_path(office, peer);
    const bool is_known = line && line->connection.path.carrier != DG_OVER_TUNNEL;
    if (is_known)
        *address = line->connection.path.remote;
    dg_engine_unlock(office->engine);
    return is_known;
}

void dg_office_reconsider(struct dg_office *office, dg_peer peer)
{
    dg_engine_lock(office->engine);

    struct dg_line *line = line_with_path(office, peer);
    if (line) {
        const struct dg_path path = line->connection.path;
        struct dg_link_stats link;

        dg_link_stats(line->connection.link, &link);
        dg_connection_set_path(&line->connection, &path, link.min_rtt_ns);
        if (path.carrier != DG_OVER_UDP)
            dg_routes_adopt(line, &path, link.min_rtt_ns);
    }
    dg_engine_unlock(office->engine);
}
