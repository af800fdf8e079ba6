/* The files of page/, which the build embeds. */
#ifndef DESKGRID_DASHBOARD_PAGE_H
#define DESKGRID_DASHBOARD_PAGE_H

#include <stddef.h>

struct dg_page_file {
    const char *name, *type;
    const unsigned char *data;
    size_t size;
};

/* Ends with one that has no name. */
extern const struct dg_page_file dg_page_files[];

#endif
