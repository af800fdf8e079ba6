#include "shares/share.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/rules.h"
#include "work/output.h"
#include "work/process.h"
#include "work/runtime.h"

enum {
    /* So many of a rank's checkpoints may wait for the master before it is held up. */
    OFFLINE_COMMIT_LIMIT = 2,
};

static int furnish_folder(const struct dg_share *share, struct dg_error *error)
{
    char tool[PATH_MAX];
    char path[PATH_MAX];
    int rc;

    if ((rc = dg_path_join(path, share->folder, DG_SHELF_FOLDER, error)) < 0 ||
        (rc = dg_folder_make(path, 0700, error)) < 0 ||
        (rc = dg_path_join(tool, share->shares->site.folder, "../" DG_TOOL_NAME, error)) < 0 ||
        (rc = dg_path_join(path, share->folder, DG_SHARED_FOLDER "/" DG_TOOL_NAME, error)) < 0 ||
        (rc = dg_folder_make_parents(path, 0700, error)) < 0 ||
        (rc = dg_runtime_furnish(share->folder, error)) < 0)
        return rc;
    return link(tool, path) == 0 ? 0 : dg_file_copy(DG_OWN_PROGRAM, path, 0500, error);
}

static int make_folder(struct dg_share *share, struct dg_error *error)
{
    char name[32];

    snprintf(name, sizeof name, "%" PRIu64 "-XXXXXX", share->order.job);

    int rc = dg_path_join(share->folder, share->shares->site.folder, name, error);
    if (rc == 0)
        rc = dg_folder_make_parents(share->folder, 0700, error);
    if (rc == 0 && !mkdtemp(share->folder))
        rc = dg_error_errno(error, "cannot make a folder in %s", share->shares->site.folder);
    if (rc == 0)
        return furnish_folder(share, error);
    *share->folder = '\0';
    return rc;
}

int dg_share_open(struct dg_shares *shares, struct dg_message *order)
{
    const bool is_gang = order->type == DG_MSG_LAUNCH;
    const struct dg_share_kind *kind = is_gang ? &dg_gang_kind : &dg_bag_kind;
    struct dg_share *share = calloc(1, kind->size);
    struct dg_error error;

    if (!share)
        return -ENOMEM;
    share->shares = shares;
    share->kind = kind;
    dg_message_keep(&share->order, order);
    share->spec = is_gang ? &share->order.launch.spec : &share->order.brief.spec;
    dg_journal_init(&share->journal, share->folder);
    dg_list_init(&share->tethers);
    dg_list_append(&shares->list, &share->node);

    int rc = dg_check_job(share->spec, &error);
    if (rc == 0 && shares->site.folder)
        rc = make_folder(share, &error);
    kind->begin(share, rc < 0 ? &error : NULL);
    return 0;
}

void dg_share_fetch(struct dg_share *share, void (*done)(void *, const struct dg_error *))
{
    struct dg_supply *supply = &share->supply;

    dg_files_add_all(&supply->files, &share->spec->libraries, &supply->arena);
    dg_files_add_all(&supply->files, &share->spec->files, &supply->arena);
    dg_supply_start(supply, &share->shares->supplier, share->order.job, done, share);
}

void dg_share_out_of_memory(const struct dg_share *share)
{
    dg_error_no_memory(&share->shares->failure);
    dg_loop_stop(share->shares->loop);
}

static void address(const struct dg_share *share, struct dg_message *message)
{
    message->job = share->order.job;
    if (share->kind == &dg_gang_kind)
        message->attempt = share->order.attempt;
}

void dg_share_tell(const struct dg_share *share, struct dg_message *message)
{
    const struct dg_shares *shares = share->shares;

    address(share, message);
    if (shares->is_connected)
        shares->master.send(shares->master.context, message);
}

void dg_share_post(struct dg_share *share, const struct dg_tether *tether,
                   struct dg_message *message, size_t weight)
{
    address(share, message);

    struct dg_entry *entry = dg_journal_add(&share->journal, message, tether ? tether->number : 0,
                                            weight + message->payload_size);
    if (!entry) {
        dg_share_out_of_memory(share);
        return;
    }
    dg_share_tell(share, &entry->message);
    if (message->type == DG_MSG_CHECKPOINT)
        dg_share_answer_commits_offline(share);
}

void dg_share_replay(const struct dg_share *share, bool only_output)
{
    DG_LIST_EACH (node, &share->journal.entries)
        if (!only_output || DG_ENTRY(node)->message.type == DG_MSG_OUTPUT)
            dg_share_tell(share, &DG_ENTRY(node)->message);
}

static void answer(const struct dg_share *share, const struct dg_entry *entry,
                   const struct dg_message *message)
{
    DG_LIST_EACH (node, &share->tethers)
        if (DG_TETHER(node)->number == entry->keeper)
            dg_tether_send(DG_TETHER(node), message);
}

void dg_share_confirm_output(struct dg_share *share, struct dg_entry *entry)
{
    const size_t cost = entry->message.payload_size + DG_OUTPUT_MESSAGE_COST;

    DG_LIST_EACH (node, &share->tethers)
        if (DG_TETHER(node)->number == entry->keeper)
            DG_TETHER(node)->confirmed += cost;
    dg_journal_remove(&share->journal, entry);
}

void dg_share_send_receipts(struct dg_share *share)
{
    DG_LIST_EACH (node, &share->tethers) {
        struct dg_tether *tether = DG_TETHER(node);

        if (tether->confirmed > 0)
            dg_tether_send(tether,
                           &(struct dg_message){.type = DG_MSG_OUTPUT_RECEIPT,
                                                .receipt = {.bytes = (unsigned)tether->confirmed}});
        tether->confirmed = 0;
    }
}

static void answer_commit(const struct dg_share *share, struct dg_entry *entry, const char *problem)
{
    const struct dg_checkpoint *checkpoint = &entry->message.checkpoint;

    if (!entry->is_answered)
        answer(share, entry,
               &(struct dg_message){
                   .type = DG_MSG_KEPT,
                   .kept = {checkpoint->task, checkpoint->number, .problem = problem}});
    entry->is_answered = true;
}

void dg_share_confirm_checkpoint(struct dg_share *share, const struct dg_message *kept)
{
    const struct dg_unit unit = {kept->kept.task,
                                 kept->attempt ? kept->attempt : share->order.attempt};
    struct dg_entry *entry = dg_journal_find_checkpoint(&share->journal, unit, kept->kept.number);

    if (!entry)
        return;
    answer_commit(share, entry, kept->kept.problem);
    dg_journal_remove(&share->journal, entry);
}

static struct dg_unit committer_of(const struct dg_entry *entry)
{
    return (struct dg_unit){entry->message.checkpoint.task, entry->message.attempt};
}

/* A task's older checkpoints are of no use, but a rank's may be the last that all ranks have. */
void dg_share_answer_commits_offline(struct dg_share *share)
{
    if (share->shares->is_connected)
        return;
    DG_LIST_EACH (node, &share->journal.entries) {
        struct dg_entry *entry = DG_ENTRY(node);
        struct dg_entry *oldest;

        if (entry->message.type != DG_MSG_CHECKPOINT || entry->is_answered)
            continue;
        while ((oldest = dg_journal_find_checkpoint(&share->journal, committer_of(entry), 0)) !=
                   entry &&
               share->kind == &dg_bag_kind)
            dg_journal_remove(&share->journal, oldest);
        if (entry->message.checkpoint.number - oldest->message.checkpoint.number <
            OFFLINE_COMMIT_LIMIT)
            answer_commit(share, entry, NULL);
    }
}

void dg_share_leave(struct dg_share *share)
{
    if (share->is_leaving)
        return;
    share->is_leaving = true;
    share->kind->end(share);
    DG_LIST_EACH (node, &share->tethers)
        dg_tether_cut(DG_TETHER(node), false);
    dg_journal_free(&share->journal);
    dg_supply_free(&share->supply);
    dg_shares_review_soon(share->shares);
}

void dg_share_free(struct dg_share *share)
{
    DG_LIST_EACH (node, &share->tethers)
        dg_tether_free(DG_TETHER(node));
    dg_list_remove(&share->node);
    if (*share->folder)
        dg_tree_remove(share->folder);
    dg_arena_free(&share->order.arena);
    free(share);
}
