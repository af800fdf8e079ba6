#include "shares/tether.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "machine/processes.h"
#include "shares/share.h"
#include "work/process.h"

/* Longer than any pause that a keeper makes while it ends a job. */
#define PATIENCE_NS (3 * DG_SECOND)

static bool is_busy(pid_t pid)
{
    struct dg_process_status status;

    return dg_process_status("/proc", pid, &status) && status.is_busy;
}

/* A keeper may need long for large outputs, and may be starved by the owner's programs. So it
 * counts as stuck only if it has not run at all, and does not want to. */
static void watch(void *context)
{
    struct dg_tether *tether = context;
    const uint64_t used = dg_processor_time_ns(tether->pid);

    if (used == tether->processor_time_ns && !is_busy(tether->pid))
        kill(tether->pid, SIGKILL);
    tether->processor_time_ns = used;
    dg_timer_start(tether->share->shares->loop, &tether->timer, PATIENCE_NS, watch, tether);
}

void dg_tether_expect_end(struct dg_tether *tether, uint64_t leeway_ns)
{
    if (dg_timer_is_started(&tether->timer))
        return;
    tether->processor_time_ns = UINT64_MAX;
    dg_timer_start(tether->share->shares->loop, &tether->timer, leeway_ns, watch, tether);
}

void dg_tether_relax(struct dg_tether *tether)
{
    dg_timer_stop(&tether->timer);
}

void dg_tether_send(struct dg_tether *tether, const struct dg_message *message)
{
    if (tether && !tether->is_cut)
        dg_channel_send(&tether->channel, message);
}

void dg_tether_cut(struct dg_tether *tether, bool alone)
{
    if (alone)
        dg_tether_send(tether, &(struct dg_message){.type = DG_MSG_RELEASE});
    else
        dg_channel_hang_up(&tether->channel);
    tether->is_cut = true;
    dg_tether_relax(tether);
    dg_tether_expect_end(tether, 0);
}

bool dg_tether_await(struct dg_tether *tether, uint64_t deadline_ns)
{
    int status = 0;

    dg_channel_close(&tether->channel);
    dg_timer_stop(&tether->timer);
    if (tether->pid > 0 && !dg_await_child(tether->pid, deadline_ns, &status)) {
        kill(tether->pid, SIGKILL);
        status = -1;
    }
    tether->pid = 0;
    return status == 0;
}

void dg_tether_free(struct dg_tether *tether)
{
    const struct dg_share *share = tether->share;
    char folder[PATH_MAX];

    dg_list_remove(&tether->node);
    if (!dg_tether_await(tether, dg_now_ns() + PATIENCE_NS)) { /* then its last duties are ours */
        dg_shares_kill_orphans(share->shares);
        if (*share->folder && dg_workspace_folder(folder, share->folder, tether->number, NULL) == 0)
            dg_tree_remove(folder);
    }
    free(tether);
}

static void on_message(void *context, struct dg_message *message)
{
    struct dg_tether *tether = context;

    if (!tether->is_cut)
        tether->share->kind->hear(tether->share, tether, message);
}

static void on_gone(void *context, const struct dg_error *error)
{
    struct dg_tether *tether = context;
    struct dg_share *share = tether->share;
    const bool was_cut = tether->is_cut;
    void *user = tether->user;

    /* It may still be there, and would take the job's folder with it when its channel closes. */
    if (error || !was_cut)
        kill(tether->pid, SIGKILL);
    dg_tether_free(tether);
    if (!was_cut)
        share->kind->lose(share, user,
                          error ? error->text : "the process that kept the job has ended early");
    dg_shares_review_soon(share->shares);
}

struct dg_tether *dg_tether_new(struct dg_share *share, struct dg_error *error)
{
    static const struct dg_channel_handler handler = {on_message, on_gone};
    struct dg_message site = {.type = DG_MSG_SITE, .site = share->shares->site};
    struct dg_tether *tether = calloc(1, sizeof *tether);
    int ends[2];

    if (!tether || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        dg_error_errno(error, "cannot make a socket pair");
        free(tether);
        return NULL;
    }
    *tether = (struct dg_tether){.share = share, .number = share->next_keeper++};
    dg_list_append(&share->tethers, &tether->node);
    dg_channel_open(&tether->channel, share->shares->loop, ends[0], &handler, tether);
    site.site.folder = *share->folder ? share->folder : NULL;
    site.site.keeper = tether->number;
    dg_tether_send(tether, &site);
    dg_tether_send(tether, &share->order);

    const int rc = dg_keeper_spawn(ends[1], &tether->pid, error);
    close(ends[1]);
    if (rc == 0)
        return tether;
    dg_tether_free(tether);
    return NULL;
}
