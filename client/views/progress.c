#include "views/progress.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/units.h"
#include "views/rates.h"

enum {
    BAR_WIDTH = 24,
    LEAST_SAMPLE_MS = 2000, /* on which to base an estimate */
};

static void write_estimate(const struct dg_progress *progress, unsigned ended, unsigned total,
                           uint64_t now_ns, struct dg_buffer *out)
{
    const uint64_t elapsed_ms = (now_ns - progress->start_ns) / DG_MS;

    if (!progress->has_start || elapsed_ms < LEAST_SAMPLE_MS || ended <= progress->start_count)
        return;

    const uint64_t left_s = elapsed_ms * (total - ended) / (ended - progress->start_count) / 1000;
    dg_buffer_printf(out, ", about %s left", dg_duration_text((left_s + 1) * 1000).text);
}

/* A master's words may hold anything, and only ASCII has a width that is known. */
static void write_ascii(const char *text, struct dg_buffer *out)
{
    for (; *text; text++)
        if ((*text & 0xc0) != 0x80)
            dg_buffer_append(out, *text >= ' ' && *text <= '~' ? text : "?", 1);
}

void dg_progress_write(struct dg_progress *progress, const struct dg_job_view *job, uint64_t now_ns,
                       struct dg_buffer *out)
{
    const struct dg_task_counts *tasks = &job->tasks;
    const unsigned ended = dg_ended_tasks(job);
    const uint64_t filled = (uint64_t)ended * BAR_WIDTH / DG_MAX(tasks->total, 1);

    if (!progress->has_start && tasks->running > 0)
        *progress = (struct dg_progress){true, now_ns, ended};
    dg_buffer_printf(out, "job %" PRIu64 " [", job->id);
    for (uint64_t i = 0; i < BAR_WIDTH; i++)
        dg_buffer_append(out, i < filled ? "#" : ".", 1);
    dg_buffer_printf(out, "] %u/%u", ended, tasks->total);
    if (tasks->failed > 0)
        dg_buffer_printf(out, ", %u failed", tasks->failed);
    if (tasks->running > 0) {
        dg_buffer_printf(out, ", %u running", tasks->running);
        write_estimate(progress, ended, tasks->total, now_ns, out);
    }
    if (job->waiting) {
        dg_buffer_printf(out, "; ");
        write_ascii(job->waiting, out);
    }
}
