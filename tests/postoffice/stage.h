/* Makes a run of real offices repeatable. While the stage is open, only the caller moves the clock,
 * no resend thread starts, and any other thread runs to its end at once. Random numbers and keys
 * are always cheap fakes. The linker puts these stand-ins in place, so the product has no hook.
 *
 * Calls must not wait, since time stands still: give them a timeout of 0. */
#ifndef DESKGRID_TESTS_POSTOFFICE_STAGE_H
#define DESKGRID_TESTS_POSTOFFICE_STAGE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/loop.h"

void stage_open(void);
void stage_close(void);
bool stage_is_open(void);
void stage_move_clock(uint64_t ns);

/* Runs one turn of the loop. Returns false if the program has stopped it meanwhile. */
bool stage_turn(struct dg_loop *loop);

#endif
