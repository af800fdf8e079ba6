/* Prints the simulator's tables of docs/congestion.md. */
#include <stdio.h>
#include <string.h>

#include "sim/rival.h"
#include "sim/workloads.h"

enum {
    SEEDS = 3,
};

static const struct sim_network *const profiles[] = {&sim_lan, &sim_wifi, &sim_wan, &sim_bad};

static void print_stream(const char *name, struct sim_network network)
{
    double sum = 0, worst = 1e9, lost = 0;

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct sim *sim = sim_create_pair(&network, seed);
        const double rate = sim_stream(sim, 8);
        const struct dg_link_stats stats = sim_stats(sim->a);

        sum += rate;
        worst = DG_MIN(worst, rate);
        lost += (double)stats.lost_packets / (double)stats.sent_packets;
        sim_free(sim);
    }
    printf("| %s | %.2f | %.2f | %.2f | %.1f %% |\n", name, sum / SEEDS, worst,
           sim_ceiling(&network.wire), 100 * lost / SEEDS);
}

static void print_stream_heading(void)
{
    puts("| Network | MB/s | Worst seed | Ceiling | Packets lost |\n|---|---|---|---|---|");
}

static void report_goodput(void)
{
    char name[128];

    print_stream_heading();
    for (size_t i = 0; i < DG_LENGTH(profiles); i++) {
        struct sim_network network = *profiles[i];

        print_stream(network.name, network);
        network.host.buffer_packets = SIM_STOCK_BUFFER;
        snprintf(name, sizeof name, "%s, 208 KiB socket buffer", network.name);
        print_stream(name, network);
    }
}

static void report_networks(void)
{
    static const double plain[][4] = {
        {200, 40, 40, 0},  {200, 40, 40, 0.1}, {200, 40, 40, 0.3}, {200, 40, 40, 10},
        {200, 40, 2, 0},   {200, 40, 2, 1},    {5, 60, 100, 2},    {20, 10, 20, 3},
        {100, 200, 50, 1}, {500, 1, 5, 2},     {500, 30, 15, 0.5},
    };
    static const struct sim_network faults[] = {
        {.name = "jitter 2 ms", .wire.jitter_ns = 2 * DG_MS},
        {.name = "jitter 10 ms", .wire.jitter_ns = 10 * DG_MS},
        {.name = "5 % up to 3 ms late", .wire = {.reordering = 0.05, .reordering_ns = 3 * DG_MS}},
        {.name = "bursts of 8", .wire.burst = 8},
        {.name = "policed to 50 Mbit/s", .wire.policer_mbit = 50},
    };
    char name[128];

    print_stream_heading();
    for (size_t i = 0; i < DG_LENGTH(plain); i++) {
        const double *row = plain[i];

        snprintf(name, sizeof name, "%g Mbit/s, RTT %g ms, queue %g ms, loss %g %%", row[0], row[1],
                 row[2], row[3]);
        print_stream(name, sim_network_of(row[0], row[1], row[2], row[3] / 100));
    }
    for (size_t i = 0; i < 2 * DG_LENGTH(faults); i++) {
        const struct sim_network *profile = i % 2 ? &sim_wan : &sim_wifi;
        struct sim_network network = {.wire = faults[i / 2].wire, .host = profile->host};

        network.wire.mbit = profile->wire.mbit;
        network.wire.queue_ns = profile->wire.queue_ns;
        network.wire.delay_ns = profile->wire.delay_ns;
        network.wire.loss = profile->wire.loss;
        snprintf(name, sizeof name, "%s, %s", profile->name, faults[i / 2].name);
        print_stream(name, network);
    }
}

/* The share of CUBIC, or else of the second flow, at its lowest and highest, and the lowest use of
 * the link. */
static void print_shares(struct sim_network network, struct sim_contest contest)
{
    double low = 1, high = 0, use = 1;

    contest.settle_s = 10;
    contest.measure_s = 20;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        const struct sim_shares shares = sim_compete(&network, contest, seed);
        const double share = contest.first ? shares.first : shares.second;

        low = DG_MIN(low, share);
        high = DG_MAX(high, share);
        use = DG_MIN(use, shares.use);
    }
    printf(" %.0f-%.0f (%.0f) |", 100 * low, 100 * high, 100 * use);
}

static void report_fairness(void)
{
    static const double paths[][3] = {{200, 40, 1}, {200, 40, 5},  {200, 40, 160}, {100, 20, 1},
                                      {100, 20, 5}, {100, 20, 40}, {100, 20, 160}, {100, 4, 1},
                                      {100, 4, 20}, {50, 40, 1},   {50, 40, 10}};

    puts("| Mbit/s, RTT, queue | CUBIC | paced CUBIC | CUBIC late | CUBIC early | ours | ours late "
         "| ours, 2 % loss | ours late, 2 % loss |\n|---|---|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < DG_LENGTH(paths); i++) {
        struct sim_network network = sim_network_of(paths[i][0], paths[i][1], paths[i][2], 0);

        printf("| %g, %g ms, %g ms |", paths[i][0], paths[i][1], paths[i][2]);
        print_shares(network, (struct sim_contest){.second = &sim_cubic});
        print_shares(network, (struct sim_contest){.second = &sim_paced_cubic});
        print_shares(network, (struct sim_contest){.second = &sim_cubic, .late_s = 5});
        print_shares(network, (struct sim_contest){.first = &sim_cubic, .late_s = 5});
        for (int percent = 0; percent <= 2; percent += 2) {
            network.wire.loss = percent / 100.0;
            print_shares(network, (struct sim_contest){0});
            print_shares(network, (struct sim_contest){.late_s = 5});
        }
        putchar('\n');
    }
}

static void print_tails(struct sim_network network, double burst)
{
    network.wire.burst = burst;

    struct sim *sim = sim_create_pair(&network, 1);
    const struct sim_times ping = sim_ping_pong(sim, 8, 20000);
    const struct sim_times jacobi = sim_exchange(sim, 2, 2 * DG_KIB, 5000);
    printf("| %s | %g | %.2f | %.2f | %.2f | %.2f |\n", network.name, burst, ping.median_ms,
           ping.mean_ms, ping.p99_ms, jacobi.mean_ms);
    sim_free(sim);
}

static void report_tails(void)
{
    puts("| Network | Burst | Ping-pong median, ms | mean | p99 | Jacobi step, ms |\n"
         "|---|---|---|---|---|---|");
    for (size_t i = 1; i < DG_LENGTH(profiles); i++)
        for (int burst = 1; burst <= 8; burst *= 2)
            print_tails(*profiles[i], burst);
}

static void print_bursts(const struct sim_network *network)
{
    const double per_byte_ms = 1e-3 / sim_ceiling(&network->wire);
    const double delay_ms = (double)network->wire.delay_ns / 1e6;
    struct sim *sim = sim_create_pair(network, 1);
    double sum_ms = 0;

    sim_connect(sim, NULL, NULL);
    sim_connect(sim, NULL, NULL);
    printf("| %s | %.1f | %.1f |", network->name, sim_exchange(sim, 1, 64 * DG_KIB, 300).mean_ms,
           delay_ms + 3 * 64 * DG_KIB * per_byte_ms);
    sim_free(sim);

    sim = sim_create_pair(network, 1);
    const double first_ms = sim_transfer_ms(sim, DG_MIB);
    for (int i = 0; i < 30; i++) {
        sim_run_for(sim, DG_SECOND);
        sum_ms += sim_transfer_ms(sim, DG_MIB);
    }
    printf(" %.1f | %.1f | %.1f |\n", first_ms, sum_ms / 30, delay_ms + DG_MIB * per_byte_ms);
    sim_free(sim);
}

static void report_bursts(void)
{
    puts("| Network | 64 KiB to and from 3 peers, ms | Wire time | First 1 MiB, ms | Later ones, "
         "1 s apart | Wire time |\n|---|---|---|---|---|---|");
    for (size_t i = 0; i < DG_LENGTH(profiles); i++)
        print_bursts(profiles[i]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*print)(void);
    } tables[] = {{"goodput", report_goodput},
                  {"networks", report_networks},
                  {"fairness", report_fairness},
                  {"bursts", report_bursts},
                  {"tails", report_tails}};
    bool is_known = false;

    for (size_t i = 0; i < DG_LENGTH(tables); i++) {
        if (argc == 1 || (argc == 2 && strcmp(argv[1], tables[i].name) == 0)) {
            printf("%s## %s\n\n", is_known ? "\n" : "", tables[i].name);
            tables[i].print();
            is_known = true;
        }
    }
    if (!is_known)
        fputs("usage: sim-report [goodput | networks | fairness | bursts | tails]\n", stderr);
    return is_known ? 0 : 2;
}
