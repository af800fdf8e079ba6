/* What `deskgrid` does, for other programs: requests to a pool's master, in the XML of docs/xml.md.
 *
 * Calls block. One that loses its master repeats itself until that is back, for up to 30 s, or for
 * 10 minutes if it waits for a job. A client serves one thread at a time, and does not survive
 * fork.
 *
 * Besides the system's codes, a call may fail with
 *   -EINVAL        the request, or a file that it names, is at fault
 *   -EACCES        the master has refused it
 *   -EHOSTUNREACH  the master does not answer */
#ifndef DESKGRID_CLIENT_H
#define DESKGRID_CLIENT_H

#include <stddef.h>
#include <stdint.h>

#include <deskgrid/error.h>
#include <deskgrid/xml.h>

#ifdef __cplusplus
extern "C" {
#endif

struct dg_client;
struct dg_answer;

/* `home` is the folder with the user's key; NULL for the one that `deskgrid` uses. It is first
 * read, and the master is first dialled, by a request. */
int dg_client_new(struct dg_client **out, const char *home, struct dg_error *error);

/* Accepts NULL. */
void dg_client_free(struct dg_client *client);

/* Has warnings, each one line, passed to `notice`. By default they are dropped. */
void dg_client_on_notice(struct dg_client *client, void (*notice)(void *context, const char *text),
                         void *context);

/* Joins a pool, with a token from `deskgrid invite user`. */
int dg_client_login(struct dg_client *client, const char *token, struct dg_error *error);

/* Checks one request and carries it out. A <job> is submitted with the files that it names.
 *
 * `path` is the file that the XML came from, for its relative paths and for errors; with NULL, they
 * start at the current folder. Unless `answer` is NULL, it gets the <reply>, or after a failure the
 * <error>; or NULL if memory has run out. */
int dg_client_request(struct dg_client *client, const void *xml, size_t size, const char *path,
                      struct dg_answer **answer, struct dg_error *error);

/* These two live until dg_answer_free, which accepts NULL. The tree is NULL if the text is over the
 * limits of <deskgrid/xml.h>, as a long list of tasks or logs may be. */
const char *dg_answer_text(const struct dg_answer *answer);
const struct dg_xml *dg_answer_xml(struct dg_answer *answer);
void dg_answer_free(struct dg_answer *answer);

#define DG_ALL_TASKS (-1)

enum dg_logs_flag {
    DG_LOGS_STDERR = 1 << 0, /* standard error, and not standard output */
    DG_LOGS_FOLLOW = 1 << 1, /* go on until the tasks have ended */
};

/* Writes what the last attempt at each task has printed to `fd`, in the order of the tasks. */
int dg_client_logs(struct dg_client *client, uint64_t job, int task, unsigned flags, int fd,
                   struct dg_error *error);

/* Puts each task's outputs in FOLDER/TASK/, and writes nothing outside `folder`. A file that cannot
 * be had or stored gets a notice, and the call fails with -EIO once the others are in place. */
int dg_client_fetch(struct dg_client *client, uint64_t job, int task, const char *folder,
                    struct dg_error *error);

#ifdef __cplusplus
}
#endif

#endif
