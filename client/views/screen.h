/* The whole terminal, borrowed for a live view. It is given back on Ctrl-Z, and however the process
 * ends, short of SIGKILL. A process has one. */
#ifndef DESKGRID_VIEWS_SCREEN_H
#define DESKGRID_VIEWS_SCREEN_H

#include "base/error.h"
#include "base/loop.h"

struct dg_screen_size {
    size_t rows, columns;
};

/* 24 by 80 if the descriptor does not tell. */
struct dg_screen_size dg_screen_size(int fd);

struct dg_screen {
    /* The caller sets these. */
    void (*redraw)(void *context);
    void (*quit)(void *context); /* after q, Ctrl-C, SIGTERM or a hang-up */
    void *context;

    struct dg_watch keys, signals;
};

/* Call it before starting a thread. It shows nothing yet. */
int dg_screen_open(struct dg_screen *screen, struct dg_loop *loop, struct dg_error *error);

/* Replaces what is shown by as much of the lines as fits. */
void dg_screen_show(const char *lines);

void dg_screen_close(struct dg_screen *screen);

#endif
