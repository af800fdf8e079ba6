/* The files that the static slave carries within itself. */
#ifndef DESKGRID_STATIC_CARGO_H
#define DESKGRID_STATIC_CARGO_H

#define DG_LOADER_NAME "ld.so"

struct dg_cargo {
    const char *name; /* NULL ends a list */
    const char *start, *end;
};

extern const struct dg_cargo dg_cargo_worker;

/* The glibc of the machine that built it: the loader and its libraries. */
extern const struct dg_cargo dg_cargo_glibc[];

#endif
