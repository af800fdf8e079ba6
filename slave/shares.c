#include "slave/shares.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/channel.h"
#include "protocol/hash.h"
#include "protocol/rules.h"
#include "slave/process.h"
#include "slave/workspace.h"

/* Longer than any pause that a keeper makes while it ends a job. */
#define KEEPER_PATIENCE_NS (3 * DG_SECOND)

enum phase {
    CHECKING, /* its files in the cache */
    WAITING,  /* for a file that another share is fetching */
    FETCHING,
    KEPT,     /* it is up to the keeper */
    FINISHED, /* the master may still fetch its outputs */
    LEAVING,  /* the keeper is clearing up, and the master hears no more of it */
};

struct share {
    struct dg_list node;
    struct dg_shares *shares;
    struct dg_message launch;
    enum phase phase;
    char folder[PATH_MAX]; /* "" if it has none */
    pid_t keeper_pid;
    struct dg_channel keeper;
    struct dg_timer timer; /* for checking, and later for the keeper */
    size_t check_step;
    uint64_t keeper_time_ns;
    struct dg_holding holding;
    struct dg_download *download;
};

void dg_shares_refuse(const struct dg_shares *shares, const struct dg_message *launch,
                      const char *problem)
{
    shares->master.send(shares->master.context, &(struct dg_message){
                                                    .type = DG_MSG_FINISHED,
                                                    .job = launch->job,
                                                    .attempt = launch->attempt,
                                                    .finished = {.problem = problem},
                                                });
}

/* A keeper may need long for large outputs, so it counts as stuck only if it does not run at all.
 */
static void watch_keeper(void *context)
{
    struct share *share = context;
    const uint64_t used = dg_processor_time_ns(share->keeper_pid);

    if (used == share->keeper_time_ns)
        kill(share->keeper_pid, SIGKILL);
    share->keeper_time_ns = used;
    dg_timer_start(share->shares->loop, &share->timer, KEEPER_PATIENCE_NS, watch_keeper, share);
}

static void expect_end(struct share *share)
{
    share->keeper_time_ns = UINT64_MAX;
    watch_keeper(share);
}

static void enter(struct share *share, enum phase phase)
{
    share->phase = phase;
    dg_download_free(share->download);
    share->download = NULL;
    dg_timer_stop(&share->timer);
    if (phase == LEAVING) {
        dg_channel_hang_up(&share->keeper);
        expect_end(share);
    }
}

static void follow_download(struct share *share, int rc, const struct dg_error *error)
{
    if (rc == -EINPROGRESS)
        return;
    if (rc == 0)
        dg_channel_send(&share->keeper, &(struct dg_message){.type = DG_MSG_GO});
    else
        dg_shares_refuse(share->shares, &share->launch, error->text);
    enter(share, rc == 0 ? KEPT : LEAVING);
}

static bool needs_what_another_fetches(const struct share *share)
{
    const struct dg_job_spec *spec = &share->launch.launch.spec;

    DG_LIST_EACH (node, &share->shares->list) {
        const struct share *other = DG_OWNER(node, struct share, node);

        if (other->phase == FETCHING && (dg_holding_awaits(&other->holding, &spec->libraries) ||
                                         dg_holding_awaits(&other->holding, &spec->files)))
            return true;
    }
    return false;
}

static int start_fetching(struct share *share, struct dg_error *error)
{
    const struct dg_job_spec *spec = &share->launch.launch.spec;
    struct dg_cache *cache = share->shares->cache;
    int rc;

    share->phase = FETCHING;
    share->download = dg_download_new(share->launch.job, share->shares->master);
    if (!share->download)
        return dg_error_no_memory(error);
    if ((rc = dg_cache_hold(cache, &share->holding, &spec->libraries, share->download, error)) <
            0 ||
        (rc = dg_cache_hold(cache, &share->holding, &spec->files, share->download, error)) < 0)
        return rc;
    return dg_download_step(share->download, NULL, error);
}

static void fetch_for_waiting_shares(struct dg_shares *shares)
{
    DG_LIST_EACH (node, &shares->list) {
        struct share *share = DG_OWNER(node, struct share, node);
        struct dg_error error;

        if (share->phase == WAITING && !needs_what_another_fetches(share))
            follow_download(share, start_fetching(share, &error), &error);
    }
}

static void check_cache(void *context)
{
    struct share *share = context;

    if (!dg_cache_check(share->shares->cache, &share->launch.launch.spec, &share->check_step)) {
        dg_timer_start(share->shares->loop, &share->timer, 0, check_cache, share);
        return;
    }
    enter(share, WAITING);
    fetch_for_waiting_shares(share->shares);
}

/* Children in the slave's own session were inherited from whatever started it. */
static bool is_no_orphan(void *context, pid_t pid)
{
    const struct dg_shares *shares = context;

    DG_LIST_EACH (node, &shares->list)
        if (DG_OWNER(node, struct share, node)->keeper_pid == pid)
            return true;
    return getsid(pid) == getsid(0);
}

static void free_share(struct share *share)
{
    int status = -1;

    dg_list_remove(&share->node);
    dg_channel_close(&share->keeper);
    dg_timer_stop(&share->timer);
    /* SIGCONT only if it is stopped: it would also undo the stop that a debugger is waiting for. */
    while (share->keeper_pid > 0 && waitpid(share->keeper_pid, &status, WUNTRACED) > 0 &&
           WIFSTOPPED(status))
        kill(share->keeper_pid, SIGCONT);
    if (status != 0) { /* then the keeper's last duties are ours */
        dg_kill_children(is_no_orphan, share->shares);
        if (*share->folder)
            dg_tree_remove(share->folder);
    }
    dg_download_free(share->download);
    dg_holding_release(&share->holding);
    dg_arena_free(&share->launch.arena);
    free(share);
}

static void on_keeper_message(void *context, struct dg_message *message)
{
    struct share *share = context;

    if (share->phase != KEPT)
        return;
    if (message->type == DG_MSG_FINISHED)
        enter(share, FINISHED);
    message->job = share->launch.job;
    message->attempt = share->launch.attempt;
    share->shares->master.send(share->shares->master.context, message);
}

static void on_keeper_gone(void *context, const struct dg_error *error)
{
    struct share *share = context;
    struct dg_shares *shares = share->shares;

    if (share->phase < FINISHED)
        dg_shares_refuse(shares, &share->launch,
                         error ? error->text : "the process that kept the job has ended early");
    free_share(share);
    fetch_for_waiting_shares(shares);
}

static int make_folder(struct share *share, struct dg_error *error)
{
    char name[32];

    snprintf(name, sizeof name, "%" PRIu64 "-XXXXXX", share->launch.job);

    int rc = dg_path_join(share->folder, share->shares->site.folder, name, error);
    if (rc == 0)
        rc = dg_folder_make_parents(share->folder, 0700, error);
    if (rc == 0 && !mkdtemp(share->folder))
        rc = dg_error_errno(error, "cannot make a folder in %s", share->shares->site.folder);
    if (rc < 0)
        *share->folder = '\0';
    return rc;
}

static int start_keeper(struct share *share, struct dg_error *error)
{
    static const struct dg_channel_handler handler = {on_keeper_message, on_keeper_gone};
    struct dg_message site = {.type = DG_MSG_SITE, .site = share->shares->site};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return dg_error_errno(error, "cannot make a socket pair");
    dg_channel_open(&share->keeper, share->shares->loop, ends[0], &handler, share);
    site.site.folder = *share->folder ? share->folder : NULL;
    dg_channel_send(&share->keeper, &site);
    dg_channel_send(&share->keeper, &share->launch);

    const int rc = dg_keeper_spawn(ends[1], &share->keeper_pid, error);
    close(ends[1]);
    return rc;
}

static int set_up(struct share *share, struct dg_error *error)
{
    const struct dg_launch *launch = &share->launch.launch;
    int rc = dg_check_job(&launch->spec, error);

    if (rc == 0 && (launch->ranks.count == 0 || launch->ranks.count > DG_SLOT_LIMIT))
        rc = dg_error_set(error, -EINVAL, "a slave runs 1 to %d ranks of a job", DG_SLOT_LIMIT);
    if (rc == 0 && share->shares->site.folder)
        rc = make_folder(share, error);
    return rc < 0 ? rc : start_keeper(share, error);
}

static void launch(struct dg_shares *shares, struct dg_message *message)
{
    struct share *share = calloc(1, sizeof *share);
    struct dg_error error;

    if (!share) {
        dg_shares_refuse(shares, message, "out of memory");
        return;
    }
    share->shares = shares;
    share->launch = *message;
    share->launch.arena = dg_arena_take(&message->arena);
    dg_list_append(&shares->list, &share->node);
    if (set_up(share, &error) < 0) {
        dg_shares_refuse(shares, message, error.text);
        free_share(share);
    } else {
        check_cache(share);
    }
}

static void serve_output(const struct dg_shares *shares, const struct share *share,
                         const struct dg_message *fetch)
{
    char folder[PATH_MAX];
    char path[PATH_MAX];
    const bool is_there = share && share->phase == FINISHED && *share->folder &&
                          dg_hash_is_valid(fetch->fetch.hash) &&
                          dg_path_join(folder, share->folder, DG_OUTPUT_FOLDER, NULL) == 0 &&
                          dg_path_join(path, folder, fetch->fetch.hash, NULL) == 0;

    dg_serve_fetch(fetch, is_there ? path : NULL, shares->master);
}

static void handle(struct share *share, const struct dg_message *message)
{
    struct dg_error error;

    switch (message->type) {
    case DG_MSG_CHUNK:
        if (share->download)
            follow_download(share, dg_download_step(share->download, message, &error), &error);
        break;
    case DG_MSG_RELEASE:
        enter(share, LEAVING);
        break;
    case DG_MSG_SIGNAL:
    case DG_MSG_STOP:
        if (share->phase < KEPT)
            enter(share, KEPT);
        if (message->type == DG_MSG_STOP && share->phase == KEPT &&
            !dg_timer_is_started(&share->timer))
            expect_end(share);
        dg_channel_send(&share->keeper, message);
        break;
    case DG_MSG_INPUT:
    case DG_MSG_OUTPUT_RECEIPT:
    case DG_MSG_CARDS:
    case DG_MSG_FINALIZED:
        dg_channel_send(&share->keeper, message);
        break;
    default:
        break;
    }
}

static struct share *find_share(const struct dg_shares *shares, uint64_t job)
{
    DG_LIST_EACH (node, &shares->list) {
        struct share *share = DG_OWNER(node, struct share, node);

        if (share->launch.job == job && share->phase != LEAVING)
            return share;
    }
    return NULL;
}

void dg_shares_handle(struct dg_shares *shares, struct dg_message *message)
{
    struct share *share = find_share(shares, message->job);

    if (message->type == DG_MSG_FETCH)
        serve_output(shares, share, message);
    else if (share)
        handle(share, message);
    else if (message->type == DG_MSG_LAUNCH)
        launch(shares, message);
    else if (message->type == DG_MSG_STOP) /* the master waits for an answer */
        dg_shares_refuse(shares, message, NULL);
    fetch_for_waiting_shares(shares);
}

void dg_shares_abandon(struct dg_shares *shares)
{
    DG_LIST_EACH (node, &shares->list)
        enter(DG_OWNER(node, struct share, node), LEAVING);
}

void dg_shares_close(struct dg_shares *shares)
{
    dg_shares_abandon(shares);
    DG_LIST_EACH (node, &shares->list)
        free_share(DG_OWNER(node, struct share, node));
}
