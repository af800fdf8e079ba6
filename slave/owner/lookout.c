#include "owner/lookout.h"

#include <stdio.h>
#include <unistd.h>

#include "machine/ticks.h"
#include "owner/sensors.h"

#define DEVICE_SEARCH_NS (30 * DG_SECOND)
#define BUSY_FULL_LOOK_NS (450 * DG_MS)
#define IDLE_FULL_LOOK_NS (15 * DG_SECOND)
#define LOAD_LINGERS_NS (5 * DG_SECOND)
#define LOAD_TRUST_NS (20 * DG_SECOND)

static bool heeds(const struct dg_lookout *lookout, enum dg_sign sign)
{
    return !(lookout->ignored >> sign & 1);
}

/* The wall clock is read only for how long ago something new was, so its jumps do no harm. */
static void note_event(struct dg_lookout *lookout, enum dg_sign sign, uint64_t now_ns,
                       time_t seconds_ago, const char *text)
{
    const uint64_t age_s = (uint64_t)DG_MAX(seconds_ago, 0);

    if (age_s < lookout->idle_after_ns / DG_SECOND)
        dg_presence_hold(lookout->presence, sign,
                         now_ns + lookout->idle_after_ns - age_s * DG_SECOND, text);
}

static void look_at_terminals(struct dg_lookout *lookout, uint64_t now_ns, time_t date)
{
    const struct dg_terminal_use use = dg_sense_terminals(lookout->root, date);
    char text[64];

    if (use.at == lookout->typed_at)
        return;
    lookout->typed_at = use.at;
    snprintf(text, sizeof text, "someone has typed in terminal %s", use.name);
    note_event(lookout, DG_SIGN_TERMINAL, now_ns, date - use.at, text);
}

static void look_at_input(struct dg_lookout *lookout, uint64_t now_ns)
{
    if (dg_input_sources_were_used(&lookout->input))
        note_event(lookout, DG_SIGN_INPUT, now_ns, 0, "the keyboard or mouse has been used");
    if (now_ns >= lookout->next_search_ns) {
        lookout->next_search_ns = now_ns + DEVICE_SEARCH_NS;
        dg_input_sources_find(&lookout->input, lookout->root);
    }
}

static void on_desktop_answer(void *context, int status, const char *output)
{
    struct dg_lookout *lookout = context;
    const bool is_in_use =
        dg_desktop_is_in_use(status == 0 ? output : "", lookout->input.count > 0);

    dg_presence_set(lookout->presence, DG_SIGN_DESKTOP, is_in_use ? "the desktop is in use" : NULL);
    lookout->news(lookout->context);
}

static void look_at_desktop(struct dg_lookout *lookout, uint64_t now_ns, time_t date)
{
    const struct dg_sessions sessions = dg_sense_sessions(lookout->root);

    if (*sessions.desktop)
        dg_inquiry_start(&lookout->desktop, sessions.desktop);
    else
        dg_presence_set(lookout->presence, DG_SIGN_DESKTOP, NULL);
    if (sessions.last_login != lookout->logged_in_at)
        note_event(lookout, DG_SIGN_DESKTOP, now_ns, date - sessions.last_login,
                   "someone has logged in");
    lookout->logged_in_at = sessions.last_login;
}

/* Telling our load from the owner's is costly. So a slave without work, once it has found the load
 * to be the owner's, takes it to be theirs for a while, unless it drops. */
static void look_at_load(struct dg_lookout *lookout, uint64_t now_ns, bool has_work)
{
    struct dg_load_sample sample = {.at_ns = now_ns,
                                    .busy = dg_ticks_of_machine(lookout->root).of_programs};
    const bool is_high = dg_load_is_high(&lookout->load, &sample);

    if (has_work || !is_high)
        lookout->load_trusted_until_ns = 0;

    const bool is_trusted = now_ns < lookout->load_trusted_until_ns;
    sample.knows_ours = has_work || (is_high && !is_trusted);
    if (sample.knows_ours)
        sample.ours = dg_sense_our_time();
    if (dg_load_is_foreign(&lookout->load, &sample))
        lookout->load_trusted_until_ns = now_ns + LOAD_TRUST_NS;
    if (now_ns < lookout->load_trusted_until_ns)
        dg_presence_hold(lookout->presence, DG_SIGN_LOAD, now_ns + LOAD_LINGERS_NS,
                         "other programs keep the processor busy");
}

void dg_lookout_open(struct dg_lookout *lookout, struct dg_loop *loop)
{
    lookout->desktop = (struct dg_inquiry){.loop = loop,
                                           .command = DG_DESKTOP_QUESTION,
                                           .answered = on_desktop_answer,
                                           .context = lookout};
    lookout->load = (struct dg_load){.ticks_per_s = (unsigned)sysconf(_SC_CLK_TCK),
                                     .cores = (unsigned)sysconf(_SC_NPROCESSORS_ONLN)};
}

void dg_lookout_look(struct dg_lookout *lookout, uint64_t now_ns, time_t date, bool has_work)
{
    const uint64_t full_look_ns = has_work ? BUSY_FULL_LOOK_NS : IDLE_FULL_LOOK_NS;

    if (heeds(lookout, DG_SIGN_TERMINAL))
        look_at_terminals(lookout, now_ns, date);
    if (heeds(lookout, DG_SIGN_INPUT))
        look_at_input(lookout, now_ns);
    if (heeds(lookout, DG_SIGN_LOAD))
        look_at_load(lookout, now_ns, has_work);
    if (lookout->full_look_ns && now_ns - lookout->full_look_ns < full_look_ns)
        return;
    lookout->full_look_ns = now_ns;
    if (heeds(lookout, DG_SIGN_BATTERY))
        dg_presence_set(lookout->presence, DG_SIGN_BATTERY,
                        dg_sense_battery(lookout->root) ? "the machine runs on its battery" : NULL);
    if (heeds(lookout, DG_SIGN_DESKTOP))
        look_at_desktop(lookout, now_ns, date);
}

void dg_lookout_close(struct dg_lookout *lookout)
{
    dg_inquiry_cancel(&lookout->desktop);
    dg_input_sources_close(&lookout->input);
}
