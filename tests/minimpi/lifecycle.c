/* Starts and ends in the way that its argument names. Compiled by check_tools.py, as C89 and C++.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int profiled_calls;

int MPI_Comm_size(MPI_Comm comm, int *size)
{
    profiled_calls++;
    return PMPI_Comm_size(comm, size);
}

static void print_phase(void)
{
    int initialized, finalized;

    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    printf("initialized %d finalized %d\n", initialized, finalized);
}

static void print_facts(int provided)
{
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    char name[MPI_MAX_PROCESSOR_NAME];
    int version, subversion, major, minor, level, length;

    MPI_Get_version(&version, &subversion);
    MPI_Abi_get_version(&major, &minor);
    MPI_Get_library_version(library, &length);
    MPI_Query_thread(&level);
    MPI_Get_processor_name(name, &length);
    printf("%.7s %d.%d abi %d.%d profiled %d\n", library, version, subversion, major, minor,
           profiled_calls);
    printf("multiple %d named %d ticks %d\n", level == provided && level == MPI_THREAD_MULTIPLE,
           length > 0 && length == (int)strlen(name), MPI_Wtick() > 0);
}

static void misbehave(const char *how, int size)
{
    printf("last words\n");
    if (strcmp(how, "crash") == 0)
        raise(SIGKILL);
    printf("unfinished line");
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 42);
    if (strcmp(how, "wrong-rank") == 0)
        MPI_Send(NULL, 0, MPI_INT, size, 0, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The senders go straight on to MPI_Finalize. */
static void send_parting_messages(int rank, int size)
{
    static char data[60000];
    int sender;

    if (rank > 0)
        MPI_Send(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    for (sender = 1; rank == 0 && sender < size; sender++)
        MPI_Recv(data, sizeof data, MPI_CHAR, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "well";
    int rank, size, provided;

    if (strcmp(how, "early") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(how, "well") != 0 && rank == size - 1)
        misbehave(how, size);
    send_parting_messages(rank, size);
    if (rank == 0) {
        printf("ranks %d\n", size);
        print_facts(provided);
        print_phase();
    }
    MPI_Finalize();
    if (rank == 0)
        print_phase();
    return 0;
}
