#include <stdio.h>
#include <stdlib.h>

#include "gate.h"

static const struct dg_gate *gate(void)
{
    static const struct dg_gate *found;

    if (found)
        return found;
    PMPI_Pcontrol(DG_GATE_LEVEL, &found);
    if (!found || found->size < sizeof *found) {
        fputs("this MPI library has no performance agents, or older ones than the program was "
              "built for: run it with the minimpi that built it\n",
              stderr);
        exit(EXIT_FAILURE);
    }
    return found;
}

struct dg_agent *dg_agent_open(MPI_Comm comm, unsigned levels, int64_t iterations)
{
    return gate()->open(comm, levels, iterations);
}

void dg_agent_close(struct dg_agent *agent)
{
    gate()->close(agent);
}

struct dg_tunable *dg_agent_choice(struct dg_agent *agent, const char *name, unsigned level,
                                   const char *const *variants)
{
    return gate()->choice(agent, name, level, variants);
}

struct dg_tunable *dg_agent_number(struct dg_agent *agent, const char *name, unsigned level,
                                   int low, int high, int start)
{
    return gate()->number(agent, name, level, low, high, start);
}

struct dg_tunable *dg_agent_partition(struct dg_agent *agent, const char *name, int64_t items,
                                      int64_t least, size_t item_bytes)
{
    return gate()->partition(agent, name, items, least, item_bytes);
}

bool dg_agent_iterate(struct dg_agent *agent)
{
    return gate()->iterate(agent);
}

int dg_tunable_value(const struct dg_tunable *tunable)
{
    return gate()->value(tunable);
}

int64_t dg_partition_first(const struct dg_tunable *partition, int rank)
{
    return gate()->first(partition, rank);
}

int64_t dg_partition_count(const struct dg_tunable *partition, int rank)
{
    return gate()->count(partition, rank);
}

void *dg_partition_move(struct dg_tunable *partition, void *array, size_t item_size, int halo)
{
    return gate()->move(partition, array, item_size, halo);
}

void dg_partition_restore(struct dg_tunable *partition, int64_t count)
{
    gate()->restore(partition, count);
}

int dg_agent_pin(struct dg_agent *agent, const char *setting, struct dg_error *error)
{
    return gate()->pin(agent, setting, error);
}

void dg_agent_metric(struct dg_agent *agent, const char *name, double value)
{
    gate()->metric(agent, name, value);
}

void dg_tunable_consult(struct dg_tunable *tunable, dg_consultant *consultant, void *context)
{
    gate()->consult(tunable, consultant, context);
}

double dg_consultation_read(const struct dg_consultation *consultation, const char *name, int rank)
{
    return gate()->read(consultation, name, rank);
}

void dg_advise_value(struct dg_consultation *consultation, int value, const char *reason)
{
    gate()->advise_value(consultation, value, reason);
}

void dg_advise_shares(struct dg_consultation *consultation, const double *shares,
                      const char *reason)
{
    gate()->advise_shares(consultation, shares, reason);
}
