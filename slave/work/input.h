/* The standard input of rank 0, from the slave to its pipe. */
#ifndef DESKGRID_SLAVE_WORK_INPUT_H
#define DESKGRID_SLAVE_WORK_INPUT_H

#include "protocol/channel.h"

/* Set the first member, and leave the rest zero. */
struct dg_input_pipe {
    struct dg_channel *slave;
    struct dg_watch watch;
    struct dg_buffer pending;
    uint64_t written;
    bool has_ended;
};

/* Takes an <input>, also before the pipe is opened. It drops repeats, and what follows a gap. */
void dg_input_pipe_add(struct dg_input_pipe *pipe, const struct dg_message *input);
void dg_input_pipe_open(struct dg_input_pipe *pipe, struct dg_loop *loop, int fd);
void dg_input_pipe_close(struct dg_input_pipe *pipe);

#endif
