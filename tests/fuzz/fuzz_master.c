/* A master, with its state on disk, and six peers who say what they like. Each message follows its
 * sender's letter, as in `peers`. With no message, the sender's connection ends; '+' lets some
 * seconds pass, and '!' restarts the master.
 *
 * A stranger gets only errors, no user is shown another's job, and the master can always read back
 * what it has stored. */
#include <stdio.h>
#include <unistd.h>

#include "base/tree.h"
#include "fuzz.h"
#include "master/internal.h"
#include "postoffice/letter.h"
#include "stage.h"

#define STATE "state"

enum {
    TURNS = 5, /* of the loop, after each event */
};

/* Their keys are their letters. */
static const struct peer {
    char key[2];
    enum dg_role role;
    const char *name; /* NULL for a stranger */
} peers[] = {
    {"A", DG_ROLE_ADMIN, DG_ADMIN_NAME}, {"a", DG_ROLE_USER, "ann"},  {"b", DG_ROLE_USER, "bob"},
    {"s", DG_ROLE_SLAVE, "ash"},         {"t", DG_ROLE_SLAVE, "elm"}, {"x", DG_ROLE_USER, NULL},
};

static struct dg_loop loop;
static struct dg_master *master;

WRAP(int, dg_office_send, struct dg_office *office, dg_peer to, unsigned lane,
     enum dg_format format, const void *data, size_t size, int timeout_ms, struct dg_error *error)
{
    struct dg_message message;

    (void)office, (void)lane, (void)format, (void)timeout_ms, (void)error;
    if (to == DG_ANYONE)
        return -ENOENT;
    require(to <= DG_LENGTH(peers) && dg_message_decode(&message, data, size, NULL) == 0);

    const struct peer *peer = &peers[to - 1];
    require(peer->name || message.type == DG_MSG_ERROR);
    if (message.type == DG_MSG_REPLY && peer->role != DG_ROLE_ADMIN) {
        require(peer->role == DG_ROLE_USER && !message.reply.token);
        for (size_t i = 0; i < message.reply.jobs.count; i++)
            require(strcmp(message.reply.jobs.items[i].user, peer->name) == 0);
    }
    dg_arena_free(&message.arena);
    return 0;
}

/* The search has a target of its own, and would take most of the time. */
WRAP(int, dg_place, const struct dg_hosts *hosts, const struct dg_plan *plan,
     const struct dg_place_options *options, size_t *host_of, struct dg_error *error)
{
    struct dg_place_options brief = *options;

    brief.iterations = 100;
    return __real_dg_place(hosts, plan, &brief, host_of, error);
}

WRAP(int, posix_fallocate, int fd, off_t offset, off_t size)
{
    return ftruncate(fd, offset + size);
}

static void stop_loop(void *context)
{
    dg_loop_stop(context);
}

static void let_pass(uint64_t ns)
{
    stage_move_clock(ns);
    for (int i = 0; i < TURNS; i++) {
        struct dg_timer timer = {0};

        dg_timer_start(&loop, &timer, 0, stop_loop, &loop);
        stage_move_clock(DG_US);
        require(dg_loop_run(&loop) == 0);
    }
}

static void start_master(void)
{
    const struct dg_master_options options = {STATE, "127.0.0.1:0", .cache_mib = 1};
    struct dg_error error;
    const int rc = dg_master_open(&master, &loop, &options, &error);

    if (rc < 0)
        fuzz_fail(__FILE__, __LINE__, error.text);
}

static void enrol_peers(void)
{
    for (const struct peer *peer = peers; peer->name; peer++) {
        struct dg_member member = {.role = peer->role, .slots = 1};

        snprintf(member.name, sizeof member.name, "%s", peer->name);
        require(dg_store_enrol(master->store, peer->key, NULL, &member, NULL) == 0);
    }
}

static void hear(size_t who, const struct dg_reader *bytes)
{
    struct dg_letter letter = {.sender_key = {*peers[who].key}};
    struct dg_message message;
    struct dg_error error;

    if (dg_reader_left(bytes) == 0) {
        dg_session_handler.gone(master, who + 1, who % 2 ? -ECONNRESET : -EHOSTUNREACH);
    } else if (dg_message_decode(&message, bytes->at, dg_reader_left(bytes), &error) < 0) {
        dg_session_handler.garbled(master, who + 1, &error, &letter);
    } else {
        dg_session_handler.message(master, who + 1, &message, &letter);
        dg_arena_free(&message.arena);
    }
}

static void restart_master(void)
{
    /* Another program may have taken the port meanwhile. */
    dg_store_set_setting(master->store, "listen", "127.0.0.1:0");
    dg_master_take_turn(master);
    dg_master_close(master);
    start_master();
}

void fuzz(struct dg_reader *input)
{
    stage_open();
    dg_loop_init(&loop);
    start_master();
    enrol_peers();
    while (dg_reader_left(input) > 0) {
        struct dg_reader event = fuzz_until_separator(input);
        const unsigned letter = fuzz_below(&event, 256);

        for (size_t who = 0; who < DG_LENGTH(peers); who++)
            if (letter == (uint8_t)*peers[who].key)
                hear(who, &event);
        for (unsigned seconds = letter == '+' ? fuzz_below(&event, 48) : 0; seconds > 0; seconds--)
            let_pass(DG_SECOND);
        if (letter == '!')
            restart_master();
        let_pass(0);
    }
    dg_master_close(master);
    dg_loop_free(&loop);
    stage_close();
    dg_tree_remove(STATE);
}
