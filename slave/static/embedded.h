/* The files that the static slave carries within itself. */
#ifndef DESKGRID_SLAVE_STATIC_EMBEDDED_H
#define DESKGRID_SLAVE_STATIC_EMBEDDED_H

#define DG_LOADER_NAME "ld.so"

struct dg_embedded {
    const char *name; /* NULL ends a list */
    const char *start, *end;
};

extern const struct dg_embedded dg_embedded_worker;

/* The glibc of the machine that built it: the loader and its libraries. */
extern const struct dg_embedded dg_embedded_glibc[];

#endif
