/* A slave's reports about a job are taken in order, each once the files that it names are on disk.
 * All that have queued up meanwhile form the next batch, and share one download and one sync. */
#include <errno.h>
#include <stdlib.h>

#include "master/internal.h"
#include "protocol/hash.h"
#include "protocol/weight.h"

#define RETRY_NS (2 * DG_SECOND)
/* A slave pauses a job that has 64 MiB of reports unconfirmed, so this is that of several. */
#define WEIGHT_LIMIT (256 * DG_MIB)

struct report {
    struct dg_list node;
    struct dg_message message;
    size_t weight;
};

struct dg_delivery {
    struct dg_list of_session, of_job;
    struct dg_session *session;
    struct dg_live_job *live;
    struct dg_list batch, queue;
    size_t report_count;
    struct dg_download *download;
    struct dg_errand syncing;
    struct dg_timer retry; /* while the disk has no room */
    struct dg_error error, sync_error;
};

static struct dg_job_folder folder_for(const struct dg_delivery *delivery,
                                       const struct dg_message *report)
{
    return (struct dg_job_folder){&delivery->live->master->vault, report->job,
                                  report->type == DG_MSG_CHECKPOINT};
}

static bool has_files(struct dg_message *report)
{
    const struct dg_files *files;

    for (size_t i = 0; (files = dg_report_files(report, i)); i++)
        if (files->count > 0)
            return true;
    return false;
}

/* A checkpoint's files count as used while it waits, since they may be those of one that is
 * dropped.
 */
static void free_reports(struct dg_delivery *delivery, struct dg_list *reports, bool accepts,
                         const char *problem)
{
    for (struct dg_list *node; (node = dg_list_pop(reports)); delivery->report_count--) {
        struct report *report = DG_OWNER(node, struct report, node);

        if (report->message.type == DG_MSG_CHECKPOINT)
            dg_file_uses_remove(&delivery->live->checkpoint_files,
                                &report->message.checkpoint.files);
        if (accepts)
            dg_report_accept(delivery->session, &report->message, problem);
        delivery->session->report_weight -= report->weight;
        dg_arena_free(&report->message.arena);
        free(report);
    }
}

static void stop_download(struct dg_delivery *delivery)
{
    dg_download_free(delivery->download);
    delivery->download = NULL;
    dg_timer_stop(&delivery->retry);
}

static void free_delivery(struct dg_delivery *delivery, const char *problem)
{
    dg_errand_abandon(&delivery->syncing);
    stop_download(delivery);
    free_reports(delivery, &delivery->batch, problem != NULL, problem);
    free_reports(delivery, &delivery->queue, problem != NULL, problem);
    dg_list_remove(&delivery->of_session);
    dg_list_remove(&delivery->of_job);
    free(delivery);
}

static void begin_batch(void *context);

/* Results wait for the disk. A checkpoint's task, and whoever ends a job, should not. */
static bool can_wait(const struct dg_delivery *delivery)
{
    const struct dg_progress *progress = &delivery->live->job.progress;
    const struct report *first = DG_OWNER(delivery->batch.next, struct report, node);

    return !progress->cancelled && first->message.type != DG_MSG_CHECKPOINT;
}

static void wait_for_room(struct dg_delivery *delivery)
{
    struct dg_live_job *live = delivery->live;

    if (!live->knows_of_full_disk)
        dg_live_tell_client(&live->job,
                            &(struct dg_message){.type = DG_MSG_WAITING,
                                                 .job = live->job.id,
                                                 .waiting = {"room for its outputs on the master's "
                                                             "disk, which is full"}});
    live->knows_of_full_disk = true;
    dg_timer_start(live->master->loop, &delivery->retry, RETRY_NS, begin_batch, delivery);
}

static void end_batch(void *context)
{
    struct dg_delivery *delivery = context;
    const struct dg_error *error = delivery->error.code ? &delivery->error : &delivery->sync_error;

    dg_master_note_event(delivery->live->master);
    if ((error->code == -ENOSPC || error->code == -EDQUOT) && can_wait(delivery)) {
        wait_for_room(delivery);
        return;
    }
    free_reports(delivery, &delivery->batch, true, error->code ? error->text : NULL);
    if (dg_list_is_empty(&delivery->queue))
        free_delivery(delivery, NULL);
    else
        begin_batch(delivery);
}

/* A file that cannot be made durable is removed, so that it counts as lost. */
static void sync_files(struct dg_delivery *delivery, struct dg_job_folder folder,
                       const struct dg_files *files)
{
    if (dg_vault_sync_many(folder, files))
        return;
    for (size_t i = 0; i < files->count; i++) {
        const char *hash = files->items[i].hash;

        if (hash && dg_vault_sync(folder, hash, &delivery->sync_error) < 0)
            dg_vault_discard(folder, hash);
    }
}

static void sync_batch(void *context)
{
    struct dg_delivery *delivery = context;
    struct dg_job_folder deepest = {0};

    DG_LIST_EACH (node, &delivery->batch) {
        struct dg_message *report = &DG_OWNER(node, struct report, node)->message;
        const struct dg_files *files;

        for (size_t i = 0; (files = dg_report_files(report, i)); i++)
            sync_files(delivery, folder_for(delivery, report), files);
        if (has_files(report) && !deepest.is_checkpoint)
            deepest = folder_for(delivery, report);
    }
    if (deepest.vault)
        dg_vault_sync(deepest, NULL, &delivery->sync_error);
}

static void follow_download(struct dg_delivery *delivery, int rc)
{
    if (rc == -EINPROGRESS)
        return;
    stop_download(delivery);
    if (dg_errand_start(&delivery->syncing, delivery->live->master->loop, sync_batch, end_batch,
                        delivery, NULL) < 0) {
        sync_batch(delivery);
        end_batch(delivery);
    }
}

static int want_files(struct dg_delivery *delivery, struct dg_job_folder folder,
                      const struct dg_files *files, struct dg_map *wanted, uint64_t *size)
{
    char path[PATH_MAX];
    int rc = files->count > 0 ? dg_vault_make(folder, &delivery->error) : 0;

    for (struct dg_file *file = files->items; rc == 0 && file < files->items + files->count;
         file++) {
        const uint64_t key = file->hash ? dg_hash_key(file->hash) + folder.is_checkpoint : 0;

        if (!file->hash || dg_map_get(wanted, key) || dg_vault_has(folder, file))
            continue;
        *size += DG_MIN(file->size, UINT64_MAX - *size);
        if ((rc = dg_vault_path(folder, file->hash, path, &delivery->error)) == 0 &&
            (dg_map_put(wanted, key, file) < 0 ||
             dg_download_add(delivery->download, file, path, 0400) < 0))
            rc = dg_error_no_memory(&delivery->error);
    }
    return rc;
}

static int start_download(struct dg_delivery *delivery)
{
    struct dg_map wanted = {0};
    uint64_t size = 0;
    int rc = 0;

    delivery->download = dg_download_new(delivery->live->job.id,
                                         (struct dg_outlet){dg_session_send, delivery->session});
    if (!delivery->download)
        return dg_error_no_memory(&delivery->error);
    dg_download_keep_drafts(delivery->download);
    DG_LIST_EACH (node, &delivery->batch) {
        struct dg_message *report = &DG_OWNER(node, struct report, node)->message;
        const struct dg_files *files;

        for (size_t i = 0; rc == 0 && (files = dg_report_files(report, i)); i++)
            rc = want_files(delivery, folder_for(delivery, report), files, &wanted, &size);
    }
    dg_map_free(&wanted);
    if (rc == 0 && size > 0 && !dg_cache_make_room(delivery->live->master->cache, size))
        return dg_error_set(&delivery->error, -ENOSPC, "the master's disk has no room for them");
    return rc < 0 ? rc : dg_download_step(delivery->download, NULL, &delivery->error);
}

static void begin_batch(void *context)
{
    struct dg_delivery *delivery = context;
    const bool is_retry = !dg_list_is_empty(&delivery->batch);

    delivery->error.code = delivery->sync_error.code = 0;
    /* Checkpoints go apart from results, since only results wait for room. */
    while (!is_retry && !dg_list_is_empty(&delivery->queue) &&
           (dg_list_is_empty(&delivery->batch) ||
            DG_OWNER(delivery->batch.next, struct report, node)->message.type ==
                DG_OWNER(delivery->queue.next, struct report, node)->message.type))
        dg_list_append(&delivery->batch, dg_list_pop(&delivery->queue));
    follow_download(delivery, start_download(delivery));
}

static struct dg_delivery *find_delivery(const struct dg_session *session, uint64_t job)
{
    DG_LIST_EACH (node, &session->deliveries) {
        struct dg_delivery *delivery = DG_OWNER(node, struct dg_delivery, of_session);

        if (delivery->live->job.id == job)
            return delivery;
    }
    return NULL;
}

static struct dg_delivery *add_delivery(struct dg_session *session, struct dg_live_job *live)
{
    struct dg_delivery *delivery = malloc(sizeof *delivery);

    if (!delivery)
        return NULL;
    *delivery = (struct dg_delivery){.session = session, .live = live};
    dg_list_init(&delivery->batch);
    dg_list_init(&delivery->queue);
    dg_list_append(&session->deliveries, &delivery->of_session);
    dg_list_append(&live->deliveries, &delivery->of_job);
    return delivery;
}

int dg_on_delivery(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job *job = dg_jobs_find(session->master, message->job);
    struct dg_delivery *delivery = job ? find_delivery(session, job->id) : NULL;
    const int rc = job ? dg_report_sift(dg_live(job), session->slave, message, error) : 0;

    if (rc < 0)
        return rc;
    if (!job || (!delivery && !has_files(message))) {
        dg_report_accept(session, message, NULL);
        return 0;
    }
    if (delivery && delivery->report_count >= 2 * (size_t)DG_UNIT_LIMIT)
        return dg_error_set(error, -EPROTO, "the slave has sent more reports than it has work");

    const size_t weight =
        sizeof(struct report) + dg_record_weight(dg_message_schema(message->type), message);
    if (session->report_weight + weight > WEIGHT_LIMIT) {
        dg_session_hang_up(session, "has more reports waiting than the master keeps");
        return 0;
    }

    struct report *report = malloc(sizeof *report);
    if (!report || (!delivery && !(delivery = add_delivery(session, dg_live(job))))) {
        free(report);
        return dg_error_no_memory(error);
    }
    *report = (struct report){.message = *message, .weight = weight};
    session->report_weight += weight;
    report->message.arena = dg_arena_take(&message->arena);
    if (message->type == DG_MSG_CHECKPOINT)
        dg_file_uses_add(&delivery->live->checkpoint_files, &message->checkpoint.files);
    dg_list_append(&delivery->queue, &report->node);
    if (delivery->report_count++ == 0)
        begin_batch(delivery);
    return 0;
}

void dg_delivery_hear(struct dg_session *session, const struct dg_message *chunk)
{
    struct dg_delivery *delivery = find_delivery(session, chunk->job);

    if (delivery && delivery->download)
        follow_download(delivery, dg_download_step(delivery->download, chunk, &delivery->error));
}

bool dg_deliveries_lack_room(const struct dg_live_job *live)
{
    DG_LIST_EACH (node, &live->deliveries)
        if (dg_timer_is_started(&DG_OWNER(node, struct dg_delivery, of_job)->retry))
            return true;
    return false;
}

void dg_deliveries_drop_of_session(struct dg_session *session)
{
    DG_LIST_EACH (node, &session->deliveries)
        free_delivery(DG_OWNER(node, struct dg_delivery, of_session), NULL);
}

void dg_deliveries_drop_of_job(struct dg_live_job *live)
{
    DG_LIST_EACH (node, &live->deliveries)
        free_delivery(DG_OWNER(node, struct dg_delivery, of_job), "nobody waits for them");
}
