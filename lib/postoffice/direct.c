/* The desk of a direct office: it hands pieces on as they come, expanding those that are packed. */
#include "postoffice/direct.h"

#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/error.h"
#include "postoffice/contact.h"
#include "postoffice/line.h"
#include "postoffice/mailroom/seat.h"

struct direct {
    struct dg_office *office;
    struct dg_direct_handler handler;
    struct dg_alarm tick_timer, backed_up_timer;
    struct dg_seat *seat;
    struct correspondent **by_seat;
    /* Not the office's, which a handler that posts would use while it still reads from this. */
    struct dg_workbench workbench;
};

/* What the desk has of one contact. */
struct correspondent {
    void *context;
    int end_code;
    int seat;                 /* -1 unless it shares the mailroom */
    uint64_t shared_messages; /* sent through the mailroom */
    uint64_t shared_bytes;
    struct dg_buffer *blocks; /* for each lane, the packed block that is arriving */
};

static struct direct *direct_of(const struct dg_office *office)
{
    return office->desk_state;
}

static void hand_over(struct direct *direct, const struct correspondent *from,
                      const struct dg_piece *piece)
{
    direct->handler.piece(direct->handler.context, from->context, piece);
}

static int take_packed(struct direct *direct, struct correspondent *from,
                       const struct dg_part *part, struct dg_piece *plain)
{
    if (!from->blocks)
        from->blocks = calloc(DG_FIRST_LOSSY_LANE, sizeof *from->blocks);
    if (!from->blocks || !dg_workbench_block(&direct->workbench))
        return -ENOMEM;

    struct dg_buffer *block = &from->blocks[part->piece.lane];
    int rc = dg_buffer_append(block, part->piece.data, part->piece.size);
    if (rc < 0 || !dg_piece_is_last(&part->piece))
        return rc;
    rc = dg_codec_expand(&direct->workbench.codec, part->envelope.packing, block->data, block->size,
                         direct->workbench.block, part->envelope.size);
    dg_buffer_free(block);
    if (rc < 0)
        return rc == -EINVAL ? -EPROTO : rc;
    plain->offset = part->envelope.offset;
    plain->data = direct->workbench.block;
    plain->size = part->envelope.size;
    hand_over(direct, from, plain);
    return 0;
}

static int take_part(struct dg_contact *contact, const struct dg_part *part)
{
    struct direct *direct = direct_of(contact->office);
    struct correspondent *from = contact->desk_state;
    struct dg_piece plain = part->piece;

    if (!from || from->end_code < 0)
        return -EPROTO;
    plain.body_size = part->envelope.total;
    if (part->envelope.packing != DG_COMPRESSION_NONE)
        return take_packed(direct, from, part, &plain);
    plain.offset += part->envelope.offset;
    hand_over(direct, from, &plain);
    return 0;
}

static void report_trouble(const struct dg_contact *contact, int code)
{
    struct direct *direct = direct_of(contact->office);
    const struct correspondent *correspondent = contact->desk_state;

    direct->handler.trouble(direct->handler.context, correspondent->context, code);
}

static bool on_silent(struct dg_contact *contact)
{
    if (contact->desk_state && dg_line_has_backlog(contact->line))
        report_trouble(contact, -ETIMEDOUT);
    else
        contact->line->reported_silence_ns = 0; /* a message may yet have to wait for it */
    return false;
}

static void on_ended(struct dg_contact *contact, int code, bool was_used, bool lost_messages)
{
    struct correspondent *correspondent = contact->desk_state;

    (void)lost_messages;
    if (correspondent && was_used && correspondent->end_code == 0) {
        correspondent->end_code = code;
        report_trouble(contact, code);
    }
}

static void free_correspondent(struct dg_contact *contact)
{
    struct correspondent *correspondent = contact->desk_state;

    for (size_t i = 0; correspondent->blocks && i < DG_FIRST_LOSSY_LANE; i++)
        dg_buffer_free(&correspondent->blocks[i]);
    free(correspondent->blocks);
    free(correspondent);
}

static void leave_mailroom(struct dg_office *office)
{
    dg_seat_close(direct_of(office)->seat);
}

static void free_direct(struct dg_office *office)
{
    struct direct *direct = direct_of(office);

    dg_workbench_free(&direct->workbench);
    free(direct->by_seat);
    free(direct);
}

static void tick(struct dg_alarm *timer)
{
    struct direct *direct = DG_OWNER(timer, struct direct, tick_timer);
    struct dg_engine *engine = direct->office->engine;

    direct->handler.tick(direct->handler.context);
    dg_engine_set_timer(engine, timer, dg_engine_now_ns(engine) + DG_DIRECT_TICK_MS * DG_MS);
}

/* Only there to cause a step, after which whoever sleeps knows to wait for room. */
static void on_backed_up(struct dg_alarm *timer)
{
    (void)timer;
}

int dg_direct_open(struct dg_office **out, const struct dg_office_options *options,
                   const struct dg_direct_handler *handler, struct dg_error *error)
{
    static const struct dg_desk desk = {.part = take_part,
                                        .silent = on_silent,
                                        .ended = on_ended,

                                        .closing = leave_mailroom,
                                        .free_contact = free_correspondent,
                                        .free = free_direct};
    struct direct *direct = calloc(1, sizeof *direct);

    if (!direct)
        return dg_error_no_memory(error);

    const int rc = dg_office_create(&direct->office, options, error);
    if (rc < 0) {
        free(direct);
        return rc;
    }
    direct->handler = *handler;
    dg_alarm_init(&direct->tick_timer, tick);
    dg_alarm_init(&direct->backed_up_timer, on_backed_up);
    direct->office->accepts_guests = false;
    direct->office->desk = &desk;
    direct->office->desk_state = direct;
    *out = direct->office;
    return 0;
}

int dg_direct_introduce(struct dg_office *office, const char *card, void *contact_context,
                        struct dg_contact **out, struct dg_error *error)
{
    struct dg_card parsed;
    const int rc = dg_card_parse(&parsed, card, error);

    if (rc < 0)
        return rc;

    struct correspondent *correspondent = malloc(sizeof *correspondent);
    if (!correspondent)
        return dg_error_no_memory(error);
    *correspondent = (struct correspondent){.context = contact_context, .seat = -1};

    dg_engine_lock(office->engine);
    struct dg_contact *contact = dg_contact_introduce(office, &parsed);
    const bool is_new = contact && !contact->desk_state;
    if (is_new)
        contact->desk_state = correspondent;
    dg_engine_unlock(office->engine);

    if (!is_new) {
        free(correspondent);
        return contact ? dg_error_set(error, -EEXIST, "two peers have the same key")
                       : dg_error_no_memory(error);
    }
    *out = contact;
    return 0;
}

static void take_shared_piece(void *context, unsigned from_seat, const struct dg_piece *piece)
{
    struct direct *direct = context;

    hand_over(direct, direct->by_seat[from_seat], piece);
}

int dg_direct_enter_mailroom(struct dg_office *office, int memory_fd, const int *bell_fds,
                             unsigned seats, unsigned own_seat, struct dg_error *error)
{
    struct direct *direct = direct_of(office);
    const struct dg_seat_handler handler = {direct, take_shared_piece};
    const int rc =
        dg_seat_open(&direct->seat, memory_fd, bell_fds, seats, own_seat, &handler, error);

    if (rc < 0)
        return rc;
    direct->by_seat = calloc(seats, sizeof(struct correspondent *));
    return direct->by_seat ? 0 : dg_error_no_memory(error);
}

void dg_direct_seat(struct dg_contact *contact, unsigned seat)
{
    struct correspondent *correspondent = contact->desk_state;

    correspondent->seat = (int)seat;
    direct_of(contact->office)->by_seat[seat] = correspondent;
}

void dg_direct_start(struct dg_office *office)
{
    struct direct *direct = direct_of(office);

    dg_engine_lock(office->engine);
    if (direct->seat)
        dg_engine_add_source(office->engine, dg_seat_source(direct->seat));
    dg_endpoint_start(office->endpoint);
    if (direct->handler.tick)
        dg_engine_set_timer(office->engine, &direct->tick_timer,
                            dg_now_ns() + DG_DIRECT_TICK_MS * DG_MS);
    dg_engine_unlock(office->engine);
}

void dg_direct_lock(struct dg_office *office)
{
    dg_engine_lock(office->engine);
}

void dg_direct_unlock(struct dg_office *office)
{
    dg_engine_unlock(office->engine);
}

int dg_direct_post(struct dg_contact *contact, unsigned lane, const struct dg_parcel *parcel)
{
    struct direct *direct = direct_of(contact->office);
    struct correspondent *to = contact->desk_state;

    if (lane >= DG_FIRST_LOSSY_LANE || parcel->head_size > DG_DIRECT_HEAD_LIMIT)
        return -EINVAL;
    if (contact->office->is_closing)
        return -ESHUTDOWN;
    if (to->seat < 0)
        return to->end_code < 0 ? to->end_code : dg_line_post(contact, lane, parcel);

    to->shared_messages++;
    to->shared_bytes += parcel->body_size;

    const int rc = dg_seat_post(direct->seat, (unsigned)to->seat, lane, parcel);
    if (dg_seat_is_backed_up(direct->seat) && direct->backed_up_timer.due_ns == DG_NEVER)
        dg_engine_set_timer(contact->office->engine, &direct->backed_up_timer, 0);
    return rc;
}

int dg_direct_wait(struct dg_office *office, bool (*done)(void *context), void *context,
                   uint64_t deadline_ns)
{
    return dg_engine_wait(office->engine, done, context, deadline_ns);
}

void dg_direct_poll(struct dg_office *office)
{
    dg_engine_poll(office->engine);
}

uint64_t dg_direct_waited_ns(const struct dg_office *office)
{
    return dg_engine_waited_ns(office->engine);
}

void dg_direct_wake(struct dg_office *office)
{
    dg_engine_wake(office->engine);
}

void dg_direct_stats(const struct dg_contact *contact, struct dg_peer_stats *stats)
{
    const struct correspondent *correspondent = contact->desk_state;

    dg_contact_stats(contact, stats);
    if (correspondent->shared_messages > 0) {
        stats->route = DG_ROUTE_SHARED_MEMORY;
        stats->plain_bytes = stats->packed_bytes = correspondent->shared_bytes;
        stats->link.sent_packets = correspondent->shared_messages;
    }
}
