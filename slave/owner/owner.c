#include "owner/owner.h"

int dg_owner_open(struct dg_owner **out, struct dg_loop *loop, const char *state, bool is_dedicated,
                  const struct dg_owner_options *options, const struct dg_owner_handler *handler,
                  void *context, struct dg_error *error)
{
    (void)loop, (void)state, (void)is_dedicated, (void)options, (void)handler, (void)context;
    (void)error;
    *out = NULL;
    return 0;
}

const char *dg_owner_sign(const struct dg_owner *owner)
{
    (void)owner;
    return NULL;
}

bool dg_owner_has_child(const struct dg_owner *owner, int pid)
{
    (void)owner, (void)pid;
    return false;
}

void dg_owner_close(struct dg_owner *owner)
{
    (void)owner;
}
