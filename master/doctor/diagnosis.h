/* From facts to findings, with no I/O. docs/doctor.md lists the thresholds. */
#ifndef DESKGRID_DOCTOR_DIAGNOSIS_H
#define DESKGRID_DOCTOR_DIAGNOSIS_H

#include "doctor/facts.h"

/* The result lives in the arena, which remembers a failure, and borrows the hosts' names. */
struct dg_diagnosis dg_diagnose(const struct dg_facts *facts, struct dg_arena *arena);

#endif
