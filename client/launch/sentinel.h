/* A small process that cancels the job if the client is killed outright. The master would notice by
 * itself, but only after its patience has run out. */
#ifndef DESKGRID_LAUNCH_SENTINEL_H
#define DESKGRID_LAUNCH_SENTINEL_H

#include <stdint.h>
#include <sys/types.h>

/* Zeroed, it is absent, and the functions below do nothing. */
struct dg_sentinel {
    pid_t pid;
    int fd;
};

/* Call it before any thread is started. */
void dg_sentinel_post(struct dg_sentinel *sentinel, const char *home);
void dg_sentinel_guard(const struct dg_sentinel *sentinel, uint64_t job);
void dg_sentinel_dismiss(struct dg_sentinel *sentinel);

#endif
