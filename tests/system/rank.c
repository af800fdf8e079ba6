/* An MPI program whose last rank misbehaves as its argument says, while the others wait for it. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_library(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];

    while (maps && fgets(line, sizeof line, maps)) {
        if (strstr(line, "libmpi_abi")) {
            printf("library %s", strchr(line, '/'));
            break;
        }
    }
    if (maps)
        fclose(maps);
}

static void misbehave(const char *how)
{
    printf("last words\n");
    if (strcmp(how, "crash") == 0) {
        signal(SIGSEGV, SIG_DFL); /* a sanitizer would catch it */
        raise(SIGSEGV);
    }
    if (strcmp(how, "leave") == 0)
        _exit(0);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 42);
    if (strcmp(how, "hang") == 0)
        pause();
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    char slave[MPI_MAX_PROCESSOR_NAME];
    int length;
    int rank;
    int size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(slave, &length);
    printf("rank %d slave %s pid %d\n", rank, slave, getpid());
    if (strcmp(how, "library") == 0)
        print_library();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == size - 1)
        misbehave(how);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return strcmp(how, "late") == 0 && rank == size - 1 ? 5 : 0;
}
