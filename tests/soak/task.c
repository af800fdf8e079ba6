/* A task that mostly sleeps. Arguments: STEPS STEP_US SAVE_EVERY OUTPUT_SIZE FAILING_TASK.
 * It needs the inputs `common` and `parts/TASK`. Its log and its output both name the attempt. */
#include <stdlib.h>

#include <deskgrid/checkpoint.h>
#include <deskgrid/task.h>

#include "work.h"

enum {
    ARGUMENTS = 5,
    OWN_FAULT = 3,
};

struct state {
    uint32_t step, value;
};

static uint32_t sum_of_part(unsigned index)
{
    uint8_t part[256];
    char path[32];

    snprintf(path, sizeof path, "parts/%u", index);
    return sum_of(part, read_file(path, part, sizeof part));
}

int dg_task_run(const struct dg_task *task)
{
    static uint8_t common[INPUT_LIMIT];
    char line[128];

    if (task->argc != 1 + ARGUMENTS)
        return EXIT_FAILURE;

    const unsigned steps = number_in(task->argv[1]), step_us = number_in(task->argv[2]);
    const unsigned save_every = number_in(task->argv[3]), output_size = number_in(task->argv[4]);
    const size_t size = read_file("common", common, sizeof common);
    struct state state = {0, mix(sum_of(common, size), sum_of_part(task->index))};

    restore(&state, sizeof state);
    printf("task %u attempt %u from %u\n", task->index, task->attempt, state.step);
    while (state.step < steps) {
        nap(step_us);
        state.value = mix(state.value, state.step);
        printf("step %u: %u\n", state.step++, state.value);
        fflush(stdout);
        if (state.step % save_every == 0 || dg_eviction_is_near())
            save(&state, sizeof state);
    }
    snprintf(line, sizeof line, "task %u attempt %u: %u\n", task->index, task->attempt,
             state.value);
    fputs(line, stderr);
    write_output("out", line, common, output_size);
    return task->index == number_in(task->argv[5]) ? OWN_FAULT : EXIT_SUCCESS;
}
