#include "owner/owner.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "owner/control.h"
#include "owner/lookout.h"
#include "owner/schedule.h"

/* Work must be frozen within a second, also if it starts just after a look. */
#define BUSY_LOOK_NS (250 * DG_MS)
#define BUSY_COMMAND_NS (500 * DG_MS)
#define IDLE_LOOK_NS (750 * DG_MS)

#define UNANSWERED "--idle-command has not answered yet"

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

struct dg_owner {
    struct dg_loop *loop;
    struct dg_owner_options options;
    struct dg_owner_handler handler; /* empty until it is open */
    void *context;
    char *state;
    bool is_dedicated;
    struct dg_timer timer;
    struct dg_watch control;

    int64_t paused_until;
    struct dg_schedule schedule;
    struct dg_inquiry command;
    struct dg_lookout lookout;

    struct dg_presence presence;
    enum dg_sign sign, logged_sign;
    char sign_text[DG_SIGN_TEXT_SIZE];
    unsigned advised; /* signs, as bits */
};

static bool uses_lookout(const struct dg_owner *owner)
{
    return !owner->is_dedicated && !owner->options.idle_command;
}

static void write_advice(const struct dg_owner *owner, char *text, size_t capacity)
{
    const uint64_t until_ns = owner->presence.signs[owner->sign].until_ns;
    const uint64_t left_s = (until_ns - DG_MIN(until_ns, dg_now_ns())) / DG_SECOND + 1;

    if (owner->sign == DG_SIGN_PAUSE)
        snprintf(text, capacity, "'deskgrid-slave resume' ends the pause");
    else if (owner->sign == DG_SIGN_SCHEDULE)
        snprintf(text, capacity, "start the slave with another --schedule to change that");
    else if (owner->sign == DG_SIGN_COMMAND)
        snprintf(text, capacity, "the machine is lent while the command exits with 0");
    else
        snprintf(text, capacity,
                 "the machine is lent %s%s; to lend it now, start the slave with --ignore %s, or "
                 "with --dedicated if nobody works here",
                 until_ns == DG_NEVER ? "when that ends" : "if it is left alone for ",
                 until_ns == DG_NEVER ? "" : dg_duration_text(left_s * 1000).text,
                 dg_sign_name(owner->sign));
}

static void log_change(struct dg_owner *owner)
{
    const bool was_owned = owner->logged_sign != DG_SIGN_NONE;
    char advice[256];

    if (strcmp(owner->sign_text, UNANSWERED) == 0)
        return;
    owner->logged_sign = owner->sign;
    if (owner->sign == DG_SIGN_NONE) {
        if (was_owned)
            dg_log("the owner is away: the machine is lent again");
    } else if (!(owner->advised >> owner->sign & 1)) {
        owner->advised |= 1U << owner->sign;
        write_advice(owner, advice, sizeof advice);
        dg_log("owned, since %s: %s", owner->sign_text, advice);
    } else if (!was_owned) {
        dg_log("owned, since %s", owner->sign_text);
    }
}

static void decide(void *context)
{
    struct dg_owner *owner = context;
    const enum dg_sign sign = dg_presence_sign(&owner->presence, dg_now_ns());
    const char *text = sign == DG_SIGN_NONE ? "" : owner->presence.signs[sign].text;

    if (sign == owner->sign && strcmp(text, owner->sign_text) == 0)
        return;
    owner->sign = sign;
    snprintf(owner->sign_text, sizeof owner->sign_text, "%s", text);
    if (owner->handler.changed)
        owner->handler.changed(owner->context);
    log_change(owner);
}

static void on_command_answer(void *context, int status, const char *output)
{
    struct dg_owner *owner = context;
    char text[80];

    (void)output;
    if (status == DG_INQUIRY_NO_ANSWER)
        snprintf(text, sizeof text, "--idle-command gave no answer in %d s", DG_INQUIRY_PATIENCE_S);
    else if (status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND)
        snprintf(text, sizeof text, "--idle-command cannot be run (status %d)", status);
    else
        snprintf(text, sizeof text, "--idle-command exited with %d", status);
    dg_presence_set(&owner->presence, DG_SIGN_COMMAND, status == 0 ? NULL : text);
    decide(owner);
}

static void look_at_calendar(struct dg_owner *owner, time_t date)
{
    const time_t until = (time_t)owner->paused_until;
    char text[64] = "it has been paused";
    char opening[16];
    struct tm local;

    if (owner->paused_until > date && localtime_r(&until, &local))
        strftime(text, sizeof text, "it has been paused until %Y-%m-%d %H:%M:%S", &local);
    dg_presence_set(&owner->presence, DG_SIGN_PAUSE, owner->paused_until > date ? text : NULL);
    if (!owner->options.schedule || !localtime_r(&date, &local))
        return;

    const bool is_closed = dg_schedule_is_closed(&owner->schedule, &local, opening);
    if (is_closed)
        snprintf(text, sizeof text, "its schedule lends it from %s", opening);
    dg_presence_set(&owner->presence, DG_SIGN_SCHEDULE, is_closed ? text : NULL);
}

static uint64_t rest_ns(const struct dg_owner *owner, bool has_work)
{
    if (!has_work || owner->is_dedicated)
        return IDLE_LOOK_NS;
    return owner->options.idle_command ? BUSY_COMMAND_NS : BUSY_LOOK_NS;
}

static void look(void *context)
{
    struct dg_owner *owner = context;
    const bool has_work = owner->handler.has_work && owner->handler.has_work(owner->context);
    const time_t date = time(NULL);

    look_at_calendar(owner, date);
    if (uses_lookout(owner))
        dg_lookout_look(&owner->lookout, dg_now_ns(), date, has_work);
    else if (owner->options.idle_command)
        dg_inquiry_start(&owner->command, NULL);
    decide(owner);
    dg_timer_start(owner->loop, &owner->timer, rest_ns(owner, has_work), look, owner);
}

static void describe_watch(const struct dg_owner *owner, struct dg_buffer *out)
{
    dg_buffer_printf(out, "Heeds:    pause");
    if (owner->options.schedule)
        dg_buffer_printf(out, ", --schedule");
    if (owner->options.idle_command)
        dg_buffer_printf(out, ", --idle-command");
    for (enum dg_sign sign = DG_SIGN_BATTERY; uses_lookout(owner) && sign < DG_SIGN_NONE; sign++)
        if (!(owner->options.ignored >> sign & 1))
            dg_buffer_printf(out, ", %s%s", dg_sign_name(sign),
                             sign == DG_SIGN_INPUT && owner->lookout.input.count == 0
                                 ? " (no device found)"
                                 : "");
    dg_buffer_printf(out, "\n");
}

static void describe(const struct dg_owner *owner, struct dg_buffer *out)
{
    char text[PATH_MAX];

    if (owner->sign == DG_SIGN_NONE) {
        dg_buffer_printf(out, "Machine:  lent, as %s\n",
                         owner->is_dedicated ? "it is dedicated" : "the owner is away");
    } else {
        write_advice(owner, text, sizeof text);
        dg_buffer_printf(out, "Machine:  owned, since %s\n          %s\n", owner->sign_text, text);
    }
    describe_watch(owner, out);
    snprintf(text, sizeof text, "%s", owner->state);
    dg_text_make_printable(text);
    dg_buffer_printf(out, "Folder:   %s\n", text);
    owner->handler.describe(owner->context, out);
}

static void on_visitor(void *context)
{
    struct dg_owner *owner = context;
    const int fd = accept4(owner->control.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct dg_buffer text = {0};

    if (fd < 0)
        return;
    owner->paused_until = dg_pause_read(owner->state);
    look_at_calendar(owner, time(NULL));
    decide(owner);
    describe(owner, &text);
    send(fd, text.data, text.size, MSG_NOSIGNAL);
    close(fd);
    dg_buffer_free(&text);
}

static void prepare_sensors(struct dg_owner *owner)
{
    const struct dg_owner_options *options = &owner->options;

    owner->command = (struct dg_inquiry){.loop = owner->loop,
                                         .command = options->idle_command,
                                         .environment = options->environment,
                                         .answered = on_command_answer,
                                         .context = owner};
    if (options->idle_command)
        dg_presence_set(&owner->presence, DG_SIGN_COMMAND, UNANSWERED);
    owner->lookout = (struct dg_lookout){.presence = &owner->presence,
                                         .root = "",
                                         .ignored = options->ignored,
                                         .idle_after_ns = options->idle_after_s * DG_SECOND,
                                         .news = decide,
                                         .context = owner};
    dg_lookout_open(&owner->lookout, owner->loop);
}

int dg_owner_open(struct dg_owner **out, struct dg_loop *loop, const char *state, bool is_dedicated,
                  const struct dg_owner_options *options, const struct dg_owner_handler *handler,
                  void *context, struct dg_error *error)
{
    struct dg_owner *owner = malloc(sizeof *owner);
    int rc = 0;

    if (!owner)
        return dg_error_no_memory(error);
    *owner = (struct dg_owner){
        .loop = loop,
        .options = *options,
        .context = context,
        .state = realpath(state, NULL),
        .is_dedicated = is_dedicated,
        .paused_until = dg_pause_read(state),
        .sign = DG_SIGN_NONE,
        .logged_sign = DG_SIGN_NONE,
    };
    if (!owner->state)
        rc = dg_error_errno(error, "cannot find %s", state);
    else if (options->schedule)
        rc = dg_schedule_parse(&owner->schedule, options->schedule, error);
    if (rc < 0 || (rc = dg_control_listen(state, error)) < 0) {
        dg_owner_close(owner);
        return rc;
    }
    dg_watch_start(loop, &owner->control, rc, on_visitor, owner);
    prepare_sensors(owner);
    look(owner);
    owner->handler = *handler;
    *out = owner;
    return 0;
}

const char *dg_owner_sign(const struct dg_owner *owner)
{
    return owner && owner->sign != DG_SIGN_NONE ? owner->sign_text : NULL;
}

bool dg_owner_has_child(const struct dg_owner *owner, int pid)
{
    const pid_t group = owner ? getpgid(pid) : -1;

    return group > 0 && (group == owner->command.pid || group == owner->lookout.desktop.pid);
}

void dg_owner_close(struct dg_owner *owner)
{
    if (!owner)
        return;
    dg_timer_stop(&owner->timer);
    dg_watch_close(&owner->control);
    dg_inquiry_cancel(&owner->command);
    dg_lookout_close(&owner->lookout);
    free(owner->state);
    free(owner);
}
