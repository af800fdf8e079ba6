#include "shares/bag.h"

#include <errno.h>

#include "protocol/rules.h"

/* How long a result waits for others to share its message, while the seats have enough to do. */
#define BATCH_NS (25 * DG_MS)

static void send_batch(void *context)
{
    struct dg_bag *bag = context;
    const size_t weight = bag->batch.weight;
    struct dg_message message = dg_batch_take(&bag->batch);

    dg_timer_stop(&bag->timer);
    message.results.batch = ++bag->share.shares->last_batch;
    dg_share_post(&bag->share, NULL, &message, weight);
    dg_arena_free(&message.arena);
}

void dg_bag_conclude(struct dg_bag *bag, struct dg_granted *granted, const struct dg_result *result)
{
    if (bag->has_checkpoints &&
        dg_journal_find_checkpoint(&bag->share.journal, granted->assignment.unit, 0)) {
        dg_batch_add(&granted->parked, result);
        if (granted->parked.arena.failed)
            dg_share_out_of_memory(&bag->share);
        return;
    }
    dg_batch_add(&bag->batch, result);
    dg_units_remove(&bag->units, granted);
    if (dg_batch_is_full(&bag->batch))
        send_batch(bag);
}

static void give_back(struct dg_bag *bag, struct dg_granted *granted, const char *problem)
{
    const struct dg_unit unit = granted->assignment.unit;

    dg_list_remove(&granted->node);
    bag->units.queued--;
    dg_bag_conclude(
        bag, granted,
        &(struct dg_result){unit.task, unit.attempt, DG_OUTCOME_RETURNED, .problem = problem});
}

void dg_bag_return_next(struct dg_bag *bag, const char *problem)
{
    give_back(bag, DG_GRANTED(bag->units.queue.next), problem);
}

void dg_bag_return_queue(struct dg_bag *bag, const char *problem)
{
    while (bag->units.queued > 0)
        dg_bag_return_next(bag, problem);
}

/* After any change: deals what can be dealt, and sends results that are due. */
static void advance(struct dg_bag *bag)
{
    const struct dg_shares *shares = bag->share.shares;

    if (bag->presence != DG_OWNER_AWAY)
        dg_bag_return_queue(bag, NULL);
    else if (bag->fault.code)
        dg_bag_return_queue(bag, bag->fault.text);
    dg_seats_deal(bag);
    if (bag->batch.results.count == 0)
        return;
    if (bag->presence != DG_OWNER_AWAY ||
        dg_pace_is_running_dry(bag->batch.results.count, bag->units.all.count, bag->seat_limit))
        send_batch(bag);
    else if (!dg_timer_is_started(&bag->timer))
        dg_timer_start(shares->loop, &bag->timer, BATCH_NS, send_batch, bag);
}

static void on_units_supplied(void *context)
{
    advance(context);
}

/* After a failure, the next grant tries again. */
static void on_job_supplied(void *share, const struct dg_error *failure)
{
    struct dg_bag *bag = DG_BAG(share);

    if (failure) {
        dg_bag_return_queue(bag, failure->text);
        dg_supply_free(&bag->share.supply);
        bag->is_fetching = false;
    }
    advance(bag);
}

static void on_grant(struct dg_bag *bag, const struct dg_grant *grant)
{
    const unsigned seats = DG_MIN(grant->seats, DG_SLOT_LIMIT);

    if (grant->limit_ms && grant->limit_ms != bag->limit_ms) {
        bag->limit_ms = grant->limit_ms;
        dg_seats_tell(bag, &(struct dg_message){.type = DG_MSG_GRANT,
                                                .grant = {1, .limit_ms = bag->limit_ms}});
    }
    bag->seat_limit = seats;
    if (!bag->is_fetching && !bag->fault.code) {
        bag->is_fetching = true;
        dg_share_fetch(&bag->share, on_job_supplied);
    }
    if (dg_units_admit(&bag->units, grant) < 0)
        dg_share_out_of_memory(&bag->share);
}

static void on_recall(struct dg_bag *bag, const struct dg_message *message)
{
    const struct dg_recall *recall = &message->recall;

    if (recall->unstarted || recall->all)
        dg_bag_return_queue(bag, NULL);
    for (size_t i = 0; i < recall->units.count; i++) {
        struct dg_granted *granted = dg_units_find(&bag->units, recall->units.items[i]);

        if (granted && granted->seat)
            granted->is_recalled = true;
        else if (granted && granted->parked.results.count == 0)
            give_back(bag, granted, NULL);
    }
    dg_seats_tell(bag, message);
}

static void confirm_streams(struct dg_share *share, const struct dg_message *receipt)
{
    for (struct dg_entry *entry; (entry = dg_journal_find_output(&share->journal, receipt, false));)
        dg_share_confirm_output(share, entry);
}

/* A result that is stored confirms its unit's output too. */
static void on_stored(struct dg_share *share, uint64_t batch)
{
    DG_LIST_EACH (node, &share->journal.entries) {
        const struct dg_message *message = &DG_ENTRY(node)->message;

        if (message->type != DG_MSG_RESULTS || message->results.batch != batch)
            continue;
        for (size_t i = 0; DG_BAG(share)->has_streams && i < message->results.results.count; i++) {
            const struct dg_result *result = &message->results.results.items[i];

            for (int is_stderr = 0; is_stderr <= 1; is_stderr++)
                confirm_streams(share, &(struct dg_message){
                                           .rank = result->task,
                                           .attempt = result->attempt,
                                           .receipt = {.is_stderr = is_stderr, .end = UINT64_MAX}});
        }
        dg_journal_remove(&share->journal, DG_ENTRY(node));
        return;
    }
}

static void on_kept(struct dg_bag *bag, const struct dg_message *kept)
{
    struct dg_granted *granted =
        dg_units_find(&bag->units, (struct dg_unit){kept->kept.task, kept->attempt});

    dg_share_confirm_checkpoint(&bag->share, kept);
    if (!granted || granted->parked.results.count == 0)
        return;

    struct dg_message parked = dg_batch_take(&granted->parked);
    dg_bag_conclude(bag, granted, parked.results.results.items);
    dg_arena_free(&parked.arena);
}

static void handle(struct dg_share *share, struct dg_message *message)
{
    struct dg_bag *bag = DG_BAG(share);

    switch (message->type) {
    case DG_MSG_GRANT:
        on_grant(bag, &message->grant);
        break;
    case DG_MSG_RECALL:
        on_recall(bag, message);
        break;
    case DG_MSG_STORED:
        on_stored(share, message->stored.batch);
        break;
    case DG_MSG_OUTPUT_RECEIPT:
        confirm_streams(share, message);
        break;
    case DG_MSG_KEPT:
        on_kept(bag, message);
        break;
    case DG_MSG_CLOSE:
        dg_share_leave(share);
        return;
    default:
        return;
    }
    dg_share_send_receipts(share);
    advance(bag);
}

static void hear(struct dg_share *share, struct dg_tether *tether, struct dg_message *message)
{
    struct dg_bag *bag = DG_BAG(share);

    bag->has_streams |= message->type == DG_MSG_OUTPUT;
    bag->has_checkpoints |= message->type == DG_MSG_CHECKPOINT;
    if (message->type != DG_MSG_RESULTS) {
        dg_share_post(share, tether, message, 0);
        return;
    }
    dg_seats_take_results(bag, tether->user, &message->results.results);
    advance(bag);
}

static void lose(struct dg_share *share, void *seat, const char *problem)
{
    dg_seats_lose(DG_BAG(share), seat, problem);
}

static void review(struct dg_share *share)
{
    struct dg_bag *bag = DG_BAG(share);
    const enum dg_owner_state presence = share->shares->presence;
    const bool is_here = presence != DG_OWNER_AWAY;

    if (is_here != (bag->presence != DG_OWNER_AWAY)) {
        dg_seats_tell(bag, &(struct dg_message){.type = DG_MSG_HOLD, .hold = {is_here}});
        if (is_here)
            dg_seats_tell(
                bag, &(struct dg_message){.type = DG_MSG_RECALL, .recall = {.unstarted = true}});
    }
    if (presence == DG_OWNER_STAYED && bag->presence != presence) {
        dg_seats_tell(bag, &(struct dg_message){.type = DG_MSG_STOP, .stop = {.warn = true}});
        dg_seats_retire_all(bag);
    }
    bag->presence = presence;
    advance(bag);
}

static void begin(struct dg_share *share, const struct dg_error *failure)
{
    struct dg_bag *bag = DG_BAG(share);

    bag->units = (struct dg_units_held){&share->shares->supplier, share->order.job,
                                        on_units_supplied, .context = bag};
    dg_units_init(&bag->units);
    dg_list_init(&bag->seats);
    bag->limit_ms = share->spec->time_limit_ms;
    bag->presence = share->shares->presence;
    if (failure)
        bag->fault = *failure;
    else if (!*share->folder)
        dg_error_set(&bag->fault, -ENOTSUP, "a private slave runs only MPI jobs");
}

static void list_unit(struct dg_units *units, struct dg_unit unit, struct dg_arena *arena)
{
    struct dg_unit *items = dg_arena_extend(arena, units->items, units->count, sizeof *items);

    if (!items)
        return;
    units->items = items;
    items[units->count++] = unit;
}

static void list_results(struct dg_units *units, const struct dg_result_list *results,
                         struct dg_arena *arena)
{
    for (size_t i = 0; i < results->count; i++)
        list_unit(units, (struct dg_unit){results->items[i].task, results->items[i].attempt},
                  arena);
}

static void list_held(const struct dg_share *share, struct dg_held_job *held,
                      struct dg_arena *arena)
{
    const struct dg_bag *bag = DG_BAG(share);
    size_t cursor = 0;

    held->seats = bag->seat_limit;
    DG_LIST_EACH (node, &share->journal.entries)
        if (DG_ENTRY(node)->message.type == DG_MSG_RESULTS)
            list_results(&held->units, &DG_ENTRY(node)->message.results.results, arena);
    list_results(&held->units, &bag->batch.results, arena);
    for (const struct dg_granted *granted; (granted = dg_map_next(&bag->units.all, &cursor));)
        list_unit(&held->units, granted->assignment.unit, arena);
}

static unsigned count_running(const struct dg_share *share)
{
    return dg_seats_count_busy(DG_BAG(share));
}

static void end(struct dg_share *share)
{
    struct dg_bag *bag = DG_BAG(share);

    dg_timer_stop(&bag->timer);
    dg_seats_free(bag);
    dg_units_free(&bag->units);
    dg_arena_free(&bag->batch.arena);
}

const struct dg_share_kind dg_bag_kind = {
    sizeof(struct dg_bag), begin, handle, hear, lose, review, list_held, count_running, end,
};
