/* The window that CUBIC (RFC 9438) would have after slow start. Sizes are in packets. */
#ifndef DESKGRID_UDPCONFIRM_CUBIC_H
#define DESKGRID_UDPCONFIRM_CUBIC_H

#define DG_CUBIC_BETA 0.7

struct dg_cubic {
    double window, reno_window;
    double peak;   /* where the curve is flat */
    double time_s; /* since it was there; negative before */
};

/* Starts from the flat part of the curve. */
void dg_cubic_start(struct dg_cubic *cubic, double window);

/* After a round trip that took so long. */
void dg_cubic_grow(struct dg_cubic *cubic, double round_s);

void dg_cubic_cut(struct dg_cubic *cubic);

#endif
