#include "doctor/diagnosis.h"

#include "doctor/notes.h"

struct dg_diagnosis dg_diagnose(const struct dg_facts *facts, struct dg_arena *arena)
{
    struct dg_notes notes = {facts, arena, .marks = dg_arena_array(arena, facts->host_count, 1)};
    struct dg_diagnosis *diagnosis = &notes.diagnosis;

    if (!notes.marks)
        return *diagnosis;
    diagnosis->slaves = (unsigned)facts->host_count - 1;
    for (size_t i = DG_MASTER_HOST + 1; i < facts->host_count; i++)
        if (facts->hosts[i].standing == DG_HOST_EXAMINED)
            diagnosis->pairs += diagnosis->examined_slaves++;
    for (const struct dg_tried_link *link = facts->links; link < facts->links + facts->link_count;
         link++)
        diagnosis->tried_pairs +=
            link->ends[0] != DG_MASTER_HOST && link->ends[1] != DG_MASTER_HOST;
    dg_diagnose_links(&notes);
    dg_diagnose_hosts(&notes);
    return *diagnosis;
}
