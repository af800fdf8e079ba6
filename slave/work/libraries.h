/* The shared libraries that a job has brought along. */
#ifndef DESKGRID_SLAVE_WORK_LIBRARIES_H
#define DESKGRID_SLAVE_WORK_LIBRARIES_H

#include "protocol/message.h"

/* Copies them from the cache into the job's folder, unless that has been done. Of a bag's keepers,
 * the first does it while the others wait. */
int dg_libraries_install(const struct dg_site *site, const struct dg_job_spec *spec,
                         struct dg_error *error);

#endif
