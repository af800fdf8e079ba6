/* The ways to choose the slave for a bag's next seat. */
#ifndef DESKGRID_SCHEDULER_POLICY_H
#define DESKGRID_SCHEDULER_POLICY_H

/* The first takes the slave with the most room. The others are those of dg_match. */
enum dg_policy {
    DG_POLICY_SPREAD,
    DG_POLICY_FIRST,
    DG_POLICY_LEAST_DIFFERENCE,
    DG_POLICY_LEAST_DISTANCE,
    DG_POLICY_BATCH,
};

/* Ends with NULL. */
extern const char *const dg_policy_names[];

#endif
