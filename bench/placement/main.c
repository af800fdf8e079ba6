/* place-bench: single measurements of the placement library, which bench/check-placement runs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "bench.h"

struct dg_error error;

double cpu_seconds(void)
{
    return (double)dg_thread_cpu_ns() / DG_SECOND;
}

void check(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "place-bench: %s\n", error.text);
        exit(1);
    }
}

void *allocate(size_t count, size_t size)
{
    void *items = calloc(count + 1, size);

    check(items ? 0 : dg_error_no_memory(&error));
    return items;
}

struct dg_hosts *read_hosts(const char *path)
{
    struct dg_buffer text = {0};
    struct dg_hosts *hosts;

    check(dg_file_read(path, 1024 * DG_MIB, &text, &error));
    check(dg_hosts_parse(&hosts, text.data, text.size, &error));
    dg_buffer_free(&text);
    return hosts;
}

uint64_t read_number(const char *word)
{
    uint64_t number = 0;

    if (!dg_parse_whole(word, UINT64_MAX, &number))
        check(dg_error_set(&error, -1, "'%s' is no whole number", word));
    return number;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name, *operands;
        int count;
        void (*run)(char **words);
    } benches[] = {
        {"map", "TABLE PLAN METHOD ITERATIONS|SECONDSs SEED", 5, bench_map},
        {"live", "HOSTS RANKS", 2, bench_live},
        {"estimate", "TABLE PROBES", 2, bench_estimate},
        {"reserve", "HOSTS SHARE% DENSITY% filter|none STEPS", 5, bench_reserve},
        {"match", "OFFERS REQUESTS", 2, bench_match},
    };

    for (size_t i = 0; i < DG_LENGTH(benches); i++) {
        if (argc == 2 + benches[i].count && strcmp(argv[1], benches[i].name) == 0) {
            benches[i].run(argv + 2);
            return 0;
        }
    }
    for (size_t i = 0; i < DG_LENGTH(benches); i++)
        fprintf(stderr, "usage: place-bench %s %s\n", benches[i].name, benches[i].operands);
    return 2;
}
