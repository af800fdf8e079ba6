/* The profile of each MPI job that has ended or has pins. It goes when the job is removed. */
#ifndef DESKGRID_STORE_PROFILES_H
#define DESKGRID_STORE_PROFILES_H

#include "protocol/tuning.h"
#include "store/store.h"

void dg_store_save_profile(struct dg_store *store, const struct dg_profile *profile);

/* Leaves the profile as it is if there is none. */
int dg_store_load_profile(struct dg_store *store, uint64_t job, struct dg_arena *arena,
                          struct dg_profile *profile, struct dg_error *error);

#endif
