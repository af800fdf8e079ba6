/* Making figures out of samples, at any level. All of these start from {0}. */
#ifndef DESKGRID_AGENT_ANALYSIS_H
#define DESKGRID_AGENT_ANALYSIS_H

#include <stdbool.h>
#include <stddef.h>

/* A running mean and variance. */
struct dg_moments {
    unsigned count;
    double mean, squares;
};

/* Drops a sample that is negative or not finite. */
void dg_moments_add(struct dg_moments *moments, double sample);
double dg_moments_deviation(const struct dg_moments *moments);

/* Of a few samples, without those that an interruption has stretched. Sorts them. */
struct dg_moments dg_typical(double *samples, size_t count);

/* A candidate value is used for one look, between two looks at the present one. So a steady drift
 * cancels out, and the difference between those two shows the noise. */
struct dg_trial {
    enum {
        DG_TRIAL_NONE,
        DG_TRIAL_DURING,
        DG_TRIAL_AFTER,
    } phase;
    int candidate;
    double before, during;
};

struct dg_finding {
    double ratio; /* of the candidate's cost to the present one; 0 if the trial was disturbed */
    double noise; /* relative */
};

/* Takes the cost of the next look. Returns true, with the finding, when the trial is over. */
bool dg_trial_observe(struct dg_trial *trial, double cost, struct dg_finding *finding);

#endif
