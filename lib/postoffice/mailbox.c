#include "postoffice/mailbox.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "postoffice/contact.h"
#include "postoffice/line.h"

#define DEFAULT_LETTER_LIMIT (64 * DG_MIB)
/* So much of each lane is always taken, so that others' bulk does not stop a heartbeat. */
#define TRAY_ALLOWANCE (32 * DG_KIB)
/* All that an outsider may send, which is enough for a slave's first message. */
#define OUTSIDER_LIMIT DG_MIB

static struct dg_mailbox *mailbox_of(const struct dg_contact *contact)
{
    return contact->office->desk_state;
}

static size_t arriving_at(const struct dg_tray *tray)
{
    return tray && tray->arriving ? dg_letter_cost(tray->arriving) : 0;
}

static bool may_take_more(struct dg_mailbox *mailbox, struct dg_tray *tray)
{
    if (tray->inbox->contact->party)
        return mailbox->unfetched <= mailbox->budget || tray->unfetched == 0;
    /* The favourite may be slow, and must not use up the others' room meanwhile. */
    if (mailbox->unfetched + mailbox->arriving - arriving_at(mailbox->favourite) <=
            mailbox->budget ||
        tray->unfetched + arriving_at(tray) <= TRAY_ALLOWANCE)
        return true;
    if (tray->unfetched > 0)
        return false;
    if (!mailbox->favourite && mailbox->unfetched <= mailbox->budget / 2)
        mailbox->favourite = tray;
    return mailbox->favourite == tray || tray->inbox->waiters > 0;
}

static void set_held(struct dg_mailbox *mailbox, struct dg_tray *tray, bool is_held)
{
    struct dg_line *line = tray->inbox->contact->line;

    if (is_held == !dg_list_is_empty(&tray->in_held))
        return;
    if (is_held)
        dg_list_append(&mailbox->held, &tray->in_held);
    else
        dg_list_remove(&tray->in_held);
    if (line) {
        dg_link_hold(line->connection.link, (unsigned)(tray - tray->inbox->trays), is_held);
        dg_connection_flush(&line->connection);
    }
}

void dg_mailbox_review(struct dg_mailbox *mailbox)
{
    DG_LIST_EACH (node, &mailbox->held) {
        struct dg_tray *tray = DG_OWNER(node, struct dg_tray, in_held);

        set_held(mailbox, tray, !may_take_more(mailbox, tray));
    }
}

static void charge(struct dg_inbox *inbox, size_t old_cost, size_t new_cost)
{
    inbox->cost += new_cost - old_cost;
    inbox->pile->cost += new_cost - old_cost;
}

/* After a letter's cost has changed, or it has come or gone. */
static void recount(struct dg_mailbox *mailbox, struct dg_tray *tray, size_t old_cost,
                    size_t new_cost)
{
    tray->unfetched += new_cost - old_cost;
    mailbox->unfetched += new_cost - old_cost;
    charge(tray->inbox, old_cost, new_cost);
}

/* The same, for the one that is arriving. */
static void recount_arriving(struct dg_mailbox *mailbox, struct dg_tray *tray, size_t old_cost)
{
    mailbox->arriving += arriving_at(tray) - old_cost;
    charge(tray->inbox, old_cost, arriving_at(tray));
}

static void pile_up(struct dg_mailbox *mailbox, struct dg_pile *pile, struct dg_letter *letter)
{
    if (mailbox->ready_fd >= 0 && dg_list_is_empty(&mailbox->piles))
        eventfd_write(mailbox->ready_fd, 1);
    if (dg_list_is_empty(&pile->letters))
        dg_list_append(&mailbox->piles, &pile->in_mailbox);
    dg_list_append(&pile->letters, &letter->in_pile);
}

static void take_off(struct dg_mailbox *mailbox, struct dg_pile *pile, struct dg_letter *letter)
{
    eventfd_t count;

    dg_list_remove(&letter->in_pile);
    if (dg_list_is_empty(&pile->letters))
        dg_list_remove(&pile->in_mailbox);
    if (mailbox->ready_fd >= 0 && dg_list_is_empty(&mailbox->piles))
        eventfd_read(mailbox->ready_fd, &count);
}

static void put(struct dg_mailbox *mailbox, struct dg_inbox *inbox, struct dg_letter *letter)
{
    letter->sender = inbox->contact;
    letter->arrival_ns = dg_engine_now_ns(mailbox->office->engine);
    dg_key_format(inbox->contact->key, letter->sender_key);
    pile_up(mailbox, inbox->pile, letter);
    dg_list_append(&inbox->letters, &letter->in_inbox);
    recount(mailbox, &inbox->trays[letter->lane], 0, dg_letter_cost(letter));
}

void dg_mailbox_move(struct dg_contact *contact, struct dg_pile *pile)
{
    struct dg_inbox *inbox = contact->desk_state;

    if (!inbox)
        return;
    DG_LIST_EACH (node, &inbox->letters) {
        struct dg_letter *letter = DG_OWNER(node, struct dg_letter, in_inbox);

        take_off(mailbox_of(contact), inbox->pile, letter);
        pile_up(mailbox_of(contact), pile, letter);
    }
    inbox->pile->cost -= inbox->cost;
    inbox->pile = pile;
    pile->cost += inbox->cost;
}

size_t dg_mailbox_cost(const struct dg_contact *contact)
{
    return contact->desk_state ? ((const struct dg_inbox *)contact->desk_state)->cost : 0;
}

/* A held lane's sender may still use up its credit, which counts bytes on the wire. Small letters
 * cost many times that when they are kept one by one. */
static void put_on_tray(struct dg_mailbox *mailbox, struct dg_tray *tray, struct dg_letter *letter)
{
    const size_t cost = tray->newest ? dg_letter_cost(tray->newest) : 0;

    if (tray->newest && !dg_list_is_empty(&tray->in_held) &&
        dg_letter_absorb(tray->newest, letter)) {
        recount(mailbox, tray, cost, dg_letter_cost(tray->newest));
        return;
    }
    put(mailbox, tray->inbox, letter);
    tray->newest = letter;
}

static struct dg_tray *tray_of(const struct dg_letter *letter)
{
    struct dg_inbox *inbox = letter->sender->desk_state;

    return &inbox->trays[letter->lane];
}

static void take_out(struct dg_mailbox *mailbox, struct dg_letter *letter)
{
    struct dg_tray *tray = tray_of(letter);

    take_off(mailbox, tray->inbox->pile, letter);
    dg_list_remove(&letter->in_inbox);
    recount(mailbox, tray, dg_letter_cost(letter), 0);
    if (tray->newest == letter)
        tray->newest = NULL;
}

static struct dg_letter *next_in_turn(struct dg_mailbox *mailbox)
{
    struct dg_pile *pile = DG_OWNER(dg_list_pop(&mailbox->piles), struct dg_pile, in_mailbox);

    dg_list_append(&mailbox->piles, &pile->in_mailbox);
    return DG_OWNER(pile->letters.next, struct dg_letter, in_pile);
}

int dg_mailbox_take(struct dg_mailbox *mailbox, struct dg_inbox *inbox, dg_peer *sender,
                    struct dg_letter **out)
{
    if (dg_list_is_empty(inbox ? &inbox->letters : &mailbox->piles))
        return -EAGAIN;

    struct dg_letter *oldest =
        inbox ? DG_OWNER(inbox->letters.next, struct dg_letter, in_inbox) : next_in_turn(mailbox);
    const size_t cost = dg_letter_cost(oldest);
    struct dg_letter *letter = oldest->followers.size > 0 ? dg_letter_split(oldest) : oldest;
    if (!letter)
        return -ENOMEM;
    if (letter == oldest)
        take_out(mailbox, oldest);
    else
        recount(mailbox, tray_of(oldest), cost, dg_letter_cost(oldest));
    *sender = letter->sender->id;
    if (letter->notice && letter->sender->is_guest)
        dg_contact_free(letter->sender);
    letter->sender = NULL;
    dg_mailbox_review(mailbox);
    *out = letter;
    return 0;
}

static struct dg_inbox *create_inbox(struct dg_contact *contact)
{
    struct dg_inbox *inbox = calloc(1, sizeof *inbox);

    if (!inbox)
        return NULL;
    inbox->contact = contact;
    inbox->pile = contact->party ? &contact->party->pile : &mailbox_of(contact)->common;
    dg_list_init(&inbox->letters);
    for (size_t i = 0; i < DG_LANES; i++) {
        inbox->trays[i].inbox = inbox;
        dg_list_init(&inbox->trays[i].in_held);
    }
    return inbox;
}

struct dg_inbox *dg_mailbox_inbox(struct dg_contact *contact)
{
    if (!contact->desk_state)
        contact->desk_state = create_inbox(contact);

    struct dg_inbox *inbox = contact->desk_state;
    if (inbox && !inbox->notice)
        inbox->notice = dg_letter_create();
    return inbox && inbox->notice ? inbox : NULL;
}

/* Takes the letter that was arriving off the tray, and off the books. */
static struct dg_letter *clear_tray(struct dg_mailbox *mailbox, struct dg_tray *tray)
{
    struct dg_letter *letter = tray->arriving;

    if (mailbox->favourite == tray)
        mailbox->favourite = NULL;
    tray->arriving = NULL;
    recount_arriving(mailbox, tray, letter ? dg_letter_cost(letter) : 0);
    return letter;
}

static int start_letter(struct dg_mailbox *mailbox, struct dg_tray *tray,
                        const struct dg_part *part)
{
    const struct dg_piece *piece = &part->piece;

    if (piece->head_size < 1 || piece->head[0] > DG_XML)
        return -EPROTO;
    tray->inbox->plain_size += sizeof(struct dg_letter) + part->envelope.total;
    if (part->envelope.total > mailbox->letter_limit ||
        (dg_is_outsider(tray->inbox->contact) && tray->inbox->plain_size > OUTSIDER_LIMIT))
        return -EMSGSIZE;
    tray->arriving = dg_letter_create();
    if (!tray->arriving)
        return -ENOMEM;
    tray->arriving->lane = piece->lane;
    tray->arriving->format = (enum dg_format)piece->head[0];
    tray->arriving->gap = piece->gap + tray->dropped;
    tray->dropped = 0;
    recount_arriving(mailbox, tray, 0);
    return 0;
}

static int take_part(struct dg_contact *contact, const struct dg_part *part)
{
    struct dg_mailbox *mailbox = mailbox_of(contact);
    struct dg_inbox *inbox = dg_mailbox_inbox(contact);

    if (!inbox)
        return -ENOMEM;

    struct dg_tray *tray = &inbox->trays[part->piece.lane];
    const bool is_lossy = part->piece.lane >= DG_FIRST_LOSSY_LANE;
    if (is_lossy && !may_take_more(mailbox, tray)) {
        tray->dropped += part->piece.gap + 1;
        return 0;
    }

    int rc = tray->arriving ? 0 : start_letter(mailbox, tray, part);
    if (rc < 0)
        return rc;

    const size_t cost = arriving_at(tray);
    rc = dg_letter_append(tray->arriving, part);
    recount_arriving(mailbox, tray, cost);
    if (rc == 0)
        rc = dg_party_check_pile(contact);
    if (rc == 0 && dg_part_is_last(part)) {
        const bool was_favourite = mailbox->favourite == tray;

        put_on_tray(mailbox, tray, clear_tray(mailbox, tray));
        if (was_favourite)
            dg_mailbox_review(mailbox);
    }
    if (!is_lossy)
        set_held(mailbox, tray, !may_take_more(mailbox, tray));
    return rc;
}

static bool give_up(struct dg_contact *contact)
{
    (void)contact;
    return true;
}

static void drop_unfinished(struct dg_mailbox *mailbox, struct dg_inbox *inbox)
{
    for (size_t i = 0; i < DG_LANES; i++) {
        dg_letter_free(clear_tray(mailbox, &inbox->trays[i]));
        dg_list_remove(&inbox->trays[i].in_held);
        inbox->trays[i].newest = NULL;
    }
}

static void tell_of_end(struct dg_contact *contact, int code, bool was_used, bool lost_messages)
{
    struct dg_mailbox *mailbox = mailbox_of(contact);
    struct dg_inbox *inbox = contact->desk_state;

    if (!was_used || !inbox || !inbox->notice) {
        if (contact->is_guest)
            dg_contact_free(contact);
        return;
    }
    drop_unfinished(mailbox, inbox);
    inbox->ends++;
    inbox->end_code = inbox->notice->notice = code;
    if (lost_messages)
        mailbox->loss_code = inbox->loss_code = code;
    put(mailbox, inbox, inbox->notice);
    inbox->notice = NULL;
    dg_mailbox_review(mailbox);
}

static void free_inbox(struct dg_contact *contact)
{
    struct dg_mailbox *mailbox = mailbox_of(contact);
    struct dg_inbox *inbox = contact->desk_state;

    drop_unfinished(mailbox, inbox);
    DG_LIST_EACH (node, &inbox->letters) {
        struct dg_letter *letter = DG_OWNER(node, struct dg_letter, in_inbox);

        take_out(mailbox, letter);
        dg_letter_free(letter);
    }
    dg_letter_free(inbox->notice);
    free(inbox);
    dg_mailbox_review(mailbox);
}

static void free_mailbox(struct dg_office *office)
{
    struct dg_mailbox *mailbox = office->desk_state;

    if (mailbox->ready_fd >= 0)
        close(mailbox->ready_fd);
    free(mailbox);
}

int dg_mailbox_create(struct dg_office *office, const struct dg_office_options *options)
{
    static const struct dg_desk desk = {.part = take_part,
                                        .silent = give_up,
                                        .ended = tell_of_end,
                                        .free_contact = free_inbox,
                                        .free = free_mailbox};
    struct dg_mailbox *mailbox = malloc(sizeof *mailbox);

    if (!mailbox)
        return -ENOMEM;
    /* The other half of the office's budget is the credit for what is on its way. */
    *mailbox = (struct dg_mailbox){.office = office,
                                   .letter_limit = options->letter_limit ? options->letter_limit
                                                                         : DEFAULT_LETTER_LIMIT,
                                   .budget = office->endpoint->credit_pool.size,
                                   .ready_fd = -1};
    dg_pile_init(&mailbox->common);
    dg_list_init(&mailbox->piles);
    dg_list_init(&mailbox->held);
    office->desk = &desk;
    office->desk_state = mailbox;
    return 0;
}

int dg_mailbox_fd(struct dg_mailbox *mailbox)
{
    if (mailbox->ready_fd < 0)
        mailbox->ready_fd = eventfd(!dg_list_is_empty(&mailbox->piles), EFD_NONBLOCK | EFD_CLOEXEC);
    return mailbox->ready_fd < 0 ? -errno : mailbox->ready_fd;
}
