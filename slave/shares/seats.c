/* Dealing a bag's units to its seats, each of which is a keeper. */
#include <stdlib.h>

#include "shares/bag.h"

#define SEAT(list_node) DG_OWNER(list_node, struct dg_bag_seat, node)
/* Results that wait for the master take memory, so beyond this no unit starts. */
#define JOURNAL_WEIGHT_LIMIT (64 * DG_MIB)

enum {
    DEAL_FILE_LIMIT = 1000, /* a deal is ended by the unit that takes it over this */
};

static void free_seat(struct dg_bag_seat *seat)
{
    dg_list_remove(&seat->node);
    free(seat);
}

static struct dg_bag_seat *open_seat(struct dg_bag *bag, struct dg_error *error)
{
    struct dg_bag_seat *seat = calloc(1, sizeof *seat);

    if (!seat) {
        dg_error_no_memory(error);
        return NULL;
    }
    seat->keeper = dg_tether_new(&bag->share, error);
    if (!seat->keeper) {
        free(seat);
        return NULL;
    }
    seat->keeper->user = seat;
    dg_list_init(&seat->dealt);
    dg_list_append(&bag->seats, &seat->node);
    return seat;
}

/* Units whose files cannot be had go back on the way. */
static struct dg_granted *next_ready(struct dg_bag *bag)
{
    while (bag->units.queued > 0) {
        struct dg_granted *granted = DG_GRANTED(bag->units.queue.next);
        const char *problem;

        if (dg_granted_is_ready(granted, &problem))
            return granted;
        if (!problem)
            break;
        dg_bag_return_next(bag, problem);
    }
    return NULL;
}

static void add_to_grant(struct dg_message *message, const struct dg_assignment *assignment)
{
    struct dg_grant *grant = &message->grant;
    struct dg_unit *units =
        dg_arena_extend(&message->arena, grant->units.items, grant->units.count, sizeof *units);

    if (!units)
        return;
    grant->units.items = units;
    units[grant->units.count++] = assignment->unit;
    dg_files_add_all(&grant->files, &assignment->files, &message->arena);
    if (assignment->checkpoint.number > 0)
        grant->checkpoints =
            (struct dg_checkpoints){(struct dg_checkpoint *)&assignment->checkpoint, 1};
}

static void deal(struct dg_bag *bag, struct dg_bag_seat *seat, size_t count)
{
    struct dg_message message = {.type = DG_MSG_GRANT, .grant = {1, .limit_ms = bag->limit_ms}};
    const struct dg_grant *grant = &message.grant;

    for (struct dg_granted *granted; grant->units.count < count && !grant->checkpoints.count &&
                                     grant->files.count < DEAL_FILE_LIMIT &&
                                     (granted = next_ready(bag));) {
        dg_list_remove(&granted->node);
        bag->units.queued--;
        dg_list_append(&seat->dealt, &granted->node);
        seat->count++;
        granted->seat = seat;
        add_to_grant(&message, &granted->assignment);
    }
    if (message.arena.failed)
        dg_share_out_of_memory(&bag->share);
    else if (grant->units.count > 0)
        dg_tether_send(seat->keeper, &message);
    dg_arena_free(&message.arena);
}

/* Returns how many are left. Idle seats are the first to go. */
static unsigned retire_surplus(struct dg_bag *bag)
{
    unsigned count = 0;

    DG_LIST_EACH (node, &bag->seats)
        count++;
    DG_LIST_EACH (node, &bag->seats) {
        struct dg_bag_seat *seat = SEAT(node);

        if (seat->count == 0 && (count > bag->seat_limit || seat->is_retiring)) {
            dg_tether_cut(seat->keeper, true);
            free_seat(seat);
            count--;
        }
    }
    return count;
}

void dg_seats_deal(struct dg_bag *bag)
{
    unsigned seats = retire_surplus(bag);
    struct dg_error error;

    /* With too many seats, none gets more, so that the first to be done can go. */
    if (seats > bag->seat_limit || !bag->share.supply.is_complete ||
        bag->share.journal.weight > JOURNAL_WEIGHT_LIMIT)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that a freed seat has left the list */
    DG_LIST_EACH (node, &bag->seats)
        if (SEAT(node)->count == 0)
            deal(bag, SEAT(node), dg_pace_deal(&bag->pace, 0, bag->units.queued, bag->seat_limit));
    for (; seats < bag->seat_limit && next_ready(bag); seats++) {
        struct dg_bag_seat *seat = open_seat(bag, &error);

        if (seat)
            deal(bag, seat, 1);
        else if (seats == 0)
            dg_bag_return_queue(bag, error.text);
        if (!seat)
            break;
    }
    DG_LIST_EACH (node, &bag->seats) {
        struct dg_bag_seat *seat = SEAT(node);

        if (!seat->is_slow && !seat->is_retiring)
            deal(bag, seat,
                 dg_pace_deal(&bag->pace, seat->count, bag->units.queued, bag->seat_limit));
    }
}

void dg_seats_tell(struct dg_bag *bag, const struct dg_message *message)
{
    const bool recalls_all =
        message->type == DG_MSG_RECALL && (message->recall.all || message->recall.unstarted);

    DG_LIST_EACH (node, &bag->seats) {
        DG_LIST_EACH (dealt, &SEAT(node)->dealt)
            DG_GRANTED(dealt)->is_recalled |= recalls_all;
        dg_tether_send(SEAT(node)->keeper, message);
    }
}

static void unseat(struct dg_granted *granted)
{
    dg_list_remove(&granted->node);
    granted->seat->count--;
    granted->seat = NULL;
}

void dg_seats_take_results(struct dg_bag *bag, struct dg_bag_seat *seat,
                           const struct dg_result_list *results)
{
    struct dg_list *head = bag->units.queue.next;

    for (size_t i = 0; i < results->count; i++) {
        const struct dg_result *result = &results->items[i];
        struct dg_granted *granted =
            dg_units_find(&bag->units, (struct dg_unit){result->task, result->attempt});
        const bool is_returned = result->outcome == DG_OUTCOME_RETURNED;

        if (!granted || granted->seat != seat)
            continue;
        unseat(granted);
        seat->is_slow = is_returned;
        seat->is_retiring |= is_returned && result->problem;
        if (!is_returned)
            dg_pace_note(&bag->pace, result->run_us);
        if (!is_returned || result->problem || granted->is_recalled) {
            dg_bag_conclude(bag, granted, result);
        } else {
            dg_list_append(head, &granted->node);
            bag->units.queued++;
        }
    }
}

/* Which of its units had started is not known, so none may be run again as the same attempt. */
void dg_seats_lose(struct dg_bag *bag, struct dg_bag_seat *seat, const char *problem)
{
    struct dg_error why;

    dg_error_set(&why, -1, "failed: %s", problem);
    DG_LIST_EACH (node, &seat->dealt) {
        struct dg_granted *granted = DG_GRANTED(node);
        const struct dg_unit unit = granted->assignment.unit;

        unseat(granted);
        dg_bag_conclude(
            bag, granted,
            &(struct dg_result){unit.task, unit.attempt, DG_OUTCOME_FAULT, .problem = why.text});
    }
    free_seat(seat);
}

void dg_seats_retire_all(struct dg_bag *bag)
{
    DG_LIST_EACH (node, &bag->seats)
        SEAT(node)->is_retiring = true;
}

unsigned dg_seats_count_busy(const struct dg_bag *bag)
{
    unsigned count = 0;

    DG_LIST_EACH (node, &bag->seats)
        count += SEAT(node)->count > 0;
    return count;
}

void dg_seats_free(struct dg_bag *bag)
{
    DG_LIST_EACH (node, &bag->seats)
        free_seat(SEAT(node));
}
