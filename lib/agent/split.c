#include "agent/split.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define WEIGHT_LIMIT 1000
/* Of an idle host's: even a full one gets something done. */
#define LEAST_PAPER_SHARE 0.02

static int64_t least_of(const struct dg_tunable_view *partition)
{
    return (int64_t)DG_MIN(partition->least, partition->items / partition->ranks);
}

void dg_split_evenly(const struct dg_tunable_view *partition, int64_t *split)
{
    const int64_t items = (int64_t)partition->items, ranks = partition->ranks;

    for (int64_t rank = 0; rank <= ranks; rank++)
        split[rank] = rank * (items / ranks) + DG_MIN(rank, items % ranks);
}

static double sound(double weight)
{
    return isfinite(weight) && weight > 0 ? weight : 0;
}

/* The items for each unit of weight, once those who would get too few have the least. */
static double scale_of(const struct dg_tunable_view *partition, const double *weights)
{
    const double least = (double)least_of(partition);
    double scale = INFINITY;

    for (;;) {
        double items = (double)partition->items, total = 0;

        for (unsigned rank = 0; rank < partition->ranks; rank++) {
            if (sound(weights[rank]) > 0 && weights[rank] * scale >= least)
                total += weights[rank];
            else
                items -= least;
        }
        if (total == 0 || items / total >= scale)
            return scale;
        scale = items / total;
    }
}

void dg_split_by_weights(const struct dg_tunable_view *partition, const double *weights,
                         int64_t *split)
{
    const int64_t items = (int64_t)partition->items, least = least_of(partition);
    const double scale = scale_of(partition, weights);
    double reach = 0;

    /* With fewer items than ranks, programs count on the empty ranks being the last. */
    dg_split_evenly(partition, split);
    if (!isfinite(scale) || (least == 0 && partition->least > 0))
        return;
    for (unsigned rank = 1; rank < partition->ranks; rank++) {
        reach += DG_MAX(sound(weights[rank - 1]) * scale, (double)least);
        split[rank] = DG_CLAMP(llround(reach), split[rank - 1] + least,
                               items - (partition->ranks - rank) * least);
    }
}

int64_t dg_split_distance(const int64_t *from, const int64_t *to, unsigned ranks)
{
    int64_t most = 0;

    for (unsigned rank = 0; rank < ranks; rank++) {
        const int64_t kept = DG_MIN(from[rank + 1], to[rank + 1]) - DG_MAX(from[rank], to[rank]);

        most = DG_MAX(most,
                      from[rank + 1] - from[rank] + to[rank + 1] - to[rank] - 2 * DG_MAX(kept, 0));
    }
    return most;
}

void dg_split_text(const int64_t *split, unsigned ranks, char text[DG_TUNING_TEXT_SIZE])
{
    size_t size = 0;

    for (unsigned rank = 0; rank < ranks && size < DG_TUNING_TEXT_SIZE; rank++)
        size += (size_t)snprintf(text + size, DG_TUNING_TEXT_SIZE - size, "%s%" PRId64,
                                 rank > 0 ? "," : "", split[rank + 1] - split[rank]);
    if (size >= DG_TUNING_TEXT_SIZE) {
        text[DG_TUNING_TEXT_SIZE - sizeof "..."] = '\0';
        memcpy(strrchr(text, ',') + 1, "...", sizeof "...");
    }
}

double dg_paper_share(double weight, double load, double memory)
{
    return DG_MAX(1 - (weight * load + memory) / (100 * weight + 100), LEAST_PAPER_SHARE);
}

static bool read_counts(const struct dg_tunable_view *partition, const char *text, int64_t *split)
{
    int64_t left = (int64_t)partition->items;
    char *end = NULL;

    for (unsigned rank = 0; rank < partition->ranks; rank++, text = end + 1) {
        const long long count = strtoll(text, &end, 10);

        if (end == text || *end != (rank + 1 < partition->ranks ? ',' : '\0') || count > left ||
            count < least_of(partition) || (count == 0 && left > 0 && partition->least > 0))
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
        pin->weight = *rest == ':' ? strtod(rest + 1, &end) : DG_PAPER_WEIGHT;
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
                        partition->name, text, partition->ranks, least_of(partition),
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
