/* usage: limits-of-parts [ROW NUMBER...]
 * Runs the trial of that row. Without one, lists the rows, each after its kind. */
#include <unistd.h>

#include "base/signals.h"
#include "trial.h"

enum {
    TURNS = 5,
};

struct dg_loop loop;

static const struct trial *chosen;
static size_t limits[8];

WRAP(int, fsync, int fd)
{
    return fd < 0 ? -1 : 0;
}

WRAP(int, fdatasync, int fd)
{
    return fsync(fd);
}

WRAP(void, dg_log, const char *format, ...)
{
    (void)format;
}

void pass(uint64_t ns)
{
    stage_move_clock(ns);
    for (int i = 0; i < TURNS; i++)
        assert_true(stage_turn(&loop));
}

const char *filler(size_t size)
{
    static char *text;

    free(text);
    text = calloc(size + 1, 1);
    assert_non_null(text);
    return memset(text, 'x', size);
}

int dial(const struct dg_address *address)
{
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct dg_sockaddr system;

    assert_true(fd >= 0 && dg_address_is_loopback(address));
    dg_address_to_system(address, AF_INET, &system);
    assert_int_equal(connect(fd, &system.any, system.size), 0);
    return fd;
}

size_t occurrences(const struct dg_buffer *text, const char *word)
{
    size_t count = 0;

    for (const char *at = text->data; at && (at = strstr(at, word)); at++)
        count++;
    return count;
}

static void run_chosen(void **state)
{
    (void)state;
    dg_loop_init(&loop);
    chosen->run(limits);
}

static const char *kind_of(const struct trial *trial)
{
    if (trial->waits)
        return "waiting";
    return trial->is_heavy ? "heavy" : "quick";
}

int main(int argc, char **argv)
{
    const struct trial *const tables[] = {http_trials,   gang_trials,   listing_trials,
                                          master_trials, office_trials, slave_trials,
                                          stream_trials};
    const struct CMUnitTest tests[] = {cmocka_unit_test(run_chosen)};

    dg_process_prepare();
    for (size_t i = 0; i < DG_LENGTH(tables); i++) {
        for (const struct trial *trial = tables[i]; trial->row; trial++) {
            if (argc == 1)
                printf("%s %s\n", kind_of(trial), trial->row);
            else if (strcmp(trial->row, argv[1]) == 0)
                chosen = trial;
        }
    }
    for (int i = 0; i + 2 < argc && i < (int)DG_LENGTH(limits); i++)
        limits[i] = strtoull(argv[i + 2], NULL, 10);
    return chosen ? cmocka_run_group_tests(tests, NULL, NULL) : argc > 1;
}
