/* How deskgrid's libraries report failure: a function returns 0 or a negative errno value, and
 * describes the failure in its last argument, which may be NULL. They never print or exit. */
#ifndef DESKGRID_ERROR_H
#define DESKGRID_ERROR_H

struct dg_error {
    int code;       /* what the function returned */
    char text[508]; /* one line: what failed, on what, and why */
};

#endif
