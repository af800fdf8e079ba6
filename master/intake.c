/* Taking a job in. Its inputs come into the cache, and are linked from there into its own folder.
 * A submitted job is recorded and confirmed only then; one that is `run` gets its id first. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/placement.h>

#include "master/internal.h"
#include "scheduler/why.h"

/* These are for each user. */
#define WEIGHT_LIMIT (512 * DG_MIB)
enum {
    JOB_LIMIT = 50000,
    INTAKE_LIMIT = 512,
};

#define TICKET_LIMIT 64

struct dg_intake {
    struct dg_list node;
    struct dg_live_job *live;
    struct dg_session *session;
    struct dg_timer check_timer; /* while the cached inputs are being checked */
    size_t check_step;
    struct dg_holding inputs;
    struct dg_download *download;
    bool is_downloading;
    struct dg_errand storing;
    bool is_durable;
    struct dg_error error;
};

/* Returns each of the job's lists of files in turn, and then NULL. */
static const struct dg_files *list_of(const struct dg_job_spec *spec, size_t number)
{
    const struct dg_files *const own[] = {&spec->libraries, &spec->files, &spec->task_files};

    if (number < DG_LENGTH(own))
        return own[number];
    number -= DG_LENGTH(own);
    if (number / 2 >= spec->variants.count)
        return NULL;
    return number % 2 ? &spec->variants.items[number / 2].files
                      : &spec->variants.items[number / 2].libraries;
}

static int record(struct dg_live_job *live, struct dg_error *error)
{
    struct dg_store *store = live->master->store;

    dg_store_begin(store);
    dg_store_save_spec(store, live->job.id, &(struct dg_run){live->ticket, live->spec});
    dg_live_save(live);
    /* A run may be old by the time that it ends, and its client is told from the store. */
    if (live->master->untold_ends == 0)
        dg_store_drop_old_runs(store, live->job.id);

    const int rc = dg_store_end(store, false, error);
    live->is_recorded = rc == 0;
    return rc;
}

static int confirm(struct dg_session *session, uint64_t id, struct dg_error *error)
{
    const struct dg_job *job = dg_jobs_find(session->master, id);
    struct dg_job_record found;
    struct dg_arena arena = {0};
    int rc = dg_session_find_job(session, id, &arena, &found, error);

    if (rc == 0)
        rc =
            dg_session_reply(session,
                             (struct dg_reply){.jobs = {&found.view, 1},
                                               .warning = job ? dg_job_warning(job, &arena) : NULL},
                             error);
    dg_arena_free(&arena);
    return rc;
}

static void conclude(void *context)
{
    struct dg_intake *intake = context;
    struct dg_live_job *live = intake->live;
    struct dg_session *session = intake->session;
    struct dg_master *master = live->master;
    const uint64_t id = live->job.id;
    struct dg_error error = intake->error;

    dg_master_note_event(master);
    dg_intake_free(live);
    if (error.code == -ENOSPC || error.code == -EDQUOT)
        dg_error_wrap(&error, error.code, "the master's disk is full");
    live->job.progress.staged = error.code == 0;
    if (live->is_recorded && error.code < 0) {
        dg_job_fail(&live->job, 1, "%s", error.text);
    } else if (live->is_recorded) {
        dg_job_changed(&live->job);
        dg_live_release(live);
    } else if (error.code < 0 || record(live, &error) < 0) {
        dg_live_free(live);
        dg_vault_remove(&master->vault, id);
        dg_session_refuse(session, &error);
    } else {
        dg_live_release(live);
        if (confirm(session, id, &error) < 0)
            dg_session_refuse(session, &error);
    }
}

static int store_list(const struct dg_intake *intake, struct dg_job_folder folder,
                      const struct dg_files *files, struct dg_error *error)
{
    const char *cache = dg_cache_folder(intake->live->master->cache);
    int rc = 0;

    for (size_t i = 0; i < files->count && rc == 0; i++)
        if (files->items[i].hash)
            rc = dg_vault_adopt(folder, cache, files->items[i].hash, error);
    if (rc < 0 || !intake->is_durable || dg_vault_sync_many(folder, files))
        return rc;
    for (size_t i = 0; i < files->count && rc == 0; i++)
        if (files->items[i].hash)
            rc = dg_vault_sync(folder, files->items[i].hash, error);
    return rc;
}

static void store_inputs(void *context)
{
    struct dg_intake *intake = context;
    const struct dg_live_job *live = intake->live;
    const struct dg_job_folder folder = {&live->master->vault, live->job.id, false};
    const struct dg_files *files;
    int rc = dg_vault_make(folder, &intake->error);

    for (size_t i = 0; rc == 0 && (files = list_of(&live->spec, i)); i++)
        rc = store_list(intake, folder, files, &intake->error);
    if (rc == 0 && intake->is_durable)
        dg_vault_sync(folder, NULL, &intake->error);
}

static void step_download(struct dg_intake *intake, const struct dg_message *chunk)
{
    const int rc = dg_download_step(intake->download, chunk, &intake->error);

    intake->is_downloading = rc == -EINPROGRESS;
    if (intake->is_downloading)
        return;
    if (rc < 0 || intake->inputs.entries.count == 0 ||
        dg_errand_start(&intake->storing, intake->live->master->loop, store_inputs, conclude,
                        intake, &intake->error) < 0)
        conclude(intake);
}

static void check_cache(void *context)
{
    struct dg_intake *intake = context;
    const struct dg_live_job *live = intake->live;
    struct dg_master *master = live->master;
    const struct dg_files *files;
    int rc = 0;

    if (!dg_cache_check(master->cache, &live->spec, &intake->check_step)) {
        dg_timer_start(master->loop, &intake->check_timer, 0, check_cache, intake);
        return;
    }
    for (size_t i = 0; rc == 0 && (files = list_of(&live->spec, i)); i++)
        rc = dg_cache_hold(master->cache, &intake->inputs, files, intake->download, &intake->error);
    if (rc < 0)
        conclude(intake);
    else
        step_download(intake, NULL);
}

int dg_intake_begin(struct dg_live_job *live, struct dg_session *session, struct dg_error *error)
{
    struct dg_intake *intake = malloc(sizeof *intake);
    struct dg_download *download =
        dg_download_new(live->job.id, (struct dg_outlet){dg_session_send, session});

    dg_intake_free(live);
    if (!intake || !download) {
        free(intake);
        dg_download_free(download);
        return dg_error_no_memory(error);
    }
    *intake = (struct dg_intake){.live = live,
                                 .session = session,
                                 .download = download,
                                 .is_durable = !live->job.progress.attached};
    live->intake = intake;
    dg_list_append(&live->master->intakes, &intake->node);
    check_cache(intake);
    return 0;
}

void dg_intake_hear(struct dg_session *session, const struct dg_message *chunk)
{
    const struct dg_live_job *live = dg_map_get(&session->master->jobs, chunk->job);

    if (live && live->intake && live->intake->session == session && live->intake->is_downloading)
        step_download(live->intake, chunk);
}

void dg_intake_free(struct dg_live_job *live)
{
    struct dg_intake *intake = live->intake;

    if (!intake)
        return;
    dg_errand_abandon(&intake->storing);
    dg_timer_stop(&intake->check_timer);
    dg_download_free(intake->download);
    dg_holding_release(&intake->inputs);
    dg_list_remove(&intake->node);
    free(intake);
    live->intake = NULL;
}

static void break_off(struct dg_live_job *live)
{
    struct dg_master *master = live->master;
    const uint64_t id = live->job.id;

    dg_intake_free(live);
    if (live->is_recorded)
        return;
    dg_live_free(live);
    dg_vault_remove(&master->vault, id);
}

void dg_intakes_lose_client(struct dg_session *session)
{
    DG_LIST_EACH (node, &session->master->intakes) {
        const struct dg_intake *intake = DG_OWNER(node, struct dg_intake, node);

        if (intake->session == session)
            break_off(intake->live);
    }
}

/* Gives the job that the request has made before, or returns -ENOENT. */
static int find_earlier(struct dg_session *session, const char *ticket, uint64_t *id,
                        struct dg_error *error)
{
    if (!ticket)
        return -ENOENT;
    if (strlen(ticket) > TICKET_LIMIT)
        return dg_error_set(error, -EINVAL, "a ticket has at most %d bytes: use a shorter one",
                            TICKET_LIMIT);
    DG_LIST_EACH (node, &session->master->intakes) {
        const struct dg_intake *intake = DG_OWNER(node, struct dg_intake, node);
        struct dg_live_job *live = intake->live;

        if (live->ticket && strcmp(live->ticket, ticket) == 0 &&
            intake->session->member.id == session->member.id)
            break_off(live);
    }
    return dg_store_find_ticket(session->master->store, ticket, session->member.name, id, error);
}

static int check_share(const struct dg_session *session, struct dg_error *error)
{
    const struct dg_master *master = session->master;
    const struct dg_account *account =
        dg_account_find(&master->scheduler.accounts, session->member.name);
    size_t intakes = 0;

    DG_LIST_EACH (node, &master->intakes)
        intakes += DG_OWNER(node, struct dg_intake, node)->live->job.account == account;
    if (intakes >= INTAKE_LIMIT)
        return dg_error_set(error, -EAGAIN,
                            "you are sending the files of %d jobs already: try again later",
                            INTAKE_LIMIT);
    if (account && (account->job_count >= JOB_LIMIT || account->job_weight >= WEIGHT_LIMIT))
        return dg_error_set(error, -EAGAIN,
                            "your unended jobs have reached the limit of %d, or of %zu MiB of "
                            "descriptions: try again later, or use an array",
                            JOB_LIMIT, WEIGHT_LIMIT / DG_MIB);
    return 0;
}

static int check(const struct dg_session *session, struct dg_message *message,
                 struct dg_error *error)
{
    const struct dg_job_spec *spec = &message->run.spec;
    struct dg_job_record earlier;
    int rc = dg_check_job(spec, error);

    if (rc == 0 && spec->placement)
        rc = dg_place_check_method(spec->placement, error);
    for (size_t i = 0; rc == 0 && i < spec->after.count; i++)
        rc = dg_session_find_job(session, spec->after.items[i].job, &message->arena, &earlier,
                                 error);
    if (rc == -ENOENT)
        return dg_error_wrap(error, -EINVAL, "it cannot run after another");
    if (rc == 0)
        rc = check_share(session, error);
    return rc < 0 ? rc : dg_store_check_room(session->master->store, error);
}

static int admit(struct dg_session *session, struct dg_message *message, struct dg_live_job **out,
                 struct dg_error *error)
{
    struct dg_master *master = session->master;
    const struct dg_job_record first = {
        .view = {.id = master->last_job + 1,
                 .user = session->member.name,
                 .submitted_at = dg_wall_clock()},
        .progress = {.attached = message->type == DG_MSG_RUN},
    };
    const int rc = check(session, message, error);

    if (rc < 0)
        return rc;
    dg_files_sort_by_rank(&message->run.spec.task_files);
    *out = dg_live_open(master, &first, &message->run.spec, &message->arena);
    if (!*out)
        return dg_error_no_memory(error);
    (*out)->ticket = message->run.ticket;
    master->last_job++;
    return 0;
}

int dg_on_submit(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_live_job *live = NULL;
    uint64_t id = 0;
    int rc = find_earlier(session, message->submit.ticket, &id, error);

    if (rc != -ENOENT)
        return rc < 0 ? rc : confirm(session, id, error);
    if ((rc = admit(session, message, &live, error)) == 0 &&
        (rc = dg_intake_begin(live, session, error)) < 0)
        dg_live_free(live);
    return rc;
}

int dg_on_run(struct dg_session *session, struct dg_message *message, struct dg_error *error)
{
    struct dg_live_job *live = NULL;
    uint64_t id = 0;
    int rc = find_earlier(session, message->run.ticket, &id, error);

    if (rc != -ENOENT)
        return rc < 0 ? rc : dg_session_attach(session, id, error);
    if (message->run.spec.mpi.ranks == 0)
        return dg_error_set(error, -EINVAL, "a job that is run has 1 to %d ranks", DG_RANK_LIMIT);
    if ((rc = admit(session, message, &live, error)) < 0)
        return rc;
    if ((rc = record(live, error)) < 0) {
        dg_live_free(live);
        return rc;
    }
    dg_live_await_client(live);
    return dg_session_attach(session, live->job.id, error);
}
