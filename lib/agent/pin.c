#include "agent/pin.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agent/split.h"

/* How much more the paper's rule weighs the processors' load than the memory in use. */
#define DEFAULT_WEIGHT 4.0
#define WEIGHT_LIMIT 1000

static bool read_counts(const struct dg_tunable_view *partition, const char *text, int64_t *split)
{
    int64_t left = (int64_t)partition->items;
    char *end = NULL;

    for (unsigned rank = 0; rank < partition->ranks; rank++, text = end + 1) {
        const long long count = strtoll(text, &end, 10);

        if (end == text || *end != (rank + 1 < partition->ranks ? ',' : '\0') || count > left ||
            count < dg_split_least(partition) || (count == 0 && left > 0 && partition->least > 0))
            return false;
        left -= count;
        if (split)
            split[rank + 1] = (int64_t)partition->items - left;
    }
    if (split)
        split[0] = 0;
    return left == 0;
}

static int parse_split(const struct dg_tunable_view *partition, const char *text,
                       struct dg_pin *pin, int64_t *split, struct dg_error *error)
{
    char *end = NULL;

    if (strcasecmp(text, "even") == 0) {
        if (split)
            dg_split_evenly(partition, split);
        return 0;
    }
    if (strncasecmp(text, "paper", strlen("paper")) == 0) {
        const char *rest = text + strlen("paper");

        pin->kind = DG_PIN_PAPER;
        pin->weight = *rest == ':' ? strtod(rest + 1, &end) : DEFAULT_WEIGHT;
        if (!*rest ||
            (end && end > rest + 1 && !*end && pin->weight >= 0 && pin->weight <= WEIGHT_LIMIT))
            return 0;
    } else if (read_counts(partition, text, NULL)) {
        read_counts(partition, text, split);
        return 0;
    }
    return dg_error_set(error, -EINVAL,
                        "%s cannot be '%.40s': give auto, even, paper, paper:WEIGHT, or %u counts "
                        "of at least %" PRId64 " that add up to %" PRIu64 ", with commas",
                        partition->name, text, partition->ranks, dg_split_least(partition),
                        partition->items);
}

static int parse_variant(const struct dg_tunable_view *choice, const char *text, struct dg_pin *pin,
                         struct dg_error *error)
{
    struct dg_buffer known = {0};

    for (size_t i = 0; i < choice->variants.count; i++) {
        if (strcasecmp(choice->variants.items[i], text) == 0) {
            pin->value = (int)i;
            return 0;
        }
    }
    for (size_t i = 0; i < choice->variants.count; i++)
        dg_buffer_printf(&known, "%s%s", i > 0 ? ", " : "", choice->variants.items[i]);
    dg_error_set(error, -EINVAL, "%s cannot be '%.40s': give %s or auto", choice->name, text,
                 known.data ? known.data : "a variant");
    dg_buffer_free(&known);
    return -EINVAL;
}

int dg_pin_parse(const struct dg_tunable_view *tunable, const char *text, struct dg_pin *pin,
                 int64_t *split, struct dg_error *error)
{
    char *end;

    *pin = (struct dg_pin){.kind = strcasecmp(text, "auto") == 0 ? DG_PIN_AUTO : DG_PIN_VALUE};
    if (pin->kind == DG_PIN_AUTO)
        return 0;
    if (tunable->kind == DG_TUNABLE_CHOICE)
        return parse_variant(tunable, text, pin, error);
    if (tunable->kind == DG_TUNABLE_PARTITION && tunable->ranks > 0)
        return parse_split(tunable, text, pin, split, error);

    const long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < tunable->low || value > tunable->high)
        return dg_error_set(error, -EINVAL,
                            "%s cannot be '%.40s': give a whole number from %d to %d, or auto",
                            tunable->name, text, tunable->low, tunable->high);
    pin->value = (int)value;
    return 0;
}

int dg_tunable_find(const struct dg_tunable_views *tunables, const char *name,
                    struct dg_error *error)
{
    struct dg_buffer known = {0};

    for (size_t i = 0; i < tunables->count; i++)
        if (strcasecmp(tunables->items[i].name, name) == 0)
            return (int)i;
    for (size_t i = 0; i < tunables->count; i++)
        dg_buffer_printf(&known, "%s%s", i > 0 ? ", " : "", tunables->items[i].name);
    dg_error_set(error, -EINVAL, "there is no tunable '%.40s': the program has %s", name,
                 known.data ? known.data : "none");
    dg_buffer_free(&known);
    return -EINVAL;
}

void dg_value_text(const struct dg_tunable_view *tunable, int value, char text[DG_TUNING_TEXT_SIZE])
{
    if (value >= 0 && (size_t)value < tunable->variants.count)
        snprintf(text, DG_TUNING_TEXT_SIZE, "%s", tunable->variants.items[value]);
    else
        snprintf(text, DG_TUNING_TEXT_SIZE, "%d", value);
}
