/* The standard output and error of a keeper's tasks, from their pipes to the slave. */
#ifndef DESKGRID_SLAVE_WORK_OUTPUT_H
#define DESKGRID_SLAVE_WORK_OUTPUT_H

#include "protocol/channel.h"

#define DG_OUTPUT_LINE_LIMIT (4 * DG_MIB)
/* So much of a stream may ride in a task's result. */
#define DG_RIDE_LIMIT (16 * DG_KIB)
/* What a message costs on top of its bytes, so that short lines fill the window too. */
#define DG_OUTPUT_MESSAGE_COST 128
#define DG_OVERFLOW_TEXT "printed more than 1 GiB: write that much to an output file"

/* What all the output pipes share: only so much may be unconfirmed. */
struct dg_output_window {
    struct dg_loop *loop;
    struct dg_channel *slave;
    size_t unconfirmed;
    size_t unmarked;        /* of that, what no receipt has been asked for yet */
    struct dg_list waiting; /* pipes with something to read, in their turn */
    /* If set, a stream ends at DG_LOG_LIMIT, and this is called. */
    void (*overflow)(void *context, unsigned task);
    void *context;
};

/* What is kept back of the bytes that have been read. */
enum dg_holdback {
    DG_HOLD_LINES,   /* the start of a line, unless it is over DG_OUTPUT_LINE_LIMIT */
    DG_HOLD_BLOCKS,  /* the same, unless it is short, like a prompt */
    DG_HOLD_NOTHING, /* no other rank could cut in */
    DG_HOLD_LITTLE,  /* what may yet ride in a result, for a moment */
};

struct dg_output_pipe {
    struct dg_output_window *window;
    bool is_stderr;
    enum dg_holdback holdback;
    struct dg_unit unit;
    char first[256]; /* how the stream began, as a text */
    bool tells_of_full_disk;
    /* Its own: */
    uint64_t offset; /* of what is held */
    struct dg_watch watch;
    struct dg_timer timer;
    struct dg_list turn;
    struct dg_buffer held;
};

/* How many of the bytes may leave, when the last `fresh` of them have only just been read. */
size_t dg_output_ready(const char *data, size_t size, size_t fresh, enum dg_holdback holdback);

void dg_output_window_init(struct dg_output_window *window, struct dg_loop *loop,
                           struct dg_channel *slave);
void dg_output_window_confirm(struct dg_output_window *window, size_t bytes);

/* Set the pipe's first three members beforehand. Returns the end to write to, or -1 with errno. */
int dg_output_pipe_open(struct dg_output_pipe *pipe);
/* What comes from now on is the start of that unit's stream. */
void dg_output_pipe_begin(struct dg_output_pipe *pipe, struct dg_unit unit);
/* Whether any process can still write to it. */
bool dg_output_pipe_has_writer(const struct dg_output_pipe *pipe);
/* Reads what is in the pipe, whatever the window says. Returns what is held, until the next call.
 */
struct dg_excerpt dg_output_pipe_drain(struct dg_output_pipe *pipe);
/* Passes on what is held. */
void dg_output_pipe_flush(struct dg_output_pipe *pipe);
/* Accepts a zeroed pipe. */
void dg_output_pipe_close(struct dg_output_pipe *pipe);

#endif
