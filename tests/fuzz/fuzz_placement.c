/* Tables, plans and host files. A table or a plan must read back the same when it is written, and
 * whatever is accepted must lead to a valid placement. */
#include <math.h>

#include <deskgrid/placement.h>

#include "fuzz.h"
#include "minimpiexec/roster.h"

enum {
    PLACED_LIMIT = 24, /* larger jobs are only read, to save time */
};

static struct dg_hosts *read_table(struct dg_reader text)
{
    struct dg_hosts *hosts = NULL, *again;
    struct dg_error error = {0};
    char *first, *second;

    if (!fuzz_succeeds(dg_hosts_parse(&hosts, (const char *)text.at, dg_reader_left(&text), &error),
                       &error))
        return NULL;
    require(dg_hosts_format(hosts, &first, NULL) == 0);
    require(dg_hosts_parse(&again, first, strlen(first), NULL) == 0);
    require(dg_hosts_format(again, &second, NULL) == 0 && strcmp(first, second) == 0);
    dg_hosts_free(again);
    free(first);
    free(second);
    return hosts;
}

static struct dg_plan *read_plan(struct dg_reader text)
{
    struct dg_plan *plan = NULL, *again;
    struct dg_error error = {0};
    char *written;

    if (!fuzz_succeeds(dg_plan_parse(&plan, (const char *)text.at, dg_reader_left(&text), &error),
                       &error))
        return NULL;
    if (dg_plan_ranks(plan) > 10000)
        return plan;
    require(dg_plan_format(plan, &written, NULL) == 0);
    require(dg_plan_parse(&again, written, strlen(written), NULL) == 0);
    require(dg_plan_ranks(again) == dg_plan_ranks(plan));
    dg_plan_free(again);
    free(written);
    return plan;
}

static void place(struct dg_hosts *hosts, const struct dg_plan *plan, unsigned choice)
{
    static const char *const methods[] = {"best", "cid", "mutate", "random"};
    const struct dg_place_options options = {methods[choice % 4], .iterations = 300};
    const unsigned slots = 1 + choice / 4 % 4;
    size_t host_of[PLACED_LIMIT];
    unsigned used[PLACED_LIMIT] = {0};
    struct dg_error error = {0};

    for (size_t host = 0; host < dg_hosts_count(hosts); host++)
        dg_hosts_set_slots(hosts, host, slots);
    if (!fuzz_succeeds(dg_place(hosts, plan, &options, host_of, &error), &error)) {
        require(dg_plan_ranks(plan) > slots * dg_hosts_count(hosts));
        return;
    }
    for (size_t rank = 0; rank < dg_plan_ranks(plan); rank++)
        require(host_of[rank] < dg_hosts_count(hosts) && ++used[host_of[rank]] <= slots);
    require(!isnan(dg_place_cost(hosts, plan, host_of)));
}

/* Latencies, a plan and bandwidths. */
static void read_problem(struct dg_reader *input, unsigned choice)
{
    struct dg_hosts *hosts = read_table(fuzz_until_separator(input));
    struct dg_plan *plan = read_plan(fuzz_until_separator(input));
    struct dg_error error = {0};

    if (hosts && dg_reader_left(input) > 0)
        fuzz_succeeds(dg_hosts_parse_bandwidths(hosts, (const char *)input->at,
                                                dg_reader_left(input), &error),
                      &error);
    if (hosts && plan && dg_hosts_count(hosts) <= PLACED_LIMIT &&
        dg_plan_ranks(plan) <= PLACED_LIMIT)
        place(hosts, plan, choice);
    dg_hosts_free(hosts);
    dg_plan_free(plan);
}

static void read_host_file(struct dg_reader *input, unsigned choice)
{
    struct dg_roster roster = {.ranks_per_host = choice / 8 % 3};
    const unsigned ranks = choice % 8 * 3;
    struct dg_arena arena = {0};
    struct dg_error error = {0};
    struct dg_mapping mapping;
    char *text = fuzz_text(input);

    if (fuzz_succeeds(dg_roster_read(&roster, text, dg_reader_left(input), &arena, &error),
                      &error) &&
        roster.count > 0 &&
        fuzz_succeeds(dg_roster_map(&roster, ranks, &mapping, &arena, &error), &error)) {
        require(ranks == 0 || mapping.ranks == ranks);
        for (unsigned rank = 0; rank < mapping.ranks; rank++)
            require(mapping.host_of[rank] < mapping.host_count &&
                    mapping.hosts[mapping.host_of[rank]].ranks-- > 0);
        for (size_t host = 0; host < mapping.host_count; host++) /* or ssh would see an option */
            require(*mapping.hosts[host].name && *mapping.hosts[host].name != '-');
    }
    dg_arena_free(&arena);
    free(text);
}

void fuzz(struct dg_reader *input)
{
    const unsigned choice = fuzz_below(input, 256);

    (choice % 2 ? read_host_file : read_problem)(input, choice / 2);
}
