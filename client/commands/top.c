#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "commands/commands.h"
#include "commands/common.h"
#include "protocol/cards.h"
#include "views/table.h"
#include "views/top.h"

#define ENDLESS_OUTAGE_NS (DG_NEVER / 4)
#define LATE_NS (3 * DG_SECOND)

enum {
    DEFAULT_INTERVAL_MS = 1000,
    LEAST_INTERVAL_MS = 100,
    LONGEST_INTERVAL_MS = 3600 * 1000,
    JOB_LIMIT = 200,
};

struct top {
    uint64_t interval_ms;
    bool is_once;

    struct dg_client *client;
    struct dg_screen screen;
    struct dg_timer poll, redraw;
    enum dg_message_type question; /* the last: slaves and jobs take turns */
    struct dg_message slaves, jobs;
    struct dg_rates rates;
    uint64_t heard_ns; /* when both were last answered; 0 until then */
};

static void write_scene(const struct top *top, const char *note, struct dg_screen_size size,
                        struct dg_buffer *out)
{
    const time_t now = time(NULL);
    char title[DG_CARD_SIZE + 128];
    char clock[16] = "";
    struct tm local;

    if (localtime_r(&now, &local))
        strftime(clock, sizeof clock, "%T", &local);
    snprintf(title, sizeof title, "%s  %sPool at %s", clock, note,
             dg_card_addresses(top->client->card));
    dg_write_top(out,
                 &(struct dg_top_scene){title, top->slaves.reply.slaves, top->jobs.reply.jobs,
                                        &top->rates, (uint64_t)now},
                 size);
}

static void redraw(void *context)
{
    struct top *top = context;
    const uint64_t silence_ns = dg_now_ns() - top->heard_ns;
    struct dg_buffer text = {0};
    char note[80] = "q quits.  ";

    if (top->heard_ns == 0)
        return;
    if (silence_ns > top->interval_ms * DG_MS + LATE_NS)
        snprintf(note, sizeof note, "NO ANSWER for %s; still trying.  ",
                 dg_duration_text(silence_ns / DG_SECOND * 1000).text);
    write_scene(top, note, dg_screen_size(STDOUT_FILENO), &text);
    if (!text.failed)
        dg_screen_show(text.data);
    dg_buffer_free(&text);
    dg_timer_start(&top->client->loop, &top->redraw, DG_SECOND + DG_SECOND / 10, redraw, top);
}

static void quit(void *context)
{
    dg_loop_stop(&((struct top *)context)->client->loop);
}

static void ask_for_slaves(void *context)
{
    struct top *top = context;

    dg_timer_stop(&top->poll);
    top->question = DG_MSG_SLAVES;
    dg_client_send(top->client, &(struct dg_message){.type = top->question});
}

static void hear(void *context, struct dg_message *message)
{
    struct top *top = context;
    struct dg_message *kept = top->question == DG_MSG_SLAVES ? &top->slaves : &top->jobs;

    if (message->type != DG_MSG_REPLY)
        return;
    dg_arena_free(&kept->arena);
    *kept = (struct dg_message){.reply = message->reply, .arena = dg_arena_take(&message->arena)};
    if (top->question == DG_MSG_SLAVES) {
        top->question = DG_MSG_JOBS;
        dg_client_send(top->client,
                       &(struct dg_message){.type = top->question, .jobs = {.limit = JOB_LIMIT}});
        return;
    }
    top->heard_ns = dg_now_ns();
    dg_rates_update(&top->rates, &kept->reply.jobs, top->heard_ns);
    if (top->is_once) {
        quit(top);
        return;
    }
    redraw(top);
    dg_timer_start(&top->client->loop, &top->poll, top->interval_ms * DG_MS, ask_for_slaves, top);
}

static int converse(struct top *top, uint64_t outage_ns, struct dg_error *error)
{
    const struct dg_conversation conversation = {
        .begin = ask_for_slaves, .hear = hear, .context = top, .outage_ns = outage_ns};

    return dg_client_converse(top->client, &conversation, error);
}

static int print_once(struct top *top, struct dg_error *error)
{
    struct dg_buffer text = {0};
    const int rc = converse(top, DG_SHORT_OUTAGE_NS, error);

    if (rc < 0)
        return rc;
    write_scene(top, "", (struct dg_screen_size){SIZE_MAX, SIZE_MAX}, &text);
    return dg_print(&text, error);
}

static int show_live(struct top *top, struct dg_error *error)
{
    top->screen = (struct dg_screen){.redraw = redraw, .quit = quit, .context = top};
    dg_client_on_notice(top->client, NULL, NULL); /* the title tells of an outage */

    int rc = dg_screen_open(&top->screen, &top->client->loop, error);
    if (rc == 0)
        rc = converse(top, ENDLESS_OUTAGE_NS, error);
    dg_screen_close(&top->screen);
    dg_timer_stop(&top->poll);
    dg_timer_stop(&top->redraw);
    return rc;
}

static int watch(struct dg_client *client, void *context, struct dg_error *error)
{
    struct top *top = context;

    top->client = client;

    const int rc = top->is_once ? print_once(top, error) : show_live(top, error);
    dg_arena_free(&top->slaves.arena);
    dg_arena_free(&top->jobs.arena);
    dg_rates_free(&top->rates);
    return rc;
}

int dg_command_top(char **words)
{
    struct top top = {DEFAULT_INTERVAL_MS, .is_once = !dg_is_screen(STDOUT_FILENO)};
    const struct dg_option options[] = {
        dg_duration_option("--interval", "between updates (default: 1s)", &top.interval_ms),
        {"--once", .help = "print one snapshot, as it does into a pipe", .flag = &top.is_once},
        {0},
    };
    const struct dg_usage usage = {
        "deskgrid top", "[OPTION]...",
        "Shows the slaves, their slots and your jobs, live; for the admin, everyone's. q quits.",
        options, .operands = 0};
    const int status = dg_options_parse(&usage, words);

    if (status != DG_OPTIONS_GO_ON)
        return status;
    if (top.interval_ms < LEAST_INTERVAL_MS || top.interval_ms > LONGEST_INTERVAL_MS)
        return dg_usage_error(&usage, "--interval is from 100ms to 1h");
    return dg_perform(watch, &top);
}
