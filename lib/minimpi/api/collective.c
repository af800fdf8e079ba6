#include "minimpi/api/collective.h"

#include "minimpi/api/request.h"
#include "minimpi/collectives/run.h"

/* Communicators share groups, so two threads may come here at once. */
static const struct mm_layout *layout_of(struct mm_group *group)
{
    struct mm_layout *known = group->layout;

    if (known)
        return known;

    struct mm_layout *made = mm_layout_new(mm_process.job.network, group->world_ranks, group->size);
    if (atomic_compare_exchange_strong(&group->layout, &known, made))
        return made;
    free(made);
    return known;
}

static bool begin_among(struct mm_collective *collective, struct mm_group *group)
{
    collective->schedule.rank = group->rank;
    collective->schedule.size = group->size;
    collective->schedule.layout = layout_of(group);
    return mm_check_memory(&collective->call, collective->schedule.layout);
}

bool mm_collective_begin(struct mm_collective *collective, MPI_Comm comm)
{
    if (!mm_check_comm(&collective->call, comm))
        return false;
    if (mm_comm_is_inter(collective->call.comm))
        collective->schedule.remote_size = collective->call.comm->peers->size;
    return begin_among(collective, collective->call.comm->group);
}

struct mm_duties mm_check_root(struct mm_collective *collective, int root)
{
    const bool is_inter = mm_collective_is_inter(collective);

    if (is_inter && (root == MPI_ROOT || root == MPI_PROC_NULL))
        return (struct mm_duties){.as_root = root == MPI_ROOT};
    if (!mm_check_rank(&collective->call, root, "root", MPI_ERR_ROOT))
        return (struct mm_duties){0};
    return (struct mm_duties){!is_inter && root == collective->schedule.rank, true};
}

bool mm_check_apart(struct mm_collective *collective, const struct mm_span *one,
                    const struct mm_span *other)
{
    return MM_REQUIRE(&collective->call,
                      one->size == 0 || other->size == 0 || one->type != other->type ||
                          mm_span_start(one) != mm_span_start(other),
                      MPI_ERR_BUFFER, "sendbuf overlaps recvbuf; pass MPI_IN_PLACE instead");
}

bool mm_collective_recall(struct mm_collective *collective, const struct mm_span *input,
                          const void *output, int root)
{
    const struct mm_operation *operation = &collective->schedule.operation;

    if (!mm_calls_are_serial() || mm_collective_is_inter(collective) ||
        input->size > MM_MEMO_SIZE_LIMIT || input->type->is_derived || operation->function ||
        operation->large_function)
        return false;

    collective->key = (struct mm_memo_key){
        .call = collective->call.name,
        .input = input->base,
        .output = output,
        .type = input->type,
        .size = input->size,
        .kernel = operation->kernel,
        .comm_id = collective->call.comm->id,
        .root = root,
    };
    collective->recalled = mm_memos_find(&mm_process.memos, &collective->key);
    return collective->recalled;
}

/* A refused call must not come here: it takes no tag, so that this rank stays in step with those
 * that never made it. */
static struct mm_run run_on(struct mm_comm *comm, struct mm_schedule *schedule)
{
    return (struct mm_run){
        .engine = mm_engine(),
        .schedule = schedule,
        .world_ranks = comm->group->world_ranks,
        .remote_world_ranks = comm->peers->world_ranks,
        .context = mm_comm_context(comm, MM_COLLECTIVE_CHANNEL),
        .tag = mm_comm_next_tag(comm),
    };
}

static bool prepare(struct mm_call *call, struct mm_run *run)
{
    return MM_REQUIRE(call, mm_run_prepare(run), MPI_ERR_NO_MEM, "out of memory");
}

static void report(struct mm_call *call, const struct mm_run *run)
{
    if (run->truncated)
        mm_raise(call, MPI_ERR_TRUNCATE,
                 "%" PRIu64 " bytes came where the count allows only %" PRIu64
                 "; counts and datatypes must agree between sender and receiver",
                 run->data_size, run->place_size);
}

static bool is_done(void *run)
{
    return mm_run_is_done(run);
}

static void run_to_end(struct mm_call *call, struct mm_run *run)
{
    mm_engine_lock(run->engine);
    mm_run_start(run);
    mm_call_wait(call, is_done, run);
    mm_engine_unlock(run->engine);
    report(call, run);
}

static void run_planned(struct mm_collective *collective)
{
    struct mm_call *call = &collective->call;
    struct mm_run run = run_on(call->comm, &collective->schedule);

    if (prepare(call, &run))
        run_to_end(call, &run);
    if (collective->key.call && call->error == MPI_SUCCESS)
        mm_memos_add(&mm_process.memos, &collective->key, &run);
    else
        mm_schedule_free(&collective->schedule);
}

int mm_collective_run(struct mm_collective *collective)
{
    struct mm_call *call = &collective->call;

    if (collective->recalled) {
        collective->recalled->tag = mm_comm_next_tag(call->comm);
        run_to_end(call, collective->recalled);
    } else if (call->error == MPI_SUCCESS) {
        run_planned(collective);
    } else {
        mm_schedule_free(&collective->schedule);
    }
    return call->error;
}

bool mm_share(struct mm_call *call, struct mm_group *group, enum mm_channel channel, int tag,
              const void *own, void *all, size_t size)
{
    struct mm_collective collective = {.call = *call};
    struct mm_span *blocks =
        mm_schedule_allocate(&collective.schedule, group->size, sizeof *blocks);
    struct mm_run run = {
        .engine = mm_engine(),
        .schedule = &collective.schedule,
        .world_ranks = group->world_ranks,
        .context = mm_comm_context(call->comm, channel),
        .tag = tag,
    };

    if (mm_check_memory(&collective.call, blocks) && begin_among(&collective, group)) {
        for (int rank = 0; rank < group->size; rank++)
            blocks[rank] = mm_span_cut(mm_span_of_bytes(all, 0), rank * size, size);
        mm_plan_allgather(&collective.schedule, mm_span_of_bytes(own, size), blocks);
        if (prepare(&collective.call, &run))
            run_to_end(&collective.call, &run);
    }
    mm_schedule_free(&collective.schedule);
    *call = collective.call;
    return call->error == MPI_SUCCESS;
}

/* A collective behind a request. A persistent one keeps its tag: its runs follow each other on
 * every rank, and so do their messages. */
struct task {
    struct mm_schedule schedule;
    struct mm_run run;
    MPI_Request request;
};

static void on_finished(struct mm_run *run)
{
    mm_request_finish(DG_OWNER(run, struct task, run)->request);
}

static void start_task(MPI_Request request)
{
    struct task *task = request->task;

    task->request = request;
    task->run.finished = on_finished;
    mm_run_start(&task->run);
}

static void report_task(struct mm_call *call, MPI_Request request, MPI_Status *status)
{
    (void)status;
    report(call, &((struct task *)request->task)->run);
}

static void free_task(void *context)
{
    struct task *task = context;

    mm_schedule_release_types(&task->schedule);
    mm_schedule_free(&task->schedule);
    free(task);
}

static int make_request(struct mm_collective *collective, bool persistent, MPI_Request *request)
{
    static const struct mm_task_methods methods = {
        .start = start_task, .report = report_task, .free = free_task};
    struct mm_call *call = &collective->call;
    struct task *task = NULL;

    if (request)
        *request = MPI_REQUEST_NULL;
    if (call->error == MPI_SUCCESS && mm_check_pointer(call, request, "request"))
        mm_check_memory(call, task = malloc(sizeof *task));
    if (!task) {
        mm_schedule_free(&collective->schedule);
        return call->error;
    }
    task->schedule = collective->schedule;
    task->run = run_on(call->comm, &task->schedule);
    mm_schedule_hold_types(&task->schedule);
    if (prepare(call, &task->run))
        mm_request_for_task(call, &methods, task, persistent, request);
    else
        free_task(task);
    return call->error;
}

int mm_collective_start(struct mm_collective *collective, MPI_Request *request)
{
    return make_request(collective, false, request);
}

int mm_collective_keep(struct mm_collective *collective, MPI_Info info, MPI_Request *request)
{
    if (collective->call.error == MPI_SUCCESS)
        mm_check_hints(&collective->call, info);
    return make_request(collective, true, request);
}
