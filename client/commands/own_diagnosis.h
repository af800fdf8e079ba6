/* The diagnosis that a client makes by itself when it gets none from the master. */
#ifndef DESKGRID_COMMANDS_OWN_DIAGNOSIS_H
#define DESKGRID_COMMANDS_OWN_DIAGNOSIS_H

#include "client/client.h"

/* Of the failure that the client has just had. False if there is nothing to add to that. */
bool dg_diagnose_failure(const struct dg_client *client, const struct dg_error *failure,
                         struct dg_diagnosis *diagnosis, struct dg_arena *arena);

#endif
