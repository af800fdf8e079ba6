/* This process's standard streams, standing in for those of a job's ranks. */
#ifndef DESKGRID_CLIENT_CONSOLE_H
#define DESKGRID_CLIENT_CONSOLE_H

#include "base/loop.h"
#include "protocol/transfer.h"

struct dg_screen {
    bool is_file; /* so that writing never waits for a reader */
    bool is_mid_line, is_given_up;
    unsigned last_rank;
};

struct dg_console {
    struct dg_loop *loop;
    struct dg_outlet master;
    uint64_t job;
    /* Is served also while a write waits for its reader. */
    const struct dg_watch *signals;
    /* Set this to drop output that has had no reader for a second. */
    bool is_impatient;

    struct dg_screen screens[2];
    bool is_one_screen; /* standard output and error go to the same place */
    struct dg_watch input;
    struct dg_timer input_pause;
    size_t unconfirmed_input;
};

/* Set the first four members beforehand, and zero the rest. Starts passing input to rank 0. */
void dg_console_open(struct dg_console *console);

/* Writes an <output>, and waits for the reader if need be, which in turn holds the ranks back. */
int dg_console_show(struct dg_console *console, const struct dg_message *output,
                    struct dg_error *error);

void dg_console_confirm_input(struct dg_console *console, size_t bytes);

/* Stops reading input. */
void dg_console_close(struct dg_console *console);

/* Returns whether output was dropped, and says so if standard error has a reader. */
bool dg_console_own_up(struct dg_console *console);

/* Ends a rank's unfinished line on standard error, so that a message of ours can follow. */
void dg_console_make_room(struct dg_console *console);

#endif
