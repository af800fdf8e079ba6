/* Asks a library for so much of something: amounts KIND COUNT */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <deskgrid/agent.h>
#include <deskgrid/matchmaking.h>
#include <deskgrid/reservation.h>

enum {
    ROOM = 1000,
};

static char names[ROOM][16];
static const char *list[ROOM + 1];

static int find_vertices(size_t count)
{
    struct dg_subnet *net = NULL;
    struct dg_error error = {0};
    size_t *host_of = calloc(count, sizeof *host_of);
    int rc = dg_subnet_create(&net, count, &error);

    if (rc == 0)
        rc = dg_subnet_find(net, net, NULL, host_of, &error);
    if (rc < 0)
        fprintf(stderr, "%s\n", error.text);
    dg_subnet_free(net);
    free(host_of);
    return rc < 0 ? 2 : 0;
}

static int match_offers(size_t count)
{
    struct dg_resources *offers = calloc(count, sizeof *offers); /* all expired */
    const struct dg_match_round round = {.offers = offers, .offer_count = count};
    struct dg_error error = {.text = "out of memory"};
    const int rc = offers ? dg_match(&round, NULL, &error) : -1;

    if (rc < 0)
        fprintf(stderr, "%s\n", error.text);
    free(offers);
    return rc < 0 ? 2 : 0;
}

static void declare(struct dg_agent *agent, const char *kind, int64_t count)
{
    char name[ROOM + 1] = "";

    for (int i = 0; i < count && i < ROOM; i++) {
        snprintf(names[i], sizeof names[i], "n%d", i);
        list[i] = names[i];
        name[i] = 'x';
        if (strcmp(kind, "tunables") == 0)
            dg_agent_number(agent, names[i], DG_LPA, 0, 1, 0);
        if (strcmp(kind, "partitions") == 0)
            dg_agent_partition(agent, names[i], 1, 1, 1);
        if (strcmp(kind, "metrics") == 0)
            dg_agent_metric(agent, names[i], 1);
    }
    if (strcmp(kind, "variants") == 0)
        dg_agent_choice(agent, "choice", DG_LPA, list);
    if (strcmp(kind, "name") == 0)
        dg_agent_metric(agent, name, 1);
    if (strcmp(kind, "number") == 0)
        dg_agent_number(agent, "number", DG_LPA, (int)-count, (int)count, 0);
    if (strcmp(kind, "items") == 0)
        dg_agent_partition(agent, "items", count, 1, 1);
}

static int greet_all(void)
{
    int size;

    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int rank = 0; rank < size; rank++)
        MPI_Send(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
    for (int rank = 0; rank < size; rank++)
        MPI_Recv(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}

static void *rest(void *seconds)
{
    sleep(*(unsigned *)seconds);
    return NULL;
}

/* The main thread is one of them. */
static int hold_threads(int64_t count, unsigned seconds)
{
    pthread_attr_t small;
    pthread_t thread;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    while (--count > 0 && pthread_create(&thread, &small, rest, &seconds) == 0)
        continue;
    rest(&seconds);
    return count > 0;
}

/* All lead from rank 0 to itself, so that their list takes no memory. */
static int name_edges(int count)
{
    const int *zeros =
        mmap(NULL, count * sizeof(int), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Comm graph;

    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, zeros, &count, zeros, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                          &graph);
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 3;

    const int64_t count = strtoll(argv[2], NULL, 10);
    if (strcmp(argv[1], "vertices") == 0)
        return find_vertices((size_t)count);
    if (strcmp(argv[1], "offers") == 0)
        return match_offers((size_t)count);
    if (strcmp(argv[1], "threads") == 0)
        return hold_threads(count, 2);
    if (strcmp(argv[1], "lasting-threads") == 0)
        return hold_threads(count, 30);
    MPI_Init(NULL, NULL);

    if (strcmp(argv[1], "edges") == 0)
        return name_edges((int)count);
    if (strcmp(argv[1], "greetings") == 0)
        return greet_all();

    struct dg_agent *agent = dg_agent_open(MPI_COMM_WORLD, DG_ALL_AGENTS, 1);
    declare(agent, argv[1], count);
    dg_agent_close(agent);
    return MPI_Finalize();
}
