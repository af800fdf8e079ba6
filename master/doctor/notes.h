/* What the files that write a diagnosis share. A set of hosts is a mark for each. */
#ifndef DESKGRID_DOCTOR_NOTES_H
#define DESKGRID_DOCTOR_NOTES_H

#include "doctor/blame.h"

struct dg_notes {
    const struct dg_facts *facts;
    struct dg_arena *arena;
    struct dg_diagnosis diagnosis;
    unsigned char *marks; /* scratch, for dg_notes_select */
};

/* Leaves the hosts that pass the test in `marks`, and returns how many they are. */
size_t dg_notes_select(struct dg_notes *notes, bool (*test)(const struct dg_host_facts *host));

/* "the master, ash, elm and 12 more": those that have that mark, or with 0 any. Each is followed by
 * what `detail` says of it, unless that is NULL. */
const char *dg_notes_names(struct dg_notes *notes, const unsigned char *marks, unsigned mark,
                           const char *(*detail)(struct dg_notes *, const struct dg_host_facts *));

/* Adds the finding, about the marked hosts. `commands` has one on each line, or is NULL. */
void dg_notes_add(struct dg_notes *notes, struct dg_pool_finding finding,
                  const unsigned char *marks, const char *commands);

void dg_diagnose_hosts(struct dg_notes *notes);
void dg_diagnose_links(struct dg_notes *notes);

#endif
