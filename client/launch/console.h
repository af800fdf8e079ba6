/* This process's standard output and error, standing in for those of a job's ranks. */
#ifndef DESKGRID_LAUNCH_CONSOLE_H
#define DESKGRID_LAUNCH_CONSOLE_H

#include "base/loop.h"
#include "protocol/transfer.h"

/* Our standard output or error. */
struct dg_console_stream {
    bool is_file; /* so that writing never waits for a reader */
    bool is_mid_line, is_given_up;
    unsigned last_rank;
};

/* A rank's stream that is known to go on to `end`, beyond what has been shown. */
struct dg_console_gap {
    const uint64_t *shown;
    uint64_t end;
};

/* Set the first three members, and zero the rest. */
struct dg_console {
    struct dg_outlet master;
    unsigned ranks;
    /* Is served also while a write waits for its reader. */
    const struct dg_watch *signals;
    /* Set this to drop output that has had no reader for a second. */
    bool is_impatient;

    struct dg_console_stream streams[2];
    bool is_one_stream; /* standard output and error go to the same place */
    unsigned attempt;
    uint64_t (*shown)[2]; /* how far each rank's two streams have been written */
    struct dg_console_gap gap;
};

/* For each <started>. Its attempt is 0 if the output has no offsets to know a repeat by. */
int dg_console_open(struct dg_console *console, unsigned attempt, struct dg_error *error);

/* Writes what is new in an <output>. It waits for the reader if need be, which in turn holds the
 * ranks back. */
int dg_console_show(struct dg_console *console, const struct dg_message *output,
                    struct dg_error *error);

/* Returns whether output was dropped, and says so if standard error has a reader. */
bool dg_console_report_loss(struct dg_console *console);

/* As dg_log, but first ends a rank's unfinished line on standard error. */
void dg_console_log(struct dg_console *console, const char *format, ...) DG_PRINTF(2, 3);

void dg_console_free(struct dg_console *console);

#endif
