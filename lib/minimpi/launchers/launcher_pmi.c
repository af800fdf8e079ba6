/* PMI-1, as MPICH's mpiexec and srun --mpi=pmi2 speak it: over an inherited socket, one line of
 * name=value fields for each request and each reply. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "minimpi/launchers/launcher.h"

enum {
    REQUEST_LIMIT = 1024, /* Slurm takes a request with one read of this size */
    REPLY_LIMIT = 2048,
    STORE_NAME_LIMIT = 256,
    PATIENCE_S = 60,
};

static int pmi_fd = -1;
static struct dg_rank_setup pmi_setup;
static char store_name[STORE_NAME_LIMIT + 1];
static char reply[REPLY_LIMIT]; /* the latest; each field ends in a NUL */
static size_t reply_size;

/* The value in the latest reply, or NULL. `name` includes the equals sign. */
static const char *reply_field(const char *name)
{
    for (const char *field = reply; field < reply + reply_size; field += strlen(field) + 1)
        if (strncmp(field, name, strlen(name)) == 0)
            return field + strlen(name);
    return NULL;
}

static int send_line(const char *line, struct dg_error *error)
{
    for (size_t left = strlen(line); left > 0;) {
        const ssize_t sent = send(pmi_fd, line, left, MSG_NOSIGNAL);

        if (sent < 0 && errno != EINTR)
            return dg_error_errno(error, "cannot write to the launcher at PMI_FD");
        line += DG_MAX(sent, 0);
        left -= DG_MAX(sent, 0);
    }
    return 0;
}

static int read_reply(struct dg_error *error)
{
    for (reply_size = 0; reply_size == 0 || reply[reply_size - 1] != '\n';) {
        if (reply_size == sizeof reply)
            return dg_error_set(error, -EPROTO, "the launcher's PMI reply is too long");

        const ssize_t got = read(pmi_fd, reply + reply_size, sizeof reply - reply_size);
        if (got == 0)
            return dg_error_set(error, -ECONNRESET, "the launcher has closed PMI_FD");
        if (got < 0 && errno != EINTR)
            return dg_error_errno(error, "cannot read from the launcher at PMI_FD");
        reply_size += DG_MAX(got, 0);
    }
    for (size_t i = 0; i < reply_size; i++)
        if (reply[i] == ' ' || reply[i] == '\n')
            reply[i] = '\0';
    return 0;
}

/* Sends a request, and reads a successful reply with the expected command. */
DG_PRINTF(3, 4)
static int ask(struct dg_error *error, const char *expected, const char *format, ...)
{
    char line[REQUEST_LIMIT];
    va_list arguments;

    va_start(arguments, format);
    const int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (size >= (int)sizeof line)
        return dg_error_set(error, -EMSGSIZE, "this rank's addresses do not fit a PMI request");

    int rc = send_line(line, error);
    if (rc == 0)
        rc = read_reply(error);
    if (rc < 0)
        return rc;

    const char *command = reply_field("cmd="), *result = reply_field("rc=");
    if (!command || strcmp(command, expected) != 0 || (result && strcmp(result, "0") != 0))
        return dg_error_set(error, -EPROTO, "the launcher refused the PMI request %.*s",
                            (int)strcspn(line, " \n"), line);
    return 0;
}

static int pmi_open(const struct dg_rank_setup **setup, struct dg_error *error)
{
    if (!getenv("PMI_FD"))
        return -ENOENT;

    pmi_fd = mm_environment_number("PMI_FD");
    pmi_setup = (struct dg_rank_setup){
        .rank = mm_environment_number("PMI_RANK"),
        .size = mm_environment_number("PMI_SIZE"),
        .slave_name = mm_host_name(),
        .office.patience_ms = PATIENCE_S * 1000,
    };
    if (pmi_setup.rank < 0 || pmi_setup.rank >= pmi_setup.size)
        return dg_error_set(error, -EINVAL,
                            "PMI_FD is set, but PMI_RANK and PMI_SIZE name no rank");
    if (mm_environment_number("MPI_LOCALNRANKS") == pmi_setup.size)
        pmi_setup.office.listen = "127.0.0.1:0";
    if (fcntl(pmi_fd, F_SETFD, FD_CLOEXEC) < 0)
        return dg_error_errno(error, "cannot use the launcher's PMI_FD");

    int rc = ask(error, "response_to_init", "cmd=init pmi_version=1 pmi_subversion=1\n");
    if (rc == 0)
        rc = ask(error, "my_kvsname", "cmd=get_my_kvsname\n");
    if (rc < 0)
        return rc;

    const char *name = reply_field("kvsname=");
    if (!name || snprintf(store_name, sizeof store_name, "%s", name) > STORE_NAME_LIMIT)
        return dg_error_set(error, -EPROTO, "the launcher gave no usable PMI kvsname");
    *setup = &pmi_setup;
    return 0;
}

static int pmi_put(const char *card, struct dg_error *error)
{
    return ask(error, "put_result", "cmd=put kvsname=%s key=minimpi-%d value=%s\n", store_name,
               pmi_setup.rank, card);
}

static int pmi_fence(struct dg_error *error)
{
    return ask(error, "barrier_out", "cmd=barrier_in\n");
}

static int pmi_get(int rank, const char **card, struct dg_error *error)
{
    const int rc =
        ask(error, "get_result", "cmd=get kvsname=%s key=minimpi-%d\n", store_name, rank);

    if (rc < 0)
        return rc;
    *card = reply_field("value=");
    return *card ? 0 : dg_error_set(error, -EPROTO, "the launcher's PMI reply has no value");
}

static int pmi_finalize(const struct dg_rank_traffic *traffic, struct dg_error *error)
{
    (void)traffic;

    const int rc = pmi_fence(error);

    return rc < 0 ? rc : ask(error, "finalize_ack", "cmd=finalize\n");
}

static void pmi_abort(int code, const char *reason)
{
    char line[64];

    mm_print_abort(pmi_setup.rank, code, reason);
    snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", code);
    send_line(line, NULL);
}

/* There is no master to tell a dead rank from a frozen one. */
static void pmi_report_silence(int rank)
{
    mm_fail_job(
        "rank %d has not answered for %d s; check that UDP or TCP can pass between the hosts", rank,
        PATIENCE_S);
}

static void pmi_close(void)
{
    close(pmi_fd);
}

const struct mm_launcher mm_pmi_launcher = {
    .open = pmi_open,
    .put = pmi_put,
    .fence = pmi_fence,
    .get = pmi_get,
    .finalize = pmi_finalize,
    .abort = pmi_abort,
    .report_silence = pmi_report_silence,
    .close = pmi_close,
};
