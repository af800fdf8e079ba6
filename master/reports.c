/* What slaves say about jobs. What comes for a job that has ended, or from a slave that has no part
 * in it, is confirmed where the slave waits for that, and otherwise ignored. */
#include <errno.h>

#include "master/internal.h"
#include "scheduler/bag.h"
#include "scheduler/gang.h"

static void answer(struct dg_session *session, const struct dg_message *report,
                   struct dg_message message)
{
    message.job = report->job;
    message.attempt = report->attempt;
    message.rank = report->rank;
    dg_mailbag_add(&session->master->outbox, session->peer, &message);
}

static void save_log(const struct dg_job *job, struct dg_unit unit, bool is_stderr,
                     struct dg_excerpt excerpt)
{
    struct dg_live_job *live = dg_live(job);
    struct dg_store *store = live->master->store;

    /* Last words must not keep a job that has filled the disk from ending. */
    if (job->progress.cancelled && dg_store_check_room(store, NULL) < 0)
        live->has_gaps_in_logs = true;
    else if (excerpt.offset <= DG_LOG_LIMIT + DG_MIB) /* a log that is cut short gets a last line */
        dg_store_save_log(store, job->id, unit, is_stderr, excerpt);
}

int dg_on_output(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_job *job = dg_jobs_find(session->master, message->job);
    const struct dg_output *output = &message->output;
    const struct dg_unit unit = {message->rank, message->attempt};

    if (job && job->progress.attached)
        return dg_on_gang_message(session, message, error);
    if (job && dg_job_runs(job, session->slave, unit))
        save_log(job, unit, output->is_stderr,
                 (struct dg_excerpt){output->offset, message->payload, message->payload_size});
    if (output->receipt > 0)
        answer(session, message,
               (struct dg_message){.type = DG_MSG_OUTPUT_RECEIPT,
                                   .receipt = {output->receipt, output->is_stderr,
                                               output->offset + message->payload_size}});
    return 0;
}

int dg_on_gang_message(struct dg_session *session, struct dg_message *message,
                       struct dg_error *error)
{
    struct dg_job *job = dg_jobs_find(session->master, message->job);

    (void)error;
    if (!job || !job->gang)
        return 0;
    if (message->type == DG_MSG_CONNECTIONS)
        dg_surveyor_overhear(&session->master->surveyor, job, session->slave, message);
    dg_gang_hear_slave(job, session->slave, message);
    return 0;
}

struct dg_files *dg_report_files(struct dg_message *report, size_t number)
{
    if (report->type == DG_MSG_RESULTS)
        return number < report->results.results.count
                   ? &report->results.results.items[number].outputs
                   : NULL;
    if (number > 0)
        return NULL;
    return report->type == DG_MSG_CHECKPOINT ? &report->checkpoint.files
                                             : &report->finished.outputs;
}

static bool is_checkpoint_wanted(const struct dg_job *job, const struct dg_pool_slave *slave,
                                 const struct dg_message *report)
{
    return dg_job_runs(job, slave, (struct dg_unit){report->checkpoint.task, report->attempt}) &&
           dg_shelf_wants(job, &report->checkpoint);
}

static bool are_outputs_wanted(const struct dg_live_job *live, const struct dg_pool_slave *slave,
                               const struct dg_message *finished)
{
    const struct dg_job *job = &live->job;
    const struct dg_share *share = job->gang ? dg_gang_share_of(job, slave) : NULL;

    return share && !share->has_finished && finished->attempt == job->gang->attempt &&
           !job->progress.restarting &&
           (!job->progress.attached || live->client != DG_ANYONE || live->awaits_client_until_ns);
}

static bool are_files_wanted(const struct dg_live_job *live, const struct dg_pool_slave *slave,
                             const struct dg_message *report, size_t number)
{
    if (report->type == DG_MSG_CHECKPOINT)
        return is_checkpoint_wanted(&live->job, slave, report);
    if (report->type == DG_MSG_FINISHED)
        return are_outputs_wanted(live, slave, report);

    const struct dg_result *result = &report->results.results.items[number];
    return live->job.bag && result->outcome <= DG_OUTCOME_FAILED &&
           dg_job_runs(&live->job, slave, (struct dg_unit){result->task, result->attempt});
}

static int check_outputs(const struct dg_job *job, const struct dg_pool_slave *slave,
                         const struct dg_message *report, const struct dg_files *files,
                         struct dg_error *error)
{
    for (size_t i = 0; report->type != DG_MSG_CHECKPOINT && i < files->count; i++) {
        const struct dg_file *file = &files->items[i];

        if (!file->hash ||
            (job->gang && !dg_job_runs(job, slave, (struct dg_unit){file->rank, report->attempt})))
            return dg_error_set(error, -EINVAL, "%s is no file of this slave's work", file->path);
    }
    return dg_check_files(files, error);
}

int dg_report_sift(const struct dg_live_job *live, const struct dg_pool_slave *slave,
                   struct dg_message *report, struct dg_error *error)
{
    struct dg_files *files;
    int rc = 0;

    for (size_t i = 0; rc == 0 && (files = dg_report_files(report, i)); i++) {
        if (files->count > 0 && !are_files_wanted(live, slave, report, i))
            files->count = 0;
        rc = check_outputs(&live->job, slave, report, files, error);
    }
    return rc;
}

static bool are_stored(const struct dg_job *job, const struct dg_files *files, bool is_checkpoint)
{
    const struct dg_job_folder folder = {&dg_live(job)->master->vault, job->id, is_checkpoint};

    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].hash && !dg_vault_has(folder, &files->items[i]))
            return false;
    return true;
}

static void accept_results(struct dg_job *job, struct dg_pool_slave *slave,
                           struct dg_message *report, const char *problem)
{
    const struct dg_result_list *results = &report->results.results;

    for (struct dg_result *result = results->items; result < results->items + results->count;
         result++) {
        const struct dg_unit unit = {result->task, result->attempt};

        if (result->out.size + result->err.size > 0 && dg_job_runs(job, slave, unit)) {
            save_log(job, unit, false, result->out);
            save_log(job, unit, true, result->err);
        }
        if (dg_live(job)->has_gaps_in_logs && job->progress.cancelled &&
            result->outcome <= DG_OUTCOME_FAILED) {
            result->outcome = DG_OUTCOME_STOPPED; /* so that a retry makes it whole */
            result->outputs.count = 0;
        } else if (problem && !are_stored(job, &result->outputs, false)) {
            result->outcome = DG_OUTCOME_FAULT;
            result->problem = dg_arena_printf(&report->arena, "lost its outputs: %s", problem);
            result->outputs.count = 0;
        }
    }
    dg_bag_hear(job, slave, results);
}

/* Returns why it is not kept, or NULL. */
static const char *accept_checkpoint(struct dg_job *job, const struct dg_pool_slave *slave,
                                     struct dg_message *report, const char *problem)
{
    if (!is_checkpoint_wanted(job, slave, report))
        return NULL;
    if (problem && !are_stored(job, &report->checkpoint.files, true))
        return problem;
    dg_store_save_checkpoint(dg_live(job)->master->store, job->id, &report->checkpoint);
    if (dg_live_shelve(dg_live(job), &report->checkpoint, &report->arena) < 0)
        return "the master is out of memory";
    return NULL;
}

static void accept_finish(struct dg_job *job, const struct dg_pool_slave *slave,
                          struct dg_message *report, const char *problem)
{
    struct dg_files *outputs = &report->finished.outputs;
    const size_t count = outputs->count;

    outputs->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!problem || are_stored(job, &(struct dg_files){&outputs->items[i], 1}, false))
            outputs->items[outputs->count++] = outputs->items[i];
    if (outputs->count < count && !report->finished.problem)
        report->finished.problem = dg_arena_printf(&report->arena, "it lost outputs: %s", problem);
    dg_gang_hear_slave(job, slave, report);
}

void dg_report_accept(struct dg_session *session, struct dg_message *report, const char *problem)
{
    struct dg_job *job = dg_jobs_find(session->master, report->job);

    if (report->type == DG_MSG_RESULTS) {
        /* Before any <close> that the results lead to. */
        answer(session, report,
               (struct dg_message){.type = DG_MSG_STORED, .stored = {report->results.batch}});
        if (job && job->bag)
            accept_results(job, session->slave, report, problem);
    } else if (report->type == DG_MSG_CHECKPOINT) {
        struct dg_checkpoint kept = {.task = report->checkpoint.task,
                                     .number = report->checkpoint.number};

        kept.problem = job ? accept_checkpoint(job, session->slave, report, problem) : NULL;
        answer(session, report, (struct dg_message){.type = DG_MSG_KEPT, .kept = kept});
    } else if (job && job->gang) {
        accept_finish(job, session->slave, report, problem);
    }
}
