#include "work/runtime.h"

#include "base/binary.h"
#include "work/layout.h"

/* This very program, which is a worker when it is started under that name. */
const char dg_runtime_worker[] = DG_SHARED_FOLDER "/" DG_TOOL_NAME;

int dg_runtime_furnish(const char *job_folder, struct dg_error *error)
{
    (void)job_folder, (void)error;
    return 0;
}

bool dg_runtime_is_too_old_for(const char *job_folder, const char *library)
{
    (void)job_folder;
    return dg_binary_is_too_new(library);
}

void dg_runtime_adapt(struct dg_process *process, const char *job_folder, struct dg_arena *arena)
{
    (void)process, (void)job_folder, (void)arena;
}
