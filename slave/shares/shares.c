#include "shares/shares.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/processes.h"
#include "owner/owner.h"
#include "protocol/rules.h"
#include "shares/share.h"
#include "work/batch.h"
#include "work/process.h"

/* For all keepers together. It is well within what `stop` and systemd give a slave. */
#define CLOSING_NS (5 * DG_SECOND)

void dg_shares_init(struct dg_shares *shares, struct dg_loop *loop, struct dg_outlet master)
{
    *shares = (struct dg_shares){loop, master, .supplier = {loop, .master = master}};
    dg_supplier_init(&shares->supplier);
    dg_list_init(&shares->list);
}

/* Tasks get a copy of this very program, wherever that is and whatever becomes of its file. If
 * there is no room for one now, each job tries again. */
int dg_shares_settle(struct dg_shares *shares, const char *folder, struct dg_cache *cache,
                     struct dg_error *error)
{
    char tool[PATH_MAX];
    const int rc = dg_path_join(tool, folder, "../" DG_TOOL_NAME, error);

    if (rc < 0)
        return rc;
    shares->site.folder = folder;
    shares->site.cache = dg_cache_folder(cache);
    shares->supplier.cache = cache;
    dg_kill_strays();
    dg_tree_remove(folder); /* what a power cut left */
    if (dg_folder_make(folder, 0700, NULL) < 0)
        return 0;
    unlink(tool);
    if (dg_file_copy(DG_OWN_PROGRAM, tool, 0500, NULL) < 0)
        unlink(tool);
    return 0;
}

static void review(void *context)
{
    struct dg_shares *shares = context;

    DG_LIST_EACH (node, &shares->list)
        if (DG_SHARE(node)->is_leaving && dg_list_is_empty(&DG_SHARE(node)->tethers))
            dg_share_free(DG_SHARE(node));
    DG_LIST_EACH (node, &shares->list)
        if (!DG_SHARE(node)->is_leaving)
            DG_SHARE(node)->kind->review(DG_SHARE(node));
}

void dg_shares_review_soon(struct dg_shares *shares)
{
    dg_timer_start(shares->loop, &shares->review, 0, review, shares);
}

/* Whether a tether or the watch for the owner is going to reap this child. */
static bool is_awaited(void *context, pid_t pid)
{
    const struct dg_shares *shares = context;

    DG_LIST_EACH (node, &shares->list)
        DG_LIST_EACH (tether, &DG_SHARE(node)->tethers)
            if (DG_TETHER(tether)->pid == pid)
                return true;
    return dg_owner_has_child(shares->owner, pid);
}

/* Children in the slave's own session were inherited from whatever started it. */
static bool is_no_orphan(void *context, pid_t pid)
{
    return is_awaited(context, pid) || getsid(pid) == getsid(0);
}

void dg_shares_reap_orphans(struct dg_shares *shares)
{
    dg_reap_children(is_awaited, shares);
}

void dg_shares_kill_orphans(struct dg_shares *shares)
{
    dg_kill_children(is_no_orphan, shares);
}

/* A message that names no attempt is for a gang's latest. */
static struct dg_share *find_share(const struct dg_shares *shares, const struct dg_message *message)
{
    struct dg_share *found = NULL;

    DG_LIST_EACH (node, &shares->list) {
        struct dg_share *share = DG_SHARE(node);

        if (share->order.job == message->job && !share->is_leaving &&
            (share->kind == &dg_bag_kind || message->attempt == 0 ||
             message->attempt == share->order.attempt))
            found = share;
    }
    return found;
}

static void serve_fetch(const struct dg_shares *shares, const struct dg_message *fetch)
{
    char path[PATH_MAX];
    bool is_there = false;

    DG_LIST_EACH (node, &shares->list)
        is_there =
            is_there || (DG_SHARE(node)->order.job == fetch->job &&
                         dg_journal_find_file(&DG_SHARE(node)->journal, fetch->fetch.hash, path));
    dg_serve_fetch(fetch, is_there ? path : NULL, shares->master);
}

/* For a job that this slave does not have: the master waits for an answer to these. */
static void refuse(struct dg_shares *shares, const struct dg_message *message, const char *problem)
{
    struct dg_message answer = {.type = DG_MSG_FINISHED, .finished = {.problem = problem}};
    struct dg_batch batch = {0};

    if (message->type == DG_MSG_GRANT) {
        for (size_t i = 0; i < message->grant.units.count; i++) {
            const struct dg_unit unit = message->grant.units.items[i];

            dg_batch_add(&batch, &(struct dg_result){unit.task, unit.attempt, DG_OUTCOME_RETURNED,
                                                     .problem = problem});
        }
        answer = dg_batch_take(&batch);
        answer.results.batch = ++shares->last_batch;
    }
    answer.job = message->job;
    answer.attempt = message->attempt;
    shares->master.send(shares->master.context, &answer);
    dg_arena_free(&answer.arena);
}

void dg_shares_handle(struct dg_shares *shares, struct dg_message *message)
{
    struct dg_share *share = find_share(shares, message);

    if (message->type == DG_MSG_FETCH) {
        serve_fetch(shares, message);
    } else if (message->type == DG_MSG_CHUNK) {
        dg_supplier_take_chunk(&shares->supplier, message);
    } else if (share) {
        share->kind->handle(share, message);
    } else if (message->type == DG_MSG_LAUNCH || message->type == DG_MSG_BRIEF) {
        if (dg_share_open(shares, message) < 0 && message->type == DG_MSG_LAUNCH)
            refuse(shares, message, "out of memory");
    } else if (message->type == DG_MSG_STOP) {
        refuse(shares, message, NULL);
    } else if (message->type == DG_MSG_GRANT && message->grant.units.count > 0) {
        refuse(shares, message, "the slave has not been briefed on the job");
    }
}

void dg_shares_connect(struct dg_shares *shares, bool is_connected)
{
    if (shares->is_connected == is_connected)
        return;
    shares->is_connected = is_connected;
    dg_supplier_connect(&shares->supplier, is_connected);
    DG_LIST_EACH (node, &shares->list) {
        dg_share_replay(DG_SHARE(node), false);
        dg_share_answer_commits_offline(DG_SHARE(node));
    }
    review(shares);
}

struct dg_held_jobs dg_shares_list_held(const struct dg_shares *shares, struct dg_arena *arena)
{
    struct dg_held_jobs held = {0};

    DG_LIST_EACH (node, &shares->list) {
        const struct dg_share *share = DG_SHARE(node);
        struct dg_held_job *items =
            share->is_leaving ? NULL
                              : dg_arena_extend(arena, held.items, held.count, sizeof *items);

        if (!items)
            continue;
        held.items = items;
        items[held.count].job = share->order.job;
        share->kind->list_held(share, &items[held.count++], arena);
    }
    return held;
}

/* Keepers freeze their tasks too, when they hear of it; but one may be busy with a large file, or
 * be waiting for a processor at its low priority. */
static void freeze_now(const struct dg_shares *shares)
{
    struct dg_buffer keepers = {0};

    DG_LIST_EACH (node, &shares->list)
        DG_LIST_EACH (tether, &DG_SHARE(node)->tethers)
            dg_buffer_append(&keepers, &DG_TETHER(tether)->pid, sizeof(pid_t));
    if (keepers.size > 0)
        dg_freeze_descendants((const void *)keepers.data, keepers.size / sizeof(pid_t));
    dg_buffer_free(&keepers);
}

static void on_grace_over(void *context)
{
    struct dg_shares *shares = context;

    shares->presence = DG_OWNER_STAYED;
    review(shares);
}

void dg_shares_follow_owner(struct dg_shares *shares, bool is_here, unsigned grace_s)
{
    if (is_here == (shares->presence != DG_OWNER_AWAY))
        return;
    shares->presence = is_here ? DG_OWNER_HERE : DG_OWNER_AWAY;
    dg_timer_stop(&shares->grace);
    if (is_here) {
        freeze_now(shares);
        dg_timer_start(shares->loop, &shares->grace, grace_s * DG_SECOND, on_grace_over, shares);
    }
    review(shares);
}

bool dg_shares_are_running(const struct dg_shares *shares)
{
    DG_LIST_EACH (node, &shares->list)
        if (!DG_SHARE(node)->is_leaving && DG_SHARE(node)->kind->count_running(DG_SHARE(node)) > 0)
            return true;
    return false;
}

static const char *state_of(const struct dg_share *share)
{
    if (share->shares->presence == DG_OWNER_AWAY)
        return share->is_held ? "frozen for the owner of another slave" : "running";
    return share->shares->presence == DG_OWNER_HERE ? "frozen" : "being evicted";
}

void dg_shares_describe(const struct dg_shares *shares, struct dg_buffer *out)
{
    const size_t start = out->size;

    DG_LIST_EACH (node, &shares->list) {
        const struct dg_share *share = DG_SHARE(node);
        const unsigned count = share->is_leaving ? 0 : share->kind->count_running(share);
        char name[DG_JOB_NAME_LIMIT + 1];

        snprintf(name, sizeof name, "%s",
                 share->spec->name ? share->spec->name : share->spec->command.program);
        dg_text_make_printable(name);
        if (count > 0)
            dg_buffer_printf(out, "Work:     job %" PRIu64 " (%s), %u %s%s %s\n", share->order.job,
                             name, count, share->kind == &dg_gang_kind ? "rank" : "task",
                             dg_plural(count), state_of(share));
    }
    if (out->size == start)
        dg_buffer_printf(out, "Work:     none\n");
}

void dg_shares_abandon(struct dg_shares *shares)
{
    DG_LIST_EACH (node, &shares->list)
        dg_share_leave(DG_SHARE(node));
}

void dg_shares_close(struct dg_shares *shares)
{
    bool have_all_cleared_up = true;

    dg_shares_abandon(shares);

    const uint64_t deadline_ns = dg_now_ns() + CLOSING_NS;
    DG_LIST_EACH (node, &shares->list)
        DG_LIST_EACH (tether, &DG_SHARE(node)->tethers)
            have_all_cleared_up &= dg_tether_await(DG_TETHER(tether), deadline_ns);
    if (!have_all_cleared_up)
        dg_shares_kill_orphans(shares);
    DG_LIST_EACH (node, &shares->list)
        dg_share_free(DG_SHARE(node));
    dg_timer_stop(&shares->review);
    dg_timer_stop(&shares->grace);
}
