#include "owner/schedule.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define EN_DASH "\xe2\x80\x93"

enum {
    EVERY_DAY = 0x7f,
    SHORTEST_DAY_NAME = 2,
};

static const char *const day_names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday"};

struct parser {
    struct dg_schedule *schedule;
    const char *at;
    unsigned days; /* of the present entry, as bits */
    bool has_hours;
};

static bool take(struct parser *parser, const char *word)
{
    const char *start = parser->at + strspn(parser->at, BLANKS);

    if (strncmp(start, word, strlen(word)) != 0)
        return false;
    parser->at = start + strlen(word);
    parser->at += strspn(parser->at, BLANKS);
    return true;
}

static bool take_dash(struct parser *parser)
{
    return take(parser, "-") || take(parser, EN_DASH);
}

static bool take_day(struct parser *parser, unsigned *day)
{
    size_t size = 0;

    while (isalpha((unsigned char)parser->at[size]))
        size++;
    for (*day = 0; size >= SHORTEST_DAY_NAME && *day < 7; ++*day) {
        if (strncasecmp(parser->at, day_names[*day], size) == 0) {
            parser->at += size;
            return true;
        }
    }
    return false;
}

static size_t take_digits(struct parser *parser, unsigned *number)
{
    size_t count = 0;

    for (*number = 0; count < 3 && isdigit((unsigned char)*parser->at); count++)
        *number = *number * 10 + (unsigned)(*parser->at++ - '0');
    return count;
}

static bool take_time(struct parser *parser, unsigned *minute_of_day)
{
    unsigned hour;
    unsigned minute = 0;
    const size_t digits = take_digits(parser, &hour);

    if (digits < 1 || digits > 2 || (take(parser, ":") && take_digits(parser, &minute) != 2))
        return false;
    *minute_of_day = hour * 60 + minute;
    return minute < 60 && *minute_of_day <= DG_DAY_MINUTES;
}

static void open_hours(struct parser *parser, unsigned start, unsigned end)
{
    const unsigned days = parser->days ? parser->days : EVERY_DAY;

    if (end <= start)
        end += DG_DAY_MINUTES;
    for (unsigned day = 0; day < 7; day++) {
        for (unsigned i = start; days >> day & 1 && i < end; i++) {
            const unsigned minute = (day * DG_DAY_MINUTES + i) % DG_WEEK_MINUTES;

            parser->schedule->minutes[minute / 8] |= (uint8_t)(1 << minute % 8);
        }
    }
    parser->has_hours = true;
}

static void end_entry(struct parser *parser)
{
    if (parser->days && !parser->has_hours)
        open_hours(parser, 0, DG_DAY_MINUTES);
    parser->days = 0;
    parser->has_hours = false;
}

static bool take_days(struct parser *parser)
{
    unsigned first;
    unsigned last;

    if (!take_day(parser, &first))
        return false;
    last = first;
    if (take_dash(parser) && !take_day(parser, &last))
        return false;
    if (parser->has_hours)
        end_entry(parser);
    for (; first != last; first = (first + 1) % 7)
        parser->days |= 1U << first;
    parser->days |= 1U << last;
    return true;
}

static bool take_hours(struct parser *parser)
{
    unsigned start;
    unsigned end;

    if (!take_time(parser, &start) || !take_dash(parser) || !take_time(parser, &end) ||
        start == DG_DAY_MINUTES)
        return false;
    open_hours(parser, start, end);
    return true;
}

static bool is_open(const struct dg_schedule *schedule, unsigned minute)
{
    return schedule->minutes[minute / 8] >> minute % 8 & 1;
}

int dg_schedule_parse(struct dg_schedule *schedule, const char *text, struct dg_error *error)
{
    struct parser parser = {.schedule = schedule, .at = text};
    bool is_empty = true;

    *schedule = (struct dg_schedule){0};
    take(&parser, BYTE_ORDER_MARK);
    while (*(parser.at += strspn(parser.at, BLANKS ","))) {
        const char *start = parser.at;

        if (take(&parser, ";") || take(&parser, "\n"))
            end_entry(&parser);
        else if (isdigit((unsigned char)*start) ? take_hours(&parser) : take_days(&parser))
            is_empty = false;
        else
            return dg_error_set(error, -EINVAL,
                                "cannot read \"%.20s\": write days and hours like "
                                "\"Mon-Fri 18:00-08:00; Sat,Sun\"",
                                start);
    }
    end_entry(&parser);
    return is_empty ? dg_error_set(error, -EINVAL, "name days or hours, like \"18:00-08:00\"") : 0;
}

bool dg_schedule_is_closed(const struct dg_schedule *schedule, const struct tm *now,
                           char opening[16])
{
    unsigned minute = (unsigned)(now->tm_wday * DG_DAY_MINUTES + now->tm_hour * 60 + now->tm_min);

    if (is_open(schedule, minute))
        return false;
    for (unsigned i = 0; i < DG_WEEK_MINUTES && !is_open(schedule, minute); i++)
        minute = (minute + 1) % DG_WEEK_MINUTES;
    snprintf(opening, 16, "%.3s %02u:%02u", day_names[minute / DG_DAY_MINUTES],
             minute % DG_DAY_MINUTES / 60, minute % 60);
    return true;
}
