/* Bringing a submitted job's outputs home, one page of tasks at a time. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "client/ask.h"
#include "client/fetch_folder.h"
#include "protocol/hash.h"
#include "protocol/rules.h"
#include "protocol/transfer.h"

struct fetch {
    struct dg_client *client;
    uint64_t job;
    int task;
    struct dg_fetch_folder folder;
    uint64_t files, left_out; /* of the whole job */
    /* The files of this page that are not in place yet, each with its task as its `rank`. */
    struct dg_files wanted;
    struct dg_download *download;
    bool has_failed_on_first; /* for a cause that spares the other files */
};

/* Two files of a page may have one hash, so the name also has the file's number. */
static const char *staging_path(const struct fetch *fetch, size_t index, char path[PATH_MAX])
{
    const struct dg_file *file = &fetch->wanted.items[index];

    snprintf(path, PATH_MAX, "%.*s/%s-%zu", PATH_MAX - 100, fetch->folder.staging, file->hash,
             fetch->wanted.count - index);
    return path;
}

static void drop_first(struct fetch *fetch, const struct dg_error *failure)
{
    const struct dg_file *file = fetch->wanted.items++;

    fetch->wanted.count--;
    fetch->left_out += failure != NULL;
    if (failure)
        dg_client_notice(fetch->client, "an output of task %u is left out: %s", file->rank,
                         failure->text);
}

/* Files arrive in order. */
static void place_arrivals(struct fetch *fetch)
{
    char path[PATH_MAX];
    struct stat status;
    struct dg_error error;

    while (fetch->wanted.count > 0 && lstat(staging_path(fetch, 0, path), &status) == 0 &&
           S_ISREG(status.st_mode)) {
        const int rc =
            dg_fetch_folder_place(&fetch->folder, dg_path_name(path), fetch->wanted.items, &error);

        drop_first(fetch, rc < 0 ? &error : NULL);
    }
}

static void step(struct fetch *fetch, const struct dg_message *chunk)
{
    struct dg_error error;
    const int rc = dg_download_step(fetch->download, chunk, &error);

    place_arrivals(fetch);
    if (rc == 0) {
        dg_loop_stop(&fetch->client->loop);
    } else if (rc != -EINPROGRESS) {
        fetch->has_failed_on_first = rc != -ENOSPC && rc != -EDQUOT && rc != -ENOMEM;
        dg_client_fail(fetch->client, &error);
    }
}

static void hear(void *context, struct dg_message *message)
{
    if (message->type == DG_MSG_CHUNK)
        step(context, message);
}

static void begin(void *context)
{
    struct fetch *fetch = context;
    struct dg_error error;
    char path[PATH_MAX];

    dg_download_free(fetch->download);
    fetch->download =
        dg_download_new(fetch->job, (struct dg_outlet){dg_client_send, fetch->client});

    int rc = fetch->download ? 0 : -ENOMEM;
    for (size_t i = 0; i < fetch->wanted.count && rc == 0; i++) {
        const struct dg_file *file = &fetch->wanted.items[i];

        unlink(staging_path(fetch, i, path)); /* so that to be there is to have arrived */
        rc = dg_download_add(fetch->download, file, path,
                             (file->executable ? 0777 : 0666) & fetch->folder.allowed_mode);
    }
    if (rc < 0) {
        dg_error_no_memory(&error);
        dg_client_fail(fetch->client, &error);
        return;
    }
    dg_download_keep_drafts(fetch->download);
    step(fetch, NULL);
}

static int download_wanted(struct fetch *fetch, struct dg_error *error)
{
    const struct dg_conversation conversation = {
        .begin = begin, .hear = hear, .context = fetch, .outage_ns = DG_SHORT_OUTAGE_NS};
    int rc = 0;

    while (fetch->wanted.count > 0 && rc == 0) {
        fetch->has_failed_on_first = false;
        rc = dg_client_converse(fetch->client, &conversation, error);
        if (fetch->has_failed_on_first && fetch->wanted.count > 0) {
            drop_first(fetch, error);
            rc = 0;
        }
    }
    dg_download_free(fetch->download);
    fetch->download = NULL;
    return rc;
}

static int want(struct fetch *fetch, const struct dg_task_view *task, struct dg_buffer *list,
                struct dg_error *error)
{
    if (dg_check_files(&task->outputs, error) < 0)
        return dg_error_wrap(error, -EPROTO, "the master lists a bad output of task %u",
                             task->task);
    for (size_t i = 0; i < task->outputs.count; i++) {
        struct dg_file file = task->outputs.items[i];

        if (!file.hash)
            continue;
        file.rank = task->task;
        fetch->files++;
        if (!dg_fetch_folder_has(&fetch->folder, &file))
            dg_buffer_append(list, &file, sizeof file);
    }
    return list->failed ? dg_error_no_memory(error) : 0;
}

/* -ECANCELED once it is past the one task that was asked for. */
static int take_page(void *context, const struct dg_reply *page, struct dg_error *error)
{
    struct fetch *fetch = context;
    struct dg_buffer list = {0};
    int rc = 0;

    for (size_t i = 0; i < page->tasks.count && rc == 0; i++)
        if (fetch->task < 0 || page->tasks.items[i].task == (unsigned)fetch->task)
            rc = want(fetch, &page->tasks.items[i], &list, error);
    fetch->wanted = (struct dg_files){(void *)list.data, list.size / sizeof(struct dg_file)};
    if (rc == 0)
        rc = download_wanted(fetch, error);
    dg_buffer_free(&list);
    return rc == 0 && fetch->task >= 0 ? -ECANCELED : rc;
}

static void on_moved(void *context, const char *path, const char *new_name)
{
    const struct fetch *fetch = context;

    dg_client_notice(fetch->client, "%s/%s was in the way, and is now called %s",
                     fetch->folder.path, path, new_name);
}

static int sum_up(const struct fetch *fetch, const struct dg_task_counts *tasks,
                  struct dg_error *error)
{
    const unsigned unfinished = tasks->queued + tasks->running;

    if (fetch->left_out > 0)
        return dg_error_set(error, -EIO, "%" PRIu64 " of %" PRIu64 " files could not be fetched",
                            fetch->left_out, fetch->files);
    if (unfinished > 0 && fetch->task < 0)
        dg_client_notice(fetch->client,
                         "job %" PRIu64 " has not ended: the outputs of %u task%s are yet to come",
                         fetch->job, unfinished, dg_plural(unfinished));
    else if (fetch->files == 0 && fetch->task >= 0)
        dg_client_notice(fetch->client, "job %" PRIu64 " has no outputs of a task %d", fetch->job,
                         fetch->task);
    else if (fetch->files == 0)
        dg_client_notice(fetch->client,
                         "job %" PRIu64 " has no outputs: only what matches an --output is kept",
                         fetch->job);
    return 0;
}

int dg_client_fetch(struct dg_client *client, uint64_t job, int task, const char *folder,
                    struct dg_error *error)
{
    struct fetch fetch = {
        .client = client,
        .job = job,
        .task = task,
        .folder = {.path = folder, .moved = on_moved, .context = &fetch},
    };
    const struct dg_message request = {
        .type = DG_MSG_TASKS,
        .job = job,
        .tasks = {.from = (unsigned)DG_MAX(task, 0), .limit = task >= 0},
    };
    struct dg_message status;
    struct dg_error unread;

    error = error ? error : &unread;

    int rc = dg_client_ask_about(client, &(struct dg_message){.type = DG_MSG_STATUS, .job = job},
                                 &status, error);
    if (rc < 0)
        return rc;
    if ((rc = dg_fetch_folder_open(&fetch.folder, job, error)) == 0)
        rc = dg_client_page(client, &request, take_page, &fetch, error);
    dg_fetch_folder_close(&fetch.folder, rc == -EHOSTUNREACH);
    if (rc == 0 || rc == -ECANCELED)
        rc = sum_up(&fetch, &status.reply.jobs.items->tasks, error);
    dg_arena_free(&status.arena);
    return rc;
}
