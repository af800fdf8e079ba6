/* A master on a stage, with its state on disk, and six peers who say what a script has them say:
 * the admin (A), the users ann (a) and bob (b), two slaves (s, t) and a stranger (x). The letter
 * '!' restarts the master.
 *
 * A stranger must get only errors, no user may be shown another's job, and the master must always
 * be able to read back what it has stored. */
#ifndef DESKGRID_TESTS_FUZZ_POOL_H
#define DESKGRID_TESTS_FUZZ_POOL_H

#include "base/wire.h"
#include "master/internal.h"

#define POOL_STATE "state"

void pool_open(void);
struct dg_master *pool_master(void);
void pool_play(struct dg_reader *script);
void pool_let_pass(uint64_t ns);
void pool_close(void);

#endif
