/* Where a program hands letters in and fetches them: the calls that may wait. Any peer can vanish
 * while the lock is released, so they keep its number and not its contact. */
#include <errno.h>

#include "base/error.h"
#include "postoffice/line.h"
#include "postoffice/mailbox.h"
#include "postoffice/xml_reader.h"

#define BACKLOG_LIMIT (4 * DG_MIB)
#define SMALL_XML_SIZE DG_KIB

/* What a caller waits for. */
struct wish {
    struct dg_office *office;
    dg_peer peer;
    unsigned lane;
    unsigned ends; /* of the peer's connections, when the wait began */
};

static int explain(struct dg_error *error, int code)
{
    static const struct {
        int code;
        const char *text;
    } reasons[] = {
        {-ENOENT, "there is no such peer: it was forgotten, or was a guest and has gone"},
        {-ESHUTDOWN, "the peer has closed the connection"},
        {-EHOSTUNREACH, "the peer does not answer"},
        {-ECONNRESET, "the peer has restarted, or has given the connection up"},
        {-EPROTO, "the peer broke the protocol, or has no cipher or version in common with us"},
        {-EMSGSIZE, "a letter was larger than its receiver accepts"},
        {-ETIMEDOUT, "not all letters were delivered in time"},
        {-ENOMEM, "out of memory"},
    };

    for (size_t i = 0; i < DG_LENGTH(reasons); i++)
        if (reasons[i].code == code)
            return dg_error_set(error, code, "%s", reasons[i].text);
    return code == 0 ? 0 : dg_error_set(error, code, "the connection has failed");
}

int dg_office_open(struct dg_office **out, const struct dg_office_options *options,
                   struct dg_error *error)
{
    static const struct dg_office_options defaults;
    struct dg_office *office;

    if (!options)
        options = &defaults;

    const int rc = dg_office_create(&office, options, error);
    if (rc < 0)
        return rc;
    if (dg_mailbox_create(office, options) < 0) {
        dg_office_close(office);
        return dg_error_no_memory(error);
    }
    dg_engine_lock(office->engine);
    dg_endpoint_start(office->endpoint);
    dg_engine_unlock(office->engine);
    *out = office;
    return 0;
}

int dg_office_fd(struct dg_office *office)
{
    dg_engine_lock(office->engine);
    dg_engine_leave_to_thread(office->engine);

    const int fd = dg_mailbox_fd(office->desk_state);
    dg_engine_unlock(office->engine);
    return fd;
}

static struct dg_inbox *find_inbox(const struct wish *wish)
{
    const struct dg_contact *contact = dg_map_get(&wish->office->contacts, wish->peer);

    return contact ? contact->desk_state : NULL;
}

static int make_inbox(const struct wish *wish, struct dg_inbox **inbox)
{
    struct dg_contact *contact = dg_map_get(&wish->office->contacts, wish->peer);

    if (!contact)
        return -ENOENT;
    *inbox = dg_mailbox_inbox(contact);
    return *inbox ? 0 : -ENOMEM;
}

static bool has_room(void *context)
{
    const struct wish *wish = context;
    const struct dg_inbox *inbox = find_inbox(wish);

    return !inbox || inbox->ends != wish->ends || !inbox->contact->line ||
           (dg_packer_backlog(&inbox->contact->line->packer, wish->lane) <= BACKLOG_LIMIT &&
            !dg_party_is_behind(inbox->contact));
}

static int post_when_there_is_room(struct wish *wish, const struct dg_parcel *parcel,
                                   uint64_t deadline_ns)
{
    struct dg_inbox *inbox;
    int rc = make_inbox(wish, &inbox);

    if (rc < 0)
        return rc;
    if (inbox->contact->is_guest && !inbox->contact->line)
        return -ENOENT;
    wish->ends = inbox->ends;
    if (dg_engine_wait(wish->office->engine, has_room, wish, deadline_ns) < 0)
        return -EAGAIN;
    rc = make_inbox(wish, &inbox);
    if (rc < 0)
        return rc;
    if (inbox->ends != wish->ends)
        return inbox->end_code;
    return dg_line_post(inbox->contact, wish->lane, parcel);
}

static int check_letter(const struct dg_mailbox *mailbox, unsigned lane, enum dg_format format,
                        const void *data, size_t size, struct dg_error *error)
{
    const size_t limit = lane < DG_FIRST_LOSSY_LANE ? mailbox->letter_limit
                                                    : DG_MIN(mailbox->letter_limit, DG_LOSSY_LIMIT);

    if (lane >= DG_LANES)
        return dg_error_set(error, -EINVAL, "there is no lane %u: use 0 to %d", lane, DG_LANES - 1);
    if (format != DG_BINARY && format != DG_XML)
        return dg_error_set(error, -EINVAL, "a letter's format is DG_BINARY or DG_XML");
    if (size > limit)
        return dg_error_set(error, -EMSGSIZE,
                            "a letter of %zu bytes is over the limit of %zu: send it in parts",
                            size, limit);
    return format == DG_XML ? dg_xml_parse(NULL, data, size, error) : 0;
}

static bool is_full(struct wish *wish)
{
    dg_engine_lock(wish->office->engine);

    const struct dg_inbox *inbox = find_inbox(wish);
    wish->ends = inbox ? inbox->ends : 0;

    const bool full = !has_room(wish);
    dg_engine_unlock(wish->office->engine);
    return full;
}

static int refuse_for_now(struct dg_error *error)
{
    return dg_error_set(error, -EAGAIN, "the peer has not yet taken the earlier letters");
}

int dg_office_send(struct dg_office *office, dg_peer to, unsigned lane, enum dg_format format,
                   const void *data, size_t size, int timeout_ms, struct dg_error *error)
{
    const uint8_t head = (uint8_t)format;
    const struct dg_parcel parcel = {&head, sizeof head, data, size, NULL};
    struct wish wish = {.office = office, .peer = to, .lane = lane};

    /* A caller that keeps trying must not have its XML checked each time. */
    if (format == DG_XML && timeout_ms == 0 && size > SMALL_XML_SIZE && lane < DG_LANES &&
        is_full(&wish))
        return refuse_for_now(error);

    int rc = check_letter(office->desk_state, lane, format, data, size, error);
    if (rc < 0)
        return rc;
    dg_engine_lock(office->engine);
    rc = post_when_there_is_room(&wish, &parcel, dg_deadline_ns(timeout_ms));
    dg_engine_unlock(office->engine);
    return rc == -EAGAIN ? refuse_for_now(error) : explain(error, rc);
}

/* Returns each line that the wish is about and that has a backlog, and then NULL. */
static struct dg_line *next_busy_line(const struct wish *wish, size_t *cursor)
{
    const struct dg_map *contacts = &wish->office->contacts;
    const struct dg_contact *contact;

    do {
        if (wish->peer == DG_ANYONE)
            contact = dg_map_next(contacts, cursor);
        else
            contact = (*cursor)++ == 0 ? dg_map_get(contacts, wish->peer) : NULL;
    } while (contact && !(contact->line && dg_line_has_backlog(contact->line)));
    return contact ? contact->line : NULL;
}

static bool is_flushed(void *context)
{
    size_t cursor = 0;

    return !next_busy_line(context, &cursor);
}

static int flush(struct wish *wish, uint64_t deadline_ns)
{
    struct dg_mailbox *mailbox = wish->office->desk_state;
    size_t cursor = 0;

    /* Otherwise the peer would hold its ACK, in the hope of a reply to send it with. */
    for (struct dg_line *line; (line = next_busy_line(wish, &cursor));) {
        dg_link_ping(line->connection.link);
        dg_connection_flush(&line->connection);
    }

    int rc = dg_engine_wait(wish->office->engine, is_flushed, wish, deadline_ns);
    if (rc < 0)
        return rc;

    struct dg_inbox *inbox = NULL;
    if (wish->peer != DG_ANYONE && (rc = make_inbox(wish, &inbox)) < 0)
        return rc;

    int *loss_code = inbox ? &inbox->loss_code : &mailbox->loss_code;
    rc = *loss_code;
    *loss_code = 0;
    return rc;
}

int dg_office_flush(struct dg_office *office, dg_peer peer, int timeout_ms, struct dg_error *error)
{
    struct wish wish = {.office = office, .peer = peer};

    dg_engine_lock(office->engine);

    const int rc = flush(&wish, dg_deadline_ns(timeout_ms));
    dg_engine_unlock(office->engine);
    return explain(error, rc);
}

static bool has_letter(void *context)
{
    const struct wish *wish = context;
    const struct dg_mailbox *mailbox = wish->office->desk_state;

    if (wish->peer == DG_ANYONE)
        return !dg_list_is_empty(&mailbox->piles);

    const struct dg_inbox *inbox = find_inbox(wish);
    return !inbox || !dg_list_is_empty(&inbox->letters);
}

static int fetch(struct wish *wish, uint64_t deadline_ns, dg_peer *sender,
                 struct dg_letter **letter)
{
    struct dg_mailbox *mailbox = wish->office->desk_state;
    struct dg_inbox *inbox = NULL;

    if (wish->peer != DG_ANYONE) {
        const int rc = make_inbox(wish, &inbox);

        if (rc < 0)
            return rc;
        inbox->waiters++;
        dg_mailbox_review(mailbox);
    }
    dg_engine_wait(wish->office->engine, has_letter, wish, deadline_ns);
    if (inbox) {
        inbox = find_inbox(wish);
        if (!inbox)
            return -ENOENT;
        inbox->waiters--;
    }

    const int rc = dg_mailbox_take(mailbox, inbox, sender, letter);
    return rc < 0 ? rc : (*letter)->notice;
}

int dg_office_receive(struct dg_office *office, dg_peer *peer, int timeout_ms,
                      struct dg_letter **letter, struct dg_error *error)
{
    const uint64_t deadline_ns = dg_deadline_ns(timeout_ms);
    struct wish wish = {.office = office, .peer = *peer};
    int rc = 0;

    do {
        *peer = wish.peer;
        *letter = NULL;
        dg_engine_lock(office->engine);
        office->stats.malformed_letters += rc == -EINVAL;
        rc = fetch(&wish, deadline_ns, peer, letter);
        dg_engine_unlock(office->engine);
        if (rc == 0)
            rc = dg_letter_open(*letter);
        if (rc < 0) {
            dg_letter_free(*letter);
            *letter = NULL;
        }
    } while (rc == -EINVAL);
    return rc == -EAGAIN ? dg_error_set(error, rc, "no letter has come") : explain(error, rc);
}
