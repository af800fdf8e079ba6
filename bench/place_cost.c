/* place-cost TABLE PLAN METHOD: places a plan, and prints the cost and the time taken without
 * reading the files. */
#include <stdio.h>
#include <stdlib.h>

#include <deskgrid/placement.h>

#include "base/clock.h"
#include "base/file.h"

#define MAX_FILE_SIZE (1024 * DG_MIB)

static int report(const struct dg_hosts *hosts, const struct dg_plan *plan, const char *method,
                  struct dg_error *error)
{
    size_t *host_of = calloc(dg_plan_ranks(plan) + 1, sizeof *host_of);

    if (!host_of)
        return dg_error_no_memory(error);

    const uint64_t start = dg_now_ns();
    const int rc =
        dg_place(hosts, plan, &(struct dg_place_options){.method = method}, host_of, error);
    const double seconds = (double)(dg_now_ns() - start) / DG_SECOND;

    if (rc == 0)
        printf("%.15g\t%.4f\n", dg_place_cost(hosts, plan, host_of), seconds);
    free(host_of);
    return rc;
}

int main(int argc, char **argv)
{
    struct dg_buffer table = {0}, links = {0};
    struct dg_hosts *hosts = NULL;
    struct dg_plan *plan = NULL;
    struct dg_error error;

    if (argc != 4) {
        fputs("usage: place-cost TABLE PLAN METHOD\n", stderr);
        return 2;
    }

    const bool failed = dg_file_read(argv[1], MAX_FILE_SIZE, &table, &error) < 0 ||
                        dg_file_read(argv[2], MAX_FILE_SIZE, &links, &error) < 0 ||
                        dg_hosts_parse(&hosts, table.data, table.size, &error) < 0 ||
                        dg_plan_parse(&plan, links.data, links.size, &error) < 0 ||
                        report(hosts, plan, argv[3], &error) < 0;
    if (failed)
        fprintf(stderr, "place-cost: %s\n", error.text);
    dg_plan_free(plan);
    dg_hosts_free(hosts);
    dg_buffer_free(&links);
    dg_buffer_free(&table);
    return failed ? 2 : 0;
}
