#include "protocol/courier.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define RETRY_NS (5 * DG_MS)
#define BACKLOG_LIMIT (256 * DG_MIB) /* for all peers together */

enum {
    LETTERS_PER_TURN = 64,
};

struct parcel {
    struct dg_list node;
    enum dg_format format;
    size_t size;
    char data[];
};

/* What waits for one lane of one peer. */
struct backlog {
    struct dg_list node, parcels;
    dg_peer peer;
    unsigned lane;
    size_t size;
    int failure; /* a message was lost, so the connection must end */
};

static void remove_parcel(struct dg_courier *courier, struct backlog *backlog, struct dg_list *node)
{
    struct parcel *parcel = DG_OWNER(node, struct parcel, node);

    backlog->size -= sizeof *parcel + parcel->size;
    courier->backlog_size -= sizeof *parcel + parcel->size;
    dg_list_remove(node);
    free(parcel);
}

static void give_up(struct dg_courier *courier, struct backlog *backlog)
{
    DG_LIST_EACH (node, &backlog->parcels)
        remove_parcel(courier, backlog, node);
    backlog->failure = -ENOMEM;
}

static void give_up_the_largest(struct dg_courier *courier)
{
    struct backlog *largest = DG_OWNER(courier->backlogs.next, struct backlog, node);

    DG_LIST_EACH (node, &courier->backlogs)
        if (DG_OWNER(node, struct backlog, node)->size > largest->size)
            largest = DG_OWNER(node, struct backlog, node);
    give_up(courier, largest);
}

static void drop_backlogs(struct dg_courier *courier, dg_peer peer)
{
    DG_LIST_EACH (node, &courier->backlogs) {
        struct backlog *backlog = DG_OWNER(node, struct backlog, node);

        if (peer != DG_ANYONE && backlog->peer != peer)
            continue;
        give_up(courier, backlog);
        dg_list_remove(node);
        free(backlog);
    }
}

static void send_backlog(struct dg_courier *courier, struct backlog *backlog)
{
    DG_LIST_EACH (node, &backlog->parcels) {
        struct parcel *parcel = DG_OWNER(node, struct parcel, node);

        if (backlog->failure)
            return;

        const int rc = dg_office_send(courier->office, backlog->peer, backlog->lane, parcel->format,
                                      parcel->data, parcel->size, 0, NULL);
        if (rc == -EAGAIN)
            return;
        backlog->failure = rc == -ENOMEM ? rc : 0;
        remove_parcel(courier, backlog, node);
    }
}

static void on_retry(void *context)
{
    struct dg_courier *courier = context;
    dg_peer broken = DG_ANYONE;

    DG_LIST_EACH (node, &courier->backlogs) {
        struct backlog *backlog = DG_OWNER(node, struct backlog, node);

        send_backlog(courier, backlog);
        if (backlog->failure) {
            broken = backlog->peer;
        } else if (dg_list_is_empty(&backlog->parcels)) {
            dg_list_remove(node);
            free(backlog);
        }
    }
    if (!dg_list_is_empty(&courier->backlogs))
        dg_timer_start(courier->loop, &courier->retry, RETRY_NS, on_retry, courier);
    if (broken != DG_ANYONE) {
        dg_courier_forget(courier, broken);
        courier->handler->gone(courier->context, broken, -ENOMEM);
    }
}

static struct backlog *find_backlog(struct dg_courier *courier, dg_peer peer, unsigned lane)
{
    DG_LIST_EACH (node, &courier->backlogs) {
        struct backlog *backlog = DG_OWNER(node, struct backlog, node);

        if (backlog->peer == peer && backlog->lane == lane)
            return backlog;
    }
    return NULL;
}

static void postpone(struct dg_courier *courier, dg_peer peer, unsigned lane, enum dg_format format,
                     const struct dg_buffer *bytes)
{
    struct backlog *backlog = find_backlog(courier, peer, lane);

    if (!backlog) {
        backlog = malloc(sizeof *backlog);
        if (!backlog) {
            dg_courier_forget(courier, peer); /* the peer, at least, learns of the loss */
            return;
        }
        *backlog = (struct backlog){.peer = peer, .lane = lane};
        dg_list_init(&backlog->parcels);
        dg_list_append(&courier->backlogs, &backlog->node);
    }
    if (!dg_timer_is_started(&courier->retry))
        dg_timer_start(courier->loop, &courier->retry, RETRY_NS, on_retry, courier);

    const bool fits = !bytes->failed && !backlog->failure;
    struct parcel *parcel = fits ? malloc(sizeof *parcel + bytes->size) : NULL;
    if (!parcel) {
        give_up(courier, backlog);
        return;
    }
    *parcel = (struct parcel){.format = format, .size = bytes->size};
    memcpy(parcel->data, bytes->data, bytes->size);
    dg_list_append(&backlog->parcels, &parcel->node);
    backlog->size += sizeof *parcel + bytes->size;
    courier->backlog_size += sizeof *parcel + bytes->size;
    while (courier->backlog_size > BACKLOG_LIMIT)
        give_up_the_largest(courier);
}

struct address {
    dg_peer to;
    unsigned lane;
    enum dg_format format;
};

static struct address address_of(dg_peer to, const struct dg_message *message)
{
    return (struct address){to, dg_message_lane(message->type),
                            message->payload_size > 0 ? DG_BINARY : DG_XML};
}

static int post(struct dg_courier *courier, struct address address, const struct dg_buffer *bytes)
{
    int rc = -EAGAIN;

    if (!bytes->failed && !find_backlog(courier, address.to, address.lane))
        rc = dg_office_send(courier->office, address.to, address.lane, address.format, bytes->data,
                            bytes->size, 0, NULL);
    if ((rc == -EAGAIN || rc == -ENOMEM) && address.lane < DG_FIRST_LOSSY_LANE)
        postpone(courier, address.to, address.lane, address.format, bytes);
    /* Any other failure is the end of the connection, which the office reports in its turn. */
    return rc == -EMSGSIZE || rc == -EINVAL ? -EMSGSIZE : 0;
}

int dg_courier_send(struct dg_courier *courier, dg_peer to, const struct dg_message *message)
{
    struct dg_buffer bytes = {0};
    int rc = dg_message_encode(message, &bytes);

    if (rc != -EMSGSIZE)
        rc = post(courier, address_of(to, message), &bytes);
    dg_buffer_free(&bytes);
    return rc;
}

/* A mailbag is a run of these. Each owns its bytes. */
struct held_letter {
    struct address address;
    struct dg_buffer bytes;
};

int dg_mailbag_add(struct dg_mailbag *bag, dg_peer to, const struct dg_message *message)
{
    struct held_letter letter = {address_of(to, message), {0}};
    const int rc = dg_message_encode(message, &letter.bytes);

    if (rc == -EMSGSIZE || dg_buffer_append(&bag->letters, &letter, sizeof letter) < 0)
        dg_buffer_free(&letter.bytes);
    return rc == -EMSGSIZE ? rc : 0;
}

void dg_mailbag_free(struct dg_mailbag *bag)
{
    struct held_letter *letters = (void *)bag->letters.data;

    for (size_t i = 0; i < bag->letters.size / sizeof *letters; i++)
        dg_buffer_free(&letters[i].bytes);
    dg_buffer_free(&bag->letters);
}

void dg_courier_empty(struct dg_courier *courier, struct dg_mailbag *bag, dg_peer instead)
{
    struct held_letter *letters = (void *)bag->letters.data;

    for (size_t i = 0; i < bag->letters.size / sizeof *letters; i++) {
        if (instead != DG_ANYONE)
            letters[i].address.to = instead;
        post(courier, letters[i].address, &letters[i].bytes);
    }
    dg_mailbag_free(bag);
}

static void deliver(struct dg_courier *courier, dg_peer from, const struct dg_letter *letter)
{
    const struct dg_xml *xml = dg_letter_xml(letter);
    struct dg_message message;
    struct dg_error error;
    const int rc =
        xml ? dg_message_from_xml(&message, xml, &error)
            : dg_message_decode(&message, dg_letter_data(letter), dg_letter_size(letter), &error);

    if (rc < 0) {
        courier->handler->garbled(courier->context, from, &error, letter);
        return;
    }
    courier->handler->message(courier->context, from, &message, letter);
    dg_arena_free(&message.arena);
}

static void on_mail(void *context)
{
    struct dg_courier *courier = context;

    for (int i = 0; i < LETTERS_PER_TURN && !courier->loop->is_stopping; i++) {
        struct dg_letter *letter = NULL;
        dg_peer peer = DG_ANYONE;
        const int rc = dg_office_receive(courier->office, &peer, 0, &letter, NULL);

        if (rc == -EAGAIN || peer == DG_ANYONE)
            return;
        if (rc == 0) {
            deliver(courier, peer, letter);
            dg_letter_free(letter);
        } else {
            /* The letter may be all that is lost, and then the peer must learn of it too. */
            (rc == -ENOMEM ? dg_courier_forget : drop_backlogs)(courier, peer);
            courier->handler->gone(courier->context, peer, rc);
        }
    }
}

int dg_courier_open(struct dg_courier *courier, struct dg_loop *loop,
                    const struct dg_office_options *options,
                    const struct dg_courier_handler *handler, void *context, struct dg_error *error)
{
    struct dg_office_options limited = *options;

    *courier = (struct dg_courier){.loop = loop, .handler = handler, .context = context};
    dg_list_init(&courier->backlogs);
    limited.letter_limit = DG_MESSAGE_LIMIT;

    const int rc = dg_office_open(&courier->office, &limited, error);
    if (rc < 0)
        return rc;

    const int fd = dg_office_fd(courier->office);
    if (fd < 0) {
        dg_courier_close(courier);
        errno = -fd;
        return dg_error_errno(error, "cannot watch the post office");
    }
    dg_watch_start(loop, &courier->watch, fd, on_mail, courier);
    return 0;
}

void dg_courier_forget(struct dg_courier *courier, dg_peer peer)
{
    drop_backlogs(courier, peer);
    dg_office_forget(courier->office, peer);
}

void dg_courier_close(struct dg_courier *courier)
{
    if (!courier->office)
        return;
    dg_watch_stop(&courier->watch);
    dg_timer_stop(&courier->retry);
    drop_backlogs(courier, DG_ANYONE);
    dg_office_close(courier->office);
    courier->office = NULL;
}

const char *dg_courier_explain(int code)
{
    switch (code) {
    case -ESHUTDOWN:
        return "has shut down";
    case -EHOSTUNREACH:
        return "has stopped answering";
    case -ECONNRESET:
        return "has restarted or dropped the connection";
    case -ENOMEM:
        return "is too far behind in reading";
    default:
        return "does not speak the protocol of deskgrid " DG_VERSION
               ": upgrade the older of the two";
    }
}
