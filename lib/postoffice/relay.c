#include "postoffice/relay.h"

#include <errno.h>
#include <sodium.h>

#include "base/error.h"
#include "postoffice/contact.h"
#include "postoffice/line.h"

enum {
    CIRCLE_SIZE = 8,
    PASS_ENCODING = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

#define FIRST_RETRY_NS (100 * DG_MS)
#define REFRESH_NS (15 * DG_SECOND)
#define NEEDED_REFRESH_NS DG_SECOND
#define NEEDED_NS (2 * REFRESH_NS)
#define RECONNECT_NS (300 * DG_MS)

static void send_signal(struct dg_line *line, const struct dg_path *path, enum dg_signal_kind kind,
                        const uint8_t *body, size_t size)
{
    const uint8_t head = (uint8_t)kind;

    dg_connection_signal(&line->connection, path, &(struct dg_parcel){&head, 1, body, size, NULL});
}

static void send_wrapped(struct dg_line *line, enum dg_signal_kind kind, uint64_t name,
                         const uint8_t *datagram, size_t size)
{
    uint8_t head[1 + DG_RELAY_NAME_SIZE] = {(uint8_t)kind};

    dg_put_fixed(head + 1, name, DG_RELAY_NAME_SIZE);
    dg_connection_signal(&line->connection, &line->connection.path,
                         &(struct dg_parcel){head, sizeof head, datagram, size, NULL});
}

/* The relay's side. */

static void make_ticket(const struct dg_office *office, uint64_t circle,
                        uint8_t ticket[DG_TICKET_SIZE])
{
    static const char label[] = "deskgrid relay pass";
    uint8_t input[sizeof label + CIRCLE_SIZE], code[DG_NOISE_HASH_SIZE];

    dg_put_fixed(dg_put_bytes(input, label, sizeof label), circle, CIRCLE_SIZE);
    dg_noise_hkdf(office->greeter.identity.secret_key, input, sizeof input, code, NULL);
    dg_put_bytes(dg_put_fixed(ticket, circle, CIRCLE_SIZE), code, DG_TICKET_SIZE - CIRCLE_SIZE);
}

void dg_office_grant_relay(struct dg_office *office, uint64_t circle, char pass[DG_PASS_SIZE])
{
    struct dg_pass bytes;

    make_ticket(office, circle, bytes.ticket);
    memcpy(bytes.prologue, office->greeter.prologue, sizeof bytes.prologue);
    sodium_bin2base64(pass, DG_PASS_SIZE, (const uint8_t *)&bytes, sizeof bytes, PASS_ENCODING);
}

static uint64_t member_hash(const struct dg_office *office, uint64_t circle, uint64_t name)
{
    return dg_office_hash(office, &circle, sizeof circle, name);
}

static uint64_t own_member_hash(const struct dg_line *line)
{
    return member_hash(line->contact->office, line->membership.circle,
                       dg_relay_name(line->contact->key));
}

static void leave_circle(struct dg_line *line)
{
    struct dg_map *members = &line->contact->office->relay.members;

    if (line->membership.is_member && dg_map_get(members, own_member_hash(line)) == line)
        dg_map_remove(members, own_member_hash(line));
    line->membership.is_member = false;
}

static void take_registration(struct dg_line *line, const struct dg_path *path,
                              struct dg_reader *reader)
{
    struct dg_office *office = line->contact->office;
    const uint8_t *ticket = dg_get_bytes(reader, DG_TICKET_SIZE);
    uint8_t expected[DG_TICKET_SIZE], outside[DG_WIRE_ADDRESS_SIZE] = {0};

    if (!ticket)
        return;
    make_ticket(office, dg_load_fixed(ticket, CIRCLE_SIZE), expected);
    if (sodium_memcmp(ticket, expected, sizeof expected) != 0)
        return;
    leave_circle(line);
    line->membership = (struct dg_membership){true, dg_load_fixed(ticket, CIRCLE_SIZE)};
    if (dg_map_put(&office->relay.members, own_member_hash(line), line) < 0)
        return;
    dg_party_note_pass(line->contact);
    if (path->carrier == DG_OVER_UDP)
        dg_put_address(outside, &path->remote);
    send_signal(line, path, DG_SIGNAL_REGISTERED, outside, sizeof outside);
}

static void forward(const struct dg_line *from, struct dg_reader *reader)
{
    const struct dg_office *office = from->contact->office;
    const uint64_t name = dg_get_fixed(reader, DG_RELAY_NAME_SIZE);

    if (reader->failed || !from->membership.is_member)
        return;

    struct dg_line *to =
        dg_map_get(&office->relay.members, member_hash(office, from->membership.circle, name));
    if (to)
        send_wrapped(to, DG_SIGNAL_FORWARDED, dg_relay_name(from->contact->key), reader->at,
                     dg_reader_left(reader));
}

/* The user's side. */

static void plan_registration(struct dg_office *office, uint64_t delay_ns)
{
    dg_engine_set_timer(office->engine, &office->relay.timer,
                        dg_engine_now_ns(office->engine) + delay_ns);
}

static void register_now(struct dg_alarm *timer)
{
    struct dg_office *office = DG_OWNER(timer, struct dg_office, relay.timer);
    struct dg_relay *relay = &office->relay;
    struct dg_line *line = dg_line_open(relay->contact);

    if (line && line->connection.has_path)
        send_signal(line, &line->connection.path, DG_SIGNAL_REGISTER, relay->pass.ticket,
                    DG_TICKET_SIZE);
    /* Signals are not confirmed, so the link would not notice the silence by itself. */
    if (line && relay->unanswered > 0) {
        dg_link_ping(line->connection.link);
        dg_connection_flush(&line->connection);
    }
    plan_registration(office,
                      DG_MIN(FIRST_RETRY_NS << DG_MIN(relay->unanswered / 2, 8), REFRESH_NS));
    relay->unanswered++;
}

void dg_relay_init(struct dg_relay *relay)
{
    dg_alarm_init(&relay->timer, register_now);
}

int dg_office_use_relay(struct dg_office *office, const char *card, const char *pass,
                        struct dg_error *error)
{
    struct dg_pass bytes;
    struct dg_card parsed;
    size_t size;

    if (sodium_base642bin((uint8_t *)&bytes, sizeof bytes, pass, strlen(pass), NULL, &size, NULL,
                          PASS_ENCODING) < 0 ||
        size != sizeof bytes)
        return dg_error_set(error, -EINVAL, "that is no pass for a relay: ask the relay for one");

    const int rc = dg_card_parse(&parsed, card, error);
    if (rc < 0)
        return rc;

    dg_engine_lock(office->engine);
    struct dg_contact *contact = dg_contact_introduce(office, &parsed);
    if (contact) {
        office->relay.contact = contact;
        office->relay.unanswered = 0;
        office->relay.pass = bytes;
        register_now(&office->relay.timer);
    }
    dg_engine_unlock(office->engine);
    return contact ? 0 : dg_error_no_memory(error);
}

bool dg_relay_can_reach(const struct dg_office *office, const struct dg_contact *contact)
{
    return office->relay.contact && office->relay.contact != contact;
}

void dg_relay_tunnel(void *context, uint64_t far_end, const uint8_t *datagram, size_t size)
{
    struct dg_office *office = context;
    struct dg_line *line = office->relay.contact ? office->relay.contact->line : NULL;
    const uint64_t now_ns = dg_engine_now_ns(office->engine);

    office->relay.needed_until_ns = now_ns + NEEDED_NS;
    if (line && office->relay.timer.due_ns > now_ns + NEEDED_REFRESH_NS)
        plan_registration(office, NEEDED_REFRESH_NS);
    if (line && line->connection.has_path && line->connection.path.carrier != DG_OVER_TUNNEL)
        send_wrapped(line, DG_SIGNAL_FORWARD, far_end, datagram, size);
}

void dg_relay_take_signal(struct dg_line *line, const struct dg_path *path,
                          enum dg_signal_kind kind, struct dg_reader *reader)
{
    struct dg_office *office = line->contact->office;

    if (kind == DG_SIGNAL_REGISTER) {
        take_registration(line, path, reader);
    } else if (kind == DG_SIGNAL_FORWARD) {
        forward(line, reader);
    } else if (kind == DG_SIGNAL_REGISTERED && line->contact == office->relay.contact) {
        office->relay.outside = dg_get_address(reader);
        office->relay.unanswered = 0;
        plan_registration(office, dg_engine_now_ns(office->engine) < office->relay.needed_until_ns
                                      ? NEEDED_REFRESH_NS
                                      : REFRESH_NS);
    }
}

void dg_relay_line_moved(struct dg_line *line)
{
    struct dg_office *office = line->contact->office;

    if (line->contact == office->relay.contact) {
        office->relay.unanswered = 0;
        plan_registration(office, 0);
    }
}

void dg_relay_line_ended(struct dg_line *line)
{
    struct dg_office *office = line->contact->office;

    leave_circle(line);
    if (line->contact == office->relay.contact)
        plan_registration(office, RECONNECT_NS);
}

void dg_relay_forget(struct dg_office *office, const struct dg_contact *contact)
{
    if (contact == office->relay.contact) {
        office->relay.contact = NULL;
        dg_engine_set_timer(office->engine, &office->relay.timer, DG_NEVER);
    }
}
