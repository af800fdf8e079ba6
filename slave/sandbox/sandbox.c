#include "sandbox/sandbox.h"

int dg_sandbox_plan(struct dg_sandbox_plan *plan, const struct dg_sandbox_options *options,
                    const struct dg_loan *loan, struct dg_error *error)
{
    (void)options, (void)loan, (void)error;
    *plan = (struct dg_sandbox_plan){.level = "none"};
    return 0;
}

int dg_sandbox_open(struct dg_sandbox **out, struct dg_loop *loop, const char *plan,
                    const struct dg_sandbox_job *job, struct dg_error *error)
{
    (void)loop, (void)plan, (void)job, (void)error;
    *out = NULL;
    return 0;
}

void dg_sandbox_close(struct dg_sandbox *sandbox)
{
    (void)sandbox;
}

int dg_cell_open(struct dg_cell **out, struct dg_sandbox *sandbox, const char *folder,
                 struct dg_error *error)
{
    (void)sandbox, (void)folder, (void)error;
    *out = NULL;
    return 0;
}

int dg_cell_enter(const struct dg_cell *cell)
{
    (void)cell;
    return 0;
}

const char *dg_cell_finish(struct dg_cell *cell, int signal)
{
    (void)cell, (void)signal;
    return NULL;
}

void dg_cell_close(struct dg_cell *cell)
{
    (void)cell;
}
