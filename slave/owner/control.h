/* How `deskgrid-slave status`, `pause` and `resume` reach a slave, through its state folder:
 *
 *   paused    a file, which alone decides whether it is paused
 *   status    a socket, at which the slave reads that file again and describes itself
 *
 * So whoever can connect can learn something, but only who can write there can change anything. */
#ifndef DESKGRID_SLAVE_OWNER_CONTROL_H
#define DESKGRID_SLAVE_OWNER_CONTROL_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "protocol/schema.h"

#define DG_PAUSED_FOR_GOOD INT64_MAX

/* Until when, in seconds since 1970; 0 is not at all. */
int dg_pause_write(const char *state, int64_t until, struct dg_error *error);
int64_t dg_pause_read(const char *state);

/* Returns a listening socket that does not block, or -errno. */
int dg_control_listen(const char *state, struct dg_error *error);

/* Appends the slave's description. -ECONNREFUSED if none runs there. */
int dg_control_ask(const char *state, struct dg_buffer *answer, struct dg_error *error);

/* The state folders of this user's running slaves. `proc` is "/proc" but for tests. */
struct dg_texts dg_control_find(const char *proc, struct dg_arena *arena);

#endif
