/* Checkpoints for tasks, library tasks and MPI programs. All of it is in this header, so there is
 * nothing to link, and outside the grid it does nothing. See docs/tasks.md. */
#ifndef DESKGRID_CHECKPOINT_H
#define DESKGRID_CHECKPOINT_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include <deskgrid/error.h>

/* The folder for the program's state. At the start it holds the last checkpoint, if there is one.
 * NULL outside the grid. */
static inline const char *dg_checkpoint_folder(void);

/* Has the folder's files stored for the next attempt, and waits for that. In an MPI job a
 * checkpoint counts once every rank has made the same number of calls. Returns 0 or a negative
 * errno value, after which the earlier checkpoint still holds. `error` may be NULL. */
static inline int dg_checkpoint_commit(struct dg_error *error);

/* Whether this task is about to be moved off its slave, and should commit now. Only jobs that ask
 * for a warning get one. It costs one system call. */
static inline bool dg_eviction_is_near(void);

/* The rest is the mechanism, which programs must not use: two FIFOs and a flag, named like the
 * folder with these endings. */

#define DG_COMMIT_REQUESTS ".request"
#define DG_COMMIT_ANSWERS ".answer"
#define DG_EVICTION_FLAG ".warning"

enum {
    DG_COMMIT_VERSION = 1,
};

struct dg_commit_request {
    uint32_t version, caller;
};

struct dg_commit_answer {
    uint32_t caller;
    char problem[508]; /* empty for success */
};

static inline const char *dg_checkpoint_folder(void)
{
    const char *folder = getenv("DESKGRID_CHECKPOINT");

    return folder && *folder ? folder : NULL;
}

static inline int dg_checkpoint_open_(const char *ending, int flags)
{
    char path[4096];

    errno = ENOENT;
    if (!dg_checkpoint_folder() ||
        snprintf(path, sizeof path, "%s%s", dg_checkpoint_folder(), ending) >= (int)sizeof path)
        return -1;
#ifdef O_CLOEXEC
    flags |= O_CLOEXEC;
#endif
    return open(path, flags);
}

/* Callers take turns, and skip the answers to those that died waiting. */
static inline bool dg_checkpoint_ask_(int requests, int answers, struct dg_commit_answer *answer)
{
    const struct dg_commit_request request = {DG_COMMIT_VERSION, (uint32_t)getpid()};
    ssize_t size;

    while (flock(answers, LOCK_EX) < 0 && errno == EINTR)
        continue;
    if (write(requests, &request, sizeof request) < 0)
        return false;
    do
        size = read(answers, answer, sizeof *answer);
    while (size > 0 ? answer->caller != request.caller : size < 0 && errno == EINTR);
    return size == (ssize_t)sizeof *answer;
}

static inline int dg_checkpoint_commit(struct dg_error *error)
{
    const int requests = dg_checkpoint_open_(DG_COMMIT_REQUESTS, O_WRONLY | O_NONBLOCK);
    if (requests < 0 && errno == ENOENT)
        return 0;

    const int answers = requests < 0 ? -1 : dg_checkpoint_open_(DG_COMMIT_ANSWERS, O_RDONLY);
    struct dg_commit_answer answer;
    const bool is_answered = answers >= 0 && dg_checkpoint_ask_(requests, answers, &answer);

    if (answers >= 0)
        close(answers);
    if (requests >= 0)
        close(requests);
    if (is_answered && !*answer.problem)
        return 0;
    if (error) {
        error->code = -EIO;
        snprintf(error->text, sizeof error->text, "the checkpoint was not kept: %.470s",
                 is_answered ? answer.problem : "the slave cannot be reached");
    }
    return -EIO;
}

static inline bool dg_eviction_is_near(void)
{
    const int flag = dg_checkpoint_open_(DG_EVICTION_FLAG, O_RDONLY);

    if (flag >= 0)
        close(flag);
    return flag >= 0;
}

#endif
