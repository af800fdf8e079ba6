/* Stand-ins for all that a slave or a client does to other processes, so that it can be fuzzed
 * within one. No process is started, stopped or signalled: a task only gets a number. */
#ifndef DESKGRID_TESTS_FUZZ_BYSTANDERS_H
#define DESKGRID_TESTS_FUZZ_BYSTANDERS_H

#include "base/wire.h"

/* Runs the keeper that has waited longest, if there is one, in this process and to its end. */
void bystanders_run_keeper(void);

/* The task that started last writes this: as a rank, in a frame to its keeper; as a library's
 * worker, as its return. */
void bystanders_speak(const struct dg_reader *bytes);
/* It writes this as a request to commit a checkpoint. */
void bystanders_commit(const struct dg_reader *bytes);

/* Has every task end with that status of waitpid. */
void bystanders_end_tasks(int status);

/* After each input. */
void bystanders_forget(void);

#endif
