#include "postoffice/routes.h"

#include "postoffice/line.h"

enum {
    COMPARISONS = 4,
    TOKEN_SIZE = 8,
    PROBE_SIZE = 1 + TOKEN_SIZE + DG_WIRE_ADDRESS_SIZE,
};

#define FIRST_INTERVAL_NS (50 * DG_MS)
#define INTERVAL_LIMIT_NS (20 * DG_SECOND)
/* A peer this far away may have a nearer address, whose first answer was lost. */
#define FAR_NS DG_MS
#define VERDICT_MARGIN_NS (20 * DG_MS)

static bool is_listed(const struct dg_path *paths, size_t count, const struct dg_path *path)
{
    for (size_t i = 0; i < count; i++)
        if (dg_path_equal(&paths[i], path))
            return true;
    return false;
}

static size_t add(struct dg_path *paths, size_t count, struct dg_path path)
{
    if (!is_listed(paths, count, &path))
        paths[count++] = path;
    return count;
}

size_t dg_routes_candidates(const struct dg_line *line, enum dg_carrier worst,
                            struct dg_path paths[DG_CANDIDATE_LIMIT])
{
    const struct dg_contact *contact = line->contact;
    const struct dg_office *office = contact->office;
    const bool with_udp = office->transport != DG_TRANSPORT_TCP;
    const bool with_tcp = office->transport != DG_TRANSPORT_UDP && worst >= DG_OVER_TCP;
    size_t count = 0;

    if (line->connection.has_path)
        paths[count++] = line->connection.path;
    for (size_t i = 0; with_udp && i < contact->address_count; i++)
        count = add(paths, count, (struct dg_path){.remote = contact->addresses[i]});
    if (with_udp && line->routes.outside.port)
        count = add(paths, count, (struct dg_path){.remote = line->routes.outside});
    for (size_t i = 0; with_tcp && i < contact->address_count; i++)
        count = add(paths, count,
                    (struct dg_path){.carrier = DG_OVER_TCP, .remote = contact->addresses[i]});
    if (worst == DG_OVER_TUNNEL && dg_relay_can_reach(office, contact))
        count =
            add(paths, count,
                (struct dg_path){.carrier = DG_OVER_TUNNEL, .tunnel = dg_relay_name(contact->key)});
    return count;
}

/* Tied to the path, so that a peer cannot vouch for an address at which it does not listen. */
static uint64_t token_for(const struct dg_line *line, const struct dg_path *path)
{
    uint8_t bytes[1 + 8 + DG_WIRE_ADDRESS_SIZE] = {(uint8_t)path->carrier};

    dg_put_address(dg_put_fixed(bytes + 1, path->tunnel, 8), &path->remote);
    return dg_office_hash(line->contact->office, bytes, sizeof bytes, line->routes.nonce);
}

static void send_probe(struct dg_line *line, const struct dg_path *path, enum dg_signal_kind kind,
                       uint64_t token)
{
    uint8_t probe[PROBE_SIZE] = {(uint8_t)kind};

    dg_put_address(dg_put_fixed(probe + 1, token, TOKEN_SIZE),
                   &line->contact->office->relay.outside);
    dg_connection_signal(&line->connection, path,
                         &(struct dg_parcel){.head = probe, .head_size = sizeof probe});
}

static bool could_be_better(const struct dg_line *line)
{
    const bool tcp_is_best = line->contact->office->transport == DG_TRANSPORT_TCP;

    if (tcp_is_best)
        return line->connection.path.carrier > DG_OVER_TCP;
    return line->connection.path.carrier > DG_OVER_UDP || line->routes.comparisons_left > 0;
}

static void plan_review(struct dg_line *line)
{
    struct dg_routes *routes = &line->routes;
    const uint64_t due_ns = routes->review_ns + routes->interval_ns;

    if (due_ns < routes->review_timer.due_ns)
        dg_engine_set_timer(line->contact->office->engine, &routes->review_timer, due_ns);
}

static void review(struct dg_alarm *timer)
{
    struct dg_line *line = DG_OWNER(timer, struct dg_line, routes.review_timer);
    struct dg_office *office = line->contact->office;
    struct dg_routes *routes = &line->routes;
    struct dg_path paths[DG_CANDIDATE_LIMIT] = {line->connection.path};
    struct dg_link_stats link;
    size_t count = 1;

    if (could_be_better(line))
        count = dg_routes_candidates(
            line, line->connection.path.carrier == DG_OVER_TUNNEL ? DG_OVER_TCP : DG_OVER_UDP,
            paths);
    if (routes->has_sighting)
        count = add(paths, count, routes->sighting);

    dg_link_stats(line->connection.link, &link);
    const uint64_t wait_ns = 2 * link.rtt_ns + VERDICT_MARGIN_NS;
    routes->comparisons_left -= routes->comparisons_left > 0;
    routes->nonce++;
    routes->review_ns = dg_engine_now_ns(office->engine);
    routes->interval_ns = DG_CLAMP(2 * routes->interval_ns, 2 * wait_ns, INTERVAL_LIMIT_NS);
    routes->current_was_heard = routes->has_sighting = routes->has_fallback = false;
    for (size_t i = 0; i < count; i++) {
        dg_endpoint_prepare(office->endpoint, &paths[i]);
        send_probe(line, &paths[i], DG_SIGNAL_CHALLENGE, token_for(line, &paths[i]));
    }
    dg_engine_set_timer(office->engine, &routes->verdict_timer, routes->review_ns + wait_ns);
    if (could_be_better(line))
        plan_review(line);
}

/* A path that is no better is taken only when the current one has stopped answering. */
static void give_verdict(struct dg_alarm *timer)
{
    struct dg_line *line = DG_OWNER(timer, struct dg_line, routes.verdict_timer);

    if (line->routes.has_fallback && !line->routes.current_was_heard)
        dg_routes_adopt(line, &line->routes.fallback, 0);
}

void dg_routes_init(struct dg_routes *routes)
{
    dg_alarm_init(&routes->review_timer, review);
    dg_alarm_init(&routes->verdict_timer, give_verdict);
    routes->nonce = dg_random_id();
}

void dg_routes_stop(struct dg_line *line)
{
    struct dg_engine *engine = line->contact->office->engine;

    dg_engine_set_timer(engine, &line->routes.review_timer, DG_NEVER);
    dg_engine_set_timer(engine, &line->routes.verdict_timer, DG_NEVER);
}

static void hang_up_on_losers(const struct dg_line *line)
{
    struct dg_path paths[DG_CANDIDATE_LIMIT];
    const size_t count = dg_routes_candidates(
        line, line->connection.path.carrier == DG_OVER_TUNNEL ? DG_OVER_UDP : DG_OVER_TCP, paths);

    for (size_t i = 0; i < count; i++)
        dg_endpoint_abandon(line->contact->office->endpoint, &paths[i]);
}

void dg_routes_adopt(struct dg_line *line, const struct dg_path *path, uint64_t rtt_ns)
{
    struct dg_routes *routes = &line->routes;

    if (!line->connection.has_path || !dg_path_equal(path, &line->connection.path))
        dg_connection_set_path(&line->connection, path, rtt_ns);
    line->connection.path.local = path->local;
    dg_line_keep_path(line, path);
    hang_up_on_losers(line);
    dg_routes_stop(line);
    routes->comparisons_left =
        line->contact->address_count > 1 && rtt_ns > FAR_NS ? COMPARISONS : 0;
    routes->has_sighting = routes->has_fallback = false;
    routes->current_was_heard = true;
    routes->interval_ns = FIRST_INTERVAL_NS;
    if (could_be_better(line))
        plan_review(line);
    dg_relay_line_moved(line);
}

void dg_routes_heard(struct dg_line *line, const struct dg_path *path)
{
    struct dg_routes *routes = &line->routes;

    if (dg_path_equal(path, &line->connection.path)) {
        line->connection.path.local = path->local;
        routes->current_was_heard = true;
        return;
    }
    dg_line_keep_path(line, path);
    if (path->carrier < line->connection.path.carrier)
        routes->interval_ns = DG_MIN(routes->interval_ns, FIRST_INTERVAL_NS);
    if (!routes->has_sighting || path->carrier <= routes->sighting.carrier)
        routes->sighting = *path;
    routes->has_sighting = true;
    plan_review(line);
}

static bool is_better(const struct dg_line *line, const struct dg_path *path, uint64_t rtt_ns)
{
    const struct dg_path *current = &line->connection.path;
    struct dg_link_stats link;

    if (path->carrier != current->carrier || dg_path_equal(path, current))
        return path->carrier < current->carrier;
    dg_link_stats(line->connection.link, &link);
    return link.min_rtt_ns > FAR_NS && 2 * rtt_ns < link.min_rtt_ns;
}

static void take_response(struct dg_line *line, const struct dg_path *path)
{
    struct dg_routes *routes = &line->routes;
    const uint64_t rtt_ns = dg_engine_now_ns(line->contact->office->engine) - routes->review_ns;

    if (is_better(line, path, rtt_ns)) {
        dg_routes_adopt(line, path, rtt_ns);
    } else if (!dg_path_equal(path, &line->connection.path)) {
        routes->fallback = *path;
        routes->has_fallback = true;
        if (routes->verdict_timer.due_ns == DG_NEVER)
            give_verdict(&routes->verdict_timer);
    }
}

void dg_routes_take_signal(struct dg_line *line, const struct dg_path *path,
                           enum dg_signal_kind kind, struct dg_reader *reader)
{
    struct dg_routes *routes = &line->routes;
    const uint64_t token = dg_get_fixed(reader, TOKEN_SIZE);
    const struct dg_address outside = dg_get_address(reader);

    if (reader->failed)
        return;
    if (outside.port && !dg_address_equal(&outside, &routes->outside)) {
        routes->outside = outside;
        routes->interval_ns = DG_MIN(routes->interval_ns, FIRST_INTERVAL_NS);
        if (could_be_better(line))
            plan_review(line);
    }
    if (kind == DG_SIGNAL_CHALLENGE)
        send_probe(line, path, DG_SIGNAL_RESPONSE, token);
    else if (token == token_for(line, path))
        take_response(line, path);
}

enum dg_route dg_routes_kind(const struct dg_line *line)
{
    const struct dg_contact *contact = line->contact;
    const struct dg_path *path = &line->connection.path;

    if (path->carrier != DG_OVER_UDP)
        return path->carrier == DG_OVER_TCP ? DG_ROUTE_TCP : DG_ROUTE_RELAY;
    for (size_t i = 0; i < contact->address_count; i++)
        if (dg_address_equal(&contact->addresses[i], &path->remote))
            return DG_ROUTE_UDP;
    return dg_address_equal(&line->routes.outside, &path->remote) ? DG_ROUTE_PUNCHED : DG_ROUTE_UDP;
}
