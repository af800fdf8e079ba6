/* A library task: task N counts the primes in the Nth block of numbers.
 *
 *     cc -O2 -shared -fPIC -I ../include primes.c -o libprimes.so
 *     job=$(deskgrid submit --library --array 0-9999 ./libprimes.so 1000)
 *     deskgrid wait $job && deskgrid logs $job | awk '{ sum += $1 } END { print sum }'
 *
 * A block takes well under a millisecond, so starting a process for each would cost more than the
 * work. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <deskgrid/task.h>

static bool is_prime(unsigned long long number)
{
    for (unsigned long long divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number >= 2;
}

int dg_task_run(const struct dg_task *task)
{
    const unsigned long long size = task->argc == 2 ? strtoull(task->argv[1], NULL, 10) : 0;
    unsigned long long count = 0;

    if (size == 0) {
        fprintf(stderr, "%s: give the size of a block\n", task->argv[0]);
        return 2;
    }
    for (unsigned long long i = 0; i < size; i++)
        count += is_prime(task->index * size + i);
    printf("%llu\n", count);
    return 0;
}
