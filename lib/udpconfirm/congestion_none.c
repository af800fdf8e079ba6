#include "base/macros.h"
#include "udpconfirm/congestion.h"

static void start(struct dg_congestion *self)
{
    self->window = 16 * DG_MIB;
}

const struct dg_congestion_type dg_no_congestion = {
    .state_size = sizeof(struct dg_congestion),
    .start = start,
};
