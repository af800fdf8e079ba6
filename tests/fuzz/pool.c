#include "pool.h"

#include <stdio.h>
#include <unistd.h>

#include "base/tree.h"
#include "fuzz.h"
#include "script.h"
#include "stage.h"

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

static void start_master(void)
{
    const struct dg_master_options options = {POOL_STATE, "127.0.0.1:0", .cache_mib = 1};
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

static void restart_master(void)
{
    /* Another program may have taken the port meanwhile. */
    dg_store_set_setting(master->store, "listen", "127.0.0.1:0");
    dg_master_take_turn(master);
    dg_master_close(master);
    start_master();
}

void pool_open(void)
{
    stage_open();
    dg_loop_init(&loop);
    start_master();
    enrol_peers();
}

struct dg_master *pool_master(void)
{
    return master;
}

void pool_let_pass(uint64_t ns)
{
    stage_move_clock(ns);
    for (int i = 0; i < SCRIPT_TURNS; i++)
        stage_turn(&loop);
}

void pool_play(struct dg_reader *script)
{
    while (dg_reader_left(script) > 0) {
        struct script_event event = script_next(script);

        for (size_t who = 0; who < DG_LENGTH(peers); who++)
            if (event.letter == *peers[who].key)
                script_deliver(&event, who + 1, &dg_session_handler, master);
        while (event.seconds-- > 0)
            pool_let_pass(DG_SECOND);
        if (event.letter == '!')
            restart_master();
        pool_let_pass(0);
    }
}

void pool_close(void)
{
    dg_master_close(master);
    dg_loop_free(&loop);
    stage_close();
    dg_tree_remove(POOL_STATE);
}
