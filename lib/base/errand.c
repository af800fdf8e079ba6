#include "base/errand.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void *run(void *context)
{
    const struct dg_errand *errand = context;

    errand->work(errand->context);
    close(errand->finish_fd);
    return NULL;
}

static void on_finished(void *context)
{
    struct dg_errand *errand = context;

    dg_errand_abandon(errand);
    errand->done(errand->context);
}

int dg_errand_start(struct dg_errand *errand, struct dg_loop *loop, void (*work)(void *),
                    void (*done)(void *), void *context, struct dg_error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot make a pipe");
    *errand = (struct dg_errand){work, done, context, .finish_fd = ends[1]};
    dg_watch_start(loop, &errand->watch, ends[0], on_finished, errand);

    const int rc = pthread_create(&errand->thread, NULL, run, errand);
    if (rc == 0)
        return 0;
    dg_watch_close(&errand->watch);
    close(ends[1]);
    errno = rc;
    return dg_error_errno(error, "cannot start a thread");
}

bool dg_errand_is_running(const struct dg_errand *errand)
{
    return dg_watch_is_started(&errand->watch);
}

void dg_errand_abandon(struct dg_errand *errand)
{
    if (!dg_errand_is_running(errand))
        return;
    pthread_join(errand->thread, NULL);
    dg_watch_close(&errand->watch);
}
