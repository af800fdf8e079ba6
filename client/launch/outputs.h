/* Where the files that a job has made go, below the current folder. */
#ifndef DESKGRID_LAUNCH_OUTPUTS_H
#define DESKGRID_LAUNCH_OUTPUTS_H

#include "launch/console.h"
#include "order/bundle.h"
#include "protocol/transfer.h"

/* Adds the outputs to the download, and makes their folders. Where ranks have made different files
 * of one path, the lowest rank's gets it, and the others get ".rankN" after it, as does a name
 * that something of the other kind, file or folder, is in the way of. Inputs that are
 * unchanged are left out. A file that no glob of the job names is an error: the slaves are other
 * people's machines. Reorders `outputs`. */
int dg_outputs_arrange(struct dg_files *outputs, const struct dg_texts *globs,
                       const struct dg_bundle *inputs, struct dg_download *download,
                       struct dg_console *console, struct dg_error *error);

/* Logs each glob that has matched nothing. */
void dg_outputs_warn_of_unmatched(const struct dg_files *outputs, const struct dg_texts *globs,
                                  struct dg_console *console);

#endif
