#include "postoffice/compression/chooser.h"

#include <string.h>

#include "base/clock.h"
#include "base/macros.h"

#define FIRST_SKIP (16 * DG_KIB)
#define SKIP_LIMIT (4 * DG_MIB)
#define STARVATION_LIMIT 6
/* Until the link has been filled once, it is taken to carry this much each round trip. */
#define GUESSED_FLIGHT 65536.0
#define EXPANSION_COST 1.3 /* with the receiver's work, as a multiple of the sender's */
#define LEARNING_RATE 0.25

/* Text, on a desktop of today. */
static const struct dg_codec_record typical[] = {
    [DG_COMPRESSION_NONE] = {0, 1},
    [DG_COMPRESSION_LZ4] = {2, 2.4},
    [DG_COMPRESSION_ZSTD] = {4, 3.6},
};

void dg_chooser_init(struct dg_chooser *chooser, enum dg_compression setting)
{
    *chooser = (struct dg_chooser){.setting = setting, .next_skip = FIRST_SKIP};
    memcpy(chooser->records, typical, sizeof typical);
}

static double wire_ns_per_byte(const struct dg_chooser *chooser, const struct dg_link_stats *link)
{
    const double measured = link->rate_bytes_per_s
                                ? (double)DG_SECOND / (double)link->rate_bytes_per_s
                                : (double)link->min_rtt_ns / GUESSED_FLIGHT;

    /* A link that waits for the compressor cannot show how fast it is. */
    return measured / (double)(1U << chooser->starvation);
}

/* Blocks are packed while others travel, so the slower stage counts most. */
static double cost(const struct dg_codec_record *record, double wire_ns)
{
    const double cpu = EXPANSION_COST * record->ns_per_byte, wire = wire_ns / record->ratio;

    return DG_MAX(cpu, wire) + DG_MIN(cpu, wire) / 4;
}

/* While nothing is packed nothing is measured, and a verdict must not stand for ever. */
static void forget_a_little(struct dg_chooser *chooser, size_t size)
{
    chooser->unmeasured_bytes += size;
    if (chooser->unmeasured_bytes < SKIP_LIMIT)
        return;
    chooser->unmeasured_bytes = 0;
    memcpy(chooser->records, typical, sizeof typical);
    dg_chooser_note_pace(chooser, false);
}

enum dg_compression dg_chooser_choose(struct dg_chooser *chooser, size_t size,
                                      const struct dg_link_stats *link)
{
    enum dg_compression best = DG_COMPRESSION_NONE;

    if (chooser->setting != DG_COMPRESSION_ADAPTIVE)
        return chooser->setting;
    if (chooser->bytes_to_skip > 0) {
        chooser->bytes_to_skip -= DG_MIN(size, chooser->bytes_to_skip);
        return best;
    }

    const double wire_ns = wire_ns_per_byte(chooser, link);
    for (enum dg_compression method = DG_COMPRESSION_LZ4; method <= DG_COMPRESSION_ZSTD; method++)
        if (cost(&chooser->records[method], wire_ns) < cost(&chooser->records[best], wire_ns))
            best = method;
    if (best == DG_COMPRESSION_NONE)
        forget_a_little(chooser, size);
    return best;
}

void dg_chooser_learn(struct dg_chooser *chooser, enum dg_compression method, size_t plain_size,
                      size_t packed_size, uint64_t duration_ns)
{
    struct dg_codec_record *record = &chooser->records[method];

    if (packed_size == 0) {
        chooser->bytes_to_skip = chooser->next_skip;
        chooser->next_skip = DG_MIN(2 * chooser->next_skip, SKIP_LIMIT);
        return;
    }
    chooser->next_skip = FIRST_SKIP;

    /* Being descheduled is not the codec's fault, so one sample can do only so much harm. */
    const double ns_per_byte =
        DG_MIN((double)duration_ns / (double)plain_size, 2 * record->ns_per_byte);
    const double before = record->ratio;
    record->ns_per_byte += LEARNING_RATE * (ns_per_byte - record->ns_per_byte);
    record->ratio += LEARNING_RATE * ((double)plain_size / (double)packed_size - record->ratio);

    /* The data has changed for the other codec too, and stale figures would shut it out. */
    struct dg_codec_record *other =
        &chooser->records[method == DG_COMPRESSION_LZ4 ? DG_COMPRESSION_ZSTD : DG_COMPRESSION_LZ4];
    other->ratio = DG_MAX(other->ratio * record->ratio / before, 1);
}

void dg_chooser_note_pace(struct dg_chooser *chooser, bool link_was_idle)
{
    if (link_was_idle)
        chooser->starvation = DG_MIN(chooser->starvation + 1, STARVATION_LIMIT);
    else if (chooser->starvation > 0)
        chooser->starvation--;
}
