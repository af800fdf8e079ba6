/* What the placement benchmarks share. Each prints lines of tab-separated figures. */
#ifndef DESKGRID_BENCH_PLACEMENT_BENCH_H
#define DESKGRID_BENCH_PLACEMENT_BENCH_H

#include <deskgrid/placement.h>

/* Of this thread, so that other work on the machine hardly shows. */
double cpu_seconds(void);

/* These exit on failure, with the text in `error`. */
extern struct dg_error error;
void check(int rc);
void *allocate(size_t count, size_t size);
struct dg_hosts *read_hosts(const char *path);
uint64_t read_number(const char *word);

void bench_map(char **words);
void bench_live(char **words);
void bench_estimate(char **words);
void bench_reserve(char **words);
void bench_match(char **words);

#endif
