#include "owner/commands.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/tree.h"
#include "base/units.h"
#include "owner/control.h"

enum verb {
    STATUS,
    PAUSE,
    RESUME,
};

static const char *const verbs[] = {"status", "pause", "resume", NULL};

struct order {
    enum verb verb;
    int64_t pause_until;
};

static int check_state(const char *state, struct dg_error *error)
{
    char lock[PATH_MAX];
    const int rc = dg_path_join(lock, state, "lock", error);

    if (rc < 0 || access(lock, F_OK) == 0)
        return rc;
    if (errno == ENOENT || errno == ENOTDIR)
        return dg_error_set(error, -EINVAL, "%s is not the --state folder of a slave", state);
    return dg_error_errno(error, "cannot use %s", state);
}

static int obey(const struct order *order, const char *state, struct dg_error *error)
{
    struct dg_buffer answer = {0};
    int rc = check_state(state, error);

    if (rc < 0 ||
        (order->verb != STATUS && (rc = dg_pause_write(state, order->pause_until, error)) < 0))
        return rc;
    rc = dg_control_ask(state, &answer, error);
    if (rc == 0)
        fputs(answer.data, stdout);
    dg_buffer_free(&answer);
    if (rc != -ECONNREFUSED)
        return rc;
    if (dg_pause_read(state) > time(NULL))
        dg_error_set(error, rc, "no slave is running in %s, and one would start paused", state);
    if (order->verb == STATUS)
        return rc;
    dg_log("%s", error->text);
    return 0;
}

static int read_order(struct order *order, const struct dg_usage *usage, char **words)
{
    const int verb = dg_text_find(verbs, words[0]);
    const char *length = verb == PAUSE ? words[1] : NULL;
    const char *surplus = words[length ? 2 : 1];
    struct dg_error error;
    uint64_t ms = 0;

    if (verb < 0)
        return dg_usage_error(
            usage, "\"%.80s\" is no command: choose status, pause, resume or stop", words[0]);
    if (surplus)
        return dg_usage_error(usage, "\"%.80s\" is one word too many", surplus);
    if (length && dg_parse_duration(length, &ms, &error) < 0)
        return dg_usage_error(usage, "pause \"%.80s\": %s", length, error.text);
    if (length && ms == 0)
        return dg_usage_error(usage, "a pause must be longer than 0; to end one, use 'resume'");
    *order = (struct order){.verb = (enum verb)verb};
    if (verb == PAUSE)
        order->pause_until = length ? time(NULL) + (int64_t)(ms / 1000) + 1 : DG_PAUSED_FOR_GOOD;
    return DG_OPTIONS_GO_ON;
}

int dg_owner_command(const struct dg_usage *usage, char **words, const char *state)
{
    struct dg_arena arena = {0};
    struct order order = {0};
    struct dg_error error;
    int status = read_order(&order, usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;

    const struct dg_texts states =
        state ? (struct dg_texts){&state, 1} : dg_control_find("/proc", &arena);
    status = states.count > 0 ? DG_EXIT_SUCCESS : DG_EXIT_FAILURE;
    if (states.count == 0)
        dg_log("you have no slave running: for another account's, or one that is stopped, give "
               "--state DIR");
    for (size_t i = 0; i < states.count; i++) {
        if (i > 0)
            putchar('\n');
        if (obey(&order, states.items[i], &error) < 0)
            status = dg_log_error(&error);
    }
    dg_arena_free(&arena);
    return status;
}
