#include "owner/presence.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"

#define SEPARATORS ", ;\t\r\n"

/* Half a core; on a large machine more, since each of our processes is rounded to a tick. */
#define BUSY_CORES 0.5
#define BUSY_PART 0.03

enum {
    /* One sample may be a blip, or have missed a process of ours that was just ending. */
    CONVINCING_STREAK = 2,
};

static const char *const names[DG_SIGN_NONE] = {
    [DG_SIGN_BATTERY] = "battery", [DG_SIGN_INPUT] = "input", [DG_SIGN_TERMINAL] = "terminal",
    [DG_SIGN_DESKTOP] = "desktop", [DG_SIGN_LOAD] = "load",
};

void dg_presence_hold(struct dg_presence *presence, enum dg_sign sign, uint64_t until_ns,
                      const char *text)
{
    if (until_ns < presence->signs[sign].until_ns)
        return;
    presence->signs[sign].until_ns = until_ns;
    snprintf(presence->signs[sign].text, sizeof presence->signs[sign].text, "%s", text);
}

void dg_presence_set(struct dg_presence *presence, enum dg_sign sign, const char *text)
{
    if (text)
        dg_presence_hold(presence, sign, DG_NEVER, text);
    else if (presence->signs[sign].until_ns == DG_NEVER)
        presence->signs[sign].until_ns = 0;
}

enum dg_sign dg_presence_sign(const struct dg_presence *presence, uint64_t now_ns)
{
    enum dg_sign sign = 0;

    while (sign < DG_SIGN_NONE && presence->signs[sign].until_ns <= now_ns)
        sign++;
    return sign;
}

const char *dg_sign_name(enum dg_sign sign)
{
    return names[sign];
}

int dg_parse_signs(const char *text, unsigned *bits, struct dg_error *error)
{
    text += strspn(text, SEPARATORS);
    do {
        const size_t size = strcspn(text, SEPARATORS);
        enum dg_sign sign = DG_SIGN_BATTERY;

        while (sign < DG_SIGN_NONE &&
               (strlen(names[sign]) != size || strncasecmp(text, names[sign], size) != 0))
            sign++;
        if (sign == DG_SIGN_NONE)
            return dg_error_set(error, -EINVAL,
                                "choose from battery, input, terminal, desktop and load");
        *bits |= 1U << sign;
        text += size + strspn(text + size, SEPARATORS);
    } while (*text);
    return 0;
}

static bool is_much(const struct dg_load *load, const struct dg_load_sample *sample, double ticks)
{
    const double seconds = (double)(sample->at_ns - load->last.at_ns) / (double)DG_SECOND;

    return ticks > seconds * load->ticks_per_s * DG_MAX(BUSY_CORES, BUSY_PART * load->cores);
}

bool dg_load_is_high(const struct dg_load *load, const struct dg_load_sample *sample)
{
    return load->last.at_ns > 0 &&
           is_much(load, sample, (double)sample->busy - (double)load->last.busy);
}

bool dg_load_is_foreign(struct dg_load *load, const struct dg_load_sample *sample)
{
    const struct dg_load_sample *last = &load->last;
    const double foreign =
        (double)sample->busy - (double)last->busy - ((double)sample->ours - (double)last->ours);

    /* If ours has gone down, a process has taken its time with it, and the sample tells nothing. */
    if (!last->knows_ours || !sample->knows_ours)
        load->streak = 0;
    else if (sample->ours >= last->ours)
        load->streak = is_much(load, sample, foreign) ? load->streak + 1 : 0;
    load->last = *sample;
    return load->streak >= CONVINCING_STREAK;
}
