/* A slave with its keepers, or a command of the client, under a master that says what it likes.
 * The input is a name from `members`, a separator, and a script (script.h). In that, 't' is another
 * slave, 'x' and 'c' are a task (bystanders.h), '!' ends the tasks, and any other is the master.
 *
 * All that a member sends can be decoded, it writes nothing outside its folder, and no listing
 * has a control character. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/signals.h"
#include "bystanders.h"
#include "commands/commands.h"
#include "fuzz.h"
#include "protocol/home.h"
#include "protocol/search.h"
#include "script.h"
#include "slave/slave.h"
#include "stage.h"

#define CARD "mAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA@127.0.0.1:1"
#define OUTER "outer"
#define FOLDER OUTER "/member"

enum {
    MASTER = 'm',
    NEIGHBOUR = 't',
    WORD_LIMIT = 8,
};

static const struct member {
    const char *name;
    int (*command)(char **words); /* NULL for a slave */
    char *words[WORD_LIMIT];
    bool is_raw; /* it passes on what a job has printed */
} members[] = {
    {.name = "slave"},
    {"run", dg_command_run, {"-n", "2", "--output", "*", "./program"}, .is_raw = true},
    {"submit", dg_command_submit, .words = {"./program"}},
    {"dry-run", dg_command_run, .words = {"-n", "2", "--dry-run", "./program"}},
    {"wait", dg_command_wait, .words = {"1"}},
    {"logs", dg_command_logs, {"1", "--follow"}, .is_raw = true},
    {"fetch", dg_command_fetch, .words = {"1"}},
    {"cancel", dg_command_cancel, .words = {"1"}},
    {"retry", dg_command_retry, .words = {"1"}},
    {"remove", dg_command_remove, .words = {"--ended"}},
    {"jobs", dg_command_jobs, .words = {NULL}},
    {"json", dg_command_jobs, .words = {"--json"}},
    {"status", dg_command_status, .words = {"1"}},
    {"tasks", dg_command_tasks, .words = {"1"}},
    {"why", dg_command_why, .words = {"1"}},
    {"tune", dg_command_tune, .words = {"1"}},
    {"slaves", dg_command_slaves, .words = {NULL}},
    {"latency", dg_command_latency, .words = {NULL}},
    {"csv", dg_command_latency, .words = {"--csv"}},
    {"usage", dg_command_usage, .words = {NULL}},
    {"dashboard", dg_command_dashboard, .words = {NULL}},
    {"top", dg_command_top, .words = {"--once"}},
    {"doctor", dg_command_doctor, .words = {NULL}},
    {"invite", dg_command_invite, .words = {"slave"}},
    {"members", dg_command_members, .words = {NULL}},
};

static struct play {
    const struct member *member; /* NULL between inputs */
    struct dg_reader *script;
    struct dg_courier *courier;
    unsigned seconds, turns; /* that are to pass before the next event */
    bool is_turning, has_stopped;
} play;

/* The network. A peer's number is the first letter of its card. */

WRAP(int, dg_courier_open, struct dg_courier *courier, struct dg_loop *loop,
     const struct dg_office_options *options, const struct dg_courier_handler *handler,
     void *context, struct dg_error *error)
{
    play.courier = courier;
    return __real_dg_courier_open(courier, loop, options, handler, context, error);
}

WRAP(int, dg_office_introduce, struct dg_office *office, const char *card, dg_peer *peer,
     struct dg_error *error)
{
    (void)office;
    if (!strchr(card, '@'))
        return dg_error_set(error, -EINVAL, "that is no card");
    *peer = (uint8_t)*card;
    return 0;
}

WRAP(int, dg_office_use_relay, struct dg_office *office, const char *card, const char *pass,
     struct dg_error *error)
{
    (void)office, (void)card, (void)pass, (void)error;
    return 0;
}

WRAP(void, dg_search_start, struct dg_search *search, struct dg_courier *courier, const char *card,
     const char *listen)
{
    (void)search, (void)courier, (void)card, (void)listen;
}

WRAP(int, dg_office_send, struct dg_office *office, dg_peer to, unsigned lane,
     enum dg_format format, const void *data, size_t size, int timeout_ms, struct dg_error *error)
{
    struct dg_message message;

    (void)office, (void)to, (void)lane, (void)format, (void)timeout_ms, (void)error;
    require(dg_message_decode(&message, data, size, NULL) == 0);
    dg_arena_free(&message.arena);
    return 0;
}

/* The terminal. */
WRAP(ssize_t, write, int fd, const void *data, size_t size)
{
    if (!play.member || (fd != STDOUT_FILENO && fd != STDERR_FILENO))
        return __real_write(fd, data, size);
    for (size_t i = 0; i < size && !play.member->is_raw; i++)
        require(((const uint8_t *)data)[i] >= ' ' || ((const char *)data)[i] == '\n');
    return (ssize_t)size;
}

/* Returns false at the script's end. */
static bool advance(void)
{
    const struct dg_courier *courier = play.courier;

    if (play.turns > 0) {
        play.turns--;
        return true;
    }
    play.turns = SCRIPT_TURNS;
    if (play.seconds > 0) {
        play.seconds--;
        stage_move_clock(DG_SECOND);
        return true;
    }
    if (dg_reader_left(play.script) == 0)
        return false;

    struct script_event event = script_next(play.script);
    play.seconds = event.seconds;
    if (event.letter == '!')
        bystanders_end_tasks((int)dg_get_fixed(&event.bytes, 2));
    else if (event.letter == 'x')
        bystanders_speak(&event.bytes);
    else if (event.letter == 'c')
        bystanders_commit(&event.bytes);
    else if (event.letter != '+')
        script_deliver(&event,
                       event.letter == NEIGHBOUR && !play.member->command ? NEIGHBOUR : MASTER,
                       courier->handler, courier->context);
    return true;
}

static bool turn(struct dg_loop *loop)
{
    play.is_turning = true;

    const bool goes_on = stage_turn(loop);
    play.is_turning = false;
    return goes_on;
}

/* A keeper's loop takes turns with its slave's, and so one keeper runs at a time. */
WRAP(int, dg_loop_run, struct dg_loop *loop)
{
    struct dg_loop *main_loop = play.courier->loop;

    if (play.is_turning)
        return __real_dg_loop_run(loop);
    while (!play.has_stopped && turn(loop)) {
        if (loop == main_loop)
            bystanders_run_keeper();
        else if (!turn(main_loop))
            play.has_stopped = true;
        play.has_stopped = play.has_stopped || !advance();
    }
    return play.has_stopped && play.member->command ? -EINTR : 0;
}

static void run_slave(void)
{
    const struct dg_slave_options options = {".", .slots = 2, .cache_mib = 1, .dedicated = true};
    struct dg_slave *slave;
    struct dg_error error;
    struct dg_loop loop;

    dg_loop_init(&loop);
    if (dg_slave_open(&slave, &loop, &options, &error) < 0)
        fuzz_fail(__FILE__, __LINE__, error.text);
    dg_loop_run(&loop);
    dg_slave_close(slave);
    dg_loop_free(&loop);
}

static void run_member(const struct member *member)
{
    char *words[WORD_LIMIT];

    require(dg_folder_make(FOLDER, 0700, NULL) == 0 && chdir(FOLDER) == 0);
    require(dg_home_write_master(".", CARD, NULL) == 0);
    fuzz_write_file("program", "#!/bin/sh\n", 10);
    stage_open();
    if (member->command)
        member->command(memcpy(words, member->words, sizeof words));
    else
        run_slave();
    stage_close();
    bystanders_forget();
    require(chdir("../..") == 0);
    dg_tree_remove(FOLDER);
    require(rmdir(OUTER) == 0);
}

static void prepare_process(void)
{
    const int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);

    dg_process_prepare();
    require(dup2(fd, STDIN_FILENO) == STDIN_FILENO && close(fd) == 0);
    require(setenv("DESKGRID_HOME", ".", 1) == 0 && setenv("PATH", "/nonexistent", 1) == 0);
    require(setenv("NO_COLOR", "1", 1) == 0 && setenv("TERM", "dumb", 1) == 0);
}

void fuzz(struct dg_reader *input)
{
    static bool is_prepared;
    const struct dg_reader first = fuzz_until_separator(input);
    char *name = fuzz_text(&first);

    if (!is_prepared)
        prepare_process();
    is_prepared = true;
    for (const struct member *member = members; member < members + DG_LENGTH(members); member++) {
        if (strcmp(member->name, name) == 0) {
            play = (struct play){member, .script = input};
            run_member(member);
        }
    }
    play.member = NULL;
    free(name);
}
