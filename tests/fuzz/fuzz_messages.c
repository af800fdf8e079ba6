/* Lists of control messages. Each that decodes must read back the same when it is written. It then
 * goes to whatever takes it outside the master: the agents, a download, or the rules for jobs. */
#include <unistd.h>

#include "agent/host.h"
#include "agent/process.h"
#include "agent/profiler.h"
#include "fuzz.h"
#include "protocol/hash.h"
#include "protocol/rules.h"
#include "protocol/transfer.h"

enum {
    RANKS = 3,
};

struct readers {
    struct dg_host_agent *host;
    struct dg_profiler *profiler;
    struct dg_process_agent process;
    struct dg_message job; /* whose files are being downloaded */
    struct dg_download *download;
};

/* One attribute fills both fields, and a writer may set only one. */
static void leave_rank_to_summary(struct dg_message *message)
{
    if (message->type == DG_MSG_SUMMARY)
        message->rank = 0;
}

static void check_round_trip(const struct dg_message *message)
{
    struct dg_buffer first = {0}, second = {0};
    struct dg_message again;

    require(dg_message_encode(message, &first) == 0);
    require(dg_message_decode(&again, first.data, first.size, NULL) == 0);
    leave_rank_to_summary(&again);
    require(dg_message_encode(&again, &second) == 0);
    require(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
    dg_arena_free(&again.arena);
    dg_buffer_free(&first);
    dg_buffer_free(&second);
}

static void check_json(const struct dg_message *message)
{
    struct dg_buffer json = {0};

    dg_record_write_json(&json, dg_message_schema(message->type), message);
    for (size_t i = 0; i < json.size; i++)
        require((uint8_t)json.data[i] >= ' ' || json.data[i] == '\n');
    dg_buffer_free(&json);
}

static void send_nowhere(void *context, const struct dg_message *message)
{
    (void)context;
    check_round_trip(message);
}

static void end_download(struct readers *readers)
{
    dg_download_free(readers->download);
    readers->download = NULL;
    dg_arena_free(&readers->job.arena);
}

/* All the files go to one path, which must end up with the content of the last. */
static void step_download(struct readers *readers, const struct dg_message *chunk)
{
    const struct dg_files *files = &readers->job.submit.spec.files;
    struct dg_error error = {0};
    char hash[DG_HASH_TEXT_SIZE];
    uint64_t size;
    const int rc = dg_download_step(readers->download, chunk, &error);

    if (rc == -EINPROGRESS)
        return;
    if (fuzz_succeeds(rc, &error) && files->count > 0 && files->items[files->count - 1].hash)
        require(dg_hash_file("file", hash, &size, NULL) == 0 &&
                strcmp(hash, files->items[files->count - 1].hash) == 0);
    unlink("file");
    end_download(readers);
}

static void take_job(struct readers *readers, struct dg_message *message)
{
    const struct dg_files *files = &message->submit.spec.files;
    struct dg_error error = {0};

    if (!fuzz_succeeds(dg_check_job(&message->submit.spec, &error), &error))
        return;
    end_download(readers);
    readers->job = *message;
    readers->job.arena = dg_arena_take(&message->arena);
    readers->download = dg_download_new(0, (struct dg_outlet){send_nowhere, NULL});
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].hash)
            dg_download_add(readers->download, &files->items[i], "file", 0600);
    step_download(readers, NULL);
}

static void take_digest(struct readers *readers, const struct dg_digest *digest)
{
    struct dg_message reply = {.type = DG_MSG_REPLY};
    struct dg_profile profile = {0};

    for (size_t i = 0; i < digest->summaries.count; i++)
        if (digest->summaries.items[i].rank < RANKS)
            dg_profiler_hear(readers->profiler, "ash", digest->host, &digest->summaries.items[i]);
    dg_profiler_view(readers->profiler, &reply.arena, &profile);
    reply.reply = (struct dg_reply){.profiles = {&profile, 1}};
    check_round_trip(&reply);
    dg_arena_free(&reply.arena);
}

static void take_summary(struct readers *readers, unsigned seat, struct dg_message *message)
{
    struct dg_message advice = {.type = DG_MSG_ADVICE};

    message->summary.rank = seat;
    dg_host_agent_hear(readers->host, seat, message);
    dg_host_agent_sense(readers->host, 1.5, 2, 50);
    if (dg_host_agent_advise(readers->host, seat, &advice.advice))
        check_round_trip(&advice);

    const struct dg_digest digest = dg_host_agent_digest(readers->host);
    take_digest(readers, &digest);
}

static void take_pins(struct readers *readers, struct dg_message *message)
{
    const struct dg_tunable_views tunables = dg_profiler_tunables(readers->profiler, "rows");
    const struct dg_named_values *pins = &message->tune.pins;
    struct dg_error error = {0};
    struct dg_pin parsed;

    for (size_t i = 0; i < pins->count; i++) {
        const struct dg_named_value *pin = &pins->items[i];
        const int index = dg_tunable_find(&tunables, pin->name, &error);

        if (fuzz_succeeds(index, &error))
            fuzz_succeeds(dg_pin_parse(&tunables.items[index], pin->value, &parsed, NULL, &error),
                          &error);
    }
    dg_host_agent_pin(readers->host, message);
}

static void take_advice(struct dg_process_agent *agent, const struct dg_advice *advice)
{
    dg_process_agent_obey(agent, advice);
    dg_process_agent_look(agent, &(struct dg_look){1e6, 1e6, 1e6, 1e6, .busy_ns = 1e6});
    for (const struct dg_tunable *tunable = agent->tunables;
         tunable < agent->tunables + agent->tunable_count; tunable++)
        require(tunable->in_use >= tunable->view.low && tunable->in_use <= tunable->view.high);
}

static void take(struct readers *readers, unsigned seat, struct dg_message *message)
{
    leave_rank_to_summary(message);
    check_round_trip(message);
    check_json(message);
    if (message->type == DG_MSG_SUBMIT)
        take_job(readers, message);
    else if (message->type == DG_MSG_CHUNK && readers->download)
        step_download(readers, message);
    else if (message->type == DG_MSG_FETCH)
        dg_serve_fetch(message, "served", (struct dg_outlet){send_nowhere, NULL});
    else if (message->type == DG_MSG_SUMMARY)
        take_summary(readers, seat, message);
    else if (message->type == DG_MSG_DIGEST)
        take_digest(readers, &message->digest);
    else if (message->type == DG_MSG_TUNE)
        take_pins(readers, message);
    else if (message->type == DG_MSG_ADVICE)
        take_advice(&readers->process, &message->advice);
}

void fuzz(struct dg_reader *input)
{
    struct readers readers = {dg_host_agent_new(RANKS), dg_profiler_new(RANKS),
                              .process = {~0U, 0, RANKS, .has_host_agent = true}};

    if (access("served", F_OK) < 0)
        fuzz_write_file("served", fuzz_pattern(), 1000);
    dg_process_agent_declare(&readers.process,
                             &(struct dg_tunable_view){"a", DG_TIER_HOST, DG_TUNABLE_NUMBER,
                                                       .low = 1, .high = 64, .value = 8});
    while (dg_reader_left(input) > 0) {
        struct dg_reader part = fuzz_until_separator(input);
        const unsigned seat = fuzz_below(&part, RANKS);
        struct dg_error error = {0};
        struct dg_message message;

        if (fuzz_succeeds(dg_message_decode(&message, part.at, dg_reader_left(&part), &error),
                          &error)) {
            take(&readers, seat, &message);
            dg_arena_free(&message.arena);
        }
    }
    end_download(&readers);
    dg_host_agent_free(readers.host);
    dg_profiler_free(readers.profiler);
}
