/* A slave's share of a gang: it passes messages between the master and the ranks' one keeper. */
#include <errno.h>

#include "protocol/rules.h"
#include "shares/share.h"

/* How long ranks that a client waits for outlive the master. */
#define ORPHANHOOD_NS (60 * DG_SECOND)
#define RESTARTABLE_ORPHANHOOD_NS (600 * DG_SECOND)
/* Longer than a master takes to give a client up. One that is still there is only slow to read. */
#define RECEIPT_PATIENCE_NS (60 * DG_SECOND)

struct gang {
    struct dg_share share;
    struct dg_tether *keeper; /* NULL once it is gone */
    struct dg_timer orphanhood;
    /* While this timer runs, the <finished> waits here for the client to have all the output. */
    struct dg_timer receipt_patience;
    struct dg_message withheld_end;
    unsigned exits;
    enum dg_owner_state presence; /* as it has been acted on */
    bool has_started, is_stopping, has_finished;
};

static struct gang *gang_of(const struct dg_share *share)
{
    return DG_OWNER(share, struct gang, share);
}

/* Ends the ranks without their keeper's report. */
static void give_up(struct gang *gang, const char *problem)
{
    struct dg_message finished = {.type = DG_MSG_FINISHED, .finished = {.exits = gang->exits}};

    if (gang->has_finished)
        return;
    gang->has_finished = true;
    if (gang->keeper)
        dg_tether_cut(gang->keeper, true); /* its checkpoints stay on the shelf */
    gang->keeper = NULL;
    dg_supply_free(&gang->share.supply);
    finished.finished.problem = dg_arena_text(&finished.arena, problem);
    dg_share_post(&gang->share, NULL, &finished, 0);
}

/* An earlier attempt that is still clearing up may have ports and memory that this one needs. */
static bool has_earlier_attempt(const struct dg_share *share)
{
    DG_LIST_EACH (node, &share->shares->list)
        if (DG_SHARE(node)->is_leaving && DG_SHARE(node)->order.job == share->order.job)
            return true;
    return false;
}

static void start_if_ready(struct gang *gang)
{
    if (gang->has_started || !gang->share.supply.is_complete || has_earlier_attempt(&gang->share))
        return;
    gang->has_started = true;
    dg_tether_send(gang->keeper, &(struct dg_message){.type = DG_MSG_GO});
}

static void on_supplied(void *share, const struct dg_error *failure)
{
    if (failure)
        give_up(gang_of(share), failure->text);
    else
        start_if_ready(gang_of(share));
}

static void send_hold(struct gang *gang)
{
    const bool held = gang->presence != DG_OWNER_AWAY || gang->share.is_held;

    dg_tether_send(gang->keeper, &(struct dg_message){.type = DG_MSG_HOLD, .hold = {held}});
}

static void post_end(void *context)
{
    struct gang *gang = context;

    dg_timer_stop(&gang->receipt_patience);
    dg_share_post(&gang->share, NULL, &gang->withheld_end, 0);
}

static const struct dg_message *last_unconfirmed_output(const struct dg_share *share)
{
    const struct dg_message *last = NULL;

    DG_LIST_EACH (node, &share->journal.entries)
        if (DG_ENTRY(node)->message.type == DG_MSG_OUTPUT)
            last = &DG_ENTRY(node)->message;
    return last;
}

/* The master keeps none of a client's output, and has this slave drop it once the job has ended. So
 * the end waits for a receipt, which an empty piece asks for. */
static void finish(struct gang *gang, struct dg_tether *tether, struct dg_message *finished)
{
    struct dg_share *share = &gang->share;
    const struct dg_message *last = last_unconfirmed_output(share);

    gang->has_finished = true;
    dg_tether_relax(tether);
    if (!last || share->order.launch.detached || gang->is_stopping) {
        dg_share_post(share, tether, finished, 0);
        return;
    }

    struct dg_message request = {.type = DG_MSG_OUTPUT, .rank = last->rank, .output = last->output};
    request.output.offset += last->payload_size;
    request.output.receipt = 1;
    dg_share_post(share, NULL, &request, 0);
    dg_message_keep(&gang->withheld_end, finished);
    dg_timer_start(share->shares->loop, &gang->receipt_patience, RECEIPT_PATIENCE_NS, post_end,
                   gang);
}

static void stop(struct gang *gang, const struct dg_message *message)
{
    const uint64_t warning_ns = message->stop.warn ? gang->share.spec->warning_s * DG_SECOND : 0;

    if (dg_timer_is_started(&gang->receipt_patience))
        post_end(gang);
    if (gang->has_finished)
        return;
    if (!gang->has_started)
        dg_supply_free(&gang->share.supply);
    gang->is_stopping = true;
    gang->share.is_held = false;
    dg_tether_send(gang->keeper, message);
    dg_tether_expect_end(gang->keeper, warning_ns);
}

static void follow_owner(struct gang *gang)
{
    const enum dg_owner_state presence = gang->share.shares->presence;
    const bool was_away = gang->presence == DG_OWNER_AWAY;

    if (presence == gang->presence)
        return;
    gang->presence = presence;
    if (presence != DG_OWNER_STAYED || was_away)
        send_hold(gang);
    if (presence != DG_OWNER_STAYED || gang->is_stopping || gang->has_finished ||
        gang->exits == gang->share.order.launch.ranks.count)
        return;
    dg_share_post(&gang->share, NULL, &(struct dg_message){.type = DG_MSG_EVICTED}, 0);
    stop(gang, &(struct dg_message){.type = DG_MSG_STOP, .stop = {.discard = true, .warn = true}});
}

static void on_orphanhood_over(void *context)
{
    give_up(context, "the slave was without its master for too long");
}

static void follow_master(struct gang *gang)
{
    const struct dg_share *share = &gang->share;

    if (share->shares->is_connected)
        dg_timer_stop(&gang->orphanhood);
    else if (!share->order.launch.detached && !dg_timer_is_started(&gang->orphanhood))
        dg_timer_start(share->shares->loop, &gang->orphanhood,
                       share->spec->restart ? RESTARTABLE_ORPHANHOOD_NS : ORPHANHOOD_NS,
                       on_orphanhood_over, gang);
    /* The next master says so again, if it is still true. */
    if (!share->shares->is_connected && gang->share.is_held) {
        gang->share.is_held = false;
        send_hold(gang);
    }
}

static void review(struct dg_share *share)
{
    follow_owner(gang_of(share));
    follow_master(gang_of(share));
    start_if_ready(gang_of(share));
}

static int list_own_files(struct dg_share *share, struct dg_error *error)
{
    const struct dg_launch *launch = &share->order.launch;
    struct dg_supply *supply = &share->supply;
    int rc = 0;

    for (size_t i = 0; i < launch->ranks.count && rc == 0; i++) {
        struct dg_assignment own = {.unit = {.task = launch->ranks.items[i].rank}};

        rc = dg_assignment_fill(&own, &launch->spec.task_files, &launch->checkpoints) < 0
                 ? dg_error_no_memory(error)
                 : dg_check_files(&own.checkpoint.files, error);
        dg_files_add_all(&supply->files, &own.files, &supply->arena);
        dg_files_add_all(&supply->files, &own.checkpoint.files, &supply->arena);
        dg_arena_free(&own.arena);
    }
    return rc;
}

static void begin(struct dg_share *share, const struct dg_error *failure)
{
    struct gang *gang = gang_of(share);
    const size_t ranks = share->order.launch.ranks.count;
    struct dg_error error;

    if (failure)
        error = *failure;
    else if (ranks == 0 || ranks > DG_SLOT_LIMIT)
        dg_error_set(&error, -EINVAL, "a slave runs 1 to %d ranks of a job", DG_SLOT_LIMIT);
    else if (list_own_files(share, &error) == 0)
        gang->keeper = dg_tether_new(share, &error);
    if (!gang->keeper) {
        give_up(gang, error.text);
        return;
    }
    dg_share_fetch(share, on_supplied);
    follow_owner(gang);
}

/* A receipt confirms all the output before its own. */
static void confirm_output(struct dg_share *share, const struct dg_message *receipt)
{
    for (struct dg_entry *last; (last = dg_journal_find_output(&share->journal, receipt, true));) {
        DG_LIST_EACH (node, &share->journal.entries) {
            const bool is_last = DG_ENTRY(node) == last;

            if (DG_ENTRY(node)->message.type == DG_MSG_OUTPUT)
                dg_share_confirm_output(share, DG_ENTRY(node));
            if (is_last)
                break;
        }
        if (receipt->receipt.end == 0)
            break;
    }
    dg_share_send_receipts(share);
    if (dg_timer_is_started(&gang_of(share)->receipt_patience) && !last_unconfirmed_output(share))
        post_end(gang_of(share));
}

static void handle(struct dg_share *share, struct dg_message *message)
{
    struct gang *gang = gang_of(share);

    switch (message->type) {
    case DG_MSG_RELEASE:
        dg_share_leave(share);
        break;
    case DG_MSG_STOP:
        stop(gang, message);
        break;
    case DG_MSG_HOLD:
        if (!gang->is_stopping && gang->share.is_held != message->hold.held) {
            gang->share.is_held = message->hold.held;
            send_hold(gang);
        }
        break;
    case DG_MSG_REPLAY:
        dg_share_replay(share, true);
        break;
    case DG_MSG_OUTPUT_RECEIPT:
        confirm_output(share, message);
        break;
    case DG_MSG_KEPT:
        dg_share_confirm_checkpoint(share, message);
        break;
    case DG_MSG_SIGNAL:
    case DG_MSG_INPUT:
    case DG_MSG_TUNE:
    case DG_MSG_CARDS:
    case DG_MSG_FINALIZED:
        dg_tether_send(gang->keeper, message);
        break;
    default:
        break;
    }
}

static void hear(struct dg_share *share, struct dg_tether *tether, struct dg_message *message)
{
    struct gang *gang = gang_of(share);

    if (gang->has_finished)
        return;
    gang->exits += message->type == DG_MSG_EXITED;
    if (message->type == DG_MSG_FINISHED)
        finish(gang, tether, message);
    else if (message->type == DG_MSG_INPUT_RECEIPT || message->type == DG_MSG_SILENCE ||
             message->type == DG_MSG_CONNECTIONS || message->type == DG_MSG_DIGEST)
        dg_share_tell(share, message);
    else
        dg_share_post(share, tether, message, 0);
}

static void lose(struct dg_share *share, void *user, const char *problem)
{
    (void)user;
    gang_of(share)->keeper = NULL;
    give_up(gang_of(share), problem);
}

static void list_held(const struct dg_share *share, struct dg_held_job *held,
                      struct dg_arena *arena)
{
    (void)arena;
    held->attempt = share->order.attempt;
}

static unsigned count_running(const struct dg_share *share)
{
    const struct gang *gang = gang_of(share);

    return gang->has_finished ? 0 : (unsigned)share->order.launch.ranks.count - gang->exits;
}

static void end(struct dg_share *share)
{
    dg_timer_stop(&gang_of(share)->orphanhood);
    dg_timer_stop(&gang_of(share)->receipt_patience);
    dg_arena_free(&gang_of(share)->withheld_end.arena);
}

const struct dg_share_kind dg_gang_kind = {
    sizeof(struct gang), begin, handle, hear, lose, review, list_held, count_running, end,
};
