#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define VALUE_LIMIT 0x1p62
#define SECOND UINT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define KB_PER_MBIT 125.0

struct unit {
    uint64_t value;
    const char *names[6];
};

static const struct unit size_units[] = {
    {1, {"b", "byte", "bytes"}},
    {UINT64_C(1) << 10, {"k", "kb", "kib", "ki"}},
    {UINT64_C(1) << 20, {"m", "mb", "mib", "mi"}},
    {UINT64_C(1) << 30, {"g", "gb", "gib", "gi"}},
    {UINT64_C(1) << 40, {"t", "tb", "tib", "ti"}},
    {0},
};

static const struct unit time_units[] = {
    {1, {"ms"}},
    {SECOND, {"s", "sec", "secs", "second", "seconds"}},
    {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {DAY, {"d", "day", "days"}},
    {7 * DAY, {"w", "week", "weeks"}},
    {0},
};

static void skip_spaces(const char **text)
{
    *text += strspn(*text, " \t\r\n");
}

/* Unlike strtod, it takes no sign, exponent or "nan", and does not depend on the locale. */
static bool take_number(const char **text, double *number)
{
    double divisor = 1;
    unsigned digits = 0;

    skip_spaces(text);
    for (*number = 0; isdigit((unsigned char)**text); digits++)
        *number = *number * 10 + (*(*text)++ - '0');
    if (**text == '.') {
        for (++*text; isdigit((unsigned char)**text); digits++) {
            *number = *number * 10 + (*(*text)++ - '0');
            divisor *= 10;
        }
    }
    *number /= divisor;
    skip_spaces(text);
    return digits > 0 && *number < VALUE_LIMIT;
}

/* 0 if the next word is none of the units. */
static uint64_t take_unit(const char **text, const struct unit *units)
{
    const char *word = *text;

    while (isalpha((unsigned char)**text))
        ++*text;

    const size_t size = (size_t)(*text - word);
    skip_spaces(text);
    for (; units->value; units++)
        for (const char *const *name = units->names; *name; name++)
            if (strlen(*name) == size && strncasecmp(*name, word, size) == 0)
                return units->value;
    return 0;
}

/* What is more than nothing stays so, since 0 often means "no limit". */
static int round_off(double value, uint64_t *out, struct dg_error *error)
{
    if (value >= VALUE_LIMIT)
        return dg_error_set(error, -EINVAL, "that is too much");
    *out = value > 0 && value < 1 ? 1 : (uint64_t)(2 * value + 1) / 2;
    return 0;
}

int dg_parse_size(const char *text, uint64_t *bytes, struct dg_error *error)
{
    double number;
    const bool has_number = take_number(&text, &number);
    const bool is_bare = *text == '\0';
    const uint64_t unit = is_bare ? 1 : take_unit(&text, size_units);

    if (!has_number || unit == 0 || *text)
        return dg_error_set(error, -EINVAL, "give a size such as 512M or 1.5G");
    if (is_bare && number > 0 && number < DG_MIB)
        return dg_error_set(error, -EINVAL, "add a unit, as in %.0fM or %.0fG", number, number);
    return round_off(number * (double)unit, bytes, error);
}

/* "[DAYS-]H:MM:SS". Two parts alone could be hours or minutes, so they are refused. */
static bool read_clock(const char *text, double *ms)
{
    double days = 0;
    double hours;
    double minutes;
    double seconds;

    if (strchr(text, '-') && !(take_number(&text, &days) && *text++ == '-'))
        return false;
    if (!take_number(&text, &hours) || *text++ != ':' || !take_number(&text, &minutes) ||
        *text++ != ':' || !take_number(&text, &seconds) || *text)
        return false;
    *ms = days * DAY + hours * HOUR + minutes * MINUTE + seconds * SECOND;
    return true;
}

static bool read_parts(const char *text, double *ms)
{
    uint64_t last_unit = UINT64_MAX;
    double number;

    for (*ms = 0; take_number(&text, &number);) {
        const bool is_alone = *text == '\0' && last_unit == UINT64_MAX;
        const uint64_t unit = is_alone ? SECOND : take_unit(&text, time_units);

        if (unit == 0 || unit >= last_unit)
            return false;
        *ms += number * (double)unit;
        last_unit = unit;
        if (*text == '\0')
            return true;
    }
    return false;
}

int dg_parse_duration(const char *text, uint64_t *ms, struct dg_error *error)
{
    double value = 0;

    if (!(strchr(text, ':') ? read_clock(text, &value) : read_parts(text, &value)))
        return dg_error_set(error, -EINVAL, "give a time such as 90s, 10m, 1h30m, 7d or 1:30:00");
    return round_off(value, ms, error);
}

/* Nothing that could be taken for bytes. */
static bool means_bits(const char *unit)
{
    static const char *const spellings[] = {"", "bit", "bit/s", "bits/s"};

    for (size_t i = 0; i < DG_LENGTH(spellings); i++)
        if (strcasecmp(unit, spellings[i]) == 0)
            return true;
    return strcmp(unit, "bps") == 0 || strcmp(unit, "b/s") == 0;
}

int dg_parse_bandwidth(const char *text, unsigned *kb_per_s, struct dg_error *error)
{
    static const char prefixes[] = "kKmMgG";
    static const double mbit_of[] = {1e-3, 1, 1e3};
    double number;
    const bool has_number = take_number(&text, &number);
    const char *prefix = *text ? strchr(prefixes, *text) : NULL;

    if (!has_number || (*text && !(prefix && means_bits(text + 1))))
        return dg_error_set(error, -EINVAL,
                            "give a bandwidth in bits a second, such as 100M or 1 Gbit/s");

    const double kb = number * KB_PER_MBIT * (prefix ? mbit_of[(prefix - prefixes) / 2] : 1) + 0.5;
    if (kb < 1 || kb > INT32_MAX)
        return dg_error_set(error, -EINVAL, "give a bandwidth from 8k to 17000G");
    *kb_per_s = (unsigned)kb;
    return 0;
}

struct dg_amount dg_size_text(uint64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct dg_amount amount;
    double value = (double)bytes;
    size_t unit = 0;

    for (; value >= 1023.5; unit++)
        value /= 1024;
    snprintf(amount.text, sizeof amount.text, "%.*f %s", unit > 0 && value < 9.95, value,
             names[unit]);
    return amount;
}

struct dg_amount dg_duration_text(uint64_t ms)
{
    static const struct {
        uint64_t value;
        const char *name;
    } units[] = {{DAY, "d"}, {HOUR, "h"}, {MINUTE, "min"}, {SECOND, "s"}};
    struct dg_amount amount;
    size_t unit = 0;

    while (unit + 1 < DG_LENGTH(units) && ms < units[unit].value)
        unit++;

    const uint64_t whole = ms / units[unit].value;
    const uint64_t rest = ms % units[unit].value;
    if (ms > 0 && ms < SECOND)
        snprintf(amount.text, sizeof amount.text, "%u ms", (unsigned)ms);
    else if (ms < 10 * SECOND && rest >= 100)
        snprintf(amount.text, sizeof amount.text, "%u.%u s", (unsigned)whole, (unsigned)rest / 100);
    else if (ms < MINUTE || rest < units[unit + 1].value)
        snprintf(amount.text, sizeof amount.text, "%" PRIu64 " %s", whole, units[unit].name);
    else
        snprintf(amount.text, sizeof amount.text, "%" PRIu64 " %.3s %u %.3s", whole,
                 units[unit].name, (unsigned)(rest / units[unit + 1].value) % 60,
                 units[unit + 1].name);
    return amount;
}

struct dg_amount dg_rate_text(double per_s)
{
    static const char *const names[] = {"s", "min", "h"};
    struct dg_amount amount;
    double value = per_s;
    size_t unit = 0;

    for (; value < 1 && unit + 1 < DG_LENGTH(names); unit++)
        value *= 60;
    snprintf(amount.text, sizeof amount.text, "%.*f/%s", value < 9.95, value, names[unit]);
    return amount;
}
