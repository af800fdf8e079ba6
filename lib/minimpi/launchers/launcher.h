/* Whatever started this process: a slave, a PMI-1 launcher, or nobody. A process has one. */
#ifndef DESKGRID_MINIMPI_LAUNCHERS_LAUNCHER_H
#define DESKGRID_MINIMPI_LAUNCHERS_LAUNCHER_H

#include "base/error.h"
#include "protocol/rank_link.h"

struct mm_launcher {
    /* -ENOENT if it was not this kind of launcher. The setup lives until `close`. */
    int (*open)(const struct dg_rank_setup **setup, struct dg_error *error);

    /* Each rank puts its card, and after the fence it can get the others'. Only in a job of
     * several ranks. A card that is put must stay until the fence; one that is got, until the next.
     */
    int (*put)(const char *card, struct dg_error *error);
    int (*fence)(struct dg_error *error);
    int (*get)(int rank, const char **card, struct dg_error *error);

    /* Optional, after the fence: NULL if there is no table. */
    const struct dg_rank_network *(*network)(void);

    /* The last fence. Any thread may call the next three during it. */
    int (*finalize)(const struct dg_rank_traffic *traffic, struct dg_error *error);
    /* As in rank_link.h. The reports are for jobs of several ranks, and the second is optional. */
    void (*abort)(int code, const char *reason);
    void (*report_silence)(int rank);
    void (*report_connections)(const struct dg_rank_connection *connections, size_t count,
                               const struct dg_rank_traffic *traffic);
    /* Optional, both or none. */
    void (*report_summary)(const struct dg_summary *summary);
    bool (*take_advice)(struct dg_message *advice);
    /* Optional, and for any thread: whether the launcher has died. */
    bool (*has_gone)(void);

    void (*close)(void);
};

extern const struct mm_launcher mm_slave_launcher, mm_pmi_launcher, mm_no_launcher;

/* Finds the launcher by the environment, and opens it. */
int mm_launcher_open(const struct mm_launcher **launcher, const struct dg_rank_setup **setup,
                     struct dg_error *error);
void mm_launcher_close(void);

/* Whether the environment shows a launcher that we can speak to. */
bool mm_launcher_is_present(void);

/* End every rank of the job, or just this process while no launcher is open. `reason` is NULL for
 * the program's own MPI_Abort. */
_Noreturn void mm_abort_job(int code, const char *reason);
_Noreturn void mm_fail_job(const char *format, ...) DG_PRINTF(1, 2);

/* For launchers. */

/* The variable's value; -1 unless it is a natural number. */
int mm_environment_number(const char *name);
/* Says on standard error why the job ends. */
void mm_print_abort(int rank, int code, const char *reason);
/* The name of this machine, in static memory. */
const char *mm_host_name(void);

#endif
