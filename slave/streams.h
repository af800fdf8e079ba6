/* The standard streams of a job's ranks on one slave, between their pipes and the slave. */
#ifndef DESKGRID_SLAVE_STREAMS_H
#define DESKGRID_SLAVE_STREAMS_H

#include "protocol/channel.h"

#define DG_LINE_LIMIT (4 * DG_MIB)

/* What all the output pipes share: only so much may be on its way to the client. */
struct dg_output_window {
    struct dg_channel *slave;
    size_t unconfirmed;
    size_t unmarked;        /* of that, what no receipt has been asked for yet */
    struct dg_list waiting; /* pipes with something to read, in their turn */
};

/* When the start of a line is passed on without its end. */
enum dg_holdback {
    DG_HOLD_LINES,   /* only when it is over DG_LINE_LIMIT */
    DG_HOLD_BLOCKS,  /* also when it is short, like a prompt */
    DG_HOLD_NOTHING, /* always: no other rank could cut in */
};

struct dg_output_pipe {
    struct dg_output_window *window;
    unsigned rank;
    bool is_stderr;
    enum dg_holdback holdback;
    struct dg_watch watch;
    struct dg_list turn;
    struct dg_buffer held;
};

struct dg_input_pipe {
    struct dg_channel *slave;
    struct dg_watch watch;
    struct dg_buffer pending;
    bool has_ended;
};

/* How many of the bytes may leave, when the last `fresh` of them have only just been read. */
size_t dg_output_ready(const char *data, size_t size, size_t fresh, enum dg_holdback holdback);

void dg_output_window_init(struct dg_output_window *window, struct dg_channel *slave);
void dg_output_window_confirm(struct dg_output_window *window, size_t bytes);

/* Set the pipe's first four members beforehand. */
void dg_output_pipe_open(struct dg_output_pipe *pipe, struct dg_loop *loop, int fd);
/* Whether any process can still write to it. */
bool dg_output_pipe_has_writer(const struct dg_output_pipe *pipe);
/* Passes on all that is left, whatever the window says. Accepts a zeroed pipe. */
void dg_output_pipe_close(struct dg_output_pipe *pipe);

/* Input may be added before the pipe is opened. No bytes mean its end. */
void dg_input_pipe_add(struct dg_input_pipe *pipe, const void *data, size_t size);
void dg_input_pipe_open(struct dg_input_pipe *pipe, struct dg_loop *loop, int fd);
void dg_input_pipe_close(struct dg_input_pipe *pipe);

#endif
