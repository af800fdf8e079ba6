/* The line that shows how far a job is. */
#ifndef DESKGRID_VIEWS_PROGRESS_H
#define DESKGRID_VIEWS_PROGRESS_H

#include "protocol/views.h"

/* Start from {0}. */
struct dg_progress {
    bool has_start;
    uint64_t start_ns; /* when tasks were first seen to run, and how many had ended by then */
    unsigned start_count;
};

/* Appends a line of ASCII, without its newline. */
void dg_progress_write(struct dg_progress *progress, const struct dg_job_view *job, uint64_t now_ns,
                       struct dg_buffer *out);

#endif
