/* One picture of `deskgrid top`. */
#ifndef DESKGRID_VIEWS_TOP_H
#define DESKGRID_VIEWS_TOP_H

#include "views/rates.h"
#include "views/screen.h"

struct dg_top_scene {
    const char *title;
    struct dg_slave_views slaves;
    struct dg_job_views jobs;
    const struct dg_rates *rates;
    uint64_t now_s; /* since 1970 */
};

/* Appends lines that are laid out for that size, or with SIZE_MAX for none. In a tiny window they
 * may still need clipping. */
void dg_write_top(struct dg_buffer *out, const struct dg_top_scene *scene,
                  struct dg_screen_size size);

#endif
