/* A cluster of stars under its own gravity, tuned by the same performance agents as jacobi.c.
 *
 *     minimpicc -O3 nbody.c -o nbody -lm
 *     minimpiexec -n 4 ./nbody 4096 100
 *
 * Each rank moves its share of the stars, and every step ends with all ranks learning where all
 * stars are. The MA chooses the shares, and the LPA how many of the other stars to keep in the
 * cache at a time. The checksum has the same bits whatever they choose. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <deskgrid/agent.h>

#define STEP 0.001
#define SOFTENING 0.01

enum {
    AXES = 3,
    NUMBER_LIMIT = 100000000,
    EXIT_USAGE = 2,
};

static const char usage[] = "Usage: nbody [STARS [STEPS [none]]]\n"
                            "Moves STARS stars (default 2048) for STEPS steps (default 100),\n"
                            "with performance agents unless it is told none.\n";

typedef double vector[AXES];

struct cluster {
    int stars, rank, ranks;
    vector *places;       /* of all stars */
    vector *velocities;   /* of this rank's */
    int *firsts, *counts; /* by rank, in doubles */
    struct dg_tunable *shares, *tile;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory) {
        fputs("nbody: out of memory; use fewer stars\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* Each star meets the others in the same order for any tile, so the sums round alike. */
static void pull(const struct cluster *cluster, const vector place, int from, int to,
                 vector velocity)
{
    vector sum = {velocity[0], velocity[1], velocity[2]};

    for (int other = from; other < to; other++) {
        const double *there = cluster->places[other];
        const vector way = {there[0] - place[0], there[1] - place[1], there[2] - place[2]};
        const double square = way[0] * way[0] + way[1] * way[1] + way[2] * way[2] + SOFTENING;
        const double strength = STEP / cluster->stars / (square * sqrt(square));

        for (int axis = 0; axis < AXES; axis++)
            sum[axis] += strength * way[axis];
    }
    memcpy(velocity, sum, sizeof sum);
}

/* Returns the kinetic energy of this rank's stars. */
static double advance(struct cluster *cluster)
{
    vector *own = cluster->places + dg_partition_first(cluster->shares, cluster->rank);
    const int count = (int)dg_partition_count(cluster->shares, cluster->rank);
    const int tile = dg_tunable_value(cluster->tile);
    double energy = 0;

    for (int from = 0; from < cluster->stars; from += tile)
        for (int star = 0; star < count; star++)
            pull(cluster, own[star], from,
                 from + tile < cluster->stars ? from + tile : cluster->stars,
                 cluster->velocities[star]);
    for (int star = 0; star < count; star++) {
        for (int axis = 0; axis < AXES; axis++) {
            own[star][axis] += STEP * cluster->velocities[star][axis];
            energy += pow(cluster->velocities[star][axis], 2) / 2 / cluster->stars;
        }
    }
    return energy;
}

static void share_places(const struct cluster *cluster)
{
    for (int rank = 0; rank < cluster->ranks; rank++) {
        cluster->firsts[rank] = AXES * (int)dg_partition_first(cluster->shares, rank);
        cluster->counts[rank] = AXES * (int)dg_partition_count(cluster->shares, rank);
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, cluster->places, cluster->counts, cluster->firsts,
                   MPI_DOUBLE, MPI_COMM_WORLD);
}

static void simulate(struct cluster *cluster, int steps, unsigned levels)
{
    struct dg_agent *agent = dg_agent_open(MPI_COMM_WORLD, levels, steps);

    cluster->tile = dg_agent_number(agent, "tile", DG_LPA, 16, 16384, 1024);
    cluster->shares = dg_agent_partition(agent, "stars", cluster->stars, 1, sizeof(vector));
    cluster->velocities =
        allocate(dg_partition_count(cluster->shares, cluster->rank), sizeof(vector));
    for (int step = 0; step < steps; step++) {
        dg_agent_metric(agent, "energy", advance(cluster));
        share_places(cluster);
        if (dg_agent_iterate(agent))
            cluster->velocities =
                dg_partition_move(cluster->shares, cluster->velocities, sizeof(vector), 0);
    }
    free(cluster->velocities);
    dg_agent_close(agent);
}

static void run(struct cluster *cluster, int steps, unsigned levels)
{
    static const vector strides = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    double sum = 0;

    cluster->places = allocate(cluster->stars, sizeof(vector));
    cluster->firsts = allocate(cluster->ranks, sizeof(int));
    cluster->counts = allocate(cluster->ranks, sizeof(int));
    for (int star = 0; star < cluster->stars; star++) /* evenly through a cube, in no pattern */
        for (int axis = 0; axis < AXES; axis++)
            cluster->places[star][axis] = fmod(star * strides[axis], 1);
    MPI_Barrier(MPI_COMM_WORLD);

    const double start = MPI_Wtime();
    simulate(cluster, steps, levels);
    for (int star = 0; star < cluster->stars; star++)
        sum += cluster->places[star][star % AXES] * (star % 7 + 1);
    if (cluster->rank == 0)
        printf("seconds %.6f\nchecksum %.17g\n", MPI_Wtime() - start, sum);
    free(cluster->places);
    free(cluster->firsts);
    free(cluster->counts);
}

/* Returns -1 unless the text is a whole number up to NUMBER_LIMIT. */
static int number_in(const char *text)
{
    char *end;
    const long value = strtol(text, &end, 10);

    return end == text || *end || value < 0 || value > NUMBER_LIMIT ? -1 : (int)value;
}

int main(int argc, char **argv)
{
    struct cluster cluster = {.stars = argc > 1 ? number_in(argv[1]) : 2048};
    const int steps = argc > 2 ? number_in(argv[2]) : 100;
    const int wants_help = argc == 2 && strcmp(argv[1], "--help") == 0;
    const int is_valid = cluster.stars > 0 && steps >= 0 &&
                         (argc < 4 || (argc == 4 && strcmp(argv[3], "none") == 0));

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cluster.ranks);
    if (is_valid)
        run(&cluster, steps, argc == 4 ? 0 : DG_ALL_AGENTS);
    else if (cluster.rank == 0)
        fputs(usage, wants_help ? stdout : stderr);
    MPI_Finalize();
    return is_valid || wants_help ? EXIT_SUCCESS : EXIT_USAGE;
}
