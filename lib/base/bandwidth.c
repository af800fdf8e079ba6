#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"

#define KB_PER_MBIT 125.0

/* Nothing that could be taken for bytes. */
static bool means_bits(const char *unit)
{
    static const char *const spellings[] = {"", "bit", "bit/s", "bits/s"};

    for (size_t i = 0; i < DG_LENGTH(spellings); i++)
        if (strcasecmp(unit, spellings[i]) == 0)
            return true;
    return strcmp(unit, "bps") == 0 || strcmp(unit, "b/s") == 0;
}

/* In any locale. NULL unless the text starts with a decimal number. */
static const char *read_decimal(const char *text, double *value)
{
    const size_t whole = strspn(text, "0123456789");
    const size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;
    double worth = 1;

    *value = 0;
    for (size_t i = 0; i < whole; i++)
        *value = *value * 10 + (text[i] - '0');
    for (size_t i = 1; i <= fraction; i++)
        *value += (text[whole + i] - '0') * (worth /= 10);
    return whole + fraction > 0 ? text + whole + (fraction > 0 ? fraction + 1 : 0) : NULL;
}

int dg_parse_bandwidth(const char *text, unsigned *kb_per_s, struct dg_error *error)
{
    static const char prefixes[] = "kKmMgG";
    static const double mbit_of[] = {1e-3, 1, 1e3};
    double number;
    const char *unit = read_decimal(text + strspn(text, " "), &number);
    const char *prefix = unit && *(unit += strspn(unit, " ")) ? strchr(prefixes, *unit) : NULL;

    if (!unit || (*unit && !(prefix && means_bits(unit + 1))))
        return dg_error_set(error, -EINVAL,
                            "give a bandwidth in bits a second, such as 100M or 1 Gbit/s");

    const double kb = number * KB_PER_MBIT * (prefix ? mbit_of[(prefix - prefixes) / 2] : 1) + 0.5;
    if (kb < 1 || kb > INT32_MAX)
        return dg_error_set(error, -EINVAL, "give a bandwidth from 8k to 17000G");
    *kb_per_s = (unsigned)kb;
    return 0;
}
