/* The functions of <deskgrid/agent.h>, which check what the program gives them. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "minimpi/api/call.h"
#include "minimpi/tuning/internal.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+"
#define ITEM_LIMIT (INT64_C(1) << 48)

/* The first of the rest is a format, which starts with the name of the program's call. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : mm_fail_job(__VA_ARGS__))

enum {
    NUMBER_LIMIT = 1000000000,
};

static struct dg_agent *current;

void *mm_agent_memory(void *allocated)
{
    REQUIRE(allocated, "the performance agent is out of memory");
    return allocated;
}

static void check_agent(const struct dg_agent *agent, const char *call)
{
    REQUIRE(agent && agent == current, "%s: the agent is not open", call);
    REQUIRE(mm_process.phase == MM_RUNNING, "%s: call it before MPI_Finalize", call);
}

static void check_tunable(const struct dg_tunable *tunable, bool is_partition, const char *call)
{
    REQUIRE(current && (uintptr_t)tunable - (uintptr_t)current->process.tunables <
                           current->process.tunable_count * sizeof *tunable,
            "%s: there is no such tunable, or its agent is closed", call);
    REQUIRE(is_partition == (tunable->split != NULL), "%s: %s is %sa partition", call,
            tunable->view.name, is_partition ? "not " : "");
}

static const char *check_name(const char *name, const char *call)
{
    const size_t size = name ? strspn(name, NAME_CHARACTERS) : 0;

    REQUIRE(size > 0 && size < DG_TUNING_NAME_SIZE && !name[size],
            "%s: '%.40s' will not do as a name: use 1 to %d letters, digits and _-.+", call,
            name ? name : "", DG_TUNING_NAME_SIZE - 1);
    return name;
}

static unsigned host_of(MPI_Comm comm, int rank)
{
    const struct mm_comm *found = mm_handle_find(comm, MM_COMM_HANDLE);

    return mm_process.job.network->host_of[found->group->world_ranks[rank]];
}

static unsigned lowest_rank_beside(MPI_Comm comm, int own)
{
    int rank = 0;

    while (host_of(comm, rank) != host_of(comm, own))
        rank++;
    return (unsigned)rank;
}

static struct dg_agent *open_agent(MPI_Comm comm, unsigned levels, int64_t iterations)
{
    int rank, ranks, is_inter;

    REQUIRE(mm_process.phase == MM_RUNNING, "dg_agent_open: call it after MPI_Init");
    REQUIRE(!current, "dg_agent_open: this process has an agent already: close that first");
    REQUIRE(levels <= DG_ALL_AGENTS,
            "dg_agent_open: levels must be made of DG_LPA, DG_PA and DG_MA");
    REQUIRE(PMPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS && !is_inter,
            "dg_agent_open: it needs an intracommunicator");

    struct dg_agent *agent = current = mm_agent_memory(calloc(1, sizeof *agent));
    REQUIRE(PMPI_Comm_dup(comm, &agent->comm) == MPI_SUCCESS,
            "dg_agent_open: cannot duplicate the communicator");
    PMPI_Comm_set_errhandler(agent->comm, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_rank(comm, &rank);
    PMPI_Comm_size(comm, &ranks);
    agent->process.levels = levels;
    agent->process.rank = (unsigned)rank;
    agent->process.ranks = (unsigned)ranks;
    agent->process.has_host_agent = mm_process.job.launcher->take_advice != NULL;
    agent->process.log.count = mm_process.job.decisions;
    agent->process.log.first = mm_process.job.decisions;
    agent->signals = mm_agent_memory(mm_signals_open(mm_handle_find(agent->comm, MM_COMM_HANDLE)));
    agent->planned = DG_MAX(iterations, 0);
    agent->host = lowest_rank_beside(agent->comm, rank);
    agent->stride = agent->countdown = 1;
    agent->opened_ns = dg_now_ns();
    mm_sensors_open(&agent->sensors, host_of(agent->comm, 0));
    return agent;
}

static void close_agent(struct dg_agent *agent)
{
    if (!agent)
        return;
    check_agent(agent, "dg_agent_close");
    if (agent->has_meetings || !agent->has_started) /* the others left at their start */
        mm_signals_send(agent->signals, MM_LEFT, agent->process.iteration);
    if (agent->has_meetings)
        mm_meeting_close(agent);
    mm_signals_close(agent->signals);
    mm_agent_report(agent, false);
    mm_process.job.decisions = agent->process.log.count;
    if (agent->has_short_slices)
        mm_use_short_slices(false);
    mm_sensors_close(&agent->sensors);
    PMPI_Comm_free(&agent->comm);
    dg_arena_free(&agent->arena);
    free(agent);
    current = NULL;
}

static struct dg_tunable *declare(struct dg_agent *agent, struct dg_tunable_view view,
                                  unsigned level, const char *call)
{
    struct dg_process_agent *process = &agent->process;

    check_name(view.name, call);
    REQUIRE(!agent->has_started, "%s: declare %s before the first iteration", call, view.name);
    REQUIRE(process->tunable_count < DG_TUNABLE_LIMIT,
            "%s: an agent has at most %d tunables: declare fewer", call, DG_TUNABLE_LIMIT);
    REQUIRE(level == DG_LPA || level == DG_PA || level == DG_MA,
            "%s: the level of %s must be DG_LPA, DG_PA or DG_MA", call, view.name);
    for (size_t i = 0; i < process->tunable_count; i++)
        REQUIRE(strcasecmp(process->tunables[i].view.name, view.name) != 0,
                "%s: %s is declared twice", call, view.name);
    view.name = mm_agent_memory(dg_arena_text(&agent->arena, view.name));
    view.level = (enum dg_tier)__builtin_ctz(level);
    return dg_process_agent_declare(process, &view);
}

static struct dg_tunable *declare_choice(struct dg_agent *agent, const char *name, unsigned level,
                                         const char *const *variants)
{
    const char *call = "dg_agent_choice";
    struct dg_tunable_view view = {name, .kind = DG_TUNABLE_CHOICE};

    check_agent(agent, call);
    REQUIRE(variants && *variants, "%s: %s has no variants", call, check_name(name, call));
    view.variants.items =
        mm_agent_memory(dg_arena_array(&agent->arena, DG_VARIANT_LIMIT, sizeof *variants));
    for (; *variants; variants++) {
        REQUIRE(view.variants.count < DG_VARIANT_LIMIT,
                "%s: there are more than %d variants, or no NULL after them: list fewer, and end "
                "with NULL",
                call, DG_VARIANT_LIMIT);
        REQUIRE(strcasecmp(check_name(*variants, call), "auto") != 0,
                "%s: no variant may be called auto", call);
        view.variants.items[view.variants.count++] =
            mm_agent_memory(dg_arena_text(&agent->arena, *variants));
    }
    view.high = (int)view.variants.count - 1;
    return declare(agent, view, level, call);
}

static struct dg_tunable *declare_number(struct dg_agent *agent, const char *name, unsigned level,
                                         int low, int high, int start)
{
    const char *call = "dg_agent_number";

    check_agent(agent, call);
    REQUIRE(-NUMBER_LIMIT <= low && low <= start && start <= high && high <= NUMBER_LIMIT,
            "%s: %s needs -%d <= low <= start <= high <= %d", call, check_name(name, call),
            NUMBER_LIMIT, NUMBER_LIMIT);
    return declare(agent,
                   (struct dg_tunable_view){name, .kind = DG_TUNABLE_NUMBER, .low = low,
                                            .high = high, .value = start},
                   level, call);
}

static int64_t *new_split(struct dg_agent *agent, const struct dg_tunable_view *view)
{
    int64_t *split = mm_agent_memory(dg_arena_array(&agent->arena, view->ranks + 1, sizeof *split));

    dg_split_evenly(view, split);
    return split;
}

static struct dg_tunable *declare_partition(struct dg_agent *agent, const char *name, int64_t items,
                                            int64_t least, size_t item_bytes)
{
    const char *call = "dg_agent_partition";

    check_agent(agent, call);
    REQUIRE(!agent->process.partition,
            "%s: an agent has at most one partition: size all arrays by that one", call);
    REQUIRE(items >= 0 && items <= ITEM_LIMIT && least >= 0,
            "%s: items must be from 0 to 2^48, and least must not be negative", call);

    /* A rank with nothing to do would have no rate, and never get anything again. */
    const struct dg_tunable_view view = {
        name, .kind = DG_TUNABLE_PARTITION, .items = (uint64_t)items,
        .least = (uint64_t)DG_MAX(least, 1), .ranks = agent->process.ranks};
    struct dg_tunable *partition = declare(agent, view, DG_MA, call);
    partition->item_bytes = item_bytes;
    partition->split = new_split(agent, &view);
    partition->old_split = new_split(agent, &view);
    partition->pinned_split = new_split(agent, &view);
    return partition;
}

static bool iterate(struct dg_agent *agent)
{
    check_agent(agent, "dg_agent_iterate");
    agent->process.iteration++;
    if (--agent->countdown > 0) {
        mm_stride_watch(agent);
        return false;
    }
    if (!agent->has_started)
        mm_agent_start(agent);
    return mm_agent_beat(agent);
}

static int value_of(const struct dg_tunable *tunable)
{
    check_tunable(tunable, false, "dg_tunable_value");
    return tunable->in_use;
}

static const int64_t *bounds_of(const struct dg_tunable *partition, int rank, const char *call)
{
    check_tunable(partition, true, call);
    REQUIRE(rank >= 0 && (unsigned)rank < partition->view.ranks, "%s: there is no rank %d", call,
            rank);
    return partition->split + rank;
}

static int64_t first_of(const struct dg_tunable *partition, int rank)
{
    return *bounds_of(partition, rank, "dg_partition_first");
}

static int64_t count_of(const struct dg_tunable *partition, int rank)
{
    const int64_t *bounds = bounds_of(partition, rank, "dg_partition_count");

    return bounds[1] - bounds[0];
}

static void *move(struct dg_tunable *partition, void *array, size_t item_size, int halo)
{
    check_tunable(partition, true, "dg_partition_move");
    REQUIRE(current->moved_ns > 0 && current->countdown == current->stride,
            "dg_partition_move: call it only just after dg_agent_iterate has returned true");

    const int64_t *old_bounds = partition->old_split + current->process.rank;
    REQUIRE(item_size > 0 && halo >= 0 && (array || old_bounds[0] == old_bounds[1]),
            "dg_partition_move: it needs an array, an item size, and a halo of 0 or more");
    REQUIRE(partition->view.items + 2 * (uint64_t)halo < PTRDIFF_MAX / item_size,
            "dg_partition_move: items of %zu bytes would not fit any memory", item_size);
    return mm_move_items(current, array, item_size, halo);
}

static void restore(struct dg_tunable *partition, int64_t count)
{
    check_tunable(partition, true, "dg_partition_restore");
    REQUIRE(!current->has_started, "dg_partition_restore: call it before the first iteration");
    REQUIRE(count >= 0 && (uint64_t)count <= partition->view.items,
            "dg_partition_restore: %s cannot give a rank %" PRId64 " items", partition->view.name,
            count);

    int64_t *split = partition->split;
    const unsigned ranks = partition->view.ranks;
    PMPI_Allgather(&count, 1, MPI_INT64_T, split + 1, 1, MPI_INT64_T, current->comm);
    for (unsigned rank = 0; rank < ranks; rank++)
        split[rank + 1] += split[rank];
    REQUIRE((uint64_t)split[ranks] == partition->view.items,
            "dg_partition_restore: the counts add up to %" PRId64 ", but %s has %" PRIu64 " items",
            split[ranks], partition->view.name, partition->view.items);
}

static int pin(struct dg_agent *agent, const char *setting, struct dg_error *error)
{
    const char *equals = setting ? strchr(setting, '=') : NULL;
    char name[2 * DG_TUNING_NAME_SIZE];

    check_agent(agent, "dg_agent_pin");
    if (!equals)
        return dg_error_set(error, -EINVAL, "'%.40s' is not NAME=VALUE", setting ? setting : "");
    snprintf(name, sizeof name, "%.*s", (int)DG_MIN(equals - setting, INT_MAX), setting);
    return dg_process_agent_pin(&agent->process, name, equals + 1, error);
}

static void report_metric(struct dg_agent *agent, const char *name, double value)
{
    check_agent(agent, "dg_agent_metric");

    struct dg_process_agent *process = &agent->process;
    struct dg_metric *metric = process->metrics, *end = metric + process->metric_count;
    while (name && metric < end && strcmp(metric->name, name) != 0)
        metric++;
    if (!name || metric == end) {
        REQUIRE(process->metric_count++ < DG_METRIC_LIMIT,
                "dg_agent_metric: an agent has at most %d metrics: report fewer", DG_METRIC_LIMIT);
        snprintf(metric->name, sizeof metric->name, "%s", check_name(name, "dg_agent_metric"));
    }
    metric->value = value;
}

static void consult(struct dg_tunable *tunable, dg_consultant *consultant, void *context)
{
    check_tunable(tunable, current && tunable == current->process.partition, "dg_tunable_consult");
    REQUIRE(!current->has_started, "dg_tunable_consult: call it before the first iteration");
    tunable->consultant = consultant;
    tunable->context = context;
}

static void advise_value(struct dg_consultation *consultation, int value, const char *reason)
{
    check_tunable(consultation->tunable, false, "dg_advise_value");
    dg_consultation_take_value(consultation, value, reason);
}

static void advise_shares(struct dg_consultation *consultation, const double *shares,
                          const char *reason)
{
    check_tunable(consultation->tunable, true, "dg_advise_shares");
    REQUIRE(shares, "dg_advise_shares: shares is a null pointer");
    dg_consultation_take_shares(consultation, shares, reason);
}

static const struct dg_gate gate = {
    .size = sizeof gate,
    .open = open_agent,
    .close = close_agent,
    .choice = declare_choice,
    .number = declare_number,
    .partition = declare_partition,
    .iterate = iterate,
    .value = value_of,
    .first = first_of,
    .count = count_of,
    .move = move,
    .restore = restore,
    .pin = pin,
    .metric = report_metric,
    .consult = consult,
    .read = dg_consultation_figure,
    .advise_value = advise_value,
    .advise_shares = advise_shares,
};

/* The standard leaves it to profilers. One level is for <deskgrid/agent.h>. */
int PMPI_Pcontrol(int level, ...)
{
    va_list arguments;

    va_start(arguments, level);
    if (level == DG_GATE_LEVEL)
        *va_arg(arguments, const struct dg_gate **) = &gate;
    va_end(arguments);
    return MPI_SUCCESS;
}
MM_ALIAS(Pcontrol);
