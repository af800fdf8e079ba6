#include "pool.h"

#include "postoffice/letter.h"
#include "scheduler/gang.h"

struct pool pool;

WRAP(int, dg_office_send, struct dg_office *office, dg_peer to, unsigned lane,
     enum dg_format format, const void *data, size_t size, int timeout_ms, struct dg_error *error)
{
    struct dg_message message;

    if (!pool.master)
        return __real_dg_office_send(office, to, lane, format, data, size, timeout_ms, error);
    if (to == pool.deaf)
        return -EAGAIN;
    assert_int_equal(dg_message_decode(&message, data, size, NULL), 0);
    if (pool.watch)
        pool.watch(to, &message);
    dg_arena_free(&pool.last[message.type].arena);
    pool.last[message.type] = message;
    pool.counts[message.type]++;
    return 0;
}

/* A peer's key is its number. */
static void enrol(dg_peer peer, struct dg_member *member)
{
    char key[16];

    snprintf(key, sizeof key, "%u", (unsigned)peer);
    assert_int_equal(dg_store_enrol(pool.master->store, key, NULL, member, NULL), 0);
}

void open_pool(void)
{
    char state[] = "state-XXXXXX";
    const struct dg_master_options options = {mkdtemp(state), "127.0.0.1:0", .cache_mib = 1};

    dg_master_close(pool.master);
    pool = (struct pool){.user = {.role = DG_ROLE_USER, .name = "ann"}};
    stage_open();
    assert_int_equal(dg_master_open(&pool.master, &loop, &options, NULL), 0);
    enrol(USER, &pool.user);
}

void tell(dg_peer from, struct dg_message message)
{
    struct dg_letter letter = {0};

    snprintf(letter.sender_key, sizeof letter.sender_key, "%u", (unsigned)from);
    dg_session_handler.message(pool.master, from, &message, &letter);
    dg_arena_free(&message.arena);
}

static void say_list(dg_peer from, const char *format, va_list arguments) DG_PRINTF(2, 0);

static void say_list(dg_peer from, const char *format, va_list arguments)
{
    struct dg_message message;
    char *xml;

    assert_true(vasprintf(&xml, format, arguments) > 0);
    assert_int_equal(dg_message_decode(&message, xml, strlen(xml), NULL), 0);
    free(xml);
    tell(from, message);
}

void say(dg_peer from, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say_list(from, format, arguments);
    va_end(arguments);
}

const struct dg_reply *ask(const char *format, ...)
{
    const size_t replies = pool.counts[DG_MSG_REPLY];
    va_list arguments;

    va_start(arguments, format);
    say_list(USER, format, arguments);
    va_end(arguments);
    pass(0);
    if (pool.counts[DG_MSG_REPLY] == replies)
        fail_msg("%s: %s", format, pool.last[DG_MSG_ERROR].error.text);
    return &pool.last[DG_MSG_REPLY].reply;
}

void grow_pool(unsigned slaves, unsigned slots, unsigned labels)
{
    const char *words[DG_LIST_LIMIT];
    char card[16];

    for (; pool.slaves < slaves; pool.slaves++) {
        const dg_peer peer = FIRST_SLAVE + pool.slaves;
        struct dg_member member = {.role = DG_ROLE_SLAVE, .slots = slots};
        struct dg_hello hello = {.host = "h", card, slots, .level = DG_LEVEL};

        snprintf(member.name, sizeof member.name, "%0*u", DG_NAME_LIMIT, pool.slaves);
        snprintf(card, sizeof card, "%u@a", (unsigned)peer);
        for (unsigned i = 0; i < labels; i++)
            words[i] = member.name;
        hello.machine.labels = (struct dg_texts){words, labels};
        enrol(peer, &member);
        tell(peer, (struct dg_message){.type = DG_MSG_HELLO, .hello = hello});
    }
    pass(0);
    assert_int_equal(pool.counts[DG_MSG_WELCOME], slaves);
}

struct dg_pool_slave *slave_at(dg_peer peer)
{
    const struct dg_session *session = dg_map_get(&pool.master->sessions, peer);

    return session ? session->slave : NULL;
}

struct dg_job *start_gang(unsigned ranks)
{
    const struct dg_reply *reply = ask("<submit><job placement='random'><command program='p'/>"
                                       "<mpi ranks='%u'/></job></submit>",
                                       ranks);
    struct dg_job *job = dg_jobs_find(pool.master, reply->jobs.items->id);

    for (int seconds = 0; job->state != DG_JOB_RUNNING; seconds++) {
        assert_true(seconds < 10);
        pass(DG_SECOND);
    }
    return job;
}
