/* MPI_THREAD_MULTIPLE. */
#include <pthread.h>

#include "cases.h"

#define WORLD MPI_COMM_WORLD

enum {
    THREADS = 4,
    ROUNDS = 40,
};

int thread_level = MPI_THREAD_MULTIPLE;
static MPI_Comm own_comms[THREADS];
static MPI_Request errand;
static int shared_key;

static void on_all_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    int numbers[THREADS];

    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], NULL, work, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Each blocks until its partner, a thread of the same rank or of another, gets round to it. */
static void *pass_messages(void *number)
{
    const int thread = *(int *)number, to = thread < 2 ? rank : next,
              from = thread < 2 ? rank : previous;
    int is_main;

    MPI_Is_thread_main(&is_main);
    for (int round = 0, got; round < ROUNDS; round++) {
        MPI_Message message;

        if (thread % 2) {
            MPI_Ssend(&round, 1, MPI_INT, to, thread, WORLD);
            continue;
        }
        MPI_Mprobe(from, thread + 1, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        CHECK(got == round && !is_main);
    }
    return NULL;
}

static void a_blocked_thread_does_not_hold_up_the_others(void)
{
    on_all_threads(pass_messages);
}

static void *make_objects(void *number)
{
    for (int round = 0; round < ROUNDS / 4; round++) {
        int values[3] = {1, 2, 3}, sum, flag, *attribute;
        MPI_Request requests[2];
        MPI_Datatype ends;
        MPI_Comm comm;

        MPI_Comm_set_attr(WORLD, shared_key, &ranks);
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
        MPI_Comm_dup(own_comms[*(int *)number], &comm);
        MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
        MPI_Type_commit(&ends);
        MPI_Isendrecv_replace(values, 1, ends, next, 0, previous, 0, comm, &requests[0]);
        MPI_Type_free(&ends);
        MPI_Iallreduce(number, &sum, 1, MPI_INT, MPI_SUM, comm, &requests[1]);
        MPI_Comm_free(&comm);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Comm_get_attr(WORLD, shared_key, &attribute, &flag);
        CHECK(sum == ranks * *(int *)number && values[2] == 3 && flag && attribute == &ranks);
    }
    return NULL;
}

static void threads_make_objects_and_run_collectives_at_once(void)
{
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &shared_key, NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &own_comms[i]);
    on_all_threads(make_objects);
}

static void *end_anothers_wait(void *number)
{
    MPI_Request copy = errand;

    if (*(int *)number == 0)
        MPI_Wait(&copy, MPI_STATUS_IGNORE);
    else if (*(int *)number == THREADS - 1)
        MPI_Grequest_complete(copy);
    return NULL;
}

static void one_thread_completes_what_another_waits_for(void)
{
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &errand);
    on_all_threads(end_anothers_wait);
}

const struct test_case cases[] = {
    {CASE(a_blocked_thread_does_not_hold_up_the_others)},
    {CASE(threads_make_objects_and_run_collectives_at_once)},
    {CASE(one_thread_completes_what_another_waits_for)},
    {0},
};
