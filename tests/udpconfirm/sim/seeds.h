/* Running a case under many seeds. DESKGRID_SEED=N runs only that one, and DESKGRID_RUNS=N sets
 * their number. */
#ifndef DESKGRID_TESTS_SIM_SEEDS_H
#define DESKGRID_TESTS_SIM_SEEDS_H

#include "testing.h"

/* Sanitizers slow the simulator about tenfold, so they get fewer cases. */
#ifdef SIM_SANITIZED
#define SIM_THINNING 10
#else
#define SIM_THINNING 1
#endif

void sim_for_seeds(uint64_t count, void (*run)(uint64_t seed));

/* A teardown that says which seed failed. */
int sim_name_failed_seed(void **state);

#define seeded_test(function) cmocka_unit_test_teardown(function, sim_name_failed_seed)

#endif
